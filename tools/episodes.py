"""Few-shot tasks with known answers, made from the training parts of the public data sets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from tools.training_set import read_csv

# MIRFLICKR's narrower concepts. Nobody would teach "structures" from three pictures.
CONCEPTS = ("baby", "bird", "car", "dog", "flower", "food", "night", "portrait", "sea", "sunset")
# MSRC's file names start with a group. Each has a MIRFLICKR concept that its members would fall in.
MSRC_GROUPS = {"4": "transport", "5": "animals", "7": "transport", "8": "transport"}
MSRC_GROUPS |= {"9": "animals", "12": "animals", "16": "animals", "20": "water"}
PHOTOS_PER_SCENE = 30
# How many photos of each concept stand for one particular thing, and how many views each gets.
INSTANCES = {"dog": 15, "baby": 6, "car": 6, "food": 6, "bird": 6, "indoor": 9}
VIEWS = 10


@dataclass
class Task:
    kind: str  # "category" or "instance"
    name: str
    members: list[Path]
    others: list[Path]
    # Those of `others` that are of an instance's own sort: the other dogs.
    lookalikes: list[Path]
    # The photo that an instance's views were made from.
    source: Path | None = None


def mirflickr(data: Path) -> dict[Path, set[str]]:
    folder = data / "mirflickr"
    rows = read_csv(folder / "train.csv")
    return {folder / row["image"]: set(row["labels"].split("|")) for row in rows}


def everyday_photos(data: Path) -> list[Path]:
    """What stands for a library of ordinary photos."""
    folders = [data / "voc-boxes/images/train", data / "web-photos"]
    return [*mirflickr(data), *(path for folder in folders for path in sorted(folder.iterdir()))]


def view(photo: Path, backdrop: Path | None, rng: random.Random) -> Image.Image:
    """Another picture of the same thing: turned, cropped, recoloured, and perhaps elsewhere."""
    image = Image.open(photo).convert("RGB").rotate(rng.uniform(-15, 15), Image.Resampling.BICUBIC)
    width, height = (round(side * rng.uniform(0.55, 0.85)) for side in image.size)
    left = round((image.width - width) * rng.uniform(0.2, 0.8))
    top = round((image.height - height) * rng.uniform(0.2, 0.8))
    image = image.crop((left, top, left + width, top + height))
    if rng.random() < 0.5:
        image = ImageOps.mirror(image)
    for change in (ImageEnhance.Brightness, ImageEnhance.Color, ImageEnhance.Contrast):
        image = change(image).enhance(rng.uniform(0.65, 1.35))
    if backdrop is None:
        return image
    scene = Image.open(backdrop).convert("RGB")
    scene = scene.resize((round(width * rng.uniform(1.2, 1.6)), round(height * 1.3)))
    scene.paste(image, (rng.randint(0, scene.width - width), rng.randint(0, scene.height - height)))
    return scene


def write_views(photo: Path, backdrops: Sequence[Path], folder: Path) -> list[Path]:
    rng = random.Random(photo.name)
    paths = [folder / f"{photo.stem}-{number}.jpg" for number in range(VIEWS)]
    folder.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(paths):
        view(photo, rng.choice(backdrops) if number % 2 else None, rng).save(path, quality=90)
    return paths


def load(data: Path, folder: Path) -> list[Task]:
    """Writes the instances' views into `folder`."""
    concepts = mirflickr(data)

    def having(concept: str, wanted: bool = True) -> list[Path]:
        return [path for path, shown in concepts.items() if (concept in shown) == wanted]

    tasks = [Task("category", name, having(name), having(name, False), []) for name in CONCEPTS]
    msrc = sorted((data / "msrc-regions/train/images").iterdir())
    for group, concept in MSRC_GROUPS.items():
        members = [path for path in msrc if path.name.startswith(f"{group}_")]
        tasks.append(Task("category", f"msrc {group}", members, having(concept, False), []))
    scenes = {
        scene.name: sorted(scene.iterdir())[:PHOTOS_PER_SCENE]
        for scene in sorted((data / "scene15/train").iterdir())
    }
    for name, members in scenes.items():
        # A few of each other scene, so that grey pictures are not the answer.
        rest = [path for other, paths in scenes.items() if other != name for path in paths[:3]]
        tasks.append(Task("category", name, members, [*concepts, *rest], []))

    backdrops = [path for path, shown in concepts.items() if not shown & {"people", "animals"}]
    for concept, count in INSTANCES.items():
        for photo in having(concept)[:count]:
            others = [path for path in concepts if path != photo]
            alike = [path for path in having(concept) if path != photo]
            views = write_views(photo, backdrops, folder)
            tasks.append(Task("instance", f"{concept} {photo.stem}", views, others, alike, photo))
    return tasks
