"""Exports the original vision tower to the ONNX file that is named, for the Python server."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from tests.support import original
from tests.support.paths import sample_photos
from tests.support.pixels import decode, pixel_values


def export(path: Path) -> None:
    photo = sample_photos()["chelsea"]
    pixels = pixel_values(decode(photo))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    # Fixed shapes and this operator set let ONNX Runtime fuse the most.
    torch.onnx.export(
        original.model().vision_model,
        (torch.zeros(pixels.shape),),
        partial,
        input_names=["pixels"],
        output_names=["patches", "embedding"],
        opset_version=17,
        dynamo=False,
    )
    session = onnxruntime.InferenceSession(partial)
    (embedding,) = session.run(["embedding"], {"pixels": pixels})
    np.testing.assert_allclose(
        embedding / np.linalg.norm(embedding), original.embed_images([photo]), atol=1e-4
    )
    partial.rename(path)


if __name__ == "__main__":
    export(Path(sys.argv[1]))
