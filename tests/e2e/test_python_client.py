"""The Python package, from its source: against a real server, and mocks that misbehave."""

import asyncio
import contextlib
import dataclasses
import io
import itertools
import json
import pickle
import re
import threading

import grpc
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

import hatch_build
import tagbank as tb
from tagbank import _arrays, _connection, _images, _pillow
from tests.support import paths, rpc, servers
from tests.support.tls import Authority

KEY = "0123456789abcdef-python"
PROBES = ["cat", "dog", "an upside-down photo", "a black and white photo"]


@pytest.fixture(scope="module", autouse=True)
def _descriptors():
    hatch_build.compile_protos()


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("TAGBANK_API_KEY", raising=False)


class Blocking:
    """An AsyncClient behind the methods of Client, so that one test covers both."""

    def __init__(self, *args, **options):
        self.client = tb.AsyncClient(*args, **options)
        self.loop = asyncio.new_event_loop()

    def __getattr__(self, name):
        method = getattr(self.client, name)
        return lambda *args, **options: self.loop.run_until_complete(method(*args, **options))

    def annotate_many(self, *args, **options):
        results = self.client.annotate_many(*args, **options)
        try:
            while result := self.loop.run_until_complete(anext(results, None)):
                yield result
        finally:
            self.loop.run_until_complete(results.aclose())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
        self.loop.close()


@pytest.fixture(params=[tb.Client, Blocking], ids=["sync", "async"])
def connect(request):
    return request.param


@pytest.fixture
def client(server):
    with tb.Client(server.address) as made:
        yield made


@pytest.fixture
def cat(photos):
    with Image.open(photos["chelsea"]) as picture:
        return Image.fromarray(np.array(picture.resize((240, 160))))


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def seen(client, image):
    """Figures that differ unless the server saw the same picture."""
    answer = client.annotate(image, only=PROBES, explain=True)
    return [answer.width, answer.height, *(label.explanation.logit for label in answer.labels)]


def same(client, image, file, within=1e-3):
    return seen(client, image) == pytest.approx(seen(client, file), abs=within)


def echo(request):
    """A mock's answer to Annotate, which has the image as its model."""
    image = rpc.messages().AnnotateRequest.FromString(request).image
    return rpc.messages().AnnotateResponse(model=image[:20]).SerializeToString()


def test_every_field_of_an_answer_arrives(connect, server, annotator, photos):
    settings = {"only": ["cat", "catt", "car"], "rules": "implies:\n  - {if: cat, then: car}\n"}
    settings |= {"heat_maps": True, "known": {"cat": True}, "model": "default"}
    request = rpc.messages().AnnotateRequest(
        image=photos["chelsea"].read_bytes(), settings=settings
    )
    expected = annotator.Annotate(request)
    with connect(server.address) as client:
        answer = client.annotate(photos["chelsea"], reasoning="joint", **settings)
        model = next(model for model in client.list_models() if model.name == "default")
    assert (answer.width, answer.height, answer.model) == (451, 300, "default")
    assert answer.model_digest == model.digest == expected.model_digest
    assert [x.score for x in answer.labels] == pytest.approx([x.score for x in expected.labels])
    cat, typed, car = answer.labels
    assert (typed.typed, typed.near_labels[0], typed.change) == (True, "cat", None)
    assert (car.change.effect, car.change.rule) == ("added", "cat implies car")
    assert {"cat", "car"} <= set(answer.names)
    why, raw = cat.explanation, expected.labels[0].explanation
    assert why.logit == pytest.approx(why.baseline + sum(x.contribution for x in why.features))
    assert np.array(why.heat_map) == pytest.approx(np.reshape(raw.heat_map, (14, 14)))
    box = raw.supporting[0].region
    assert why.supporting[0].region == tb.Region(box.left, box.top, box.right, box.bottom)
    assert "cat" in [label.name for label in model.labels]
    assert {pickle.loads(pickle.dumps(answer))} == {answer}
    with pytest.raises(dataclasses.FrozenInstanceError):
        cat.score = 0


def test_the_package_keeps_up_with_the_protos_and_the_docs():
    messages = rpc.messages()
    assert set(tb.Settings.__annotations__) == set(messages.Settings.DESCRIPTOR.fields_by_name)
    for ours, theirs in [(tb.Annotation, messages.AnnotateResponse), (tb.Label, messages.Label)]:
        assert set(ours.__annotations__) == set(theirs.DESCRIPTOR.fields_by_name)
    page = (paths.ROOT / "docs" / "rollouts.md").read_text()
    assert json.loads(re.search("```json(.*?)```", page, re.S)[1]) == _connection.SERVICE_CONFIG


def test_settings_choose_the_labels(client, cat, tmp_path):
    assert len(client.annotate(cat, all=True, max_labels=50).labels) == 50
    rules = tmp_path / "rules.yaml"
    rules.write_bytes(b"\xef\xbb\xbfimplies:\r\n  - {if: cat, then: car}\r\n")
    given = {"only": "car", "known": {"cat": True}, "rules": rules}
    assert client.annotate(cat, **given).names == ("car",)
    assert client.annotate(cat, only="car", rules=rules, reasoning="none").names == ()


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"model": "absent"}, tb.ModelNotFoundError, "absent"),
        ({"only": ["cat"], "all": True}, tb.InvalidArgumentError, "not both"),
        ({"only": []}, tb.InvalidArgumentError, "`only` is empty"),
        ({"rules": "implies: 3"}, tb.InvalidArgumentError, "rules: line 1"),
        ({"max_labels": -1}, tb.InvalidArgumentError, "`max_labels`"),
        ({"reasoning": "fast"}, tb.InvalidArgumentError, "one of joint"),
        ({"top": 3}, TypeError, "no setting is named 'top'"),
    ],
)
def test_a_bad_setting_is_raised(connect, server, cat, settings, error, cause):
    with connect(server.address) as client:
        with pytest.raises(error, match=cause):
            client.annotate(cat, **settings)
        with pytest.raises(error, match=cause):
            next(client.annotate_many([cat], **settings))


def test_files_are_sent_as_they_are(photos):
    path = photos["rocket"]
    data = path.read_bytes()
    with path.open("rb") as file:
        for image in [path, str(path), file, io.BytesIO(data), bytearray(data), memoryview(data)]:
            assert _images.encode(image) == data


@pytest.mark.parametrize("compress", [False, True])
def test_arrays_lose_nothing(monkeypatch, compress):
    monkeypatch.setattr(_arrays, "_STRIP_BYTES", 100)
    if compress:
        monkeypatch.setattr(_arrays, "MAX_RAW_BYTES", 0)

    def decoded(array):
        return np.array(Image.open(io.BytesIO(_images.encode(array))))

    random = np.random.default_rng(0)
    for shape in [(1, 1), (9, 7), (9, 7, 2), (9, 7, 3), (5, 40, 4)]:
        pixels = random.integers(0, 256, shape, np.uint8)
        forms = [pixels, np.asfortranarray(pixels), pixels.astype(int), pixels / 255]
        for form in [*forms, (pixels / 255).astype(np.float16)]:
            assert np.array_equal(decoded(form), pixels)
        assert np.array_equal(decoded(pixels[::-1, ::2]), pixels[::-1, ::2])
        assert np.array_equal(decoded(pixels > 99), (pixels > 99) * 255)
    deep = random.integers(0, 65536, (9, 7), np.uint16)
    for form in [deep, deep.astype(">u2"), deep[:, :, None], np.asfortranarray(deep)]:
        assert np.array_equal(decoded(form), deep)
    assert decoded(np.array([[-0.1, 1.1]])).tolist() == [[0, 255]]


def test_the_server_sees_an_array_as_its_file(client, cat):
    pixels = np.array(cat)
    assert same(client, pixels, saved(cat))
    assert same(client, pixels.astype(np.uint16) * 257, saved(cat), within=0.3)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1", "I;16", "keyed"])
def test_the_server_sees_a_pil_image_as_its_file(client, cat, mode):
    if mode == "I;16":
        file = saved(Image.fromarray(np.array(cat.convert("L")).astype(np.uint16) * 257))
    elif mode == "keyed":
        file = saved(cat.quantize(4), transparency=0)
    else:
        picture = cat.convert(mode)
        if "A" in mode:
            picture.putalpha(Image.linear_gradient("L").resize(cat.size))
        file = saved(picture)
    assert same(client, Image.open(io.BytesIO(file)), file)


@pytest.mark.parametrize("compress", [False, True])
def test_orientation_and_profile_count_once(client, cat, monkeypatch, compress):
    if compress:
        monkeypatch.setattr(_pillow, "MAX_RAW_BYTES", 0)
    exif = Image.Exif()
    exif[274] = 6
    # With its red and blue primaries swapped.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = re.sub(b"[rb]XYZ", lambda tag: b"bXYZ" if tag[0] == b"rXYZ" else b"rXYZ", profile)
    file = saved(cat, exif=exif, icc_profile=profile)
    expected = pytest.approx(seen(client, file), abs=1e-3)
    assert seen(client, saved(cat, exif=exif)) != expected
    tiff = saved(cat, "TIFF", exif=exif, icc_profile=profile)
    opened = Image.open(io.BytesIO(file))
    for picture in [opened, ImageOps.exif_transpose(opened), Image.open(io.BytesIO(tiff))]:
        assert seen(client, picture) == expected


def test_other_colour_spaces_keep_their_subject(client, cat):
    for mode in ["CMYK", "YCbCr", "HSV", "LAB"]:
        assert "cat" in client.annotate(cat.convert(mode)).names, mode


def test_pixels_past_the_limit_are_compressed(client):
    pixels = np.zeros((4000, 6000, 3), np.uint8)
    for image in [pixels, Image.fromarray(pixels)]:
        assert client.annotate(image).width == 6000


def test_a_bad_image_fails_alone(connect, server, cat, tmp_path):
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(1 << 36)
    cases = [
        (tmp_path / "absent", "No such file"),
        (tmp_path / "huge", "64 MiB"),
        (b"%PDF-1.7 " * 9, "not an image"),
        (None, "not NoneType"),
        (io.StringIO("text"), '"rb"'),
        (Image.open(io.BytesIO(saved(cat)[:999])), "truncated"),
        (cat.convert("F"), "which value is white"),
        (Image.new("RGB", (0, 0)), "no pixels"),
        (np.zeros((3, 9, 9)), "not (3, 9, 9)"),
        (np.zeros((0, 9)), "not (0, 9)"),
        (np.full((9, 9), 255.0), "0 to 1, not from 255"),
        (np.full((9, 9), np.nan), "nan"),
        (np.full((9, 9), 256), "0 to 255"),
        (np.zeros((9, 9), complex), "complex"),
    ]
    with connect(server.address) as client:
        *failed, good = client.annotate_many([*(image for image, _ in cases), cat])
        with pytest.raises(FileNotFoundError):
            client.annotate(tmp_path / "absent")
    for result, (image, cause) in zip(failed, cases, strict=True):
        assert (result.image is image, result.annotation) == (True, None)
        assert cause in str(result.error)
    assert (good.error, "cat" in good.annotation.names) == (None, True)
    assert pickle.loads(pickle.dumps(failed[2])).error.code == "INVALID_ARGUMENT"


def test_many_is_lazy_concurrent_and_in_order(connect):
    together = threading.Barrier(3, timeout=60)
    taken = []

    def answer(method, request, context):
        if "Batch" in method:
            return b""
        if len(taken) <= 3:
            together.wait()
        return echo(request)

    def frames():
        reused = bytearray()
        for number in itertools.count():
            taken.append(number)
            reused[:] = b"%d" % number
            yield reused

    with rpc.mock(answer) as address, connect(address) as client:
        with contextlib.closing(client.annotate_many(frames(), concurrency=3)) as results:
            for number, result in enumerate(itertools.islice(results, 20)):
                assert result.annotation.model == str(number)
                assert len(taken) <= number + 3
        with pytest.raises(TypeError, match="iterable"):
            next(client.annotate_many("photo.jpg"))
        with pytest.raises(ValueError, match="concurrency"):
            next(client.annotate_many([], concurrency=0))


def test_closing_cancels_calls_and_a_deadline_fails_one(connect):
    started, ended = threading.Event(), threading.Event()

    def answer(method, request, context):
        if b"slow" in request:
            context.add_callback(ended.set)
            started.set()
            ended.wait(60)
        elif b"fast" in request:
            started.wait(60)
        return b""

    with rpc.mock(answer) as address, connect(address, timeout=600) as client:
        results = client.annotate_many([b"fast", b"slow"])
        assert next(results).error is None
        assert not ended.is_set()
        results.close()
        assert ended.wait(30)
        ended.clear()
        with pytest.raises(tb.DeadlineExceededError):
            client.annotate(b"slow", timeout=0.05)


def test_an_async_source_feeds_many():
    async def source():
        for image in [b"a", b"b"]:
            yield image

    async def models(address):
        async with tb.AsyncClient(address) as client:
            return [result.annotation.model async for result in client.annotate_many(source())]

    with rpc.mock(lambda method, request, _: b"" if "Batch" in method else echo(request)) as at:
        assert asyncio.run(models(at)) == ["a", "b"]


def test_only_outages_are_retried_even_with_a_large_image(connect):
    codes = ["UNAVAILABLE", "CANCELLED", None, "RESOURCE_EXHAUSTED", "INTERNAL"]

    def answer(method, request, context):
        if code := codes.pop(0):
            context.abort(grpc.StatusCode[code], "the cause")
        return echo(request)

    with rpc.mock(answer) as address, connect(address) as client:
        assert client.annotate(b"x" * (2 << 20)).model == "x" * 20
        with pytest.raises(tb.OverloadedError, match=r"^the cause$"):
            client.annotate(b"x")
        with pytest.raises(tb.ServerError) as raised:
            client.annotate(b"x")
        assert raised.value.code == "INTERNAL"


def test_calls_go_round_the_replicas(connect):
    def replica(name):
        return rpc.mock(lambda *_: rpc.messages().AnnotateResponse(model=name).SerializeToString())

    with replica("a") as a, replica("b") as b, connect(f"ipv4:{a},{b}") as client:
        servers.wait_until(lambda: {client.annotate(b"x").model for _ in "ab"} == {"a", "b"})


def test_mutual_tls_and_keys(pulled, tmp_path, monkeypatch):
    authority = Authority(tmp_path / "authority")
    cert, key = authority.issue("server", "DNS:tagbank.test")
    own_cert, own_key = authority.issue("caller")
    (tmp_path / "keys").write_text(KEY)
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", authority.cert]
    tls = tb.Tls(ca=authority.cert, cert=own_cert, key=own_key, name="tagbank.test")
    once = {"grpc.enable_retries": 0}
    with servers.serve(*flags, "--api-keys", tmp_path / "keys") as server:
        monkeypatch.setenv("TAGBANK_API_KEY", KEY + "\n")
        for connect in [tb.Client, Blocking]:
            with connect(server.address, tls=tls) as client:
                assert client.list_models()
            for options, error in [
                ({"tls": tls, "api_key": ""}, tb.AuthenticationError),
                ({"tls": dataclasses.replace(tls, cert=None, key=None)}, tb.UnavailableError),
                ({"tls": dataclasses.replace(tls, name=None)}, tb.UnavailableError),
                ({"tls": True}, tb.UnavailableError),
            ]:
                client = connect(server.address, options=once, **options)
                with client, pytest.raises(error):
                    next(client.annotate_many([b"x"]))
    for options, cause in [
        ({"tls": tb.Tls(cert=cert)}, "both"),
        ({"tls": tb.Tls(cert=key, key=cert)}, "holds no private key"),
        ({"api_key": "two words"}, "no space"),
        ({"target": f"http://{server.address}"}, "not a URL"),
    ]:
        with pytest.raises(tb.InvalidArgumentError, match=cause):
            tb.Client(**{"target": server.address} | options)
