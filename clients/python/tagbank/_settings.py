"""What a caller may ask of a call, and the message that says it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from ._errors import InvalidArgumentError
from ._protos import message

_REASONING = {
    "joint": "REASONING_MODE_JOINT",
    "none": "REASONING_MODE_NONE",
    "paper-2010": "REASONING_MODE_PAPER_2010",
    "paper-2011": "REASONING_MODE_PAPER_2011",
}


class Settings(TypedDict, total=False):
    """The keyword arguments of `annotate`. Without any: the accepted labels, best first."""

    model: str | None
    """A name from `list_models`. Default "default"."""
    only: str | Iterable[str] | None
    """Lists just these labels, in this order, accepted or not. They may be any words."""
    all: bool
    """Lists every label, best first."""
    max_labels: int | None
    """Lists at most this many; 0 means no limit."""
    explain: bool
    """Gives each listed label an explanation."""
    heat_maps: bool
    """Gives each explanation a heat map. Implies `explain`."""
    rules: str | os.PathLike[str] | None
    """Rules to add to the model's: their text, or a `Path` to their file."""
    known: Mapping[str, bool] | None
    """Labels that are known to be true or false. The rest are inferred given these."""
    reasoning: Literal["joint", "none", "paper-2010", "paper-2011"] | None
    """How the rules are applied. Default: as they say."""


def _one_setting(name: str, value: object) -> Any:
    try:
        return message("Settings")(**{name: value})
    except (TypeError, ValueError) as error:
        # Protobuf's own message does not name the field.
        raise InvalidArgumentError(f"`{name}`: {error}") from None


def settings_message(settings: Settings) -> Any:
    if unknown := sorted(settings.keys() - Settings.__annotations__.keys()):
        choices = ", ".join(Settings.__annotations__)
        raise TypeError(f"no setting is named {unknown[0]!r}; there are: {choices}")
    fields: dict[str, Any] = dict(settings)
    if (only := settings.get("only")) is not None:
        fields["only"] = [only] if isinstance(only, str) else list(only)
        # The server would take an empty list for none, and list labels that were not asked for.
        if not fields["only"]:
            raise InvalidArgumentError("`only` is empty")
    if isinstance(rules := settings.get("rules"), os.PathLike):
        fields["rules"] = Path(rules).read_bytes()
    if (reasoning := settings.get("reasoning")) is not None:
        if reasoning not in _REASONING:
            choices = ", ".join(_REASONING)
            raise InvalidArgumentError(f"`reasoning` is one of {choices}, not {reasoning!r}")
        fields["reasoning"] = _REASONING[reasoning]
    if (known := settings.get("known")) is not None:
        fields["known"] = dict(known)

    result = message("Settings")()
    for name, value in fields.items():
        result.MergeFrom(_one_setting(name, value))
    return result
