"""What every benchmark prints with."""

import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path


def describe_machine() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.+)", cpu, re.MULTILINE)
    # These decide the speed of int8.
    wanted = {"avx2", "avx512f", "avx512_vnni", "avx_vnni", "amx_int8", "asimddp", "i8mm"}
    features = ", ".join(sorted(wanted.intersection(cpu.split())))
    return (
        f"CPU: {name[1] if name else platform.machine()} ({features}), "
        f"{len(os.sched_getaffinity(0))} cores. Load at the start: {os.getloadavg()[0]:.1f}."
    )


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)
