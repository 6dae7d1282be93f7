"""Where the program, its weights and the pictures for tests and benchmarks are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
BINARY = Path(os.environ.get("TAGBANK_BINARY") or BUILD / "bin" / "tagbank")


def data_folder() -> Path:
    """The public data sets, which may be absent."""
    return Path(os.environ.get("TAGBANK_DATA") or ROOT.parent / "shared" / "data")


def home_folder() -> Path:
    """Where tagbank keeps downloads and built models."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TAGBANK_HOME") or cache / "tagbank")


def backbone_folder() -> Path:
    """The original weights and vocabulary, once `tagbank pull` has run."""
    return home_folder() / "backbones" / "siglip-base-patch16-224"


def sample_photos() -> dict[str, Path]:
    """Colour photos that scikit-image ships, by name. They need no data folder."""
    import skimage.data

    folder = Path(skimage.data.__file__).parent
    names = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]
    return {Path(name).stem: folder / name for name in names}
