"""`extract` and EmbedText, against the backbone's PyTorch original."""

import json
import math
import os
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.support import pixels, rpc, servers

GRID = 14


@pytest.fixture(scope="module")
def squares(photos, tmp_path_factory):
    """Photos of the backbone's own size, so that no two resizers are compared."""
    folder = tmp_path_factory.mktemp("squares")
    files = [folder / f"{name}.png" for name in ["coffee", "astronaut", "chelsea"]]
    for file in files:
        Image.open(photos[file.stem]).convert("RGB").resize((pixels.SIDE, pixels.SIDE)).save(file)
    return files


@pytest.fixture
def extract(tagbank, pulled, tmp_path):
    def run(*args, **options):
        result = tagbank("extract", *args, "--out", tmp_path / "out.npy", **options)
        if "needs an x86 CPU" in result.stderr:
            pytest.skip(result.stderr)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        rows = np.load(tmp_path / "out.npy")
        assert rows.dtype == np.float32
        return rows

    return run


@pytest.fixture(scope="module")
def expected(original, squares):
    return original.embed_images(squares)


@pytest.mark.parametrize(
    ("precision", "isa", "least"),
    [("fp32", "ALL", 0.9999), ("int8", "ALL", 0.995), ("int8", "AVX2", 0.995)],
)
def test_embeddings_agree_with_pytorch(extract, expected, squares, precision, isa, least):
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": isa}
    rows = extract(*squares, "--features", "embedding", "--precision", precision, env=env)
    assert rows.shape == (3, 768)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert (rows * expected).sum(axis=1).min() > least


@pytest.mark.parametrize(("model", "least"), [("accurate", 0.995), ("default", 0.975)])
def test_a_served_embedding_stays_near_pytorchs(server, expected, squares, model, least):
    with rpc.connect(server.address) as channel:
        stub = rpc.services("features").FeaturesStub(channel)
        for file, row in zip(squares, expected, strict=True):
            fields = {"image": file.read_bytes(), "model": {"name": model}}
            features = stub.Extract(rpc.messages("features").ExtractRequest(**fields)).features
            (embedding,) = [feature.values for feature in features if feature.name == "embedding"]
            assert row @ embedding > least, file.name


def test_text_embeddings_agree_with_pytorch(server, original):
    texts = ["a photo of a dog", "A Person's  FACE, close-up!", "café au lait", "very " * 100]
    with rpc.connect(server.address) as channel:
        stub = rpc.services("features").FeaturesStub(channel)
        answer = stub.EmbedText(rpc.messages("features").EmbedTextRequest(texts=texts))
    rows = np.array([embedding.values for embedding in answer.embeddings])
    assert (rows * original.embed_texts(texts)).sum(axis=1).min() > 0.995


def reference_grid(original, file):
    """What the pooling head's attention passes on when it sees each patch's token alone."""
    import torch

    tower = original.model().vision_model
    with torch.inference_mode():
        values = torch.from_numpy(pixels.pixel_values(pixels.decode(file)))
        tokens = tower(pixel_values=values).last_hidden_state[0]
        alone = tokens[:, None]
        probe = tower.head.probe.expand_as(alone)
        return tower.head.attention(probe, alone, alone)[0][:, 0].numpy()


def reference_bank(grid, filters, windows):
    maps = (filters @ grid.T).reshape(-1, GRID, GRID)
    values = []
    for window in windows:
        views = np.lib.stride_tricks.sliding_window_view(maps, (window, window), axis=(1, 2))
        means = views.mean(axis=(3, 4))
        side = GRID + 1 - window
        for cells in [1, 2, 4]:
            spans = [
                slice(i * side // cells, math.ceil((i + 1) * side / cells)) for i in range(cells)
            ]
            values += [
                means[:, rows, columns].max(axis=(1, 2)) for rows in spans for columns in spans
            ]
    return np.stack(values, axis=1).ravel()


def test_the_object_bank_agrees_with_a_plain_reference(
    extract, original, pulled, squares, expected
):
    from safetensors.numpy import load_file

    model = pulled / "models" / "default"
    features = json.loads((model / "manifest.json").read_text())["features"]
    (windows,) = [spec["windows"] for spec in features if spec["name"] == "object-bank"]
    filters = load_file(model / "weights.safetensors")["object-bank.filters"]
    bank = reference_bank(reference_grid(original, squares[0]), filters, windows)

    (row,) = extract(squares[0], "--features", "object-bank,embedding", "--precision", "fp32")
    np.testing.assert_allclose(row[:-768], bank, atol=2e-3 * bank.std())
    np.testing.assert_allclose(row[-768:], expected[0], atol=1e-4)


def test_extract_names_every_failure_and_writes_nothing(tagbank, pulled, photos, tmp_path):
    np.save(tmp_path / "out.npy", [1.0])
    (tmp_path / "broken.jpg").write_text("text")
    arguments = ["broken.jpg", photos["rocket"], "gone.jpg", "--features", "embedding"]
    result = tagbank("extract", *arguments, "--out", "out.npy", cwd=tmp_path)
    broken, gone, summary = result.stderr.splitlines()
    assert result.returncode == 1
    assert "broken.jpg: not an image" in broken
    assert "gone.jpg" in gone
    assert "2 of 3 images failed" in summary
    assert np.load(tmp_path / "out.npy") == [1.0]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["broken.jpg", "out.npy"]


@pytest.mark.parametrize(
    ("features", "message"), [("embeding", "object-bank"), ("embedding,embedding", "twice")]
)
def test_extract_refuses_bad_features(tagbank, photos, tmp_path, features, message):
    result = tagbank("extract", photos["rocket"], "--features", features, "--out", tmp_path / "a")
    assert result.returncode == 1
    assert message in result.stderr


def test_an_interrupted_extract_leaves_nothing(binary, pulled, photos, tmp_path):
    many = [photos["rocket"]] * 1000
    command = [binary, "extract", *many, "--features", "embedding", "--out", tmp_path / "a.npy"]
    with subprocess.Popen(command) as process:
        servers.wait_until(lambda: any(file.stat().st_size for file in tmp_path.iterdir()))
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []
