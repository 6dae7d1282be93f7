"""Pictures whose quality is known, because it is measured or because we spoiled them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

PHOTOS_PER_FAULT = 40
# Labels that a plain colour or noise may fairly get, or not get.
MOOT_IF_EMPTY = {"black and white", "grainy", "overexposed", "underexposed"}


def from_values(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def add_noise(image: Image.Image, deviation: float) -> Image.Image:
    values = np.asarray(image)
    return from_values(np.random.default_rng(0).normal(values, deviation))


def expose(image: Image.Image, factor: float) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(factor)


# Each takes a strength from 0 to 1.
FAULTS: dict[str, Callable[[Image.Image, float], Image.Image]] = {
    "blurry": lambda image, s: image.filter(ImageFilter.GaussianBlur(1.8 + 4 * s)),
    "grainy": lambda image, s: add_noise(image, 18 + 25 * s),
    "overexposed": lambda image, s: expose(image, 2.5 + 2 * s),
    "underexposed": lambda image, s: expose(image, 0.06 + 0.12 * s),
    "sepia": lambda image, s: ImageOps.colorize(
        image.convert("L"), (25, 15, 5), (255, 245, 220), (150, 115, int(65 + 25 * s))
    ),
}


def colourfulness(values: np.ndarray) -> float:
    """The spread of two opponent colour channels, plus 0.3 of their distance from grey."""
    red, green, blue = values.reshape(-1, 3).T
    opponents = np.stack([red - green, (red + green) / 2 - blue])
    return float(np.hypot(*opponents.std(axis=1)) + 0.3 * np.hypot(*opponents.mean(axis=1)))


def quality_labels(image: Image.Image) -> dict[str, bool]:
    """What the pixels of a published photo leave no doubt about. It is taken to be sharp."""
    values = np.asarray(image, dtype=np.float32)
    colour = np.quantile(np.ptp(values, axis=2), 0.98)
    labels = {"blurry": False, "grainy": False, "blank": False}
    if not 8 <= colour <= 25:
        labels["black and white"] = bool(colour < 8)
    if colour < 8 or colour > 90:
        labels["sepia"] = False
    if not 65 <= (vividness := colourfulness(values)) <= 85:
        labels["colorful"] = vividness > 85
    if values.mean() > 30:
        labels["underexposed"] = False
    if values.mean() < 200:
        labels["overexposed"] = False
    return labels


def write_spoiled(photos: Sequence[Path], folder: Path) -> Iterator[tuple[Path, dict[str, bool]]]:
    folder.mkdir(exist_ok=True)
    images = (Image.open(path).convert("RGB") for path in photos)
    well_lit = (image for image in images if 90 < np.asarray(image).mean() < 160)
    for name, spoil in FAULTS.items():
        for number in range(PHOTOS_PER_FAULT):
            path = folder / f"{name}-{number}.png"
            spoil(next(well_lit), number / PHOTOS_PER_FAULT).save(path)
            yield path, {other: other == name for other in [*FAULTS, "blank"]}


def write_empty(folder: Path) -> Iterator[Path]:
    """Plain colours, some of them under noise."""
    random = np.random.default_rng(0)
    greys = [(level,) * 3 for level in (0, 8, 64, 128, 192, 245, 255)]
    for number, colour in enumerate(greys + random.integers(0, 256, (11, 3)).tolist()):
        for deviation in (0, (3, 30, 100)[number % 3]):
            path = folder / f"empty-{number}-{deviation}.png"
            add_noise(Image.new("RGB", (320, 240), tuple(colour)), deviation).save(path)
            yield path
