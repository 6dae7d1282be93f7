"""Stuff detectors on `msrc-regions`: pixel accuracy, and the CPU time to train and to extract."""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.bench.report import progress, table
from tests.support.paths import BINARY, data_folder

REPEATS = 5


def _run(*args: str | Path) -> tuple[float, str]:
    """Runs tagbank on one thread, and returns its CPU seconds and what it printed."""
    before = os.times()
    output = subprocess.check_output([BINARY, *args, "--threads", "1"], text=True)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, output


def _extraction_ms(photos: list[Path], detectors: Path, rounds: int) -> float:
    """CPU time from file to vector. A run on one photo takes the program's start out of it."""
    flags: list[str | Path] = ["--features", "stuff-bank", "--detectors", detectors]

    def best(paths: list[Path]) -> float:
        out = detectors.with_name("features.npy")
        return min(_run("extract", *paths, *flags, "--out", out)[0] for _ in range(rounds))

    return 1000 * (best(photos) - best(photos[:1])) / (len(photos) - 1)


def run(rounds: int) -> str:
    regions, photos = data_folder() / "msrc-regions", data_folder() / "web-photos"
    if not (regions.is_dir() and photos.is_dir()):
        return f"Skipped: needs {regions} and {photos}."
    with tempfile.TemporaryDirectory() as name:
        detectors = Path(name) / "stuff"
        progress("training stuff detectors")
        seconds, report = _run("train-detectors", regions, "--test", regions, "--out", detectors)
        milliseconds = _extraction_ms(sorted(photos.glob("*.JPEG")) * REPEATS, detectors, rounds)
    rows = [
        ["Training and testing", f"{seconds:.1f} s"],
        ["A web photo, from file to vector", f"{milliseconds:.1f} ms"],
    ]
    return f"```\n{report}```\n\n{table(['On one core', 'CPU time'], rows)}"
