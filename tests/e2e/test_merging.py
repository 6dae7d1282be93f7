"""Which models merge tokens, and what that changes."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.support import rpc


def merges(model):
    return json.loads((model / "manifest.json").read_text())["backbone"].get("merge_tokens", False)


def column(records, field):
    """A row for each picture, with the labels in the order of their names."""
    rows = [sorted(record["labels"], key=lambda label: label["name"]) for record in records]
    return np.array([[label[field] for label in row] for row in rows])


@pytest.fixture(scope="module")
def albums(photos, tmp_path_factory):
    root = tmp_path_factory.mktemp("albums")
    for name in ["chelsea", "rocket"]:
        (root / name).mkdir()
        for angle in range(3):
            Image.open(photos[name]).rotate(5 * angle).save(root / name / f"{angle}.jpg")
    return root


def test_accurate_is_served_as_the_default_model_without_merging(annotator, annotate, photos):
    listed = annotator.ListModels(rpc.messages().ListModelsRequest()).models
    accurate, default = (next(x for x in listed if x.name == n) for n in ["accurate", "default"])
    assert accurate.digest != default.digest
    assert default.manifest.backbone.merge_tokens
    default.manifest.backbone.merge_tokens = False
    assert (accurate.manifest, accurate.rules) == (default.manifest, default.rules)

    arguments = ["--all", "--model=accurate", photos["chelsea"]]
    (record,) = annotate(*arguments)
    assert record["model"] == "accurate"
    assert annotate(*arguments, at=None) == [record]


def test_accurate_differs_from_default_only_a_little(annotate, photos):
    runs = [annotate("--all", "--model", x, *photos.values()) for x in ["default", "accurate"]]
    merged, full = (column(records, "score") for records in runs)
    assert 0 < np.abs(merged - full).mean() < 0.005
    assert np.abs(merged - full).max() < 0.25


@pytest.mark.parametrize(
    ("flags", "merged"),
    [
        ([], False),
        (["--fast"], True),
        (["--extend=default"], True),
        (["--extend=accurate"], False),
    ],
)
def test_a_model_is_trained_and_used_with_the_same_pass(
    tagbank, annotate, albums, tmp_path, flags, merged
):
    model, cache = tmp_path / "model", tmp_path / "cache"
    result = tagbank("train", albums, *flags, "--out", model, "--cache", cache)
    assert result.returncode == 0, result.stderr
    assert merges(model) == merged

    def passes():
        kinds = [kind.name for kind in cache.iterdir() if not kind.name.startswith("size-")]
        return [kind.endswith("-merged") for kind in kinds]

    assert passes() == [merged]
    records = annotate(albums, "--model", model, "--cache", cache, "--only=chelsea", at=None)
    assert column(records, "accepted").ravel().tolist() == [True] * 3 + [False] * 3
    assert passes() == [merged]


def test_one_cache_keeps_the_two_passes_apart(annotate, photos, tmp_path):
    def run(model, cache):
        flags = ["--all", "--model", model, "--cache", tmp_path / cache]
        return annotate(photos["chelsea"], *flags, at=None)[0]["labels"]

    assert run("default", "shared") != run("accurate", "shared") == run("accurate", "own")
