"""The backbone's input as its authors prepare it, with Pillow."""

from pathlib import Path
from typing import IO

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageOps

SIDE = 224


def decode(source: Path | IO[bytes]) -> Image.Image:
    """The upright RGB picture, at full size."""
    image = Image.open(source)
    ImageOps.exif_transpose(image, in_place=True)
    return image if image.mode == "RGB" else image.convert("RGB")


def pixel_values(image: Image.Image) -> npt.NDArray[np.float32]:
    """The whole RGB picture as a 1 x 3 x SIDE x SIDE array in [-1, 1]."""
    small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC), dtype=np.float32)
    return np.ascontiguousarray((small / 127.5 - 1).transpose(2, 0, 1)[None], dtype=np.float32)
