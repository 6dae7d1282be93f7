"""The ways to run the vision tower from Python. As a program, makes the model of those named.

It needs the environment of peers_requirements.txt. Each library is imported only by the engines
that use it, so that a server's memory holds no other.
"""

import dataclasses
import io
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from tests.bench import photos
from tests.support import paths
from tests.support.pixels import decode, pixel_values

type Floats = npt.NDArray[np.float32]

TOWER = paths.BUILD / "bench" / f"{paths.backbone_folder().name}.onnx"
CALIBRATION_PHOTOS = 12


def _ort_int8(out: Path) -> None:
    """Dynamic quantisation, after the transformer optimiser has fused GELU and the norms."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    fused = out.with_name("fused.onnx")
    optimize_model(
        str(TOWER), "clip", num_heads=12, hidden_size=768, opt_level=1
    ).save_model_to_file(str(fused))
    quantize_dynamic(
        fused,
        out,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    fused.unlink()


def _openvino_int8(out: Path) -> None:
    """Static quantisation. For a transformer, NNCF applies SmoothQuant first."""
    import nncf  # type: ignore[import-not-found]
    import openvino  # type: ignore[import-not-found]

    examples = [pixel_values(decode(io.BytesIO(photo))) for photo in photos.web(CALIBRATION_PHOTOS)]
    model = nncf.quantize(
        openvino.Core().read_model(TOWER),
        nncf.Dataset(examples),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(examples),
    )
    openvino.save_model(model, out, compress_to_fp16=False)


def _openvino_weights(out: Path) -> None:
    """Weights in int8. OpenVINO quantises the activations as it goes, in groups."""
    import nncf
    import openvino

    model = nncf.compress_weights(openvino.Core().read_model(TOWER))
    openvino.save_model(model, out, compress_to_fp16=False)


@dataclasses.dataclass(frozen=True)
class Engine:
    title: str
    suffix: str = ".onnx"  # Of its model's file.
    make: Callable[[Path], None] | None = None  # None for those that read TOWER itself.
    floats: str | None = None  # OpenVINO's type for what is not int8. None for ONNX Runtime.

    @property
    def model(self) -> Path:
        return TOWER.with_suffix(self.suffix)


ENGINES = {
    "ort-fp32": Engine("ONNX Runtime fp32"),
    "ort-int8": Engine("ONNX Runtime int8", ".int8.onnx", _ort_int8),
    "openvino-bf16": Engine("OpenVINO bf16", floats="bf16"),
    "openvino-int8": Engine("OpenVINO int8", ".int8.xml", _openvino_int8, "f32"),
    "openvino-dynamic": Engine("OpenVINO dynamic int8", ".dynamic.xml", _openvino_weights, "f32"),
}


def embedder(engine: Engine, workers: int) -> Callable[[Floats], Floats]:
    """From pixels to an embedding, for `workers` calls at once that have a thread each."""
    if engine.floats is None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(engine.model, options, ["CPUExecutionProvider"])
        return lambda pixels: session.run(["embedding"], {"pixels": pixels})[0][0]

    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": engine.floats,
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
        "NUM_STREAMS": workers,
        "INFERENCE_NUM_THREADS": workers,
    }
    compiled = openvino.Core().compile_model(engine.model, "CPU", settings)
    own = threading.local()

    def embed(pixels: Floats) -> Any:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return own.request.infer(pixels, share_inputs=True, share_outputs=True)["embedding"][0]

    return embed


def _make(engine: Engine) -> None:
    if engine.make is None or engine.model.exists():
        return
    with tempfile.TemporaryDirectory(dir=TOWER.parent) as folder:
        engine.make(Path(folder) / engine.model.name)
        # By name, OpenVINO's .bin comes before the .xml that marks the model as made.
        for file in sorted(Path(folder).iterdir()):
            file.rename(TOWER.with_name(file.name))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        _make(ENGINES[name])
