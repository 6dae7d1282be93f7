"""`train-detectors` on boxes: average precision on the held-out and the test images, and cost."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from tests.bench.report import progress, table
from tests.support.paths import BINARY, data_folder


def _train(data: Path, feature: str) -> list[str]:
    """A row of the table."""
    progress(feature)
    with tempfile.TemporaryDirectory() as folder:
        flags: list[str | Path] = ["--test", data, "--features", feature, "--out", f"{folder}/out"]
        command = [BINARY, "train-detectors", data, *flags, "--no-cache", "--threads", "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            *classes, total = process.stdout.read().splitlines() or [""]
            _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"tagbank train-detectors failed for {feature}")
    tested = [re.fullmatch(r"(.+?): .*test .*AP ([\d.]+), kept", line) for line in classes]
    validation, test = re.findall(r"AP ([\d.]+)", total)
    return [
        feature,
        total.split(",")[0],
        validation,
        test,
        ", ".join(f"{match[1]} {match[2]}" for match in tested if match),
        f"{usage.ru_utime + usage.ru_stime:.0f}",
        f"{usage.ru_maxrss * 1024 / 1e9:.2f}",
    ]


def run(_rounds: int) -> str:
    data = data_folder() / "voc-boxes"
    if not data.exists():
        return f"Skipped: needs {data}."
    header = ["Feature", "Classes", "Held-out AP", "Test AP", "By class", "CPU, s", "Peak GB"]
    return table(header, [_train(data, feature) for feature in ["hog-bank", "object-bank"]])
