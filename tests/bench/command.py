"""Running the program to its end, and what that costs."""

import dataclasses
import os
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from tests.support.paths import BINARY


@dataclasses.dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    cpu_seconds: float
    peak_gb: float


def tagbank(*args: str | Path, env: Mapping[str, str] | None = None) -> Finished:
    """Runs `tagbank ARGS`, with `env` added to the environment. It must succeed."""
    start = time.perf_counter()
    with subprocess.Popen(
        [BINARY, *args], stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise RuntimeError(f"tagbank {args[0]} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Finished(output, time.perf_counter() - start, cpu_seconds, usage.ru_maxrss * 1024 / 1e9)
