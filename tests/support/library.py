"""Libraries of tiny pictures, and a model and a server that label them with no backbone."""

import contextlib
import io
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from tests.support import rpc
from tests.support.paths import BINARY


def picture(seed: int, side: int = 32) -> bytes:
    """A PNG of noise, which is sharp for an even seed and blurred for an odd one."""
    noise = np.random.default_rng(seed).integers(0, 256, (side, side + 8), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).filter(ImageFilter.GaussianBlur(2 * (seed % 2))).save(file, "PNG")
    return file.getvalue()


def train(folder: Path, labels: tuple[str, str] = ("sharp", "soft")) -> Path:
    """Makes `folder`/data, with the seeds 0 to 9, and from it `folder`/cache and the model."""
    for seed in range(10):
        file = folder / "data" / labels[seed % 2] / f"{seed}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(picture(seed))
    places = [f"--out={folder / 'model'}", f"--cache={folder / 'cache'}"]
    command = [str(BINARY), "train", str(folder / "data"), "--features=sharpness", *places]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "model"


@contextlib.contextmanager
def mock_server(
    before: Callable[[bytes, Any], str | None] = lambda image, context: None,
) -> Iterator[list[str]]:
    """Gives the flags for a gateway that sees a cat in everything.

    `before` may abort a call, or return the digest of another version of the model.
    """
    messages = rpc.messages()

    def annotate(request: bytes, context: Any) -> Any:
        digest = before(messages.AnnotateRequest.FromString(request).image, context) or "one"
        labels = [{"name": "cat", "score": 0.5, "accepted": True}]
        return messages.AnnotateResponse(model="default", model_digest=digest, labels=labels)

    models = messages.ListModelsResponse(models=[{"name": "default", "digest": "one"}])
    methods: dict[str, Callable[[bytes, Any], Any]] = {
        "Annotate": annotate,
        "BatchAnnotate": lambda request, context: messages.BatchAnnotateResponse(),
        "ListModels": lambda request, context: models,
    }

    def answer(method: str, request: bytes, context: Any) -> bytes:
        return bytes(methods[method.rpartition("/")[2]](request, context).SerializeToString())

    with rpc.mock(answer) as address:
        yield ["--server", address]
