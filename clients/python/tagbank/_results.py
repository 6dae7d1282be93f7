"""What calls return: immutable, hashable and picklable, with no protobuf inside."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from ._errors import TagbankError

_Effect = Literal["raised", "lowered", "added", "removed", "changed"]
_EFFECTS: dict[int, _Effect] = {1: "raised", 2: "lowered", 3: "added", 4: "removed"}


@dataclass(frozen=True)
class Region:
    """A box, in fractions of the upright picture's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class FeatureContribution:
    """What one feature added to a logit."""

    name: str
    contribution: float


@dataclass(frozen=True)
class ObjectContribution:
    """What one of a bank's objects added to a logit."""

    name: str
    contribution: float
    window: int
    """The scale that contributed most: the side of its window, in 14ths of the picture."""
    region: Region
    absent: bool
    """What counted is the lack of the object."""


@dataclass(frozen=True)
class Explanation:
    """Why a label got its score, before any rule. All amounts are in logits."""

    logit: float
    """The baseline plus the features' contributions."""
    baseline: float
    features: tuple[FeatureContribution, ...]
    supporting: tuple[ObjectContribution, ...]
    opposing: tuple[ObjectContribution, ...]
    heat_map: tuple[tuple[float, ...], ...] | None
    """Rows of patches, each from 0 to 1. None unless asked for, or if the label has none."""


@dataclass(frozen=True)
class RuleChange:
    """What the rules did to a label."""

    effect: _Effect
    """An effect that is newer than this package is called "changed" here."""
    rule: str
    score_before: float


@dataclass(frozen=True)
class Label:
    """What the model thinks of one label."""

    name: str
    score: float
    """The probability that the label is right."""
    accepted: bool
    change: RuleChange | None
    typed: bool
    """The model lacks this label, so it was scored from its text."""
    near_labels: tuple[str, ...]
    """The model's labels that a typed one may be a slip for."""
    explanation: Explanation | None


@dataclass(frozen=True)
class Annotation:
    """One image's labels. Its size is that of the upright picture."""

    labels: tuple[Label, ...]
    width: int
    height: int
    model: str
    model_digest: str
    approximate: bool
    """The rules are too entangled for exact inference."""

    @property
    def names(self) -> tuple[str, ...]:
        """The names of those listed labels that are accepted."""
        return tuple(label.name for label in self.labels if label.accepted)


@dataclass(frozen=True)
class Result[Image]:
    """How one image of `annotate_many` fared. It has an annotation or an error."""

    image: Image
    """The object that was passed in."""
    annotation: Annotation | None = None
    error: TagbankError | OSError | None = None


@dataclass(frozen=True)
class ModelLabel:
    """A label that a model has."""

    name: str
    aliases: tuple[str, ...]
    threshold: float
    """The least score that is accepted."""


@dataclass(frozen=True)
class Model:
    """A model that the server can use."""

    name: str
    digest: str
    description: str
    labels: tuple[ModelLabel, ...]
    single_label: bool
    """Exactly one label applies to a picture."""
    features: tuple[str, ...]
    backbone: str | None
    rules: str
    """The text of its rules file."""


def _object(found: Any) -> ObjectContribution:
    box = found.region
    region = Region(box.left, box.top, box.right, box.bottom)
    return ObjectContribution(found.name, found.contribution, found.window, region, found.absent)


def _explanation(why: Any) -> Explanation:
    side = math.isqrt(len(why.heat_map))
    rows = tuple(tuple(why.heat_map[row * side : (row + 1) * side]) for row in range(side))
    return Explanation(
        logit=why.logit,
        baseline=why.baseline,
        features=tuple(FeatureContribution(one.name, one.contribution) for one in why.features),
        supporting=tuple(map(_object, why.supporting)),
        opposing=tuple(map(_object, why.opposing)),
        heat_map=rows or None,
    )


def _change(change: Any) -> RuleChange:
    return RuleChange(_EFFECTS.get(change.effect, "changed"), change.rule, change.score_before)


def _label(label: Any) -> Label:
    return Label(
        name=label.name,
        score=label.score,
        accepted=label.accepted,
        change=_change(label.change) if label.HasField("change") else None,
        typed=label.typed,
        near_labels=tuple(label.near_labels),
        explanation=_explanation(label.explanation) if label.HasField("explanation") else None,
    )


def to_annotation(response: Any) -> Annotation:
    return Annotation(
        labels=tuple(map(_label, response.labels)),
        width=response.width,
        height=response.height,
        model=response.model,
        model_digest=response.model_digest,
        approximate=response.approximate,
    )


def to_model(info: Any) -> Model:
    manifest = info.manifest
    return Model(
        name=info.name,
        digest=info.digest,
        description=manifest.description,
        labels=tuple(
            ModelLabel(label.name, tuple(label.aliases), label.threshold or 0.5)
            for label in manifest.labels
        ),
        single_label=manifest.single_label,
        features=tuple(feature.name for feature in manifest.features),
        backbone=manifest.backbone.name or None,
        rules=info.rules,
    )
