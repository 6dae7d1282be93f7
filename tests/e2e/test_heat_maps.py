"""Heat maps, against NumPy and against photos whose subject is in a known corner."""

import io
import json

import grpc
import numpy as np
import pytest
from PIL import Image, ImageOps
from safetensors.numpy import load_file
from scipy import ndimage

from tests.support import paths, rpc, servers, web


def ask(annotator, image, **settings):
    return annotator.Annotate(rpc.messages().AnnotateRequest(image=image, settings=settings)).labels


def heat_of(label):
    return np.reshape(label.explanation.heat_map, (14, 14))


def collage(photo=None, column=0, row=0):
    picture = Image.new("RGB", (900, 600), "grey")
    if photo:
        picture.paste(Image.open(photo), (450 * column, 300 * row))
    picture.save(buffer := io.BytesIO(), "JPEG", quality=95)
    return buffer.getvalue()


@pytest.mark.parametrize(("column", "row"), [(1, 0), (0, 1)])
def test_the_heat_is_in_the_corner_with_the_cat(annotator, photos, column, row):
    image = collage(photos["chelsea"], column, row)
    for label in ask(annotator, image, only=["cat", "tabby cat"], heat_maps=True):
        corners = heat_of(label).reshape(2, 7, 2, 7).mean(axis=(1, 3))
        assert corners[row, column] > 1.5 * np.sort(corners, axis=None)[-2], label.name
        assert heat_of(label).max() > 0.5


def test_a_map_with_no_evidence_is_faint(annotator, photos):
    for image in [collage(), photos["coffee"].read_bytes()]:
        for label in ask(annotator, image, only=["cat", "launch pad"], heat_maps=True):
            assert heat_of(label).max() < 0.3, label.name


def test_only_calls_that_ask_get_maps_and_nothing_else_changes(annotator, server, photos):
    image = photos["chelsea"].read_bytes()
    labels = ask(annotator, image, heat_maps=True)
    for label in labels:
        assert len(label.explanation.heat_map) == 14 * 14
        label.explanation.ClearField("heat_map")
    assert labels == ask(annotator, image, explain=True)
    with rpc.connect(server.address) as channel:
        request = rpc.messages("features").ExtractRequest(image=image, locate=True)
        features = rpc.services("features").FeaturesStub(channel).Extract(request).features
    assert [len(feature.responses) for feature in features] == [0, 0]


@pytest.mark.parametrize("settings", [{"all": True}, {"only": ["cat"] * 257}])
def test_too_many_maps_are_refused(annotator, settings):
    with pytest.raises(grpc.RpcError, match="at most 256"):
        ask(annotator, collage(), heat_maps=True, **settings)


def test_a_trained_models_maps_follow_from_its_files(tagbank, pulled, photos, tmp_path):
    for name in ["chelsea", "rocket"]:
        (tmp_path / "set" / name).mkdir(parents=True)
        picture = Image.open(photos[name]).convert("RGB")
        for number, copy in enumerate([picture, ImageOps.mirror(picture), picture.rotate(8)]):
            copy.save(tmp_path / "set" / name / f"{number}.jpg")
    folder = tmp_path / "models" / "mine"
    flags = ["--features", "object-bank", "--keep-objects", 20, "--no-cache", "--out", folder]
    result = tagbank("train", tmp_path / "set", *flags)
    assert result.returncode == 0, result.stderr
    image = collage(photos["chelsea"], 1, 0)
    with (
        servers.serve("--http", "127.0.0.1:0", "--models", folder.parent) as server,
        rpc.connect(server.address) as channel,
    ):
        request = rpc.messages("features").ExtractRequest(
            image=image, model={"name": "mine"}, responses=True, locate=True
        )
        (bank,) = rpc.services("features").FeaturesStub(channel).Extract(request).features
        query = "model=mine&only=chelsea,rocket&heat_maps=true"
        labels = web.call(server.http, f"/v1/annotate?{query}", image).json()["labels"]
        classified = {"model": {"name": "mine"}, "features": [bank]}
        explain = rpc.messages("classifier").ExplainRequest(classified=classified, labels=[0])
        explain.classified.features[0].responses.pop()
        with pytest.raises(grpc.RpcError, match="finite responses"):
            rpc.services("classifier").ClassifierStub(channel).Explain(explain)

    tensors = {
        name.removeprefix("object-bank."): values
        for name, values in load_file(folder / "weights.safetensors").items()
    }
    manifest = json.loads((folder / "manifest.json").read_text())
    windows = manifest["features"][0]["windows"]
    objects, rows = np.unique(tensors["columns"] // (21 * len(windows)), return_inverse=True)
    responses = np.reshape(bank.responses, (len(objects), 14, 14))
    # The maps are those that the bank's values were pooled from.
    for position, peak in enumerate(bank.peaks):
        side = windows[tensors["columns"][position] // 21 % len(windows)]
        y, x = divmod(peak, 14)
        pooled = responses[rows[position], y : y + side, x : x + side].mean()
        assert pooled == pytest.approx(bank.values[position], abs=1e-3)

    typical = load_file(paths.ROOT / "models/default/calibration.safetensors")["patch_mean"]
    excess = responses - (tensors["filters"][objects] @ typical)[:, None, None]
    for index, (label, spec) in enumerate(zip(labels, manifest["labels"], strict=True)):
        assert label["name"] == spec["name"]
        weights = np.zeros(len(rows))
        for run in range(*tensors["weights.first_run"][index : index + 2]):
            values = tensors["weights.values"][
                slice(*tensors["weights.first_value"][run : run + 2])
            ]
            weights[tensors["weights.run_start"][run] :][: len(values)] = values
        evidence = np.tensordot(weights, excess[rows], 1)
        evidence = ndimage.convolve(evidence, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
        evidence -= max(np.quantile(evidence, 0.25, method="higher"), 0)
        expected = evidence.clip(0).ravel() ** 2 / (evidence.ravel() ** 2 + 2.5**2)
        heat = label["explanation"]["heat_map"]
        assert heat == pytest.approx(expected, abs=0.0051)
        assert heat == [round(value, 2) for value in heat]
    assert max(labels[0]["explanation"]["heat_map"]) > 0.1
