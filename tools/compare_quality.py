"""Compares the default model's quality labels with and without the `sharpness` feature.

    python -m tools.compare_quality DATA

docs/default-model.md gives the method and the result.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tools.quality_pictures import FAULTS, Picture, write_pictures
from tools.training_set import ROOT

BINARY = ROOT / "run"
THRESHOLD = 0.65
# Faults are far rarer among users' pictures than among these.
SOUND_WEIGHT = 4
FOLDS = 5


def annotate(paths: Sequence[Path]) -> np.ndarray:
    """Per picture, the default model's score for each label of FAULTS."""
    flags = ["--only", ",".join(FAULTS), "--format", "jsonl"]
    lines = subprocess.check_output([BINARY, "annotate", *paths, *flags]).splitlines()
    return np.array([[label["score"] for label in json.loads(line)["labels"]] for line in lines])


def measure(paths: Sequence[Path], out: Path) -> np.ndarray:
    subprocess.check_call([BINARY, "extract", *paths, "--features", "sharpness", "--out", out])
    return np.asarray(np.load(out))


def held_out_scores(
    inputs: np.ndarray, truth: np.ndarray, photos: np.ndarray, hidden: Sequence[np.ndarray]
) -> np.ndarray:
    """Scores each picture by fits that did not see its photo.

    Each mask of `hidden` is kept out of the fits in turn, and scored with the sound pictures.
    """
    totals, counts = np.zeros(len(truth)), np.zeros(len(truth))
    classifier = LogisticRegression(class_weight={False: SOUND_WEIGHT, True: 1})
    model = make_pipeline(StandardScaler(), classifier)
    for fold in range(FOLDS):
        held = photos % FOLDS == fold
        for unseen in hidden or [held & truth]:
            train, test = ~held & ~unseen, held & (unseen | ~truth)
            totals[test] += model.fit(inputs[train], truth[train]).predict_proba(inputs[test])[:, 1]
            counts[test] += 1
    return totals / counts


def report(pictures: Sequence[Picture], scores: np.ndarray, measures: np.ndarray) -> None:
    kinds = np.array([picture.kind for picture in pictures])
    photos = np.array([picture.photo for picture in pictures])
    full = np.array([picture.full_size for picture in pictures])
    for (label, ways), backbone in zip(FAULTS.items(), scores.T, strict=True):
        truth, each_way = np.isin(kinds, list(ways)), [kinds == way for way in ways]
        both = np.column_stack([logit(backbone.clip(1e-7, 1 - 1e-7)), measures])
        rivals = {
            "backbone": backbone,
            "measures": held_out_scores(measures, truth, photos, each_way),
            "both": held_out_scores(both, truth, photos, each_way),
            "both, with the fault seen": held_out_scores(both, truth, photos, []),
        }
        print(f"{label}: {truth.sum()} of {len(truth)} pictures")
        for name, score in rivals.items():
            accepted = score >= THRESHOLD
            print(
                f"  {name}: AP {average_precision_score(truth, score):.2f}"
                f" ({average_precision_score(truth[full], score[full]):.2f} at full size),"
                f" {(accepted & truth).sum()} right, {(accepted & ~truth).sum()} wrong"
            )
            by_kind = zip(*np.unique(kinds[accepted], return_counts=True), strict=True)
            print("    accepted:", ", ".join(f"{kind} {count}" for kind, count in by_kind))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        pictures = list(write_pictures(data, Path(folder)))
        paths = [picture.path for picture in pictures]
        report(pictures, annotate(paths), measure(paths, Path(folder) / "measures.npy"))


if __name__ == "__main__":
    main()
