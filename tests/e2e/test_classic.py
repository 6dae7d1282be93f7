"""The papers' own features, from detectors to a served model, with no backbone at hand."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

LABELS = ["level", "upright"]


def stripes(label, seed):
    random = np.random.default_rng(seed)
    wave = 128 + 90 * np.sin(np.arange(160) / random.uniform(1.5, 3))
    grey = np.tile(wave, (160, 1)) + random.normal(0, 12, (160, 160))
    return Image.fromarray((grey.T if label == "level" else grey).clip(0, 255).astype(np.uint8))


@pytest.fixture
def run(tagbank, home):
    """Runs tagbank in an empty home folder, and checks that it fetched nothing."""

    def call(*args, status=0):
        result = tagbank(*args, env=home.env)
        assert (result.returncode, home.requests) == (status, []), result.stderr
        return result

    return call


@pytest.fixture
def folders(tmp_path):
    for label in LABELS:
        (tmp_path / "data" / label).mkdir(parents=True)
        for seed in range(5):
            stripes(label, seed).save(tmp_path / "data" / label / f"{seed}.png")
        stripes(label, 99).save(tmp_path / f"{label}.png")
    return tmp_path / "data"


def annotate_new(run, folder, *flags):
    files = [folder / f"{label}.png" for label in LABELS]
    result = run("annotate", *files, "--model", folder / "model", "--format", "jsonl", *flags)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [[label["name"] for label in record["labels"]] for record in records] == [
        [label] for label in LABELS
    ]
    assert records[0]["width"] == 160
    return records


@pytest.mark.parametrize(
    "flags", [["--features", "gist,sift,sharpness"], ["--classifier", "chi2-svm"]]
)
def test_models_of_classic_features_are_served(run, folders, tmp_path, flags):
    run("train", folders, "--out", tmp_path / "model", *flags)
    annotate_new(run, tmp_path)
    result = run("evaluate", folders, "--model", tmp_path / "model", "--format", "json")
    assert json.loads(result.stdout)["accuracy"] == 1


def test_a_model_carries_its_codebook(run, folders, tmp_path):
    words = tmp_path / "words"
    run("train-detectors", folders, "--features", "sift", "--words", "16", "--out", words)
    flags = ["--features", "sift", "--detectors", words]
    run("extract", folders, *flags, "--out", tmp_path / "x.npy")
    assert np.load(tmp_path / "x.npy").shape == (10, 21 * 16)
    assert (
        "is for sift"
        in run(
            "extract",
            folders,
            "--features",
            "gist",
            "--detectors",
            words,
            "--out",
            tmp_path / "x.npy",
            status=1,
        ).stderr
    )
    assert "would be lost" in run("train", folders, *flags, "--out", words, status=1).stderr
    run("train", folders, *flags, "--out", tmp_path / "model")
    shutil.rmtree(words)
    annotate_new(run, tmp_path)


def test_a_compressed_hog_model_explains_itself(run, folders, data, tmp_path):
    flags = ["--features", "hog-bank", "--detectors", data("object-bank-2010")]
    run("train", folders, *flags, "--keep-objects", "3", "--out", tmp_path / "model")
    columns = load_file(tmp_path / "model" / "weights.safetensors")["hog-bank.columns"]
    assert len(set(columns // 252)) == 3
    for record in annotate_new(run, tmp_path, "--explain"):
        assert 1 <= len(record["labels"][0]["explanation"]["supporting"]) <= 3
    assert "reads 3 objects" in run("inspect", tmp_path / "model").stdout


@pytest.mark.parametrize("feature", ["hog-bank", "stuff-bank"])
def test_a_bank_without_detectors_says_what_to_do(run, folders, tmp_path, feature):
    result = run("extract", folders, "--features", feature, "--out", tmp_path / "x.npy", status=1)
    assert "--detectors" in result.stderr
