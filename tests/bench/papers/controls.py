"""Banks with something taken away, which show what their accuracy comes from."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from tests.bench.papers.scenes import CELLS, Floats, Weights

HOG_CHANNELS = 31
# The side of the pyramid's finest grid, whose cells come last.
FINEST = 4


def by_object(values: Floats, objects: int) -> Floats:
    """Indexed by image, object, scale and cell."""
    return values.reshape(len(values), objects, -1, CELLS)


def whole_image_scores(bank: Floats) -> Floats:
    """Each object's best response anywhere and at any scale."""
    return np.asarray(bank[..., 0].max(axis=2))


def detections(bank: Floats) -> Floats:
    """Each object's best response, with its scale and its row and column in the finest grid."""
    finest = bank[..., -(FINEST**2) :].reshape(*bank.shape[:2], -1)
    place = np.unravel_index(finest.argmax(axis=2), (bank.shape[2], FINEST, FINEST))
    return np.concatenate([finest.max(axis=2), *place], axis=1, dtype=np.float32)


def write_random_detectors(model: Weights, folder: Path) -> None:
    """The model's hog-bank with uniform noise for weights, of each filter's shape and power."""
    random = np.random.default_rng(0)
    filters = model.tensors["filters"].copy()
    for row in filters:
        # See PackDetector: the number of components, then rows, columns, offset and weights.
        end = 1
        for _ in range(int(row[0])):
            start = end + 3
            end = start + int(row[end]) * int(row[end + 1]) * HOG_CHANNELS
            limit = np.sqrt(3 * np.mean(row[start:end] ** 2))
            row[start:end] = random.uniform(-limit, limit, end - start)
    folder.mkdir(exist_ok=True)
    save_file({"hog-bank.filters": filters}, folder / "filters.safetensors")
    listing = {"format_version": 1, "features": [model.spec]}
    (folder / "detectors.json").write_text(json.dumps(listing))
