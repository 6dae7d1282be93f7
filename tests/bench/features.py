"""Each feature's CPU time in `extract`, from a web photo's file to its vector."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.bench import photos
from tests.bench.command import tagbank
from tests.bench.report import progress, table
from tests.support import paths

_PHOTOS = 15
# Features that take a few milliseconds need more photos to stand out from the program's start.
_REPEATS = {"stuff-bank": 4, "gist": 8, "sharpness": 8}


def extraction_ms(feature: str, files: Sequence[Path], rounds: int, *flags: str | Path) -> float:
    """The best of `rounds`, on one thread. A run on one file takes the start out of it."""
    with tempfile.TemporaryDirectory() as folder:
        flags += (f"--features={feature}", "--threads=1", f"--out={folder}/features.npy")

        def best(some: Sequence[Path]) -> float:
            return min(tagbank("extract", *some, *flags).cpu_seconds for _ in range(rounds))

        return 1000 * (best(files) - best(files[:1])) / (len(files) - 1)


def _stuff_detectors() -> Path:
    """Trained once, if the data is there."""
    regions, out = paths.data_folder() / "msrc-regions", paths.BUILD / "bench" / "stuff-detectors"
    if regions.is_dir() and not out.exists():
        progress("training stuff detectors")
        tagbank("train-detectors", regions, "--out", out, "--no-cache")
    return out


def run(rounds: int) -> str:
    files = photos.web_files()
    files = files[:: max(1, len(files) // _PHOTOS)]
    detectors = {
        "embedding": None,
        "object-bank": None,
        "hog-bank": paths.data_folder() / "object-bank-2010",
        "stuff-bank": _stuff_detectors(),
        "opponent-sift": None,
        "sift": None,
        "gist": None,
        "sharpness": None,
    }
    rows = []
    for feature, folder in detectors.items():
        progress(feature)
        if folder and not folder.exists():
            rows.append([f"`{feature}`", "Skipped: needs the data folder"])
            continue
        flags = [f"--detectors={folder}"] if folder else []
        time = extraction_ms(feature, files * _REPEATS.get(feature, 1), rounds, *flags)
        rows.append([f"`{feature}`", f"{time:.1f}"])
    method = (
        f"The best of {rounds} rounds over {len(files)} web photos, on one thread, with decoding "
        "and writing, less the program's start. `hog-bank` has the 177 released detectors, and "
        "`stuff-bank` those of `msrc-regions`."
    )
    return "\n\n".join([table(["Feature", "CPU ms a photo"], rows), method])
