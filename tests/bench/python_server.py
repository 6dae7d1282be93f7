"""Annotate as it is written in Python: grpcio, Pillow and one of the engines.

A request's model is the number of labels to score. Their vectors are random, which costs the same
as real ones. It has no detectors, and applies no colour profiles and no rules.
"""

import argparse
import functools
import io
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pillow_heif  # type: ignore[import-not-found]
from PIL import Image, ImageOps

from tests.bench.engines import ENGINES, Floats, embedder
from tests.support import rpc
from tests.support.pixels import SIDE, decode, pixel_values

_LISTED_LABELS = 10


@functools.cache
def _label_vectors(labels: int, width: int) -> Floats:
    return np.random.default_rng(0).standard_normal((labels, width), np.float32)


def _decode_draft(source: io.BytesIO) -> Image.Image:
    """As `decode`, but with no more pixels than the backbone needs, where Pillow can."""
    image: Image.Image = Image.open(source)
    image.draft("RGB", (SIDE, SIDE))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode != "RGB":
        image = image.convert("RGB")
    factor = min(image.size) // SIDE
    return image.reduce(factor) if factor > 1 else image


def _annotate(embed: Callable[[Floats], Floats], draft: bool, message: bytes, _: object) -> bytes:
    request = rpc.messages().AnnotateRequest.FromString(message)
    image = (_decode_draft if draft else decode)(io.BytesIO(request.image))
    embedding = embed(pixel_values(image))
    vectors = _label_vectors(int(request.settings.model), len(embedding))
    scores = 1 / (1 + np.exp(-(vectors @ (embedding / np.linalg.norm(embedding)))))
    response = rpc.messages().AnnotateResponse(width=image.width, height=image.height)
    for label in np.argsort(-scores)[:_LISTED_LABELS]:
        response.labels.add(name=f"label {label}", score=scores[label], accepted=True)
    return bytes(response.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("--workers", type=int, required=True, help="calls served at once")
    parser.add_argument("--draft", action="store_true", help="decode at a reduced size")
    args = parser.parse_args()

    pillow_heif.register_heif_opener()
    rpc.messages()
    annotate = functools.partial(
        _annotate, embedder(ENGINES[args.engine], args.workers), args.draft
    )
    methods = {"Annotate": grpc.unary_unary_rpc_method_handler(annotate)}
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
