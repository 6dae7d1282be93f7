"""The photos and labels that the calibration is fitted on: training parts only."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from tools import degrade, networks

ROOT = Path(__file__).parents[1]
CONCEPTS = yaml.safe_load((ROOT / "tests/e2e/mirflickr_concepts.yaml").read_text())
SCENES = {
    "Bedroom": "bedroom",
    "Coast": "coast",
    "Forest": "forest",
    "Highway": "highway",
    "Industrial": "factory",
    "Kitchen": "kitchen",
    "LivingRoom": "living room",
    "Mountain": "mountain",
    "Office": "office",
    "OpenCountry": "countryside",
    "Store": "store",
    "Street": "street",
    "Suburb": "suburb",
    "TallBuilding": "skyscraper",
}
PHOTOS_PER_SCENE = 15
REGIONS = ("building", "grass", "road")
OUTDOOR_CONCEPTS = {"sky", "clouds", "sunset", "tree", "plant_life", "sea", "lake", "river"}
OUTDOOR_CONCEPTS |= {"structures", "transport"}
# Between these probabilities the detector is not trusted either way.
ABSENT_BELOW, PRESENT_ABOVE = 0.5, 0.9


# Per label, whether it is in each photo where that is known. Photos go by their number.
Truth = dict[str, dict[int, bool]]


@dataclass
class TrainingSet:
    paths: list[str] = field(default_factory=list)
    # By where the labels come from; see docs/default-model.md.
    sources: dict[str, Truth] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )
    # The first photos are MIRFLICKR's, which stand for photos at large.
    everyday: int = 0

    def add(self, path: Path, source: str, labels: dict[str, bool]) -> None:
        if str(path) not in self.paths:
            self.paths.append(str(path))
        photo = self.paths.index(str(path))
        for name, present in labels.items():
            self.sources[source][name][photo] = present


def read_csv(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def add_mirflickr(photos: TrainingSet, folder: Path) -> None:
    for row in read_csv(folder / "train.csv"):
        shown = set(row["labels"].split("|"))
        labels = {names[0]: concept in shown for concept, names in CONCEPTS.items()}
        labels["outdoor"] = "indoor" not in shown and bool(shown & OUTDOOR_CONCEPTS)
        labels["day"] = labels["outdoor"] and not shown & {"night", "sunset"}
        photos.add(folder / row["image"], "mirflickr", labels)
    photos.everyday = len(photos.paths)


def add_detections(photos: TrainingSet, folder: Path, cache: Path) -> None:
    """Adds the folder, and has the detector label every photo so far."""
    photos.paths += [str(path) for path in sorted(folder.iterdir())]
    best_boxes = networks.remembered(cache / "objects.pt", photos.paths, networks.detect_objects)
    for name, column in networks.detector_classes().items():
        photos.sources["detected"][name] = {
            photo: probability > PRESENT_ABOVE
            for photo, probability in enumerate(best_boxes[:, column].tolist())
            if not ABSENT_BELOW <= probability <= PRESENT_ABOVE
        }


def add_scenes(photos: TrainingSet, scene15: Path, msrc: Path) -> None:
    for folder in SCENES:
        for path in sorted((scene15 / "train" / folder).iterdir())[:PHOTOS_PER_SCENE]:
            photos.add(path, "scenes", {name: other == folder for other, name in SCENES.items()})
    classes = (msrc / "classes.txt").read_text().split()
    for path in sorted((msrc / "train/images").iterdir())[::2]:
        mask = np.asarray(Image.open(msrc / "train/masks" / f"{path.stem}.png"))
        photos.add(path, "scenes", {name: classes.index(name) in mask for name in REGIONS})


def add_reviewed(photos: TrainingSet, data: Path) -> None:
    for row in read_csv(ROOT / "tools/model_labelled.csv"):
        labels = {
            name: key == "right" for key in ("right", "wrong") for name in row[key].split("|")
        }
        labels.pop("", None)
        photos.add(data / row["image"], "reviewed", labels)


def add_generated(photos: TrainingSet, names: Sequence[str], folder: Path) -> None:
    everyday = [Path(path) for path in photos.paths[: photos.everyday]]
    for path in everyday:
        photos.add(path, "generated", degrade.quality_labels(Image.open(path).convert("RGB")))
    for path, labels in degrade.write_spoiled(everyday, folder):
        photos.add(path, "generated", labels)
    only_blank = {name: name == "blank" for name in names if name not in degrade.MOOT_IF_EMPTY}
    for path in degrade.write_empty(folder):
        photos.add(path, "empty", only_blank)


def load(data: Path, names: Sequence[str], cache: Path) -> TrainingSet:
    photos = TrainingSet()
    add_mirflickr(photos, data / "mirflickr")
    add_detections(photos, data / "voc-boxes/images/train", cache)
    add_scenes(photos, data / "scene15", data / "msrc-regions")
    add_reviewed(photos, data)
    add_generated(photos, names, cache / "generated")
    return photos
