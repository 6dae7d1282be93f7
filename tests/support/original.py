"""The backbone's PyTorch original, from the files that `tagbank pull` fetched."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from transformers import SiglipConfig, SiglipModel, SiglipTokenizer

from tests.support.paths import backbone_folder
from tests.support.pixels import decode, pixel_values

_TEXT_TOKENS = 64


@functools.cache
def model() -> SiglipModel:
    """Both towers, in float32. The library's default configuration is this checkpoint's."""
    return SiglipModel.from_pretrained(
        backbone_folder(), config=SiglipConfig(), attn_implementation="eager"
    ).eval()


def _unit_rows(vectors: torch.Tensor) -> npt.NDArray[np.float32]:
    return np.asarray(torch.nn.functional.normalize(vectors, dim=-1), dtype=np.float32)


def embed_images(paths: Sequence[Path]) -> npt.NDArray[np.float32]:
    """One row of unit length for each picture."""
    pixels = torch.from_numpy(np.concatenate([pixel_values(decode(path)) for path in paths]))
    with torch.inference_mode():
        return _unit_rows(model().vision_model(pixel_values=pixels).pooler_output)


def embed_texts(texts: Sequence[str]) -> npt.NDArray[np.float32]:
    """One row of unit length for each text."""
    tokenizer = SiglipTokenizer(str(backbone_folder() / "spiece.model"))
    tokens = tokenizer(
        list(texts),
        padding="max_length",
        max_length=_TEXT_TOKENS,
        truncation=True,
        return_tensors="pt",
    )
    with torch.inference_mode():
        return _unit_rows(model().text_model(input_ids=tokens["input_ids"]).pooler_output)
