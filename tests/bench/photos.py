"""The pictures that the speed benchmarks send."""

import functools
import io
from pathlib import Path

from PIL import Image

from tests.bench import load
from tests.support import paths

WEB = "Web photos"
CAMERA = "Camera JPEGs"


def _jpegs(name: str, stand_in_size: tuple[int, int]) -> list[Path]:
    """A folder of the data sets, or without it scikit-image's photos at a like size."""
    if files := sorted((paths.data_folder() / name).glob("*.[jJ][pP]*[gG]")):
        return files
    folder = paths.BUILD / "bench" / name
    folder.mkdir(parents=True, exist_ok=True)
    for sample in paths.sample_photos():
        load.photo(sample, stand_in_size, grain=4).save(folder / f"{sample}.jpg", quality=90)
    return sorted(folder.iterdir())


@functools.cache
def web_files() -> list[Path]:
    return _jpegs("web-photos", (500, 375))


def web(count: int | None = None) -> list[bytes]:
    """All of them, or `count` that are evenly spread."""
    files = web_files()
    if count:
        files = files[:: max(1, len(files) // count)][:count]
    return [file.read_bytes() for file in files]


def camera() -> list[bytes]:
    return [file.read_bytes() for file in _jpegs("camera-photos", (4000, 3000))]


def shrunk(pictures: list[bytes], side: int, form: str) -> list[bytes]:
    """The pictures, saved again with no side longer than `side`."""
    results = []
    for picture in pictures:
        with Image.open(io.BytesIO(picture)) as image:
            image.thumbnail((side, side))
            results.append(load.encode(image.convert("RGB"), form))
    return results


def describe_source() -> str:
    if web_files()[0].is_relative_to(paths.data_folder()):
        return "The photos are from the data folder."
    return f"{paths.data_folder()} lacks photos, so scikit-image's stand in, resized."
