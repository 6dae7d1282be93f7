"""What the benchmarks and tests of overload share: pictures and a cheap model."""

import io
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from tests.support import paths, servers

MIB = 1 << 20
CHEAP_MODEL = "sharp"


def encode(image: Image.Image, form: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def photo(name: str, size: tuple[int, int], grain: float = 0) -> Image.Image:
    """A sample photo at any size. Without a sensor's grain, a large one has too small a file."""
    with Image.open(paths.sample_photos()[name]) as original:
        pixels = np.asarray(original.convert("RGB").resize(size))
    noise = np.random.default_rng(0).normal(0, grain, (*pixels.shape[:2], 1))
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def make_cheap_model(folder: Path) -> Path:
    """Trains CHEAP_MODEL, which needs no backbone, and returns the folder to serve."""
    for label, radius in [("sharp", 0), ("blurred", 3)]:
        (folder / "data" / label).mkdir(parents=True)
        for name in paths.sample_photos():
            image = photo(name, (200, 150)).filter(ImageFilter.GaussianBlur(radius))
            image.save(folder / "data" / label / f"{name}.jpg")
    models = folder / "models"
    command: list[str | Path] = [paths.BINARY, "train", folder / "data", "--features", "sharpness"]
    command += ["--cache", folder / "cache", "--out", models / CHEAP_MODEL]
    subprocess.run(command, check=True, capture_output=True)
    return models


def resident_bytes(server: servers.Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) * 1024


def cpu_seconds(server: servers.Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
