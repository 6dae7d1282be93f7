"""The pretrained networks that the calibration is fitted with, run in PyTorch.

Each result is kept on disk, so only new photos and new texts cost time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor

BACKBONE = "google/siglip-base-patch16-224"
DETECTOR = "facebook/detr-resnet-50"
# The detector's configuration names these, but COCO has no boxes for them.
UNTAUGHT = {"blender", "desk", "door", "eye glasses", "hat", "mirror", "plate", "shoe"}
UNTAUGHT |= {"street sign", "window", "N/A"}
BATCH = 16


def remembered(
    file: Path, keys: Sequence[str], compute: Callable[[Sequence[str]], Iterator[Tensor]]
) -> Tensor:
    """One stacked row per key. `compute` yields the rows of the keys that `file` lacks."""
    rows: dict[str, Tensor] = torch.load(file) if file.exists() else {}
    if missing := sorted(set(keys) - set(rows)):
        with torch.no_grad():
            rows.update(zip(missing, (row.clone() for row in compute(missing)), strict=True))
        torch.save(rows, file)
    return torch.stack([rows[key] for key in keys])


@cache
def backbone() -> Any:
    return transformers.AutoModel.from_pretrained(BACKBONE, dtype=torch.bfloat16).eval()


def pixels(path: str, size: tuple[int, int]) -> Tensor:
    image = Image.open(path).convert("RGB").resize(size, Image.Resampling.BICUBIC)
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def encode_photos(paths: Sequence[str]) -> Iterator[Tensor]:
    """Per photo, the unit embedding as row 0, and then the 14 x 14 patches."""
    vision = backbone().vision_model
    attention = vision.head.attention
    weight, bias = attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2]
    for start in range(0, len(paths), BATCH):
        batch = torch.stack([pixels(path, (224, 224)) for path in paths[start : start + BATCH]])
        output = vision((2 * batch - 1).bfloat16())
        embeddings = torch.nn.functional.normalize(output.pooler_output.float())
        patches = attention.out_proj(output.last_hidden_state @ weight.T + bias)
        yield from torch.cat([embeddings[:, None], patches.float()], dim=1).half()


def encode_texts(texts: Sequence[str]) -> Iterator[Tensor]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(BACKBONE)
    for start in range(0, len(texts), BATCH):
        batch = list(texts[start : start + BATCH])
        ids = tokenizer(batch, padding="max_length", return_tensors="pt").input_ids
        yield from torch.nn.functional.normalize(backbone().text_model(ids).pooler_output.float())


def detector_classes() -> dict[str, int]:
    """The column of each COCO class in the rows of `detect_objects`."""
    names = transformers.AutoConfig.from_pretrained(DETECTOR).id2label
    return {name: column for column, name in names.items() if name not in UNTAUGHT}


def detect_objects(paths: Sequence[str]) -> Iterator[Tensor]:
    """Per photo and COCO class, the probability of the most confident box."""
    model = transformers.AutoModelForObjectDetection.from_pretrained(DETECTOR).eval()
    model = model.to(torch.bfloat16, memory_format=torch.channels_last)
    mean = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
    deviation = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
    for path in paths:
        width, height = Image.open(path).size
        scale = 460 / (width * height) ** 0.5
        size = (32 * round(width * scale / 32), 32 * round(height * scale / 32))
        image = ((pixels(path, size) - mean) / deviation)[None].bfloat16()
        yield model(image).logits[0].float().softmax(dim=-1).amax(dim=0)
