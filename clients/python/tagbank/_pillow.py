"""PIL images as TIFF files, which hold every colour space and can be written without coding."""

import io

from PIL import Image

from ._limits import MAX_RAW_BYTES

_ORIENTATION_TAG = 274
_PREDICTOR_TAG = 317
_DIFFERENCES = 2

# The modes that the server reads, with their bytes a pixel.
_SENT_AS_IS = {"L": 1, "LA": 2, "RGB": 3, "RGBA": 4, "CMYK": 4, "LAB": 3, "I;16": 2, "I;16B": 2}


def _in_plain_mode(picture: Image.Image) -> Image.Image:
    mode = picture.mode
    if mode in ("I", "F"):
        raise ValueError(
            f'a PIL image of mode "{mode}" does not say which value is white; '
            'convert it to "L", or pass an array of uint16, or of floats from 0 to 1'
        )
    keyed = "transparency" in picture.info and mode in ("1", "L", "P", "RGB")
    if mode in _SENT_AS_IS and not keyed:
        return picture
    alpha = keyed or mode in ("La", "P", "PA", "RGBa")  # A palette can have alpha of its own.
    return picture.convert(("L" if mode in ("1", "L", "La") else "RGB") + ("A" if alpha else ""))


def encode_picture(picture: Image.Image) -> bytes:
    """The current frame, without loss. The server applies its orientation and colour profile."""
    if 0 in picture.size:
        raise ValueError("the image has no pixels")
    # Comes first, since loading turns some formats upright and drops their tag.
    picture.load()
    orientation = picture.getexif().get(_ORIENTATION_TAG)
    tags = (
        {_ORIENTATION_TAG: int(orientation)} if orientation and orientation in range(1, 9) else {}
    )
    plain = _in_plain_mode(picture)
    compress = plain.width * plain.height * _SENT_AS_IS[plain.mode] > MAX_RAW_BYTES
    if compress:
        tags[_PREDICTOR_TAG] = _DIFFERENCES
    file = io.BytesIO()
    plain.save(
        file,
        "TIFF",
        compression="tiff_lzw" if compress else "raw",
        tiffinfo=tags,
        icc_profile=picture.info.get("icc_profile"),
    )
    return file.getvalue()
