"""What reasoning does on mirflickr: no rules, the paper's two modes, and joint inference."""

import csv
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from tests.bench.report import progress, table
from tests.support.paths import BINARY, data_folder

# Every model gets these, so all rows count contradictions against the same hard rules.
HARD_RULES = Path(__file__).with_name("mirflickr_rules.yaml")
MODES = ["none", "paper-2010", "paper-2011", "joint"]
MEASURES = {"map": ".4f", "example_f": ".4f", "log_loss": ".4f", "contradictions": ".0f"}
WEAK_FLAGS = ["--classifier", "lr1", "--features", "embedding"]
WEAK_IMAGES = 100


def _blocks(listing: Path, scratch: Path) -> list[Path]:
    """Disjoint training sets, with a column for each label so that a rule may name any."""
    rows = list(csv.DictReader(listing.read_text().splitlines()))
    labels = sorted({label for row in rows for label in row["labels"].split("|") if label})
    count = len(rows) // WEAK_IMAGES
    paths = [scratch / f"block-{block}.csv" for block in range(count)]
    for block, path in enumerate(paths):
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["image", *labels])
            for row in rows[block::count][:WEAK_IMAGES]:
                present = row["labels"].split("|")
                image = (listing.parent / row["image"]).resolve()
                writer.writerow([image, *(int(label in present) for label in labels)])
    return paths


def _tagbank(*args: str | Path) -> str:
    result = subprocess.run([BINARY, *args], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return result.stdout


def _measure(train: Path, test: Path, flags: Sequence[str], model: Path) -> dict[str, float]:
    _tagbank("train", train, "--out", model, "--rules", HARD_RULES, *flags)
    report = json.loads(_tagbank("evaluate", test, "--model", model, "--format", "json"))
    return {name: report[name] for name in MEASURES}


def compare(train: Path, test: Path) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        settings = {"default": ([train], []), "weak": (_blocks(train, scratch), WEAK_FLAGS)}
        for name, (sets, flags) in settings.items():
            for mode in MODES:
                progress(f"{name}, {mode}")
                runs = [
                    _measure(data, test, [*flags, "--reasoning", mode], scratch / "model")
                    for data in sets
                ]
                means = [format(fmean(run[key] for run in runs), f) for key, f in MEASURES.items()]
                rows.append([name, f"`{mode}`", *means])
    return table(["Classifier", "Reasoning", "mAP", "F", "Log loss", "Contradictions"], rows)


def run(_rounds: int) -> str:
    data = data_folder() / "mirflickr"
    if not (data / "train.csv").exists():
        return f"Skipped: needs {data}."
    return compare(data / "train.csv", data / "test.csv")
