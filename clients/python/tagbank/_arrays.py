"""NumPy arrays as PNG files, written here so that arrays do not need Pillow."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._limits import MAX_IMAGE_BYTES, MAX_RAW_BYTES

# PNG's colour types, by the number of channels: grey, grey with alpha, RGB and RGBA.
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_SUB_FILTER = 1
_STRIP_BYTES = 1 << 20
# Resampling rings past 0 and 1. Values further out are on another scale, such as 0 to 255.
_OVERSHOOT = 0.25


def _is_16_bit(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "u" and array.dtype.itemsize == 2


def _check_values(array: NDArray[Any]) -> None:
    if array.dtype.kind not in "buif":
        raise ValueError(f"an array of {array.dtype} is not an image")
    if array.dtype in (np.uint8, np.bool_) or _is_16_bit(array):
        return
    low, high = array.min(), array.max()
    white, slack = (1, _OVERSHOOT) if array.dtype.kind == "f" else (255, 0)
    if not (low >= -slack and high <= white + slack):
        raise ValueError(
            f"an array of {array.dtype} goes from 0 to {white}, not from {low:g} to {high:g}"
        )


def _samples(strip: NDArray[Any]) -> NDArray[np.uint8]:
    """Rows of pixels of bytes, as PNG has them."""
    if _is_16_bit(strip):
        return np.ascontiguousarray(strip, ">u2").view(np.uint8)
    if strip.dtype.kind in "bf":
        strip = np.rint(strip.astype(np.float32).clip(0, 1) * 255)
    return strip.astype(np.uint8, copy=False)


def _scanlines(samples: NDArray[np.uint8], differences: bool) -> bytes:
    flat = samples.reshape(len(samples), -1)
    lines = np.zeros((len(flat), 1 + flat.shape[1]), np.uint8)
    lines[:, 1:] = flat
    if differences:
        step = samples.shape[2]
        lines[:, 0] = _SUB_FILTER
        lines[:, 1 + step :] -= flat[:, :-step]
    return lines.tobytes()


def _chunk(kind: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])


def encode_array(array: NDArray[Any]) -> bytes:
    """Floats become 8 bits, and the rest lose nothing. Gives up once past MAX_IMAGE_BYTES."""
    pixels = np.asarray(array)
    if pixels.ndim == 2:
        pixels = pixels[:, :, np.newaxis]
    if pixels.ndim != 3 or pixels.shape[2] not in _COLOUR_TYPES or pixels.size == 0:
        raise ValueError(
            "an image array has the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.shape}; pass a file's contents as bytes"
        )
    _check_values(pixels)
    height, width, channels = pixels.shape
    depth = 16 if _is_16_bit(pixels) else 8
    row_bytes = 1 + width * channels * depth // 8
    compress = height * row_bytes > MAX_RAW_BYTES

    header = struct.pack(">IIBB3x", width, height, depth, _COLOUR_TYPES[channels])
    parts = [b"\x89PNG\r\n\x1a\n", _chunk(b"IHDR", header)]
    # On differences between neighbours, looking for more than runs costs time and gains little.
    deflate = zlib.compressobj(1 if compress else 0, strategy=zlib.Z_RLE)
    rows = max(1, _STRIP_BYTES // row_bytes)
    size = 0
    for top in range(0, height, rows):
        lines = _scanlines(_samples(pixels[top : top + rows]), differences=compress)
        parts.append(_chunk(b"IDAT", deflate.compress(lines)))
        size += len(parts[-1])
        if size > MAX_IMAGE_BYTES:
            break
    return b"".join([*parts, _chunk(b"IDAT", deflate.flush()), _chunk(b"IEND", b"")])
