"""Turns whatever stands for an image into the bytes of an image file."""

import io
import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ._errors import InvalidArgumentError
from ._limits import MAX_IMAGE_BYTES

if TYPE_CHECKING:
    import numpy.typing
    import PIL.Image

type ImageInput = (
    str
    | os.PathLike[str]
    | bytes
    | bytearray
    | memoryview
    | IO[bytes]
    | io.BufferedIOBase
    | PIL.Image.Image
    | numpy.typing.NDArray[Any]
)


def _read(file: Any) -> bytes:
    """Stops just past the limit. Pipes and sockets may give less than they are asked for."""
    if isinstance(file, io.TextIOBase):
        raise ValueError('the file is open for text; open it with "rb"')
    parts = []
    size = 0
    while size <= MAX_IMAGE_BYTES and (part := file.read(1 << 20)):
        parts.append(part)
        size += len(part)
    return b"".join(parts)


def _is_a(image: object, module: str, name: str) -> bool:
    """Imports nothing: a caller who has such an object has imported its module."""
    return isinstance(image, getattr(sys.modules.get(module), name, ()))


def _file_bytes(image: Any) -> bytes:
    if isinstance(image, str | os.PathLike):
        with Path(image).open("rb") as file:
            return _read(file)
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if _is_a(image, "PIL.Image", "Image"):
        from ._pillow import encode_picture

        return encode_picture(image)
    if _is_a(image, "numpy", "ndarray"):
        from ._arrays import encode_array

        return encode_array(image)
    if hasattr(image, "read"):
        return _read(image)
    raise ValueError(
        "an image is a path, bytes, a binary file, a PIL image or a NumPy array, "
        f"not {type(image).__name__}"
    )


def encode(image: ImageInput) -> bytes:
    """Raises OSError for what cannot be read, and InvalidArgumentError for what cannot be sent."""
    try:
        data = _file_bytes(image)
    except ValueError as error:
        raise InvalidArgumentError(str(error)) from error
    if len(data) > MAX_IMAGE_BYTES:
        raise InvalidArgumentError(
            f"the image is larger than the limit of {MAX_IMAGE_BYTES >> 20} MiB; "
            "shrink it, or send it as a JPEG file"
        )
    return data


def check_many(images: object, concurrency: int) -> None:
    """Refuses the arguments of `annotate_many` that would otherwise fail piece by piece."""
    if isinstance(images, str | bytes | bytearray | memoryview | os.PathLike | io.IOBase):
        raise TypeError("annotate_many takes an iterable of images, such as a list of paths")
    if concurrency < 1:
        raise InvalidArgumentError(f"`concurrency` is at least 1, not {concurrency}")
