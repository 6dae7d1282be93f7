"""`evaluate`, against scikit-learn on the scores that `annotate` gives."""

import base64
import csv
import html.parser
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

CONCEPTS = ["sky", "clouds", "people", "indoor", "water", "tree"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def evaluate(tagbank, pulled, cache):
    def run(*args, status=0):
        result = tagbank("evaluate", *args, "--cache", cache)
        assert result.returncode == status, result.stderr
        return result

    return run


def write_data(file, labels_by_image):
    with file.open("w", newline="") as stream:
        rows = [(image, "|".join(labels)) for image, labels in labels_by_image.items()]
        csv.writer(stream).writerows([("image", "labels"), *rows])
    return file


def annotations(annotate, images, labels, *args, **options):
    """Scores and acceptance, with a row for each image."""
    records = annotate(*images, "--only", ",".join(labels), *args, **options)
    return [
        np.array([[label[field] for label in record["labels"]] for record in records])
        for field in ["score", "accepted"]
    ]


def eleven_point(truth, scores):
    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    # The last point is scikit-learn's own, and stands for no threshold.
    return np.mean([precision[:-1][recall[:-1] >= step / 10].max() for step in range(11)])


def r_precision(truth, scores, similarity):
    true = np.flatnonzero(truth)
    best = np.argsort(-scores)[: len(true)]
    gain = similarity[np.ix_(np.setdiff1d(best, true), np.setdiff1d(true, best))]
    credit = gain[linear_sum_assignment(gain, maximize=True)].sum()
    return (truth[best].sum() + credit) / len(true)


class Page(html.parser.HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ["src", "href"]]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def flickr(data, tmp_path_factory):
    """A data file, its images, and their truth for CONCEPTS."""
    folder = data("mirflickr").resolve()
    with (folder / "train.csv").open() as stream:
        rows = list(csv.DictReader(stream))[:60]
    # Models rank these few photos perfectly, so some labels are flipped to make mistakes.
    random = np.random.default_rng(0)
    given = {
        folder / row["image"]: [
            name
            for name in CONCEPTS
            if (name in row["labels"].split("|")) ^ (random.random() < 0.2)
        ]
        for row in rows
    }
    truth = np.array([[name in labels for name in CONCEPTS] for labels in given.values()])
    return write_data(tmp_path_factory.mktemp("flickr") / "data.csv", given), list(given), truth


def test_the_default_model_is_measured_through_aliases(evaluate, annotate, flickr):
    file, images, truth = flickr
    got = json.loads(evaluate(file, "--format", "json").stdout)
    by_name = {label["name"]: label for label in got["labels"]}
    assert by_name["people"]["model_label"] == "person"
    scores, _ = annotations(annotate, images, CONCEPTS)
    # It reads the bank, and the cache's int8 grid may swap two near scores.
    expected = metrics.average_precision_score(truth, scores)
    assert got["map"] == pytest.approx(expected, abs=0.005)


def test_multi_label_measures_match_scikit_learn(
    tagbank, evaluate, annotate, cache, flickr, tmp_path
):
    file, images, truth = flickr
    # The cache keeps the embedding as it is, so this model's figures must agree exactly.
    model = tmp_path / "model"
    # With --fast it also finds what the default model has cached.
    result = tagbank(
        "train", file, "--features=embedding", "--fast", "--out", model, "--cache", cache
    )
    assert result.returncode == 0, result.stderr
    # Against other labels than it has learnt.
    truth = truth ^ (np.random.default_rng(1).random(truth.shape) < 0.2)
    given = {image: np.compress(row, CONCEPTS) for image, row in zip(images, truth, strict=True)}
    similarity = np.random.default_rng(2).random((len(CONCEPTS), len(CONCEPTS)))
    with (tmp_path / "alike.csv").open("w", newline="") as stream:
        table = [[name, *row] for name, row in zip(CONCEPTS, similarity, strict=True)]
        csv.writer(stream).writerows([["", *CONCEPTS], *table])
    file = write_data(tmp_path / "data.csv", given)
    flags = ["--model", model, "--format", "json", "--similarity", tmp_path / "alike.csv"]
    got = json.loads(evaluate(file, *flags).stdout)

    scores, accepted = annotations(annotate, images, CONCEPTS, "--model", model, at=None)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        truth, accepted, zero_division=np.nan
    )
    ap = metrics.average_precision_score(truth, scores, average=None)
    iap = [eleven_point(*pair) for pair in zip(truth.T, scores.T, strict=True)]
    expected = {"ap": ap, "iap": iap, "precision": precision, "recall": recall, "f1": f1}
    expected["support"] = support
    by_name = {label["name"]: label for label in got["labels"]}
    for field, values in expected.items():
        actual = np.array([by_name[name][field] for name in CONCEPTS], dtype=float)
        np.testing.assert_allclose(actual, values, err_msg=field)
    assert (got["map"], got["miap"]) == pytest.approx((np.mean(ap), np.mean(iap)))
    example_f = metrics.f1_score(truth, accepted, average="samples", zero_division=1)
    assert got["example_f"] == pytest.approx(example_f)
    assert got["log_loss"] == pytest.approx(metrics.log_loss(truth.ravel(), scores.ravel()))
    labelled = [pair for pair in zip(truth, scores, strict=True) if pair[0].any()]
    for field, table in [("r_precision", 0 * similarity), ("semantic_r_precision", similarity)]:
        assert got[field] == pytest.approx(np.mean([r_precision(*p, table) for p in labelled]))
    assert got["semantic_r_precision"] > got["r_precision"]
    assert (got["images"], got["mean_class_accuracy"], got["confusion"]) == (60, None, None)


def test_class_measures_match_scikit_learn(evaluate, annotate, photos, tmp_path):
    # The rocket is labelled wrongly, so that there is a confusion.
    classes = {"astronaut": "person", "chelsea": "cat", "coffee": "coffee", "rocket": "cat"}
    given = {photos[name]: [label] for name, label in classes.items()}
    got = json.loads(evaluate(write_data(tmp_path / "data.csv", given), "--format=json").stdout)
    names = [label["name"] for label in got["labels"]]
    truth = [names.index(label) for label in classes.values()]
    best = annotations(annotate, given, names)[0].argmax(axis=1)
    assert got["confusion"] == metrics.confusion_matrix(truth, best).tolist()
    assert got["mean_class_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, best))
    assert got["accuracy"] == metrics.accuracy_score(truth, best) < 1
    assert got["semantic_r_precision"] is None


def test_contradictions_are_counted_against_the_rules_in_force(evaluate, photos, tmp_path):
    given = {photos["chelsea"]: ["cat"], photos["coffee"]: ["coffee"]}
    file = write_data(tmp_path / "data.csv", given)
    (tmp_path / "rules.yaml").write_text("implies: [{if: cat, then: rocket}]")

    def count(*flags):
        return json.loads(evaluate(file, "--format=json", *flags).stdout)["contradictions"]

    added = ["--rules", tmp_path / "rules.yaml"]
    assert count(*added) == 0
    assert count(*added, "--reasoning=none") == count("--reasoning=none") + 1
    assert "contradictions        0\n" in evaluate(file, "--report", tmp_path / "r.html").stdout
    assert "contradictions0" in Page(tmp_path / "r.html").text


def test_what_is_left_out_is_named_and_stays_text(evaluate, photos, tmp_path):
    picture = shutil.copy(photos["chelsea"], tmp_path / '"><script>.png')
    (tmp_path / "bad.jpg").write_text("no picture")
    given = {picture: ["dog", "<script>"], photos["coffee"]: ["cat"], "bad.jpg": ["cat"]}
    file = write_data(tmp_path / "data.csv", given)
    result = evaluate(file, "--report", tmp_path / "report.html")
    assert "bad.jpg" in result.stderr
    assert "the model lacks are left out: <script>" in result.stdout
    got = json.loads(evaluate(file, "--format", "json").stdout)
    assert (got["images"], got["files_left_out"], got["labels_left_out"]) == (2, 1, ["<script>"])

    page = Page(tmp_path / "report.html")
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "iframe"}
    assert '"><script>.png' in page.text
    assert "left out: <script>" in page.text
    assert all(link.startswith("data:image/jpeg;base64,") for link in page.links)
    # The first mistake is the cat, wrongly accepted.
    thumbnail = Image.open(io.BytesIO(base64.b64decode(page.links[0].split(",")[1])))
    original = Image.open(picture).convert("RGB").resize(thumbnail.size)
    assert np.abs(np.array(thumbnail, dtype=float) - np.array(original)).mean() < 6


def test_every_output_counts_the_images_that_were_in_training(
    tagbank, evaluate, annotate, cache, photos, tmp_path
):
    for name in ["chelsea", "rocket"]:
        (tmp_path / "data" / name).mkdir(parents=True)
        for angle in range(4):
            Image.open(photos[name]).rotate(angle).save(tmp_path / "data" / name / f"{angle}.jpg")
    result = tagbank("train", tmp_path / "data", "--out", tmp_path / "model", "--cache", cache)
    assert result.returncode == 0, result.stderr
    shutil.copy(photos["rocket"], tmp_path / "data/rocket/new.jpg")
    (tmp_path / "data/rocket/0.jpg").rename(tmp_path / "data/rocket/renamed.jpg")

    args = [tmp_path / "data", "--model", tmp_path / "model"]
    warning = "8 of the 9 test images were in training"
    assert warning in evaluate(*args, "--report", tmp_path / "report.html").stdout
    assert warning in Page(tmp_path / "report.html").text
    got = json.loads(evaluate(*args, "--format", "json").stdout)
    assert (got["images_in_training"], got["mean_class_accuracy"]) == (8, 1)
    # This model reads the bank, from the cache's int8 grid. It must still decide as annotate does.
    records = annotate(*args, at=None)
    accepted = [label["name"] for record in records for label in record["labels"]]
    for label in got["labels"]:
        assert label["true_positives"] + label["false_positives"] == accepted.count(label["name"])


def test_bad_input_fails_before_any_image_is_read(evaluate, tmp_path):
    file = write_data(tmp_path / "data.csv", {"a.jpg": ["cat"], "b.jpg": ["dog"]})
    other = write_data(tmp_path / "other.csv", {"a.jpg": ["qqqq"], "b.jpg": ["zzzz"]})
    (tmp_path / "alike.csv").write_text("cat,dog,7\n")
    before = file.read_bytes()
    for args, message in [
        ([file, "--report", file], "not an HTML file"),
        ([file, "--report", tmp_path / "none/report.html"], "cannot write"),
        ([file, "--similarity", tmp_path / "alike.csv"], "alike.csv: line 1: a similarity is"),
        ([file, "--rules", tmp_path / "alike.csv"], "alike.csv: line 1: expected"),
        ([other, "--report", tmp_path / "report.html"], "no label in common"),
    ]:
        result = evaluate(*args, status=1)
        assert message in result.stderr
        assert (result.stdout, "a.jpg" in result.stderr) == ("", False)
    assert file.read_bytes() == before
    assert not (tmp_path / "report.html").exists()
