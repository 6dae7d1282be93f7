"""Spoiled photos, and sound ones that look spoiled, of kinds that the calibration never saw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy.signal import oaconvolve

from tools.degrade import from_values
from tools.training_set import read_csv

PHOTOS = 100
LOOK_ALIKES = 40
# Photos as their authors chose to show them, however bright, dark or soft.
PUBLISHED = 800
DISPLAY_GAMMA = 2.2
WORDS = ["File", "Edit", "View", "Settings", "Account", "Search", "Recent", "photos", "with", "you"]

# From a photo and a strength from 0 to 1.
Change = Callable[[Image.Image, float], Image.Image]


def convolve(image: Image.Image, kernel: np.ndarray) -> Image.Image:
    margin = len(kernel) // 2
    values = np.pad(np.asarray(image), [(margin, margin)] * 2 + [(0, 0)], mode="symmetric")
    weights = (kernel / kernel.sum()).astype(np.float32)[..., None]
    return from_values(oaconvolve(values.astype(np.float32), weights, "valid", axes=(0, 1)) + 0.5)


def offsets(radius: float) -> np.ndarray:
    """A square of positions around 0, as complex numbers."""
    steps = np.arange(-int(radius) - 1, int(radius) + 2)
    return np.asarray(steps + 1j * steps[:, None])


def defocus(image: Image.Image, strength: float) -> Image.Image:
    radius = (0.006 + 0.014 * strength) * min(image.size)
    return convolve(image, (radius + 0.5 - abs(offsets(radius))).clip(0, 1))


def shake(image: Image.Image, strength: float) -> Image.Image:
    radius = (0.012 + 0.024 * strength) * min(image.size)
    turned = offsets(radius) * np.exp(1000j * strength)  # Spreads the angles over the strengths.
    return convolve(image, (1 - abs(turned.imag)).clip(0, 1) * (abs(turned.real) <= radius))


def tone(image: Image.Image, stops: float = 0, gamma: float = 1) -> Image.Image:
    levels = np.linspace(0, 1, 256) ** gamma * 2 ** (stops / DISPLAY_GAMMA)
    return image.point((255 * levels.clip(0, 1)).round().astype(int).tolist() * 3)


def on_backdrop(image: Image.Image, strength: float, colour: str) -> Image.Image:
    return ImageOps.expand(image, int((0.2 + 0.4 * strength) * min(image.size)), colour)


def bokeh(image: Image.Image, strength: float) -> Image.Image:
    subject = Image.new("L", image.size)
    width, height = image.size
    ImageDraw.Draw(subject).ellipse((width / 5, height / 5, 4 * width / 5, 4 * height / 5), 255)
    return Image.composite(image, defocus(image, strength), subject.filter(ImageFilter.BoxBlur(8)))


def written_page(size: tuple[int, int], paper: int, strength: float) -> Image.Image:
    page = Image.new("RGB", size, (paper,) * 3)
    random = np.random.default_rng(int(1000 * strength))
    text = "\n".join(" ".join(random.choice(WORDS, random.integers(12))) for _ in range(26))
    ImageDraw.Draw(page).text((40, 30), text, "black" if paper > 128 else "#dddddd", font_size=20)
    return page


def screenshot(image: Image.Image, strength: float) -> Image.Image:
    page = written_page((1280, 800), 255 if strength < 0.5 else 13, strength)
    page.paste(ImageOps.fit(image, (320, 240)), (900, 60))
    return page


def document(_image: Image.Image, strength: float) -> Image.Image:
    return written_page((640, 860), min(int(200 + 80 * strength), 255), strength)


# Two ways of earning each label.
FAULTS: dict[str, dict[str, Change]] = {
    "blurry": {"defocus": defocus, "motion": shake},
    "overexposed": {
        "more light": lambda image, s: tone(image, stops=2 + 2 * s),
        "low gamma": lambda image, s: tone(image, gamma=0.35 - 0.15 * s),
    },
    "underexposed": {
        "less light": lambda image, s: tone(image, stops=-4 - 3 * s),
        "high gamma": lambda image, s: tone(image, gamma=4 + 3 * s),
    },
}
HARMLESS: dict[str, Change] = {
    "white backdrop": lambda image, s: on_backdrop(image, s, "white"),
    "black backdrop": lambda image, s: on_backdrop(image, s, "black"),
    "bokeh": bokeh,
    "screenshot": screenshot,
    "document": document,
    "small": lambda image, s: ImageOps.contain(image, (int(160 + 160 * s),) * 2),
}


@dataclass
class Picture:
    path: Path
    kind: str
    # The same for all copies of a photo.
    photo: int
    full_size: bool = False


def write_pictures(data: Path, folder: Path) -> Iterator[Picture]:
    ordinary = sorted((data / "voc-boxes/images/train").iterdir())
    well_lit = [path for path in ordinary if 90 < np.asarray(Image.open(path)).mean() < 160]
    camera = sorted((data / "camera-photos").glob("*.[jJ][pP][gG]"))
    faults = {kind: change for ways in FAULTS.values() for kind, change in ways.items()}
    random = np.random.default_rng(0)
    for photo, path in enumerate(well_lit[:PHOTOS] + camera):
        yield Picture(path, "untouched", photo, path in camera)
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        for kind, change in (faults | HARMLESS if photo < LOOK_ALIKES else faults).items():
            copy = folder / f"{photo} {kind}.jpg"
            change(image, random.random()).save(copy, quality=90)
            yield Picture(copy, kind, photo, path in camera)
    rows = read_csv(data / "mirflickr/train.csv")
    for photo, row in enumerate(rows[:PUBLISHED]):
        kind = "night" if "night" in row["labels"].split("|") else "published"
        yield Picture(data / "mirflickr" / row["image"], kind, photo)
