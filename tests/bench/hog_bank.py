"""hog-bank with the 2010 detectors, beside a ResNet-50 pass in ONNX Runtime fp32, on one core."""

import resource
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from tests.bench.report import progress, table
from tests.support import paths

_RESNET = paths.BUILD / "bench" / "resnet50.onnx"
_INPUT_SHAPE = (1, 3, 224, 224)
_PASSES = 20
_TOLERANCE = 0.05


def _export_resnet() -> None:
    """The weights are random, which does not change the time."""
    import torch
    import transformers

    _RESNET.parent.mkdir(parents=True, exist_ok=True)
    partial = _RESNET.with_suffix(".part")
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model("resnet"))
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (torch.zeros(_INPUT_SHAPE),),
            partial,
            input_names=["pixels"],
            opset_version=17,
            dynamo=False,
        )
    partial.rename(_RESNET)


def _resnet_ms() -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_RESNET, options)
    inputs = {"pixels": np.random.default_rng(0).standard_normal(_INPUT_SHAPE, dtype=np.float32)}
    session.run(None, inputs)
    start = time.thread_time()
    for _ in range(_PASSES):
        session.run(None, inputs)
    return 1000 * (time.thread_time() - start) / _PASSES


def _children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


def _extract(photos: Sequence[Path], release: Path, out: Path) -> float:
    """Runs the command, and returns its CPU time in ms."""
    options = ["--features=hog-bank", f"--detectors={release}", f"--out={out}", "--threads=1"]
    start = _children_ms()
    subprocess.run([paths.BINARY, "extract", *photos, *options], check=True, capture_output=True)
    return _children_ms() - start


def _agreement(release: Path, out: Path) -> str:
    photos = sorted((release / "reference").glob("*.jpg"))
    _extract(photos, release, out)
    expected = np.stack([np.load(photo.with_suffix(".npy")).ravel() for photo in photos])
    error = np.abs(np.load(out) - expected)
    return (
        f"Of the release's own {error.size:,} values, {np.mean(error <= _TOLERANCE):.3%} are "
        f"matched within {_TOLERANCE}. The mean difference is {error.mean():.4f}, and the largest "
        f"{error.max():.3f}."
    )


def _spread(values: Sequence[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def run(rounds: int) -> str:
    release = paths.data_folder() / "object-bank-2010"
    photos = sorted((paths.data_folder() / "web-photos").glob("*.[jJ][pP]*[gG]"))
    if not release.is_dir() or len(photos) < 2:
        return f"Skipped: it needs object-bank-2010 and web-photos in {paths.data_folder()}."
    if not _RESNET.exists():
        progress("exporting ResNet-50")
        _export_resnet()

    ours, resnet = [], []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "values.npy"
        agreement = _agreement(release, out)
        for _ in range(rounds):
            # The run on one photo takes start-up out of the figure.
            rest = _extract(photos, release, out) - _extract(photos[:1], release, out)
            ours.append(rest / (len(photos) - 1))
            resnet.append(_resnet_ms())
    passes = [mine / theirs for mine, theirs in zip(ours, resnet, strict=True)]
    results = table(
        ["hog-bank, ms a photo", "ResNet-50, ms a pass", "Passes a photo"],
        [[_spread(ours, 1), _spread(resnet, 1), _spread(passes, 2)]],
    )
    method = (
        f"Median (and range) of {rounds} rounds, in CPU time on one thread. hog-bank is the mean "
        "over web-photos of `tagbank extract`, with decoding and writing."
    )
    return "\n\n".join([results, method, agreement])
