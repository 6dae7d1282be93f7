"""The experiments of the Object Bank paper, on scene15. Each returns its part of the page."""

from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.preprocessing import StandardScaler

from tests.bench import plots
from tests.bench.papers import controls
from tests.bench.papers.lab import Lab
from tests.bench.papers.page import PLOTS, percent, picture, section
from tests.bench.papers.scenes import (
    IMAGES_PER_CLASS,
    Feature,
    Floats,
    Weights,
    svm_accuracy,
)
from tests.bench.report import table

ACCURACY = "Mean class accuracy on 15-Scene, %"
KEPT_PERCENTS = ["0.1", "1", "10"]
TRAINING_SIZES = [25, 50, IMAGES_PER_CLASS]
OBJECT_COUNTS = [2, 9, 18, 44, 88]
DRAWS = 3
WORDS = 400


class ObjectBank:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.hog = Feature(lab, "hog", "hog-bank", lab.data / "object-bank-2010")
        self.neural = Feature(lab, "neural", "object-bank")
        self.banks = {"HOG": self.hog, "Neural": self.neural}

    def _weights(self, model: str) -> Weights:
        return Weights(self.lab.model(model))

    def _svm(self, bank: Feature, name: str, view: Callable[[Floats], Floats]) -> float:
        """The accuracy from what `view` takes of each image's objects, scales and cells."""
        objects = bank.whole().objects

        def compute() -> float:
            train, test = (
                view(controls.by_object(values, objects)).reshape(len(values), -1)
                for values in (bank.train, bank.test)
            )
            scaler = StandardScaler().fit(train)
            return svm_accuracy(self.lab, scaler.transform(train), scaler.transform(test))

        return float(self.lab.remember(f"{bank.name}-{name}", compute))

    def _bag_of_words(self, sift: Feature) -> float:
        def compute() -> float:
            mapped = AdditiveChi2Sampler().fit_transform
            return svm_accuracy(
                self.lab, mapped(sift.train[:, :WORDS]), mapped(sift.test[:, :WORDS])
            )

        return float(self.lab.remember("bag-of-words", compute))

    def _random_filters(self) -> float:
        folder = self.lab.path("random-detectors")
        controls.write_random_detectors(self._weights(self.hog.whole().model), folder)
        return Feature(self.lab, "random", "hog-bank", folder).evaluated("lr")

    def features(self) -> str:
        codebook = self.lab.codebook("sift", WORDS, self.lab.data / "scene15" / "train")
        gist, sift = Feature(self.lab, "gist", "gist"), Feature(self.lab, "sift", "sift", codebook)
        pyramid = sift.evaluated("chi2-svm")
        rows = [
            ("GIST", "`gist`, `chi2-svm`", gist.evaluated("chi2-svm"), ""),
            ("BoW", "`sift`'s first cell, χ² map, Gram SVM", self._bag_of_words(sift), ""),
            ("SPM", "`sift`, `chi2-svm`", pyramid, "81.1"),
            ("OB-SVM", "`hog-bank`, `svm`", self.hog.evaluated("svm"), ""),
            ("OB-LR", "`hog-bank`, `lr`", self.hog.whole().accuracy, "80.9"),
            ("Neural OB-SVM", "`object-bank`, `svm`", self.neural.evaluated("svm"), ""),
            ("Neural OB-LR", "`object-bank`, `lr`", self.neural.whole().accuracy, ""),
        ]
        plots.bars(PLOTS / "features.svg", ACCURACY, {name: ours for name, _, ours, _ in rows})
        return section(
            "### Features",
            table(
                ["Method", "Feature and classifier", "Ours", "Paper"],
                [[name, how, percent(ours), paper] for name, how, ours, paper in rows],
            ),
            picture("features", "Accuracy of each method"),
            f"BoW and SPM share {WORDS} words, which `train-detectors` clusters from the training "
            "images. The paper's figures are from its table 1, where 81.1 is the best that it "
            "quotes from the spatial pyramid's authors. It gives the others only as bars.",
        )

    def controls(self) -> str:
        def both(name: str, view: Callable[[Floats], Floats]) -> list[str]:
            return [percent(self._svm(bank, name, view)) for bank in self.banks.values()]

        whole = [percent(bank.whole().accuracy) for bank in self.banks.values()]
        scores = both("whole-image", controls.whole_image_scores)
        random = self._random_filters()
        rows = [
            ["The whole bank", "`lr`", *whole, "80.9"],
            ["Random filters", "`lr`", percent(random), "", ""],
            ["The whole bank", "Gram SVM", *both("all-objects", np.asarray), ""],
            ["Whole-image scores only", "Gram SVM", *scores, ""],
            ["Detections only", "Gram SVM", *both("detections", controls.detections), "62.0"],
        ]
        return section(
            "### Controls",
            table(["Input", "Classifier", *self.banks, "Paper"], rows),
            "*Random filters* keep each HOG filter's shape and root mean square, with uniform "
            "noise for weights. The trained filters are worth "
            f"{percent(self.hog.whole().accuracy - random)} points more, and the rest comes from "
            "HOG and pooling. The paper ran this control on UIUC-Sports. *Whole-image scores* "
            "are one value for each object, its best response, as in Classemes; the paper "
            "compared with Classemes itself on Caltech 256, 39% against 36%. *Detections* are "
            "each object's best response with its scale and its place, which here is a cell of "
            "the 4x4 grid.",
        )

    def kept_values(self) -> str:
        rows, groups = [], []
        for title, bank in self.banks.items():
            whole = bank.whole()
            curves = {}
            for classifier in ["lr", "lr1", "lrg", "lrg1"]:
                fits = [bank.fit(classifier, "--keep-values", kept) for kept in KEPT_PERCENTS]
                name = f"{title}, {classifier.upper()}"
                curves[name] = [(100 * f.values / whole.values, f.accuracy) for f in fits]
                if classifier == "lr":
                    curves[name].append((100, whole.accuracy))
                cells = [f"{percent(f.accuracy)} ({f.values:,})" for f in fits]
                loss = whole.accuracy - fits[KEPT_PERCENTS.index("1")].accuracy
                rows.append([name, *cells, percent(loss)])
            groups.append(curves)
        ticks = [0.1, 1, 10, 100]
        plots.lines(PLOTS / "kept-values.svg", ACCURACY, "Values kept, %", ticks, *groups)
        return section(
            "### Kept values",
            "With [`--keep-values`](training.md#compression), the classifier ranks the values and "
            "`lr` is fitted again on the best. In brackets is the number kept for all classes "
            "together, which is under the allowance where a sparse fit used fewer. The loss is "
            "against `lr` on the whole bank.",
            table(["Ranking", *(f"{kept}%" for kept in KEPT_PERCENTS), "Points lost at 1%"], rows),
            picture("kept-values", "Accuracy against the share of values kept"),
            "In the paper, on UIUC-Sports, LR1 and LRG stay above 70% with 1% of the values, "
            "where the whole bank has 76.3%, and LR's ranking falls fastest.",
        )

    def training_size(self) -> str:
        def accuracy(bank: Feature, classifier: str, size: int) -> float:
            if (classifier, size) == ("lr", IMAGES_PER_CLASS):
                return bank.whole().accuracy
            return bank.fit(classifier, per_class=size).accuracy

        groups = [
            {
                f"{title}, {name.upper()}": [(n, accuracy(bank, name, n)) for n in TRAINING_SIZES]
                for name in ["lr", "lr1", "lrg"]
            }
            for title, bank in self.banks.items()
        ]
        axis = "Training images a class"
        plots.lines(PLOTS / "training-size.svg", ACCURACY, axis, TRAINING_SIZES, *groups)
        rows = [
            [name, *(percent(y) for _, y in curve)]
            for group in groups
            for name, curve in group.items()
        ]
        return section(
            "### Training size",
            table([axis, *map(str, TRAINING_SIZES)], rows),
            picture("training-size", "Accuracy against the number of training images"),
            "Each size is one random draw. The paper, on UIUC-Sports, reports a moderate drop for "
            "LR1 and LRG at a quarter of the images.",
        )

    def _random_objects(self, bank: Feature, count: int) -> float:
        total = bank.whole().objects
        orders = [np.random.default_rng(draw).permutation(total) for draw in range(DRAWS)]
        return fmean(
            self._svm(bank, f"objects-{count}-{i}", partial(np.take, indices=order[:count], axis=1))
            for i, order in enumerate(orders)
        )

    def object_count(self) -> str:
        curves, rows = {}, []
        for title, bank in self.banks.items():
            curve = [(count, self._random_objects(bank, count)) for count in OBJECT_COUNTS]
            rows.append([title, *(percent(y) for _, y in curve)])
            whole = bank.whole().objects, self._svm(bank, "all-objects", np.asarray)
            curves[title] = [*curve, whole]
        ticks = [*OBJECT_COUNTS, *(curve[-1][0] for curve in curves.values())]
        plots.lines(PLOTS / "objects.svg", ACCURACY, "Objects", ticks, curves)
        return section(
            "### Number of objects",
            table(["Objects", *map(str, OBJECT_COUNTS)], rows),
            picture("objects", "Accuracy against the number of objects"),
            f"Each figure is the mean of {DRAWS} random draws of objects, under the Gram SVM, and "
            "each curve ends at its whole bank. The paper draws them likewise, trains LRG, and "
            "finds that accuracy keeps rising.",
        )

    def chosen_objects(self) -> str:
        models = [self._weights(bank.fit("lrg").model) for bank in self.banks.values()]
        rows = [
            [scene, *(", ".join(model.heaviest_objects(scene, 4)) for model in models)]
            for scene in sorted(models[0].labels)
        ]
        return section(
            "### The objects chosen for each scene",
            "These have the largest positive sums of weights under `lrg`, as in the paper's "
            "figure 5. [`inspect`](explanations.md#what-a-model-has-learnt) shows the rest. A "
            "detector responds to whatever looks like its object, so its name may not suit the "
            "scene that it helps to find.",
            table(["Scene", *self.banks], rows),
        )
