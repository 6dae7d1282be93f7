"""Pictures in the forms that people bring, from the file to its labels."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

ORIENTATION = 0x0112


@pytest.fixture(scope="module")
def records(annotate, data):
    """The record of each file that a walk of the formats folder finds, by its name."""
    return {Path(record["path"]).name: record for record in annotate(data("formats"), status=1)}


@pytest.fixture(scope="module")
def embed(tagbank, pulled, tmp_path_factory):
    """The embeddings of some files, by their names."""

    def run(files):
        out = tmp_path_factory.mktemp("embed") / "out.npy"
        result = tagbank("extract", *files, "--features", "embedding", "--out", out)
        assert result.returncode == 0, result.stderr
        return dict(zip([file.name for file in files], np.load(out), strict=True))

    return run


@pytest.fixture(scope="module")
def embeddings(embed, data, tmp_path_factory):
    """Of the files that must look alike, and of Pillow's view of some as NAME.pillow.png."""
    folder = tmp_path_factory.mktemp("pillow")
    patterns = ["Landscape_*", "kimono*", "tower*", "jpg-cmyk-2.*", "anim*", "G31D*"]
    files = [file for pattern in patterns for file in data("formats").glob(f"*/{pattern}")]
    for file in files:
        if file.name in ["animated-loop-3.gif", "G31D_MULTI.TIF"]:
            image = Image.open(file).convert("RGBA")
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
            Image.fromarray(np.asarray(image)[..., :3]).save(folder / f"{file.name}.pillow.png")
    return embed([*files, *folder.iterdir()])


def size(record):
    return record["width"], record["height"]


def test_every_picture_gets_labels_but_the_truncated_one(records, data):
    files = {file.name for file in data("formats").glob("*/*") if "LICENSE" not in file.name}
    assert set(records) == files
    assert [name for name, record in records.items() if "labels" not in record] == ["truncated.jpg"]
    assert "truncated" in records["truncated.jpg"]["error"]["message"]
    assert records["User_Comment_Encoding.jpg"]["labels"], "it lacks only its end marker"


def test_camera_raw_is_not_read_as_its_thumbnail(records):
    assert min(size(records["canon_eos_6d.dng"])) > 256


@pytest.mark.parametrize(
    ("first", "others", "least"),
    [
        ("Landscape_1.jpg", [f"Landscape_{digit}.jpg" for digit in "02345678"], 0.9),
        ("kimono.jpg", ["kimono.avif", "kimono.rotate90.avif"], 0.97),
        ("tower.jpg", ["tower.jxl", "tower.bmp", "tower_progressive.jpg"], 0.97),
        ("tower.jpg", ["tower_grayscale.jpg"], 0.8),
        ("jpg-cmyk-2.png", ["jpg-cmyk-2.jpg"], 0.95),
    ],
)
def test_one_picture_in_many_forms(records, embeddings, first, others, least):
    for other in others:
        assert size(records[other]) == size(records[first]), other
        assert embeddings[other] @ embeddings[first] > least, other


@pytest.mark.parametrize("name", ["rgb-to-gbr-test.png", "rgb-to-gbr-test.jpg"])
def test_a_colour_profile_is_applied(embed, data, tmp_path, name):
    file = data("formats") / "wide-gamut-tests" / name
    stored = Image.open(file)
    stored.draft("RGB", (224, 224))  # A JPEG is shrunk as it is decoded, which is not tested here.
    stored = stored.convert("RGB")
    profile = io.BytesIO(stored.info["icc_profile"])
    shown = ImageCms.profileToProfile(stored, profile, ImageCms.createProfile("sRGB"))
    for image, copy in [(stored, "stored.png"), (shown, "shown.png")]:
        image.save(tmp_path / copy, icc_profile=None)
    rows = embed([file, *tmp_path.iterdir()])
    to_shown, to_stored = (1 - rows[name] @ rows[copy] for copy in ["shown.png", "stored.png"])
    assert to_shown < min(0.01, to_stored / 4)


@pytest.mark.parametrize("name", ["animated-loop-3.gif", "G31D_MULTI.TIF"])
def test_the_first_frame_is_read(embeddings, name):
    assert embeddings[name] @ embeddings[f"{name}.pillow.png"] > 0.98


def test_every_orientation_is_turned_upright(embed, photos, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        stored = tmp_path / f"{orientation}.png"
        Image.open(photos["chelsea"]).resize((224, 224)).save(stored, exif=exif)
        ImageOps.exif_transpose(Image.open(stored)).save(tmp_path / f"{orientation}-upright.png")
    rows = embed(list(tmp_path.iterdir()))
    for orientation in range(1, 9):
        np.testing.assert_array_equal(
            rows[f"{orientation}.png"], rows[f"{orientation}-upright.png"]
        )


def test_content_decides_the_format_and_not_the_name(annotate, photos, tmp_path):
    for form in ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]:
        Image.open(photos["chelsea"]).save(tmp_path / f"{form}.dat", form)
    found = annotate(tmp_path, "--only", "cat")
    assert [(size(r), r["labels"][0]["accepted"]) for r in found] == [((451, 300), True)] * 6
