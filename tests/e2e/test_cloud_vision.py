"""Google's own Cloud Vision client against tagbank.

Every client here has explicit credentials and a loopback endpoint, so it looks for no others.
"""

import itertools
import json
import os
import socket
import subprocess
import sys

import pytest
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import vision
from google.cloud.vision_v1.services.image_annotator import transports
from google.protobuf import descriptor_pb2, descriptor_pool

from tests.support import rpc, servers
from tests.support.tls import Authority

KEY = "0123456789abcdef-vision"
PETS = ["tabby", "cat", "feline", "pet", "carnivore", "mammal", "vertebrate", "animal", "creature"]
PETS += ["organism", "living thing", "thing"]
LABELS = vision.Feature.Type.LABEL_DETECTION
INVALID_ARGUMENT, NOT_FOUND, UNIMPLEMENTED = 3, 5, 12

# A process of its own, since gRPC reads the authorities that it trusts only once.
OVER_TLS = """
import json, sys
from google.api_core.exceptions import GoogleAPICallError
from google.cloud import vision

photo, key, grpc_port, http_port = sys.argv[1:]
for transport, endpoint in [("grpc", grpc_port), ("rest", http_port)]:
    for api_key in [key, key + "x"]:
        options = {"api_endpoint": endpoint, "api_key": api_key}
        client = vision.ImageAnnotatorClient(client_options=options, transport=transport)
        try:
            answer = client.label_detection(vision.Image(content=open(photo, "rb").read()))
            print(json.dumps([label.description for label in answer.label_annotations]))
        except GoogleAPICallError as error:
            print(int(error.code))
"""


@pytest.fixture(scope="module")
def front(pulled, tagbank, tmp_path_factory):
    """A server with the default model, and "pets", which accepts 12 labels for a cat."""
    folder = tmp_path_factory.mktemp("models")
    chain = [f"  {child}: {{parents: {parent}}}\n" for child, parent in itertools.pairwise(PETS)]
    (folder / "pets.yaml").write_text("".join(["labels:\n", *chain, f"  {PETS[-1]}: {{}}\n"]))
    trained = tagbank("train", "--words", folder / "pets.yaml", "--out", folder / "pets")
    assert trained.returncode == 0, trained.stderr
    (folder / "default").symlink_to(pulled / "models" / "default")
    with servers.serve("--models", folder, "--http", "127.0.0.1:0") as server:
        yield server


@pytest.fixture(params=["grpc", "rest"])
def client(request, front, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    if request.param == "grpc":
        channel = rpc.connect(front.address)
        transport = transports.ImageAnnotatorGrpcTransport(host=front.address, channel=channel)
        made = vision.ImageAnnotatorClient(transport=transport)
    else:
        made = vision.ImageAnnotatorClient(
            transport="rest",
            credentials=AnonymousCredentials(),
            client_options={"api_endpoint": f"http://{front.http}"},
        )
    with made:
        yield made


@pytest.fixture(scope="module")
def cat(photos):
    return photos["chelsea"].read_bytes()


def asking(content, **feature):
    return {"image": {"content": content}, "features": [{"type_": LABELS, **feature}]}


def names(response):
    return [label.description for label in response.label_annotations]


def test_names_and_numbers_are_googles(tmp_path):
    compiled = tmp_path / "vision.binpb"
    proto = "google/cloud/vision/v1/image_annotator.proto"
    rpc.protoc(f"-o{compiled}", proto)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file[0])
    seen = set()

    def compare(ours, theirs):
        seen.add(ours.name)
        for field in ours.fields:
            other = theirs.fields_by_number[field.number]
            # Google's Python client appends an underscore to names that Python has taken.
            assert (field.name, field.type) == (other.name.rstrip("_"), other.type)
            assert field.is_repeated == other.is_repeated
            if field.enum_type:
                mine, googles = (
                    {value.name: value.number for value in each.enum_type.values}
                    for each in (field, other)
                )
                assert mine == googles
            if field.message_type:
                compare(field.message_type, other.message_type)

    file = pool.FindFileByName(proto)
    [method] = file.services_by_name["ImageAnnotator"].methods
    for top in (method.input_type, method.output_type):
        compare(top, getattr(vision, top.name).pb().DESCRIPTOR)
    assert seen == set(file.message_types_by_name)


def test_only_the_endpoint_and_the_key_change(pulled, photos, tmp_path):
    authority = Authority(tmp_path / "authority")
    cert, key = authority.issue("server")
    (tmp_path / "keys").write_text(KEY)
    flags = ["--tls-cert", cert, "--tls-key", key, "--api-keys", tmp_path / "keys"]
    trust = dict.fromkeys(
        ["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "REQUESTS_CA_BUNDLE"], str(authority.cert)
    )
    with servers.serve(*flags, "--http", "127.0.0.1:0") as server:
        printed = subprocess.check_output(
            [sys.executable, "-c", OVER_TLS, photos["chelsea"], KEY, server.address, server.http],
            env=os.environ | trust | {"no_proxy": "*"},
            timeout=300,
        )
    by_grpc, grpc_refusal, by_rest, rest_refusal = map(json.loads, printed.splitlines())
    assert "cat" in by_grpc
    assert by_rest == by_grpc
    assert grpc_refusal == rest_refusal == 401


def test_labels_are_those_of_annotate(client, front, cat):
    with rpc.connect(front.address) as channel:
        settings = {"model": "pets", "max_labels": 100}
        request = rpc.messages().AnnotateRequest(image=cat, settings=settings)
        expected = rpc.services().AnnotatorStub(channel).Annotate(request).labels
    assert len(expected) > 10
    requests = [asking(cat, model="pets", max_results=limit) for limit in [0, 2, 2**31 - 1]]
    requests[0]["image_context"] = {"language_hints": ["en"]}
    responses = client.batch_annotate_images(requests=requests).responses
    for response, count in zip(responses, [10, 2, None], strict=True):
        assert "error" not in response
        assert names(response) == [label.name for label in expected[:count]]
        for ours, theirs in zip(response.label_annotations, expected, strict=False):
            assert ours.score == ours.topicality == pytest.approx(theirs.score, abs=1e-3)


def test_each_image_chooses_its_model(client, cat):
    models = ["pets", "builtin/stable", "cats", "x" + "é" * 5000]
    requests = [asking(cat, model=model) for model in models]
    pets, stable, *unknown = client.batch_annotate_images(requests=requests).responses
    assert "living thing" in names(pets)
    assert "cat" in names(stable)
    assert "living thing" not in names(stable)
    for response in unknown:
        assert (response.error.code, names(response)) == (NOT_FOUND, [])
        assert "pets" in response.error.message


def test_a_bad_request_fails_alone_and_nothing_is_fetched(client, cat):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        uri = f"http://127.0.0.1:{bait.getsockname()[1]}/cat.png"
        good = asking(cat)
        cases = [
            (asking(b"%PDF-1.7 " * 9), INVALID_ARGUMENT, "not an image"),
            (asking(b""), INVALID_ARGUMENT, "`image.content` is empty"),
            (asking(cat, max_results=-1), INVALID_ARGUMENT, "`max_results`"),
            (good | {"features": []}, INVALID_ARGUMENT, "`features` is empty"),
            (asking(cat, type_=0), INVALID_ARGUMENT, "missing or unknown"),
            (asking(cat, type_="FACE_DETECTION"), UNIMPLEMENTED, "not FACE_DETECTION"),
            (good | {"image": {"source": {"image_uri": uri}}}, UNIMPLEMENTED, "URI"),
            (good | {"image": {"source": {"gcs_image_uri": uri}}}, UNIMPLEMENTED, "URI"),
        ]
        mixed = {
            "image": {"content": cat, "source": {"image_uri": uri}},
            "features": [{"type_": "TEXT_DETECTION"}, {"type_": LABELS}],
        }
        requests = [*(case[0] for case in cases), mixed]
        *failed, partial = client.batch_annotate_images(requests=requests).responses
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
    for response, (_, code, cause) in zip(failed, cases, strict=True):
        assert (response.error.code, names(response)) == (code, [])
        assert cause in response.error.message
    assert "cat" in names(partial)
    assert "TEXT_DETECTION" in partial.error.message


def test_a_batch_has_a_limit(client):
    assert len(client.batch_annotate_images(requests=[asking(b"x")] * 256).responses) == 256
    with pytest.raises(exceptions.BadRequest, match="at most 256 images"):
        client.batch_annotate_images(requests=[asking(b"x", model=str(i)) for i in range(257)])
