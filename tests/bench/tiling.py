"""A model with many times another's labels, for timing: copies of its weights under new names."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import yaml
from safetensors.numpy import load_file, save_file

_BANK = "object-bank"
_PYRAMID_CELLS = 21


def _shifted(values: npt.NDArray[Any], step: int, copies: int) -> npt.NDArray[Any]:
    return np.concatenate([values + copy * step for copy in range(copies)])


def _tile_tensors(
    tensors: dict[str, npt.NDArray[Any]], bank_size: int, copies: int
) -> dict[str, npt.NDArray[Any]]:
    """Each copy of a label reads the one embedding, and its own copy of the detectors."""
    tiled = {}
    for name, values in tensors.items():
        if name.endswith((".first_run", ".first_value")):
            tiled[name] = np.concatenate([values[:1], _shifted(values[1:], values[-1], copies)])
        elif name == f"{_BANK}.columns":
            tiled[name] = _shifted(values, bank_size, copies)
        elif name == f"{_BANK}.weights.run_start":
            tiled[name] = _shifted(values, len(tensors[f"{_BANK}.columns"]), copies)
        elif name in ("embedding.columns", "embedding.center"):
            tiled[name] = values
        else:
            tiled[name] = np.concatenate([values] * copies)
    return tiled


def _renamed(value: Any, names: set[str], copy: int) -> Any:
    """`value`, with the copy's number after each of `names` in it."""
    if isinstance(value, dict):
        return {key: _renamed(item, names, copy) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names, copy) for item in value]
    return f"{value} {copy}" if value in names else value


def tile_model(source: Path, out: Path, copies: int) -> None:
    """`source` is a model made from text. Its detectors and rules are copied with its labels."""
    manifest = json.loads((source / "manifest.json").read_text())
    rules = yaml.safe_load((source / "rules.yaml").read_text())
    [bank] = [feature for feature in manifest["features"] if feature["name"] == _BANK]
    bank_size = len(bank["objects"]) * len(bank["windows"]) * _PYRAMID_CELLS
    names = {
        name for label in manifest["labels"] for name in [label["name"], *label.get("aliases", [])]
    }
    for items in [manifest["labels"], bank["objects"], *rules.values()]:
        items += [item for copy in range(1, copies) for item in _renamed(items, names, copy)]

    out.mkdir(parents=True)
    (out / "manifest.json").write_text(json.dumps(manifest))
    (out / "rules.yaml").write_text(yaml.safe_dump(rules))
    tensors = load_file(source / "weights.safetensors")
    save_file(_tile_tensors(tensors, bank_size, copies), out / "weights.safetensors")
