"""`train --extend` and `suggest`, with crops of scikit-image's photos as the user's pictures."""

import json
import random
import shutil

import pytest
from PIL import Image, ImageOps


def write_crops(photo, folder, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(seed)
    image = Image.open(photo).convert("RGB")
    paths = [folder / f"{photo.stem}-{seed}-{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        width, height = (int(side * rng.uniform(0.5, 0.8)) for side in image.size)
        left, top = rng.randint(0, image.width - width), rng.randint(0, image.height - height)
        crop = image.crop((left, top, left + width, top + height)).rotate(rng.uniform(-20, 20))
        (ImageOps.mirror(crop) if number % 2 else crop).save(path)
    return paths


@pytest.fixture(scope="module")
def cache(tmp_path_factory, pulled):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def extend(tagbank, cache):
    def run(data, out, base="default", status=0):
        result = tagbank("train", data, "--extend", base, "--out", out, "--cache", cache)
        assert result.returncode == status, result.stderr
        return result.stderr

    return run


@pytest.fixture(scope="module")
def taught(tmp_path_factory, extend, photos):
    """A folder with `data`, three pictures of one cat, and the `model` that has learnt them."""
    folder = tmp_path_factory.mktemp("taught")
    write_crops(photos["chelsea"], folder / "data" / "my cat", 3)
    extend(folder / "data", folder / "model")
    return folder


@pytest.fixture(scope="module")
def labels(annotate):
    """Every label of a model, by name, for each picture."""

    def run(model, *pictures):
        records = annotate("--all", "--model", model, *pictures, at=None)
        return [{label["name"]: label for label in record["labels"]} for record in records]

    return run


def test_three_pictures_add_a_label_and_change_no_other(taught, labels, photos):
    before, after = (labels(model, *photos.values()) for model in ("default", taught / "model"))
    for name, old, new in zip(photos, before, after, strict=True):
        assert new.pop("my cat")["accepted"] == (name == "chelsea")
        assert new.keys() == old.keys()
        for label in old:
            assert new[label]["score"] == pytest.approx(old[label]["score"], abs=1e-4)


def test_an_extended_model_is_extended_again(taught, extend, labels, photos, tmp_path):
    write_crops(photos["coffee"], tmp_path / "data" / "our cup", 2)
    (tmp_path / "data" / "ghost").mkdir()
    (tmp_path / "data" / "ghost" / "a.jpg").write_bytes(b"no picture")
    notes = extend(tmp_path / "data", tmp_path / "model", base=taught / "model")
    assert '"ghost" has no readable example' in notes
    assert '"our cup" has only 2' in notes
    cat, cup = labels(tmp_path / "model", photos["chelsea"], photos["coffee"])
    assert "ghost" not in cat
    assert [cat["my cat"]["accepted"], cat["our cup"]["accepted"]] == [True, False]
    assert [cup["my cat"]["accepted"], cup["our cup"]["accepted"]] == [False, True]


def test_a_known_label_learns_and_keeps_its_rules(extend, labels, photos, tmp_path):
    write_crops(photos["rocket"], tmp_path / "data" / "Cats", 3)
    assert 'label "cat"' in extend(tmp_path / "data", tmp_path / "model")
    example = next((tmp_path / "data" / "Cats").iterdir())
    rocket, cat, cup = labels(tmp_path / "model", example, photos["chelsea"], photos["coffee"])
    assert rocket["cat"]["accepted"]
    assert rocket["animal"]["accepted"]
    assert cat["cat"]["accepted"]
    assert not cup["cat"]["accepted"]


def test_counter_examples_alone_correct_a_label(taught, extend, labels, photos, tmp_path):
    (wrong,) = write_crops(photos["chelsea"], tmp_path / "data" / "not my cat", 1, seed=1)
    extend(tmp_path / "data", tmp_path / "model", base=taught / "model")
    (before,), (after,) = (labels(folder / "model", wrong) for folder in (taught, tmp_path))
    assert before["my cat"]["accepted"]
    assert not after["my cat"]["accepted"]
    assert "not my cat" not in after


def test_words_add_labels_and_leave_known_ones(tagbank, taught, labels, photos, tmp_path):
    (tmp_path / "words.txt").write_text("space suit helmet\nmy cat\n")
    flags = ["--words", tmp_path / "words.txt", "--extend", taught / "model"]
    result = tagbank("train", *flags, "--out", tmp_path / "model")
    assert result.returncode == 0, result.stderr
    assert "stays as it is" in result.stderr
    (old,), (new,) = (labels(folder / "model", photos["chelsea"]) for folder in (taught, tmp_path))
    assert new.keys() - old.keys() == {"space suit helmet"}
    assert new["my cat"]["score"] == pytest.approx(old["my cat"]["score"], abs=1e-4)


def test_a_single_label_model_is_refused(taught, extend, tmp_path):
    shutil.copytree(taught / "model", tmp_path / "base")
    manifest = tmp_path / "base" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"single_label": True}))
    assert "train it again" in extend(taught / "data", tmp_path / "model", tmp_path / "base", 1)
    assert not (tmp_path / "model").exists()


def test_suggest_skips_what_is_learnt_repeated_or_unreadable(
    tagbank, taught, cache, photos, tmp_path
):
    shutil.copytree(taught / "data", tmp_path / "library")
    for quality in range(80, 86):
        Image.open(photos["rocket"]).save(tmp_path / f"library/burst{quality}.jpg", quality=quality)
    shutil.copy(photos["coffee"], tmp_path / "library" / "cup\x1b.png")
    (tmp_path / "library" / "broken.jpg").write_bytes(b"no picture")
    command = ["suggest", tmp_path / "library", "--model", taught / "model", "--cache", cache]

    result = tagbank(*command, "--format", "jsonl")
    assert result.returncode == 0, result.stderr
    assert "broken.jpg" in result.stderr
    picks = [json.loads(line) for line in result.stdout.splitlines()]
    assert sorted(pick["path"].split("/")[-1][:3] for pick in picks) == ["bur", "cup"]
    assert {pick["label"] for pick in picks} == {"my cat"}
    assert picks[0]["score"] >= picks[1]["score"]

    table = tagbank(*command, "--only", "coffee").stdout
    assert "cup\\x1b.png" in table
    assert "  coffee " in table
    assert len(tagbank(*command, "--count", "1").stdout.splitlines()) == 1


def test_suggest_names_the_cause_of_a_failure(tagbank, cache, photos, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    for arguments, cause in [
        ([photos["coffee"], "--only", "cofee", "--cache", cache], 'did you mean "coffee"'),
        ([tmp_path, "--cache", cache], "no image could be read"),
        ([photos["coffee"], "--cache", tmp_path / "broken.jpg"], "choose another --cache"),
    ]:
        result = tagbank("suggest", "--model", "default", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
