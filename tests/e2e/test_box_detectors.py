"""`train-detectors` on boxes, and its detectors at work in `extract`."""

import json

import numpy as np
import pytest
from PIL import Image

SIDE, CAT = 224, 80
# The 2x2 grid's cells, among a map's 21.
QUARTERS = slice(1, 5)


@pytest.fixture(scope="module")
def scene(photos):
    cat = Image.open(photos["chelsea"]).convert("RGB").crop((90, 20, 370, 300)).resize((CAT, CAT))
    backdrop = Image.open(photos["motorcycle_left"]).convert("RGB")

    def draw(x, y, random):
        left, top = random.integers(250, size=2).tolist()
        picture = backdrop.crop((left, top, left + SIDE, top + SIDE))
        picture.paste(cat, (x, y))
        return picture

    return draw


@pytest.fixture(scope="module")
def boxes(scene, tmp_path_factory):
    """A YOLO set of cats, with boxes of the class "whim" thrown anywhere."""
    folder = tmp_path_factory.mktemp("boxes")
    (folder / "classes.txt").write_text("pasted cat\nwhim\nunseen\n")
    random = np.random.default_rng(0)
    for i in range(15):
        x, y = map(int, random.integers(SIDE - CAT, size=2))
        scene(x, y, random).save(folder / f"{i}.png")
        cat = np.array([x + CAT / 2, y + CAT / 2, CAT, CAT]) / SIDE
        whim = [*random.uniform(0.1, 0.9, size=2), 0.2, 0.2]
        np.savetxt(folder / f"{i}.txt", [[0, *cat], [1, *whim]])
    (folder / "broken.png").write_text("not a picture")
    return folder


@pytest.mark.parametrize("feature", ["hog-bank", "object-bank"])
def test_a_kept_detector_answers_where_its_object_is(
    tagbank, request, boxes, scene, tmp_path, feature
):
    if feature == "object-bank":
        request.getfixturevalue("pulled")
    out, chosen = tmp_path / "detectors", ["--features", feature]
    result = tagbank(
        "train-detectors", boxes, *chosen, "--out", out, "--min-score", 0.6, "--no-cache"
    )
    assert result.returncode == 0, result.stderr
    assert "broken.png" in result.stderr
    cat, whim, unseen, _ = result.stdout.splitlines()
    assert cat.endswith("kept")
    assert "dropped" in whim
    assert "skipped" in unseen
    objects = json.loads((out / "detectors.json").read_text())["features"][0]["objects"]
    assert objects[-1] == "pasted cat"
    assert "whim" not in objects

    random = np.random.default_rng(1)
    files = [tmp_path / f"{quarter}.png" for quarter in range(4)]
    for quarter, file in enumerate(files):
        scene(16 + 112 * (quarter % 2), 16 + 112 * (quarter // 2), random).save(file)
    result = tagbank("extract", *files, *chosen, "--detectors", out, "--out", tmp_path / "out.npy")
    assert result.returncode == 0, result.stderr
    maps = np.load(tmp_path / "out.npy").reshape(4, len(objects), -1, 21)[:, -1]
    assert maps[:, :, QUARTERS].max(axis=1).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_labels_without_boxes_are_refused(tagbank, photos, tmp_path):
    (tmp_path / "labels.csv").write_text(f"image,labels\n{photos['chelsea']},cat\n")
    result = tagbank("train-detectors", tmp_path / "labels.csv", "--out", tmp_path / "out")
    assert result.returncode != 0
    assert "found no boxes" in result.stderr
    assert not (tmp_path / "out").exists()
