"""The gRPC services, together in one process and apart in four."""

import contextlib
import json
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path

import grpc
import pytest

from tests.support import rpc, servers
from tests.support.rpc import failure

BACKENDS = ["features", "classifier", "reasoner"]
LIMIT = 64 << 20
PATIENCE = 30


def request(image, **settings):
    return rpc.messages().AnnotateRequest(image=image, settings=settings)


def grpcurl(address, *args):
    command = [Path(sys.executable).with_name("grpcurl"), "-plaintext", address, *args]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def gateway(addresses):
    return servers.serve("--role", "gateway", *(f"--{k}={v}" for k, v in addresses.items()))


@pytest.fixture(scope="module")
def backends(pulled):
    """The address of each backend, in a process of its own."""
    with contextlib.ExitStack() as stack:
        yield {
            role: stack.enter_context(servers.serve("--role", role)).address for role in BACKENDS
        }


@pytest.fixture(scope="module")
def cluster(backends):
    with gateway(backends) as running:
        yield running


def test_four_processes_give_the_same_labels_as_one(annotate, cluster, photos):
    arguments = ["--all", *photos.values(), __file__]
    apart = annotate(*arguments, at=cluster.address, status=1)
    assert ["labels" in record for record in apart] == [True] * len(photos) + [False]
    assert apart == annotate(*arguments, status=1)
    assert apart == annotate(*arguments, at=None, status=1)


def test_four_processes_explain_and_take_typed_labels_as_one_does(annotate, cluster, photos):
    arguments = ["--explain", "--only", "cat,launch pad", photos["rocket"]]
    assert annotate(*arguments, at=cluster.address) == annotate(*arguments)


def test_a_batch_has_a_status_for_each_image(annotator, photos):
    cat, coffee = photos["chelsea"].read_bytes(), photos["coffee"].read_bytes()
    batch = rpc.messages().BatchAnnotateRequest(images=[cat, b"text", b"", coffee])
    first, text, empty, last = annotator.BatchAnnotate(batch).results
    assert first.annotation == annotator.Annotate(request(cat))
    assert last.annotation == annotator.Annotate(request(coffee))
    assert text.error.code == empty.error.code == grpc.StatusCode.INVALID_ARGUMENT.value[0]
    assert "empty" in empty.error.message


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"model": "nope"}, grpc.StatusCode.NOT_FOUND),
        ({"model": "../models/default"}, grpc.StatusCode.NOT_FOUND),
        ({"only": [""]}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"only": ["x" * 257]}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"only": [f"thing {i}" for i in range(257)]}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"only": ["cat"] * 1025, "explain": True}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"only": ["cat"], "all": True}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"only": ["cat"], "max_labels": 1}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"rules": "implies: 3"}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"known": {"qqqq": True}}, grpc.StatusCode.INVALID_ARGUMENT),
    ],
)
def test_a_bad_setting_fails_the_call(annotator, photos, settings, code):
    image = photos["rocket"].read_bytes()
    batch = rpc.messages().BatchAnnotateRequest(images=[image], settings=settings)
    assert failure(annotator.Annotate, request(image, **settings)).code() == code
    assert failure(annotator.BatchAnnotate, batch).code() == code


def test_list_models_names_the_version_that_answers(annotator, photos):
    listed = annotator.ListModels(rpc.messages().ListModelsRequest()).models
    (default,) = [model for model in listed if model.name == "default"]
    answer = annotator.Annotate(request(photos["rocket"].read_bytes(), all=True))
    assert default.digest == answer.model_digest
    assert {x.name for x in default.manifest.labels} == {x.name for x in answer.labels}


def test_every_role_has_health_and_reflection(backends, cluster, server):
    offers = {address: [role] for role, address in backends.items()}
    offers |= {cluster.address: ["annotator"], server.address: ["annotator", *BACKENDS]}
    for address, names in offers.items():
        listed = {name for name in grpcurl(address, "list").split() if "tagbank" in name}
        assert listed == {f"tagbank.v1.{name.title()}" for name in names}
        assert json.loads(grpcurl(address, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}


def test_an_image_of_64_mib_crosses_both_hops_and_no_more(annotate, cluster, photos, tmp_path):
    padded = photos["rocket"].read_bytes().ljust(LIMIT, b"\0")
    (tmp_path / "padded.jpg").write_bytes(padded)
    large, small = annotate(tmp_path / "padded.jpg", photos["rocket"], at=cluster.address)
    assert large["labels"] == small["labels"]
    with rpc.connect(cluster.address) as channel:
        refusal = failure(rpc.services().AnnotatorStub(channel).Annotate, request(padded + b"\0"))
    assert refusal.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "64 MiB" in refusal.details()


class HeldBackend:
    """Stands before a real backend, and holds each call until it is released or ended."""

    def __init__(self, channel):
        self.channel = channel
        self.seconds_left = queue.Queue()  # Of each call, as it arrives.
        self.released = threading.Event()

    def hold(self, method, message, context):
        context.add_callback(self.released.set)
        self.seconds_left.put(context.time_remaining())
        self.released.wait(2 * PATIENCE)
        return self.channel.unary_unary(method)(message)


@contextlib.contextmanager
def held(backends, role):
    """A lone gateway, a stub for it, and the HeldBackend that it takes for `role`."""
    with rpc.connect(backends[role]) as behind:
        backend = HeldBackend(behind)
        with (
            rpc.mock(backend.hold) as address,
            gateway(backends | {role: address}) as front,
            rpc.connect(front.address) as channel,
        ):
            yield front, rpc.services().AnnotatorStub(channel), backend


@pytest.mark.parametrize("role", BACKENDS)
@pytest.mark.parametrize("method", ["Annotate", "BatchAnnotate"])
def test_a_deadline_and_a_cancellation_reach_every_hop(backends, photos, role, method):
    image = photos["rocket"].read_bytes()
    batch = rpc.messages().BatchAnnotateRequest(images=[image])
    with held(backends, role) as (_, stub, backend):
        call = getattr(stub, method).future(
            request(image) if method == "Annotate" else batch, timeout=1000
        )
        # Each hop may round a deadline up a little.
        assert 900 < backend.seconds_left.get(timeout=PATIENCE) < 1100
        assert not backend.released.is_set()
        call.cancel()
        assert backend.released.wait(PATIENCE)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_running_calls_finish(backends, photos, stop):
    with held(backends, "reasoner") as (front, stub, backend):
        call = stub.Annotate.future(request(photos["chelsea"].read_bytes()))
        backend.seconds_left.get(timeout=PATIENCE)
        front.process.send_signal(stop)
        listing = rpc.messages().ListModelsRequest()
        while stub.ListModels.future(listing).code() == grpc.StatusCode.OK:
            assert not call.done()
        backend.released.set()
        assert "cat" in [label.name for label in call.result(PATIENCE).labels]
        assert front.process.wait(PATIENCE) == 0
        assert f"gateway listening on {front.address}" in front.log()


def test_a_lost_backend_ends_a_run_with_one_message(tagbank, backends, photos):
    with (
        servers.serve("--role", "reasoner") as lost,
        gateway(backends | {"reasoner": lost.address}) as front,
    ):
        lost.process.terminate()
        lost.process.wait()
        result = tagbank("annotate", "--server", front.address, *photos.values())
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "reasoner" in line


def test_a_port_in_use_is_an_error(tagbank, server):
    result = tagbank("serve", "--role", "reasoner", "--listen", server.address, timeout=PATIENCE)
    assert result.returncode == 1
    assert server.address in result.stderr.splitlines()[-1]


def test_a_lone_gateway_needs_its_backends(tagbank):
    result = tagbank("serve", "--role", "gateway", "--listen", "127.0.0.1:0", timeout=PATIENCE)
    assert result.returncode == 1
    assert "--classifier" in result.stderr
