"""`train --extend` and `suggest` through the command line, on MIRFLICKR's training part.

Pictures are labelled from one half of it, and the other half is measured.
"""

import csv
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tests.bench.report import progress, table
from tests.support.paths import BINARY, data_folder

CONCEPTS = ("baby", "bird", "car", "dog", "flower", "food", "night", "portrait", "sea", "sunset")
# Makes a concept's name one that the default model lacks.
NEW = "my "
STEPS, PICTURES_A_STEP = 3, 20

# Per picture, the concepts that are known to be present or absent.
Answers = dict[str, dict[str, bool]]


class Trial:
    def __init__(self, folder: Path, truth: Answers, seed: int) -> None:
        self.folder, self.rng = folder, random.Random(seed)
        pictures = self.rng.sample(list(truth), len(truth))
        self.pool = {picture: truth[picture] for picture in pictures[::2]}
        self.held_out = {picture: truth[picture] for picture in pictures[1::2]}

    def tagbank(self, *args: str | Path) -> str:
        command = [BINARY, *args, "--cache", self.folder / "features"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def listing(self, answers: Answers, prefix: str) -> Path:
        path = self.folder / "listing.csv"
        with path.open("w") as file:
            writer = csv.writer(file)
            writer.writerow(["image", *(prefix + concept for concept in CONCEPTS)])
            for picture, known in answers.items():
                writer.writerow([picture, *(known.get(concept, "?") for concept in CONCEPTS)])
        return path

    def examples(self, count: int) -> Answers:
        answers: Answers = defaultdict(dict)
        for concept in CONCEPTS:
            for picture in [name for name, known in self.pool.items() if known[concept]][:count]:
                answers[picture][concept] = True
        return dict(answers)

    def measure(self, model: str | Path, prefix: str) -> tuple[float, float]:
        listing = self.listing(self.held_out, prefix)
        result = json.loads(self.tagbank("evaluate", listing, "--model", model, "--format", "json"))
        return result["map"], float(np.mean([label["f1"] or 0 for label in result["labels"]]))

    def learn(self, answers: Answers, prefix: str = NEW) -> tuple[float, float]:
        listing = self.listing(answers, prefix)
        self.tagbank("train", listing, "--extend", "default", "--out", self.folder / "model")
        return self.measure(self.folder / "model", prefix)

    def labelled(self, pictures: Iterable[str]) -> Answers:
        return {picture: self.pool[picture] for picture in pictures}

    def suggested(self) -> Answers:
        flags = ["--count", str(PICTURES_A_STEP), "--format", "jsonl"]
        lines = self.tagbank("suggest", *self.pool, "--model", self.folder / "model", *flags)
        return self.labelled(json.loads(line)["path"] for line in lines.splitlines())

    def run(self) -> dict[str, tuple[float, float]]:
        results = {"The default model's own labels": self.measure("default", "")}
        results["Those, relearnt from 10 examples"] = self.learn(self.examples(10), "")
        results["New labels from 10 examples"] = self.learn(self.examples(10))
        chosen = drawn = self.examples(3)
        results["New labels from 3 examples"] = self.learn(chosen)
        for step in range(1, STEPS + 1):
            chosen = chosen | self.suggested()
            results[f"and {step * PICTURES_A_STEP} suggested pictures"] = self.learn(chosen)
        rest = [picture for picture in self.pool if picture not in drawn]
        drawn = drawn | self.labelled(self.rng.sample(rest, STEPS * PICTURES_A_STEP))
        results[f"or {STEPS * PICTURES_A_STEP} random ones"] = self.learn(drawn)
        return results


def run(rounds: int) -> str:
    listing = data_folder().resolve() / "mirflickr" / "train.csv"
    if not listing.exists():
        return f"Skipped: needs {listing}."
    truth = {
        str(listing.parent / row["image"]): {
            concept: concept in row["labels"].split("|") for concept in CONCEPTS
        }
        for row in csv.DictReader(listing.read_text().splitlines())
    }
    trials = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(rounds):
            progress(f"round {seed + 1}")
            trials.append(Trial(Path(folder), truth, seed).run())
    rows = [
        [name, *(f"{mean:.3f}" for mean in np.mean([trial[name] for trial in trials], axis=0))]
        for name in trials[0]
    ]
    return table(["Labels", "mAP", "Mean F1"], rows)
