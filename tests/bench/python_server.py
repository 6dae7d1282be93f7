"""Annotate as it is usually written: grpcio, Pillow and ONNX Runtime in float32.

Its label vectors are random, which costs the same as real ones. It applies no rules.
"""

import argparse
import io
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import onnxruntime

from tests.support import rpc
from tests.support.pixels import decode, pixel_values

_LISTED_LABELS = 10


class Annotator:
    def __init__(self, tower: str, labels: int, model_threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = model_threads
        self._session = onnxruntime.InferenceSession(tower, options, ["CPUExecutionProvider"])
        width = self._session.get_outputs()[-1].shape[-1]
        self._vectors = np.random.default_rng(0).standard_normal((labels, width), np.float32)
        self._messages = rpc.messages()

    def annotate(self, request_bytes: bytes, _context: object) -> bytes:
        request = self._messages.AnnotateRequest.FromString(request_bytes)
        image = decode(io.BytesIO(request.image))
        embedding = self._session.run(["embedding"], {"pixels": pixel_values(image)})[0][0]
        scores = 1 / (1 + np.exp(-self._vectors @ (embedding / np.linalg.norm(embedding))))
        response = self._messages.AnnotateResponse(width=image.width, height=image.height)
        for label in np.argsort(-scores)[:_LISTED_LABELS]:
            response.labels.add(name=f"label {label}", score=scores[label], accepted=True)
        return bytes(response.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tower", help="an ONNX file from export_tower.py")
    parser.add_argument("--labels", type=int, required=True)
    parser.add_argument("--workers", type=int, required=True, help="calls served at once")
    parser.add_argument("--model-threads", type=int, required=True, help="threads for each call")
    args = parser.parse_args()

    annotator = Annotator(args.tower, args.labels, args.model_threads)
    methods = {"Annotate": grpc.unary_unary_rpc_method_handler(annotator.annotate)}
    server = grpc.server(
        ThreadPoolExecutor(args.workers),
        handlers=[grpc.method_handlers_generic_handler("tagbank.v1.Annotator", methods)],
        options=rpc.CHANNEL_OPTIONS,
    )
    port = server.add_insecure_port("127.0.0.1:0")
    signal.signal(signal.SIGTERM, lambda *_: server.stop(None))
    server.start()
    print(f"listening on 127.0.0.1:{port}", file=sys.stderr, flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
