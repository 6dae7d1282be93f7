"""`./run bench [NAME...]`: runs benchmarks, and prints their results as Markdown."""

import argparse
import subprocess
import sys
from collections.abc import Callable

from tests.bench import (
    accuracy,
    annotate,
    box_detectors,
    few_shot,
    gist,
    hog_bank,
    papers,
    rules,
    solvers,
    stuff_bank,
    train,
    words,
)
from tests.bench.report import describe_machine
from tests.support.paths import BINARY

# Each takes the number of rounds, and returns its report.
BENCHMARKS: dict[str, Callable[[int], str]] = {
    "annotate": annotate.run,
    "accuracy": accuracy.run,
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
    "papers": papers.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}; default all"
    )
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side; default 3")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]!r}; there are: {', '.join(BENCHMARKS)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    if status := subprocess.run([BINARY, "pull"], stdout=sys.stderr, check=False).returncode:
        sys.exit(status)
    print(describe_machine(), flush=True)
    for name in args.names or BENCHMARKS:
        print(f"\n## {name}\n\n{BENCHMARKS[name](args.rounds)}", flush=True)


if __name__ == "__main__":
    main()
