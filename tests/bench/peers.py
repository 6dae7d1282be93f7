"""The Python servers that tagbank races, and the trial that chooses their engines."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from tests.bench.engines import ENGINES, TOWER
from tests.bench.environments import servers_python
from tests.bench.report import progress
from tests.support.paths import ROOT

USUAL = "ort-fp32"
# By `./run bench peers`: the fastest that stays near fp32, and the fastest. They decode drafts.
TUNED = ["ort-int8", "openvino-int8"]


def prepare(engines: Iterable[str]) -> Path:
    """Makes the engines' models in build/bench, once, and returns the Python that runs them."""
    python = servers_python()
    if not TOWER.exists():
        progress("exporting the vision tower")
        export = [sys.executable, "-W", "ignore", "-m", "tests.bench.export_tower", str(TOWER)]
        subprocess.run(export, cwd=ROOT, stdout=sys.stderr, check=True)
    if missing := [name for name in engines if not ENGINES[name].model.exists()]:
        progress(f"making the models of {', '.join(missing)}")
        make = [str(python), "-m", "tests.bench.engines", *missing]
        subprocess.run(make, cwd=ROOT, stdout=sys.stderr, check=True)
    return python


def run(_rounds: int) -> str:
    trial = [str(prepare(ENGINES)), "-m", "tests.bench.engines_trial"]
    return subprocess.check_output(trial, cwd=ROOT, text=True).strip()
