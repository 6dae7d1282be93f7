"""How right the default model is on MIRFLICKR's test part, through the command line."""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import yaml
from sklearn.metrics import average_precision_score, f1_score

from tests.bench.report import progress, table
from tests.support.paths import BINARY, ROOT, data_folder


def _tagbank(*args: str | Path) -> str:
    return subprocess.run([BINARY, *args], check=True, stdout=subprocess.PIPE, text=True).stdout


def _without_corrections(folder: Path) -> Path:
    """The default model, but for what it learnt from pictures of particular labels."""
    vocabulary = folder / "vocabulary.yaml"
    vocabulary.write_text(
        _tagbank("inspect", "--vocabulary").replace("fitted: true", "fitted: false")
    )
    _tagbank("train", "--words", vocabulary, "--out", folder / "model")
    return folder / "model"


def _measure(listing: Path, *flags: str | Path) -> list[str]:
    concepts = yaml.safe_load((ROOT / "tests/e2e/mirflickr_concepts.yaml").read_text())
    with listing.open() as file:
        rows = list(csv.DictReader(file))
    only = ",".join(label for labels in concepts.values() for label in labels)
    images = [listing.parent / row["image"] for row in rows]
    output = _tagbank("annotate", "--format", "jsonl", "--only", only, *flags, *images)
    answers = [
        {label["name"]: label for label in json.loads(line)["labels"]}
        for line in output.splitlines()
    ]

    def by_concept(field: str) -> list[list[float]]:
        return [
            [max(answer[label][field] for label in labels) for labels in concepts.values()]
            for answer in answers
        ]

    truth = np.array(
        [[concept in row["labels"].split("|") for concept in concepts] for row in rows]
    )
    return [
        f"{average_precision_score(truth, by_concept('score')):.4f}",
        f"{f1_score(truth, by_concept('accepted'), average='macro'):.4f}",
    ]


def run(_rounds: int) -> str:
    listing = data_folder() / "mirflickr" / "test.csv"
    if not listing.exists():
        return f"Skipped: needs {listing}."
    with tempfile.TemporaryDirectory() as folder:
        variants: dict[str, list[str | Path]] = {
            "Default": [],
            "In fp32": ["--precision", "fp32"],
            "Without corrections": ["--model", _without_corrections(Path(folder))],
        }
        rows = []
        for name, flags in variants.items():
            progress(name)
            rows.append([name, *_measure(listing, *flags)])
    return table(["Model", "mAP", "Mean F1"], rows)
