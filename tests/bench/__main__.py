"""`./run bench [NAME...]`: runs benchmarks, and prints their results as Markdown."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable

from tests.bench import (
    accuracy,
    annotate,
    box_detectors,
    features,
    few_shot,
    fronts,
    gist,
    hog_bank,
    inputs,
    interfaces,
    library,
    overload,
    papers,
    peers,
    rules,
    soak,
    solvers,
    stuff_bank,
    train,
    words,
)
from tests.bench.report import describe_machine, progress
from tests.support.paths import BINARY

# Each takes the number of rounds, and returns its report.
BENCHMARKS: dict[str, Callable[[int], str]] = {
    "annotate": annotate.run,
    "inputs": inputs.run,
    "processes": interfaces.run_processes,
    "fronts": fronts.run,
    "command-line": interfaces.run_command_line,
    "latency": interfaces.run_latency,
    "features": features.run,
    "peers": peers.run,
    "accuracy": accuracy.run,
    "accuracy-tuning": accuracy.run_tuning,
    "train": train.run,
    "train-large": train.run_large,
    "few-shot": few_shot.run,
    "rules": rules.run,
    "solvers": solvers.run,
    "hog-bank": hog_bank.run,
    "box-detectors": box_detectors.run,
    "stuff-bank": stuff_bank.run,
    "words": words.run,
    "gist": gist.run,
    "library": library.run,
    "overload": overload.run,
    "soak": soak.run,
    "papers": papers.run,
}
INTERFACES = ["processes", "fronts", "command-line", "latency"]
GROUPS = {"interfaces": INTERFACES, "all": list(BENCHMARKS)}
DEFAULT = ["annotate", "inputs", *INTERFACES, "features", "accuracy", "train"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench")
    known = ", ".join([*BENCHMARKS, *GROUPS])
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {known}; default {', '.join(DEFAULT)}"
    )
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side; default 3")
    args = parser.parse_args()
    names = [name for given in args.names or DEFAULT for name in GROUPS.get(given, [given])]
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]!r}; there are: {known}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    if status := subprocess.run([BINARY, "pull"], stdout=sys.stderr, check=False).returncode:
        sys.exit(status)
    print(describe_machine(), flush=True)
    for name in dict.fromkeys(names):
        start = time.monotonic()
        print(f"\n## {name}\n\n{BENCHMARKS[name](args.rounds)}", flush=True)
        progress(f"{name} took {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
