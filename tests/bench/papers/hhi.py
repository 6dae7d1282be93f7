"""Fraunhofer HHI's experiments, on mirflickr. Each returns its part of the page."""

import re
import shutil
from statistics import fmean
from typing import Any

import yaml

from tests.bench import plots
from tests.bench.papers.lab import Lab
from tests.bench.papers.page import PLOTS, picture, section
from tests.bench.report import describe_machine, table

WORDS = 4000
OPSIFT = ["--classifier", "chi2-svm", "--features", "opponent-sift"]
FLAGS = {
    "opsift": [*OPSIFT, "--reasoning", "none"],
    "opsift-gist": [*OPSIFT[:-1], "opponent-sift,gist", "--reasoning", "none"],
    "opsift-ss": [*OPSIFT, "--smart-sampling", "--reasoning", "none"],
    "opsift-ss-rules": [*OPSIFT, "--smart-sampling", "--reasoning", "paper-2011"],
    "mirflickr-neural": ["--features", "object-bank", "--reasoning", "none"],
}
# The labels that tell of a place or its sky, chosen by their names.
SCENES = ["clouds", "indoor", "lake", "night", "river", "sea", "sky", "structures", "sunset"]


class Hhi:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.data = lab.data / "mirflickr"

    def _cache(self, name: str) -> tuple[Any, ...]:
        return self.lab.cache("mirflickr") if name.startswith("opsift") else ()

    def _train(self, name: str) -> tuple[float, str]:
        data = self.data / "train.csv"
        flags = [*FLAGS[name], *self._cache(name)]
        if name.startswith("opsift"):
            flags += ["--detectors", self.lab.codebook("opponent-sift", WORDS, data)]
        return self.lab.train(name, data, *flags)

    def _evaluate(self, name: str) -> Any:
        return self.lab.evaluate(name, self.data / "test.csv", *self._cache(name))

    def _report(self, name: str) -> Any:
        def compute() -> Any:
            self._train(name)
            return self._evaluate(name)

        return self.lab.remember(name, compute)

    def _rules(self) -> Any:
        self._report("opsift-ss-rules")
        return yaml.safe_load((self.lab.model("opsift-ss-rules") / "rules.yaml").read_text())

    def _inference_only(self) -> Any:
        name = "opsift-ss-inference"
        rules = {key: value for key, value in self._rules().items() if key != "exclusive"}

        def compute() -> Any:
            model = self.lab.model(name)
            shutil.copytree(self.lab.model("opsift-ss-rules"), model, dirs_exist_ok=True)
            (model / "rules.yaml").write_text(yaml.safe_dump(rules))
            return self._evaluate(name)

        return self.lab.remember(name, compute)

    def runs(self) -> str:
        runs = [
            ("OpSIFT", self._report("opsift"), "0.3251", "0.5799"),
            ("OpSIFT+GIST", self._report("opsift-gist"), "0.3352", "0.5880"),
            ("OpSIFT+SS", self._report("opsift-ss"), "0.3265", "0.5808"),
            ("OpSIFT+Excl+Inf+SS", self._report("opsift-ss-rules"), "0.3260", "0.5807"),
            ("OpSIFT+SS+Inf", self._inference_only(), "0.3260", "0.5807"),
            ("Neural bank, `lr`", self._report("mirflickr-neural"), "", ""),
        ]
        rows = [
            [name, *(f"{report[key]:.4f}" for key in ("map", "example_f", "r_precision")), *paper]
            for name, report, *paper in runs
        ]
        groups, implications = (len(self._rules().get(key, [])) for key in ("exclusive", "implies"))
        return section(
            "### The five runs",
            table(["Run", "mAP", "F", "R-precision", "Paper's mAP", "Paper's F"], rows),
            f"OpSIFT is `--features opponent-sift --classifier chi2-svm`, with {WORDS:,} words "
            "from the training images, and SS is `--smart-sampling`. F is example-based. The "
            "paper's semantic R-precision needs the organisers' table of similar labels, which we "
            "lack.",
            "Excl+Inf is [`--reasoning paper-2011`](mining.md#the-papers-way), which mined "
            f"{groups + implications} rules, {implications} of them implications. Inf is that "
            "model with its exclusive groups deleted and its thresholds kept. The other runs have "
            "`--reasoning none`.",
        )

    def gist(self) -> str:
        without, fused, neural = (
            {label["name"]: label["ap"] for label in self._report(name)["labels"]}
            for name in ("opsift", "opsift-gist", "mirflickr-neural")
        )
        gains = {name: fused[name] - without[name] for name in without}
        plots.bars(
            PLOTS / "gist.svg",
            "Points of average precision gained from GIST",
            {name: gains[name] for name in sorted(SCENES, key=lambda name: -gains[name])},
        )

        def row(title: str, names: list[str], paper: str) -> list[str]:
            a, b, c = (fmean(aps[name] for name in names) for aps in (without, fused, neural))
            return [title, f"{a:.4f}", f"{b:.4f}", f"{b - a:+.4f}", paper, f"{c:.4f}"]

        others = [name for name in without if name not in SCENES]
        rows = [
            row(f"{len(SCENES)} scene concepts", SCENES, "+0.0081"),
            row(f"The other {len(others)}", others, ""),
        ]
        return section(
            "### GIST on scene concepts",
            table(["mAP of", "OpSIFT", "OpSIFT+GIST", "Gain", "Paper's gain", "Neural bank"], rows),
            picture("gist", "The gain from GIST for each scene concept"),
            "Most of the paper's nine scene concepts are not among MIRFLICKR's labels, so ours are "
            "those in the plot. Some have few test images, and their figures are noisy.",
        )

    def smart_sampling(self) -> str:
        runs = {"All images": "opsift", "Smart Sampling": "opsift-ss"}
        # This fills the feature cache, so that only training is timed.
        scores = {name: self._report(name)["map"] for name in runs.values()}
        rounds = self.lab.rounds
        turns = self.lab.remember(
            f"smart-sampling-times-{rounds}",
            lambda: [{name: self._train(name) for name in scores} for _ in range(rounds)],
        )
        plain, sampled = (min(turn[name][0] for turn in turns) for name in scores)
        (kept,) = re.findall(r"Smart Sampling kept .*", turns[0]["opsift-ss"][1])
        return section(
            "### Smart Sampling",
            table(
                ["Training on", "CPU s"],
                [
                    [title, f"{time:.1f}"]
                    for title, time in zip(runs, (plain, sampled), strict=True)
                ],
            ),
            f"{kept}. At this size it takes {sampled / plain:.2f} times as long, and changes "
            f"mAP by {scores['opsift-ss'] - scores['opsift']:+.4f}. In the paper it changes mAP by "
            "+0.0014, and is said to be faster, without a figure. Times are for the whole `train` "
            f"command from cached features, on one thread, and the best of {rounds}. "
            + describe_machine().partition(" Load")[0],
        )
