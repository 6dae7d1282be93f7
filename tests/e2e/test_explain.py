"""Explanations, labels typed as plain text, and `inspect`'s figures."""

import itertools
import math

import pytest
from PIL import Image

from tests.support import rpc


@pytest.fixture(scope="module")
def words(tagbank, pulled, tmp_path_factory):
    """A model made from three words."""
    folder = tmp_path_factory.mktemp("words")
    (folder / "words.txt").write_text("teapot\nlaunch pad\ntabby cat\n")
    result = tagbank("train", "--words", folder / "words.txt", "--out", folder / "words")
    assert result.returncode == 0, result.stderr
    return folder / "words"


def test_contributions_add_up_to_the_score_before_rules(annotate, photos):
    (record,) = annotate("--explain", "--all", photos["chelsea"])
    for label in record["labels"]:
        parts = label["explanation"]
        logit = parts["baseline"] + sum(parts["features"].values())
        assert logit == pytest.approx(parts["logit"], abs=1e-4)
        score = 1 / (1 + math.exp(-logit))
        if "change" in label:
            assert score == pytest.approx(label["change"]["score_before"], rel=1e-3)
        else:
            # The rules move a score by less than this without a trace.
            assert score == pytest.approx(label["score"], abs=0.005)
        objects = sum(x["contribution"] for x in parts["supporting"] + parts["opposing"])
        assert objects == pytest.approx(parts["features"]["object-bank"], abs=1e-4)


def test_explaining_changes_nothing_else(annotate, photos):
    explained = annotate("--explain", *photos.values())
    for record in explained:
        for label in record["labels"]:
            del label["explanation"]
    assert explained == annotate(*photos.values())


@pytest.mark.parametrize("model", ["accurate", "default"])
def test_the_region_is_the_corner_with_the_cat(annotate, photos, tmp_path, model):
    cases = list(itertools.product([0, 1], [0, 1], [False, True]))
    for number, (column, row, turned) in enumerate(cases):
        picture = Image.new("RGB", (900, 600), "grey")
        picture.paste(Image.open(photos["chelsea"]), (450 * column, 300 * row))
        exif = Image.Exif()
        if turned:
            picture = picture.transpose(Image.Transpose.ROTATE_90)
            exif[0x0112] = 6  # Turn it back to show it.
        picture.save(tmp_path / f"{number}.jpg", exif=exif, quality=95)
    records = annotate("--explain", "--only", "cat,tabby cat", "--model", model, tmp_path)
    for record, (column, row, _) in zip(records, cases, strict=True):
        for label in record["labels"]:
            (found,) = label["explanation"]["supporting"]
            box = found["region"]
            assert int(box["left"] + box["right"]) == column, record
            assert int(box["top"] + box["bottom"]) == row, record
            assert box["right"] - box["left"] == pytest.approx(found["window"] / 14, abs=1e-6)


def test_a_batch_is_explained_as_single_images_are(annotator, photos):
    settings = {"only": ["launch pad", "cat"], "explain": True}
    images = [photos["rocket"].read_bytes(), photos["chelsea"].read_bytes()]
    batch = rpc.messages().BatchAnnotateRequest(images=images, settings=settings)
    for image, result in zip(images, annotator.BatchAnnotate(batch).results, strict=True):
        alone = annotator.Annotate(rpc.messages().AnnotateRequest(image=image, settings=settings))
        assert result.annotation == alone
        assert [label.HasField("explanation") for label in alone.labels] == [True, True]


def test_the_table_shows_the_sum_and_the_place(tagbank, server, photos):
    arguments = ["--server", server.address, "--explain", "--only", "cat,launch pad"]
    lines = tagbank("annotate", *arguments, photos["chelsea"]).stdout.splitlines()
    assert lines[0] == str(photos["chelsea"])
    assert lines[1].startswith("  cat ")
    assert " = baseline " in lines[1]
    assert lines[2].split()[1:3] == ["cat", "window"]
    assert any(line.startswith('  ("launch pad" 0.0') for line in lines)


def test_a_typed_label_scores_as_in_a_model_made_from_words(annotate, words, photos):
    arguments = ["--only", "launch pad,tabby cat", photos["rocket"], photos["chelsea"]]
    typed = [x for record in annotate(*arguments, "--model", "accurate") for x in record["labels"]]
    made = [x for r in annotate(*arguments, "--model", words, at=None) for x in r["labels"]]
    assert [x["accepted"] for x in typed] == [True, False, False, True]
    for one, other in zip(typed, made, strict=True):
        assert one == other | {"typed": True, "score": pytest.approx(other["score"], rel=1e-3)}
        assert "typed" not in other


def test_typed_labels_leave_the_models_own_alone(annotate, photos):
    (mixed,) = annotate("--only", "dog,tabby cat,animal", photos["chelsea"])
    (plain,) = annotate("--only", "dog,animal", photos["chelsea"])
    assert mixed["labels"][::2] == plain["labels"]


def test_a_likely_slip_is_scored_and_named_once(tagbank, server, photos):
    arguments = ["--server", server.address, "--format", "jsonl", "--only", "elefant,Elefant"]
    result = tagbank("annotate", *arguments, *photos.values())
    assert result.returncode == 0
    assert result.stdout.count('"near_labels":["elephant"') == 2 * len(photos)
    (line,) = result.stderr.splitlines()
    assert 'did you mean "elephant"' in line


def test_inspect_draws_few_labels_unasked_and_many_only_by_name(tagbank, words):
    few = tagbank("inspect", words)
    assert (few.stdout.count(" reads 1 object\n"), few.stderr) == (3, "")
    many = tagbank("inspect")
    assert " reads 1 object\n" not in many.stdout
    assert "--only" in many.stderr
    assert tagbank("inspect", "--only", "People,person").stdout.count("\nperson reads ") == 1


def test_inspect_writes_a_page_and_spares_other_files(tagbank, words, tmp_path):
    page, notes = tmp_path / "page.html", tmp_path / "notes.txt"
    assert tagbank("inspect", words, "--report", page).returncode == 0
    assert page.read_text().count("<figure") == 3
    notes.write_text("mine")
    assert tagbank("inspect", words, "--report", notes).returncode == 1
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "message"), [(["--only", "elefant"], "elephant"), (["--report", "a.html"], "--only")]
)
def test_inspect_names_what_it_cannot_draw(tagbank, pulled, tmp_path, flags, message):
    result = tagbank("inspect", *flags, cwd=tmp_path)
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert message in result.stderr
