"""OpponentSIFT with 4,000 words, against VLFeat's descriptors and two ways to assign them."""

import ctypes
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from ctypes import c_double, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from tests.bench.report import progress, table
from tests.support.paths import BUILD, ROOT, sample_photos

Floats = NDArray[np.float32]
Words = NDArray[np.int64]

DRIVER = BUILD / "bin" / "words_driver"
WIDTH, HEIGHT, STEP, SIZE, DESCRIPTORS = 500, 375, 6, 384, 4860
OPPONENT = np.array([[1, -1, 0], [1, 1, -2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
TREE_CHECKS = 50


class _Filter(ctypes.Structure):
    """The start of VlDsiftFilter, whose setters are inline and so not in the library."""

    _fields_ = (
        ("geometry", c_int * 13),
        ("flat_window", c_int),
        ("window_size", c_double),
        ("frames", c_int),
    )


class _VlFeat:
    def __init__(self, library: Path, codebook: Floats) -> None:
        self.vl = ctypes.CDLL(str(library))
        self.vl.vl_set_num_threads(c_size_t(1))
        self.vl.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
        self.filter = self.vl.vl_dsift_new_basic(WIDTH, HEIGHT, STEP, STEP)
        self.filter.contents.flat_window = 1
        assert self.filter.contents.frames == DESCRIPTORS
        self.codebook = codebook  # The tree points into it.
        self.vl.vl_kdforest_new.restype = c_void_p
        float_type = l2_distance = 1
        self.tree = c_void_p(
            self.vl.vl_kdforest_new(float_type, c_size_t(SIZE), c_size_t(1), l2_distance)
        )
        self.vl.vl_kdforest_build(self.tree, c_size_t(len(codebook)), codebook.ctypes)
        self.vl.vl_kdforest_set_max_num_comparisons(self.tree, c_size_t(TREE_CHECKS))

    def describe(self, channels: Floats) -> None:
        for channel in channels:
            self.vl.vl_dsift_process(self.filter, channel.ctypes)

    def search(self, descriptors: Floats) -> Words:
        words = np.empty(len(descriptors), np.uint32)
        self.vl.vl_kdforest_query_with_array(
            self.tree, words.ctypes, c_size_t(1), c_size_t(len(words)), None, descriptors.ctypes
        )
        return words.astype(np.int64)


def _library() -> Path | None:
    """Installs VLFeat from conda-forge if need be. None if that cannot be done."""
    prefix = ROOT / ".env" / "vlfeat"
    library = prefix / "lib" / "libvl.so"
    managers = ("micromamba", "mamba", "conda", str(ROOT / ".env" / "micromamba"))
    manager = next(filter(None, map(shutil.which, managers)), None)
    if manager and not library.exists():
        progress("installing VLFeat in .env/vlfeat")
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        command = [manager, "create", *options, "--prefix", str(prefix), "vlfeat=0.9.21"]
        subprocess.run(command, check=False, stdout=subprocess.DEVNULL)
    return library if library.exists() else None


def _best_ms(rounds: int, work: Callable[[], object]) -> float:
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return 1000 * min(times)


def _measure(photo: Path, peer: _VlFeat, rounds: int) -> list[float]:
    """Four times in ms, and then how often each of three searches finds a nearest word."""
    raw = subprocess.check_output([DRIVER, "describe", "opponent-sift", photo])
    points = np.frombuffer(raw, np.uint8, DESCRIPTORS * SIZE).reshape(-1, SIZE).astype(np.float32)
    our_words = np.frombuffer(raw, np.int32, offset=points.size)
    channels = np.einsum("kc,yxc->kyx", OPPONENT, np.asarray(Image.open(photo)))
    channels = np.ascontiguousarray(channels, np.float32)
    halves = np.square(peer.codebook).sum(1) / 2

    def by_product() -> Words:
        found = []
        for block in np.split(points, 5):
            scores = block @ peer.codebook.T
            scores -= halves
            found.append(scores.argmax(1))
        return np.concatenate(found)

    runs = subprocess.check_output([DRIVER, "run", "opponent-sift", *[photo] * rounds])
    times = [
        1000 * float(np.frombuffer(runs, np.float32).reshape(rounds, -1)[:, 0].min()),
        _best_ms(rounds, lambda: peer.describe(channels)),
        _best_ms(rounds, by_product),
        _best_ms(rounds, lambda: peer.search(points)),
    ]
    exact = peer.codebook.astype(np.float64)
    distances = np.square(exact).sum(1) - 2 * points @ exact.T
    return times + [
        float(np.mean(distances[np.arange(DESCRIPTORS), words] == distances.min(1)))
        for words in (our_words, by_product(), peer.search(points))
    ]


def run(rounds: int) -> str:
    library = _library()
    if library is None:
        return "Skipped: VLFeat could not be installed from conda-forge."
    codebook = np.fromfile(ROOT / "models" / "codebooks" / "opponent-sift.u8", np.uint8)
    peer = _VlFeat(library, codebook.reshape(-1, SIZE).astype(np.float32))
    results = []
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        photo = Path(folder) / "photo.png"
        for source in sample_photos().values():
            Image.open(source).convert("RGB").resize((WIDTH, HEIGHT)).save(photo)
            results.append(_measure(photo, peer, rounds))
    ours, describe, product, tree, *found = np.mean(results, axis=0)
    rows = [
        ("tagbank", ours, f"{ours:.1f}"),
        ("VLFeat, fp32 product", describe + product, f"{describe:.1f} + {product:.1f}"),
        (
            f"VLFeat, k-d tree, {TREE_CHECKS} checks",
            describe + tree,
            f"{describe:.1f} + {tree:.1f}",
        ),
    ]
    return table(
        ["Descriptors and words", "ms", "Against tagbank", "Nearest word found"],
        [
            [name, text, f"{total / ours:.1f}x", f"{share:.1%}"]
            for (name, total, text), share in zip(rows, found, strict=True)
        ],
    )
