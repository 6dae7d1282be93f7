"""Classifiers on scene15: the program's own, and an SVM for inputs that it cannot train on."""

import csv
import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from tests.bench.papers.lab import Lab

type Floats = NDArray[np.float32]

# Those of a 1x1, a 2x2 and a 4x4 grid.
CELLS = 21
IMAGES_PER_CLASS = 100


def _digest(image: Path) -> str:
    return hashlib.sha256(image.read_bytes()).hexdigest()


@cache
def images_of(lab: Lab, part: str) -> list[Path]:
    images = sorted((lab.data / "scene15" / part).glob("*/*"))
    # As in `evaluate`, copies of a test file count once.
    return list({_digest(image): image for image in images}.values()) if part == "test" else images


def classes_of(lab: Lab, part: str) -> list[str]:
    return [image.parent.name for image in images_of(lab, part)]


def svm_accuracy(lab: Lab, train: Floats, test: Floats) -> float:
    """Of a linear SVM for each pair of classes, with C by cross-validation on `train`."""
    center = train.mean(axis=0)
    train, test = train - center, test - center
    gram = train @ train.T
    scale = gram.diagonal().mean()
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 4, 16, 64]}, cv=3)
    search.fit(gram / scale, classes_of(lab, "train"))
    predicted = search.predict(test @ train.T / scale)
    return float(balanced_accuracy_score(classes_of(lab, "test"), predicted))


def _listing(lab: Lab, per_class: int) -> Path:
    """A random part of the training images, which holds every smaller one."""
    images = images_of(lab, "train")
    shuffled = [images[i].resolve() for i in np.random.default_rng(0).permutation(len(images))]
    path = lab.path(f"train-{per_class}.csv")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "labels"])
        for name in sorted(set(classes_of(lab, "train"))):
            members = [image for image in shuffled if image.parent.name == name]
            writer.writerows([image, name] for image in members[:per_class])
    return path


class Weights:
    """A trained model of one feature, as its folder holds it."""

    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "manifest.json").read_text())
        (self.spec,) = manifest["features"]
        self.labels = [label["name"] for label in manifest["labels"]]
        file = load_file(folder / "weights.safetensors")
        self.tensors = {key.rpartition(".")[2]: tensor for key, tensor in file.items()}
        self.columns = self.tensors["columns"]
        # A label's weights are stored as runs of neighbouring columns.
        lengths = np.diff(self.tensors["first_value"])
        rows = np.repeat(np.arange(len(self.labels)), np.diff(self.tensors["first_run"]))
        shifts = self.tensors["run_start"] - self.tensors["first_value"][:-1]
        places = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        self.matrix = np.zeros((len(self.labels), len(self.columns)), np.float32)
        self.matrix[np.repeat(rows, lengths), places] = self.tensors["values"]

    def predict(self, values: Floats) -> list[str]:
        logits = (values[:, self.columns] - self.tensors["center"]) @ self.matrix.T
        return [self.labels[best] for best in (logits + self.tensors["bias"]).argmax(axis=1)]

    def column_objects(self) -> NDArray[np.int32]:
        return np.asarray(self.columns // (len(self.spec["windows"]) * CELLS))

    def heaviest_objects(self, label: str, count: int) -> list[str]:
        """Those that speak for the label, by the sum of their weights, as `inspect` has it."""
        sums = np.bincount(self.column_objects(), self.matrix[self.labels.index(label)])
        return [self.spec["objects"][i] for i in np.argsort(-sums)[:count] if sums[i] > 0]


@dataclass(frozen=True)
class Fit:
    accuracy: float
    # What the model reads, over all its classes.
    values: int
    objects: int
    model: str


@dataclass
class Feature:
    """One feature of scene15's images. `name` is that of its files in the lab."""

    lab: Lab
    name: str
    feature: str
    detectors: Path | None = None

    @property
    def _flags(self) -> list[str | Path]:
        detectors: list[str | Path] = ["--detectors", self.detectors] if self.detectors else []
        return ["--features", self.feature, *detectors]

    @property
    def _neural(self) -> bool:
        return self.feature == "object-bank"

    @property
    def _cache(self) -> tuple[str | Path, ...]:
        return () if self._neural else self.lab.cache(self.name)

    def evaluated(self, classifier: str) -> float:
        """The mean class accuracy that `evaluate` gives."""
        name, data = f"{self.name}-{classifier}", self.lab.data / "scene15"

        def compute() -> Any:
            flags = [*self._flags, "--classifier", classifier, *self._cache]
            self.lab.train(name, data / "train", *flags)
            return self.lab.evaluate(name, data / "test", *self._cache)["mean_class_accuracy"]

        return float(self.lab.remember(name, compute))

    def fit(self, classifier: str, *flags: str, per_class: int = IMAGES_PER_CLASS) -> Fit:
        """Trains a bank's model, and applies its weights to the test images' whole bank.

        `evaluate` would run the detectors again for each set of objects that a model keeps.
        """
        name = "-".join([self.name, classifier, str(per_class), *(f.lstrip("-") for f in flags)])

        def compute() -> Any:
            options = [*self._flags, "--classifier", classifier, *flags, *self._cache]
            self.lab.train(name, _listing(self.lab, per_class), *options)
            weights = Weights(self.lab.model(name))
            objects = len(np.unique(weights.column_objects()))
            return [self._accuracy(weights), len(weights.columns), objects]

        accuracy, values, objects = self.lab.remember(name, compute)
        return Fit(accuracy, values, objects, name)

    def whole(self) -> Fit:
        """The whole bank under `lr`. It also checks our scoring against the program's."""
        name, evaluated = f"{self.name}-lr", self.evaluated("lr")
        weights = Weights(self.lab.model(name))
        ours = self.lab.remember(f"{name}-again", lambda: self._accuracy(weights))
        # `evaluate` reads the neural patch grid in int8, which may tip an image or two.
        if abs(ours - evaluated) > (0.004 if self._neural else 1e-6):
            raise RuntimeError(f"{name} scores {ours} here, and {evaluated} in `evaluate`")
        return Fit(evaluated, len(weights.columns), len(weights.spec["objects"]), name)

    def _accuracy(self, weights: Weights) -> float:
        truth = classes_of(self.lab, "test")
        return float(balanced_accuracy_score(truth, weights.predict(self.test)))

    @cached_property
    def train(self) -> Floats:
        return self._values("train")

    @cached_property
    def test(self) -> Floats:
        return self._values("test")

    def _values(self, part: str) -> Floats:
        """A row for each image. Unless the feature is neural, `evaluated` must have run."""
        images = images_of(self.lab, part)
        if self._neural:
            path = self.lab.path(f"{self.name}-{part}.npy")
            if not path.exists():
                self.lab.tagbank("extract", *images, *self._flags, "--out", path)
            return np.asarray(np.load(path))
        (folder,) = self.lab.cache(self.name)[1].iterdir()
        digests = map(_digest, images)
        # An entry of the cache is the values, and four bytes of checksum.
        return np.stack([np.fromfile(folder / d[:2] / d[2:], np.float32)[:-1] for d in digests])
