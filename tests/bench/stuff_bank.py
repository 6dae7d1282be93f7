"""Stuff detectors on `msrc-regions`: pixel accuracy, and the CPU time to train and to extract."""

import tempfile
from pathlib import Path

from tests.bench.command import tagbank
from tests.bench.features import extraction_ms
from tests.bench.report import progress, table
from tests.support.paths import data_folder

REPEATS = 5


def run(rounds: int) -> str:
    regions, photos = data_folder() / "msrc-regions", data_folder() / "web-photos"
    if not (regions.is_dir() and photos.is_dir()):
        return f"Skipped: needs {regions} and {photos}."
    with tempfile.TemporaryDirectory() as name:
        detectors = Path(name) / "stuff"
        progress("training stuff detectors")
        training = tagbank(
            "train-detectors", regions, "--test", regions, "--out", detectors, "--threads=1"
        )
        files = sorted(photos.glob("*.JPEG")) * REPEATS
        milliseconds = extraction_ms("stuff-bank", files, rounds, "--detectors", detectors)
    rows = [
        ["Training and testing", f"{training.cpu_seconds:.1f} s"],
        ["A web photo, from file to vector", f"{milliseconds:.1f} ms"],
    ]
    return f"```\n{training.output}```\n\n{table(['On one core', 'CPU time'], rows)}"
