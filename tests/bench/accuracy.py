"""How right the built-in models are on MIRFLICKR, through the command line."""

import csv
import hashlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import yaml
from sklearn.metrics import average_precision_score, f1_score

from tests.bench.command import tagbank
from tests.bench.race import AVX2_ONLY
from tests.bench.report import progress, table
from tests.support.paths import BUILD, ROOT, data_folder, home_folder

_REFERENCE = "`accurate` in fp32"


def _without_corrections() -> Path:
    """The default model, but for what it learnt from pictures of particular labels.

    It is made once for each version of the default model's weights.
    """
    weights = (home_folder() / "models/default/weights.safetensors").read_bytes()
    model = BUILD / "bench" / f"uncorrected-{hashlib.sha256(weights).hexdigest()[:12]}"
    if not model.exists():
        model.parent.mkdir(parents=True, exist_ok=True)
        words = tagbank("inspect", "--vocabulary").output.replace("fitted: true", "fitted: false")
        with tempfile.TemporaryDirectory() as folder:
            vocabulary = Path(folder) / "vocabulary.yaml"
            vocabulary.write_text(words)
            tagbank("train", "--fast", "--words", vocabulary, "--out", model)
    return model


def _measure(listing: Path, flags: list[str], env: Mapping[str, str]) -> tuple[float, float, float]:
    """mAP, mean F1, and photos a second."""
    concepts = yaml.safe_load((ROOT / "tests/e2e/mirflickr_concepts.yaml").read_text())
    with listing.open() as file:
        rows = list(csv.DictReader(file))
    only = ",".join(label for labels in concepts.values() for label in labels)
    images = [listing.parent / row["image"] for row in rows]
    done = tagbank("annotate", "--format", "jsonl", "--only", only, *flags, *images, env=env)
    answers = [
        {label["name"]: label for label in json.loads(line)["labels"]}
        for line in done.output.splitlines()
    ]

    def by_concept(field: str) -> list[list[float]]:
        return [
            [max(answer[label][field] for label in labels) for labels in concepts.values()]
            for answer in answers
        ]

    truth = np.array(
        [[concept in row["labels"].split("|") for concept in concepts] for row in rows]
    )
    return (
        average_precision_score(truth, by_concept("score")),
        f1_score(truth, by_concept("accepted"), average="macro"),
        len(images) / done.seconds,
    )


def _compare(part: str) -> str:
    listing = data_folder() / "mirflickr" / part
    if not listing.exists():
        return f"Skipped: needs {listing}."
    variants: dict[str, tuple[list[str], Mapping[str, str]]] = {
        "`default`": ([], {}),
        "`accurate`": (["--model=accurate"], {}),
        _REFERENCE: (["--model=accurate", "--precision=fp32"], {}),
        "`default`, limited to AVX2": ([], AVX2_ONLY),
        "`default` without corrections": ([f"--model={_without_corrections()}"], {}),
    }
    results = {}
    for name, (flags, env) in variants.items():
        results[name] = _measure(listing, flags, env)
        progress(f"{name}: mAP {results[name][0]:.4f}")
    reference = results[_REFERENCE][0]
    rows = [
        [name, f"{ap:.4f}", f"{100 * (ap - reference):+.2f}", f"{f1:.4f}", f"{rate:.1f}"]
        for name, (ap, f1, rate) in results.items()
    ]
    return table([f"On {part}", "mAP", "Points from fp32", "Mean F1", "Photos a second"], rows)


def run(_rounds: int) -> str:
    return _compare("test.csv")


def run_tuning(_rounds: int) -> str:
    """On the part that may be tuned on. The corrections were fitted to it, and gain from that."""
    return _compare("train.csv")
