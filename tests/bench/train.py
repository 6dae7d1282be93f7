"""`train` and `evaluate`: time, memory and accuracy, beside a scikit-learn probe."""

import csv
import hashlib
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler

from tests.bench.command import tagbank
from tests.bench.report import progress, table
from tests.support.paths import data_folder


def _listing(data: Path) -> tuple[list[Path], list[list[str]]]:
    """The images of a CSV or of label folders, and their labels."""
    if data.is_dir():
        images = sorted(data.glob("*/*"))
        return images, [[image.parent.name] for image in images]
    rows = list(csv.DictReader(data.read_text().splitlines()))
    labels = [[label for label in row["labels"].split("|") if label] for row in rows]
    return [data.parent / row["image"] for row in rows], labels


def _entry(cache: Path, content: bytes) -> Path:
    """Where a cache of one backbone and precision keeps a file's features."""
    digest = hashlib.sha256(content).hexdigest()
    return next(cache.iterdir()) / digest[:2] / digest[2:]


def _embeddings(entries: Iterable[Path]) -> npt.NDArray[np.float32]:
    return np.stack([np.fromfile(entry, np.float32, 768) for entry in entries])


def _probe(train: Path, test: Path, cache: Path) -> float:
    """Logistic regression on the embedding, with C by cross-validation (for each label)."""
    (train_images, train_labels), (test_images, test_labels) = _listing(train), _listing(test)
    x, x_test = (
        _embeddings(_entry(cache, image.read_bytes()) for image in images)
        for images in (train_images, test_images)
    )

    def fit(y: npt.NDArray[Any], scoring: str) -> Any:
        learner = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        grid = {"logisticregression__C": np.logspace(-4, 0, 5)}
        return GridSearchCV(learner, grid, scoring=scoring).fit(x, y)

    if train.is_dir():
        predicted = fit(np.ravel(train_labels), "accuracy").predict(x_test)
        return float(balanced_accuracy_score(np.ravel(test_labels), predicted))
    binarizer = MultiLabelBinarizer().fit(train_labels)
    columns = binarizer.transform(train_labels).T
    scores = [fit(y, "average_precision").decision_function(x_test) for y in columns]
    return float(average_precision_score(binarizer.transform(test_labels), np.transpose(scores)))


def run(_rounds: int) -> str:
    data = data_folder()
    sets = {
        "mirflickr, mAP": (data / "mirflickr/train.csv", data / "mirflickr/test.csv", "map"),
        "scene15, accuracy": (data / "scene15/train", data / "scene15/test", "mean_class_accuracy"),
    }
    if not all(train.exists() for train, _, _ in sets.values()):
        return f"Skipped: needs mirflickr and scene15 in {data}."
    rows = []
    for name, (train, test, measure) in sets.items():
        progress(name)
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            model, cache = scratch / "model", ["--cache", str(scratch / "cache")]
            trainings = [tagbank("train", train, "--out", model, *cache) for _ in range(2)]
            flags = ["--model", str(model), "--format=json", *cache]
            evaluations = [tagbank("evaluate", test, *flags) for _ in range(2)]
            probe = _probe(train, test, scratch / "cache")
        row = [name, f"{json.loads(evaluations[0].output)[measure]:.3f}", f"{probe:.3f}"]
        for listing, (cold, warm) in [(train, trainings), (test, evaluations)]:
            rate = len(_listing(listing)[0]) / cold.seconds
            row += [f"{cold.seconds:.0f} ({rate:.0f})", f"{warm.seconds:.1f}"]
        rows.append([*row, f"{trainings[0].peak_gb:.2f}"])
    header = ["Data", "tagbank", "Probe", "`train`, s (photos a second)", "Cached, s"]
    header += ["`evaluate`, s (photos a second)", "Cached, s", "`train`, peak GB"]
    return table(header, rows)


def run_large(_rounds: int) -> str:
    """50,000 stand-in files, whose cached features are links to those of real photos."""
    listing = data_folder() / "mirflickr/train.csv"
    if not listing.exists():
        return f"Skipped: needs {listing}."
    images, labels = 50_000, 300
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        flags: list[str | Path] = ["--out", scratch / "model", "--cache", scratch / "cache"]
        tagbank("train", listing, *flags)
        entries = sorted((scratch / "cache").glob("*/*/*"))
        # Each label is a noisy threshold on a direction of the embedding, from 30% down to 0.1%.
        embeddings = _embeddings(entries)
        responses = StandardScaler().fit_transform(embeddings @ random.normal(size=(768, labels)))
        sources = random.integers(len(entries), size=images)
        noisy = responses[sources] + random.normal(size=(images, labels))
        ranks = noisy.argsort(axis=0).argsort(axis=0)
        present = ranks >= images * (1 - np.geomspace(0.3, 0.001, labels))
        lines = ["image,labels"]
        for image, source in enumerate(sources):
            (scratch / f"{image}.jpg").write_text(str(image))
            entry = _entry(scratch / "cache", str(image).encode())
            entry.parent.mkdir(exist_ok=True)
            entry.hardlink_to(entries[source])
            lines.append(
                f"{image}.jpg," + "|".join(f"tag {i}" for i in present[image].nonzero()[0])
            )
        (scratch / "large.csv").write_text("\n".join(lines))
        large = tagbank("train", scratch / "large.csv", *flags)
    row = [f"{images:,}", str(labels), f"{large.seconds:.0f}", f"{large.peak_gb:.1f}"]
    return table(["Images", "Labels", "Cached, s", "Peak GB"], [row])
