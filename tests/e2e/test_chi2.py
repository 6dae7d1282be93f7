"""`train --classifier chi2-svm`, against scikit-learn's SVC on a precomputed kernel."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from scipy.special import logit
from sklearn.svm import SVC

LABELS = ["chelsea", "coffee", "rocket"]
CROPS = 50


@pytest.fixture(scope="module")
def crops(photos, tmp_path_factory):
    """Small crops, which are hard enough to tell apart that many are support vectors."""
    root = tmp_path_factory.mktemp("crops")
    random = np.random.default_rng(0)
    for part, count in [("train", CROPS), ("test", 10)]:
        for label in LABELS:
            (root / part / label).mkdir(parents=True)
            image = Image.open(photos[label]).convert("RGB")
            for number in range(count):
                left, top = random.uniform(0, np.subtract(image.size, 128))
                crop = image.crop((left, top, left + 128, top + 128))
                crop.save(root / part / label / f"{number:02}.png")
    return root


@pytest.fixture
def train(tagbank, crops, tmp_path):
    def run(*flags):
        places = ["--out", tmp_path / "model", "--cache", tmp_path / "cache"]
        return tagbank("train", crops / "train", "--multi-label", *places, *flags)

    return run


def exact_kernel(a, b):
    return np.array([(2 * x * b / np.maximum(x + b, 1e-30)).sum(axis=1) for x in a])


def mapped_kernel(a, b):
    """What the explicit map amounts to, so that only the solvers differ."""
    a, b = np.maximum(a, 1e-30), np.maximum(b, 1e-30)
    terms = (np.sqrt(x * b) * (0.595 + 0.405 * np.cos(0.75 * np.log(x / b))) for x in a)
    return np.array([row.sum(axis=1) for row in terms])


@pytest.mark.parametrize(
    ("features", "chi2_kernel", "budget"),
    [("gist,sharpness", mapped_kernel, 0.005), ("gist", exact_kernel, 0.1)],
)
def test_scores_agree_with_scikit_learn(
    tagbank, train, crops, tmp_path, features, chi2_kernel, budget
):
    result = train("--classifier", "chi2-svm", "--features", features)
    assert result.returncode == 0, result.stderr
    known, fresh = (sorted(crops.glob(f"{part}/*/*.png")) for part in ["train", "test"])
    kernel, total = 0, 0
    for feature in features.split(","):
        result = tagbank(
            "extract", *known, *fresh, "--features", feature, "--out", tmp_path / "x.npy"
        )
        assert result.returncode == 0, result.stderr
        values = np.load(tmp_path / "x.npy").astype(float)
        part = chi2_kernel(values, values[: len(known)])
        variance = part.diagonal().mean() - part[: len(known)].mean()
        weight = np.sqrt(values.shape[1])
        kernel, total = kernel + weight * part / variance, total + weight
    kernel /= total

    flags = ["--model", tmp_path / "model", "--format", "jsonl", "--reasoning", "none"]
    result = tagbank("annotate", *fresh, *flags, "--all")
    assert result.returncode == 0, result.stderr
    records = [json.loads(line)["labels"] for line in result.stdout.splitlines()]
    scores = [{label["name"]: label["score"] for label in record} for record in records]
    for label in json.loads((tmp_path / "model" / "manifest.json").read_text())["labels"]:
        (penalty,) = label["training"]["penalties"].values()
        (slope,) = label["training"]["fusion"].values()
        svc = SVC(C=1 / (penalty * len(known)), kernel="precomputed")
        svc.fit(kernel[: len(known)], [file.parent.name == label["name"] for file in known])
        theirs = svc.decision_function(kernel[len(known) :])
        ours = logit([score[label["name"]] for score in scores]) / slope
        # Calibration has moved the bias.
        assert np.std(ours - theirs) < budget * np.std(theirs)


def test_smart_sampling_says_what_it_kept(train):
    result = train("--classifier", "chi2-svm", "--features", "gist", "--smart-sampling")
    assert result.returncode == 0, result.stderr
    (kept,) = re.findall(r"Smart Sampling kept (\d+)% of the examples", result.stderr)
    assert 0 < int(kept) < 100


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--smart-sampling"], "needs --classifier chi2-svm"),
        (["--classifier", "chi2-svm", "--features", "embedding"], "not embedding"),
    ],
)
def test_contradictions_are_refused(train, flags, cause):
    result = train(*flags)
    assert result.returncode != 0
    assert cause in result.stderr
