"""`train`, on crops of scikit-image's photos."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

LABELS = {"Mia": "chelsea", "breakfast": "coffee", "launch": "rocket"}
CROPS = 6


@pytest.fixture(scope="module")
def folders(photos, tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "albums"
    random = np.random.default_rng(0)
    for label, photo in LABELS.items():
        (root / label).mkdir(parents=True)
        image = Image.open(photos[photo]).convert("RGB")
        for number in range(CROPS):
            corners = np.concatenate([random.uniform(0, 0.3, 2), random.uniform(0.7, 1, 2)])
            image.crop(tuple(corners * (image.size * 2))).save(root / label / f"{number}.jpg")
    return root


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def train(tagbank, pulled, cache, tmp_path):
    """Trains, checks the exit status, and returns the model's folder and the messages."""

    def run(data, *flags, status=0, out=tmp_path / "model", cache=cache):
        result = tagbank("train", data, "--out", out, "--cache", cache, *flags)
        assert result.returncode == status, result.stderr
        return out, result.stderr

    return run


def manifest_of(model):
    return json.loads((model / "manifest.json").read_text())


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--multi-label"],
        ["--classifier", "svm", "--features", "embedding,object-bank"],
        ["--classifier", "lrg1"],
        ["--keep-objects", "10", "--keep-values", "0.1"],
    ],
)
def test_a_trained_model_labels_the_whole_photos(train, annotate, folders, photos, flags):
    model, _ = train(folders, *flags)
    records = annotate(*(photos[photo] for photo in LABELS.values()), "--model", model, at=None)
    assert [[label["name"] for label in record["labels"]] for record in records] == [
        [label] for label in LABELS
    ]
    assert manifest_of(model).get("single_label", False) == ("--multi-label" not in flags)
    if "--keep-objects" in flags:
        columns = load_file(model / "weights.safetensors")["object-bank.columns"]
        assert len(columns) == 57
        assert len(set(columns // 84)) <= 10


@pytest.mark.parametrize("classifier", ["lr", "svm"])
def test_weights_agree_with_scikit_learn(train, tagbank, folders, tmp_path, classifier):
    model, _ = train(folders, "--features", "embedding", "--classifier", classifier)
    result = tagbank("extract", folders, "--features", "embedding", "--out", tmp_path / "x.npy")
    assert result.returncode == 0, result.stderr
    x = np.load(tmp_path / "x.npy").astype(float)
    variances = (len(x) * x.var(axis=0) + 5 * x.var(axis=0).mean()) / (len(x) + 5)
    standard = (x - x.mean(axis=0)) / np.sqrt(variances)
    weights = load_file(model / "weights.safetensors")["embedding.weights.values"].reshape(3, -1)
    for ours, label in zip(weights * np.sqrt(variances), manifest_of(model)["labels"], strict=True):
        c = 1 / (len(x) * label["training"]["penalties"]["embedding"])
        peer = {
            "lr": LogisticRegression(C=c, tol=1e-8),
            "svm": LinearSVC(C=c, intercept_scaling=1e4, dual=False, tol=1e-10),
        }[classifier]
        theirs = peer.fit(standard, np.repeat(sorted(LABELS), CROPS) == label["name"]).coef_[0]
        unfused = ours / label["training"]["fusion"]["embedding"]
        assert np.linalg.norm(unfused - theirs) < 0.04 * np.linalg.norm(theirs)


def test_bad_images_and_rare_labels_are_named_and_training_goes_on(
    train, folders, photos, tmp_path
):
    data = shutil.copytree(folders, tmp_path / "data")
    (data / "Mia" / "broken.jpg").write_text("not a picture")
    shutil.copy(data / "Mia" / "0.jpg", data / "Mia" / "copy.jpg")
    (data / "space").mkdir()
    shutil.copy(photos["astronaut"], data / "space")
    model, messages = train(data)
    assert "broken.jpg: not an image" in messages
    assert '"space" is on 1 ' in messages
    assert [label["name"] for label in manifest_of(model)["labels"]] == sorted(LABELS)
    assert manifest_of(model)["training"]["images"] == 3 * CROPS


def test_a_rerun_computes_only_what_is_new_or_damaged(train, folders, tmp_path):
    cache = tmp_path / "cache"

    def is_encoding(file):
        return file.is_file() and not file.match("size-*/*/*")

    def entries():
        return {file: file.stat().st_ino for file in cache.rglob("*") if is_encoding(file)}

    model, _ = train(folders, "--features", "embedding", cache=cache)
    weights, before = (model / "weights.safetensors").read_bytes(), entries()
    assert len(before) == 3 * CROPS
    missing, damaged, *_ = before
    missing.unlink()
    damaged.write_bytes(bytes(damaged.stat().st_size))
    moved = shutil.copytree(folders, tmp_path / "moved")
    train(moved, "--features", "embedding", cache=cache)
    assert (model / "weights.safetensors").read_bytes() == weights
    after = entries()
    assert after.keys() == before.keys()
    assert {file for file in after if after[file] != before[file]} - {missing} == {damaged}


def test_a_failed_run_leaves_what_was_there(train, folders, tmp_path):
    model, _ = train(folders, "--features", "embedding")
    before = {file.name: file.read_bytes() for file in model.iterdir()}
    one_label = tmp_path / "one"
    shutil.copytree(folders / "Mia", one_label / "Mia")
    assert "--extend default" in train(one_label, status=1)[1]
    assert "unknown feature" in train(folders, "--features", "colour", status=1)[1]
    assert {file.name: file.read_bytes() for file in model.iterdir()} == before
    assert "would be lost" in train(folders, out=one_label, status=1)[1]
    assert len(list((one_label / "Mia").iterdir())) == CROPS


@pytest.fixture(scope="module")
def tagged(folders):
    """The crops with several labels each. `cat` and `animal` are the default model's too."""
    tags = {"Mia": "Mia|cat|animal", "breakfast": "breakfast|home", "launch": "launch"}
    rows = [f"{image},{tags[image.parent.name]}" for image in sorted(folders.glob("*/*.jpg"))]
    rows[0] += "|kitten"
    listing = folders.parent / "tagged.csv"
    listing.write_text("\n".join(["image,labels", *rows]))
    return listing


def rules_file(tmp_path, *implications):
    path = tmp_path / "mine.yaml"
    lines = [f"  - {{if: {premise}, then: {then}}}\n" for premise, then in implications]
    path.write_text("implies:\n" + "".join(lines))
    return path


def test_rules_are_the_users_and_the_vocabularys(train, tagged, tmp_path):
    rules = rules_file(tmp_path, ("mia", "kitten"), ("kitten", "cat"), ("launch", "home"))
    model, messages = train(tagged, "--rules", rules)
    written = (model / "rules.yaml").read_text()
    for rule in ["if: Mia, then: cat", "if: launch, then: home", "if: cat, then: animal"]:
        assert f"{{{rule}}}" in written
    assert 'line 2 (mia implies kitten) goes without "kitten"' in messages
    assert f"line 4 (launch implies home) is broken by {CROPS} of" in messages


def test_bad_rules_are_refused_before_images_are_read(train, tagged, folders, tmp_path):
    for data, implications, message in [
        (tagged, [("Mia", "cat"), ("cat", "aminal")], 'line 3: unknown label "aminal"'),
        (tagged, [("Mia", "cat"), ("cat", "Mia")], "line 3: the rules form a cycle"),
        (folders, [("Mia", "launch")], "line 2: no label can imply another"),
    ]:
        model, messages = train(data, "--rules", rules_file(tmp_path, *implications), status=1)
        assert f"mine.yaml: {message}" in messages
        assert "reading" not in messages
        assert not model.exists()


@pytest.mark.parametrize("mode", ["none", "paper-2010", "paper-2011"])
def test_the_mode_is_written_and_decides_what_is_mined(train, tagged, mode):
    model, _ = train(tagged, "--reasoning", mode)
    written = (model / "rules.yaml").read_text()
    assert f"mode: {mode}" in written
    assert ("{if: breakfast, then: home, confidence: 1" in written) == (mode != "none")


def test_rules_are_added_to_a_model_from_words(tagbank, pulled, tmp_path):
    words, model = tmp_path / "words.txt", tmp_path / "model"
    words.write_text("tram\nvehicle\n")
    flags = ["train", "--words", words, "--out", model, "--rules"]
    refused = tagbank(*flags, rules_file(tmp_path, ("tram", "bus")))
    assert 'mine.yaml: line 2: unknown label "bus"' in refused.stderr
    assert tagbank(*flags, rules_file(tmp_path, ("tram", "vehicle"))).returncode == 0
    assert "{if: tram, then: vehicle}" in (model / "rules.yaml").read_text()
