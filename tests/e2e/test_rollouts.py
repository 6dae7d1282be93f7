"""Replicas that end, restart and join, and models that change, with no call lost."""

import collections
import concurrent.futures
import contextlib
import hashlib
import json
import math
import re
import select
import signal
import socket
import socketserver
import struct
import threading
import time

import grpc
import numpy as np
import pytest
import safetensors.numpy

from tests.support import library, paths, rpc, servers
from tests.support.rpc import failure
from tests.support.servers import wait_until

SERVED = {"features": "Extract", "classifier": "Classify", "reasoner": "Reason"}
BACKENDS = list(SERVED)
PATIENCE = 60
Code = grpc.StatusCode
PICTURE = library.picture(0)


def model_files(version):
    """A model in which each service's part gives the version away.

    The feature service sends another number of values, the classifier gives `marker` another score,
    and the reasoner adds `even` or `odd`.
    """
    bias = {"marker": version / 10, "sure": 9, "even": -1, "odd": -1, f"only{version}": -9}
    width, rows = 1 + version % 4, len(bias)
    manifest = {
        "format_version": 1,
        "labels": [{"name": name} for name in bias],
        "features": [{"name": "sharpness"}],
    }
    tensors = {
        "bias": np.array(list(bias.values()), np.float32),
        "sharpness.columns": np.arange(width, dtype=np.int32),
        "sharpness.center": np.zeros(width, np.float32),
        "sharpness.weights.first_run": np.arange(rows + 1, dtype=np.int32),
        "sharpness.weights.run_start": np.zeros(rows, np.int32),
        "sharpness.weights.first_value": np.arange(rows + 1, dtype=np.int32) * width,
        "sharpness.weights.values": np.full(rows * width, 1e-9, np.float32),
    }
    parity = ["even", "odd"][version % 2]
    return {
        "manifest.json": json.dumps(manifest).encode(),
        "weights.safetensors": safetensors.numpy.save(tensors),
        "rules.yaml": f"implies:\n  - {{if: sure, then: {parity}}}\n".encode(),
    }


def digest(version):
    manifest, weights, rules = model_files(version).values()
    sizes = f"{len(manifest)} {len(weights)}\n".encode()
    return hashlib.sha256(sizes + manifest + weights + rules).hexdigest()


VERSIONS = {digest(version): version for version in range(20)}


def publish(root, name, files):
    """Swaps a model in by way of a link. `files` may be the number of a version."""
    folder = root / f".{time.monotonic_ns()}"
    folder.mkdir()
    for file, content in (model_files(files) if isinstance(files, int) else files).items():
        (folder / file).write_bytes(content)
    (root / ".link").symlink_to(folder.name)
    (root / ".link").replace(root / name)


def version_of(answer):
    """The version that gave the answer, all parts of which must be that version's."""
    version = VERSIONS[answer.model_digest]
    labels = {label.name: label for label in answer.labels}
    assert f"only{version}" in labels
    assert labels["marker"].score == pytest.approx(1 / (1 + math.exp(-version / 10)), abs=1e-4)
    assert [labels["even"].accepted, labels["odd"].accepted] == [version % 2 == 0, version % 2 == 1]
    return version


def ask(stub, model="", image=PICTURE):
    request = rpc.messages().AnnotateRequest(image=image, settings={"model": model, "all": True})
    return version_of(stub.Annotate(request, timeout=PATIENCE))


def ask_batch(stub, model=""):
    request = rpc.messages().BatchAnnotateRequest(
        images=[PICTURE] * 4, settings={"model": model, "all": True}
    )
    results = stub.BatchAnnotate(request, timeout=PATIENCE).results
    assert [result.error.message for result in results] == [""] * 4
    (version,) = {version_of(result.annotation) for result in results}
    return version


@contextlib.contextmanager
def load(stub, model=""):
    """Keeps calls and batches going, none of which may fail. Gives their count by version."""
    stop = threading.Event()
    answers = collections.Counter()

    def call_on(method):
        while not stop.is_set():
            answers[method(stub, model)] += 1

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(call_on, method) for method in [ask, ask, ask, ask_batch]]
        try:
            wait_until(lambda: answers or any(caller.done() for caller in callers))
            yield answers
        finally:
            stop.set()
            for caller in callers:
                caller.result()


class Replica:
    """A process that can be started again at the same address."""

    def __init__(self, role, root, *flags, address="127.0.0.1:0"):
        self.role, self.root, self.flags, self.address = role, root, flags, address
        self.stack = contextlib.ExitStack()
        self.start()

    def start(self):
        flags = ["--role", self.role, "--models", self.root, "--listen", self.address, *self.flags]
        flags += ["--admin=127.0.0.1:0", "--threads=1", "--log-level=warning"]
        self.server = self.stack.enter_context(servers.serve(*flags))
        self.address = self.server.address

    def close(self):
        self.stack.close()

    def metrics(self, name, **labels):
        """The values of the series that have these labels."""
        wanted = [f"tagbank_{name}{{"] + [f'{key}="{value}"' for key, value in labels.items()]
        series = self.server.metrics().items()
        return [value for text, value in series if all(re.search(part, text) for part in wanted)]

    def served(self):
        method = SERVED.get(self.role, "Annotate")
        return sum(self.metrics("calls_total", method=method, code="OK"))

    def await_calls(self, count=10):
        before = self.served()
        wait_until(lambda: self.served() >= before + count)

    def await_version(self, model, version):
        wait_until(lambda: self.metrics("model_info", model=model, digest=digest(version)[:12]))


def target(replicas):
    return "ipv4:" + ",".join(replica.address for replica in replicas)


@contextlib.contextmanager
def caller(*gateways, retries=False):
    """A stub. With `retries` it has the service config of the docs, and else it never retries."""
    page = (paths.ROOT / "docs" / "rollouts.md").read_text()
    config = re.search(r"```json\n(.*?)```", page, re.S)[1]
    options = [("grpc.service_config", config), ("grpc.enable_retries", int(retries))]
    with grpc.insecure_channel(target(gateways), rpc.CHANNEL_OPTIONS + options) as channel:
        yield rpc.services().AnnotatorStub(channel)


class Cluster:
    """Two replicas of each role, each with a volume of its own, as on separate machines."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.roles = {}
        for role in [*BACKENDS, "gateway"]:
            self.roles[role] = [self.add(role, "--drain-delay=0.2") for _ in range(2)]
        self.gateways = self.roles["gateway"]
        self.backends = [replica for role in BACKENDS for replica in self.roles[role]]
        self.all = self.backends + self.gateways

    def add(self, role, *flags, address="127.0.0.1:0", reload=0.1, **targets):
        root = self.folder / f"{role}-{time.monotonic_ns()}"
        root.mkdir()
        publish(root, "default", 1)
        if role == "gateway":
            targets = {name: target(self.roles[name]) for name in BACKENDS} | targets
            flags += tuple(f"--{name}={value}" for name, value in targets.items())
        replica = Replica(role, root, f"--reload={reload}", *flags, address=address)
        self.stack.callback(replica.close)
        return replica

    def extra(self, *args, **options):
        """One more replica, for the length of a `with` block."""
        return contextlib.closing(self.add(*args, **options))

    def publish(self, model, files, to=None):
        for replica in to or self.all:
            publish(replica.root, model, files)

    def roll_out(self, model, version, to=None):
        self.publish(model, version, to)
        for replica in to or self.all:
            replica.await_version(model, version)


@pytest.fixture(scope="module")
def cluster(pulled, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("volumes"), stack)


def test_calls_spread_over_the_replicas(cluster):
    with caller(*cluster.gateways) as stub:
        with load(stub):
            for replica in cluster.all:
                replica.await_calls()
        before = [replica.served() for replica in cluster.all]
        for _ in range(100):
            ask(stub)
    for replica, count in zip(cluster.all, before, strict=True):
        assert 45 <= replica.served() - count <= 55, replica.role


@pytest.mark.parametrize("role", BACKENDS)
def test_killing_a_backend_loses_no_call(cluster, role):
    victim, other = cluster.roles[role]
    gateway = cluster.gateways[0]

    def retries():
        return sum(gateway.metrics("hop_retries_total", backend=role))

    with caller(gateway) as stub, load(stub) as answers:
        victim.await_calls()
        before = retries()
        victim.server.process.send_signal(signal.SIGSTOP)  # So that it ends with calls in hand.
        seen = None
        while seen != (seen := answers.total()):
            time.sleep(0.2)
        victim.server.process.kill()
        other.await_calls()
        assert retries() > before
        victim.close()
        victim.start()
        victim.await_calls()


def test_a_rolling_restart_loses_no_call(cluster):
    with caller(*cluster.gateways, retries=True) as stub, load(stub):
        for turn in range(2):
            replicas = [pair[turn] for pair in cluster.roles.values()]
            for replica in replicas:
                replica.server.process.terminate()
            for replica in replicas:
                assert replica.server.process.wait(PATIENCE) == 0
                replica.close()
                replica.start()
            for replica in replicas:
                replica.await_calls()


def test_swaps_and_rollbacks_lose_no_call_and_mix_no_versions(cluster):
    cluster.roll_out("swapped", 1)
    with caller(*cluster.gateways) as stub, load(stub, "swapped") as answers:
        for version in [2, 3, 2, 4, 5, 6, 1]:
            before = answers[version]
            cluster.roll_out("swapped", version)
            wait_until(lambda version=version, before=before: answers[version] > before)
        for version in range(7, 20):  # Quicker than anyone looks.
            cluster.publish("swapped", version)
            time.sleep(0.04)
        cluster.roll_out("swapped", 2)
        assert [ask(stub, "swapped"), ask(stub, "default")] == [2, 1]


def test_a_gateway_waits_for_volumes_that_lag(cluster):
    cluster.roll_out("lagging", 1)
    first, second = cluster.roles["classifier"]
    with caller(*cluster.gateways) as stub, load(stub, "lagging") as answers:
        before = sum(first.metrics("calls_total", code="ABORTED"))
        cluster.publish("lagging", 2, [r for r in cluster.all if r not in (first, second)])
        wait_until(lambda: sum(first.metrics("calls_total", code="ABORTED")) > before + 2)
        assert list(answers) == [1]
        assert cluster.gateways[0].metrics("model_broken", model="lagging") == [0]
        for replica in [first, second]:
            cluster.roll_out("lagging", 2, [replica])
            replica.await_calls(100)
        wait_until(lambda: answers[2])


def test_a_replica_that_lacks_the_version_is_passed_over(cluster):
    cluster.roll_out(
        "partial", 1, [r for r in cluster.all if r is not cluster.roles["reasoner"][0]]
    )
    with caller(cluster.gateways[0]) as stub:
        assert [ask(stub, "partial") for _ in range(10)] == [1] * 10


def test_gateways_on_different_versions_both_serve(cluster):
    cluster.roll_out("split", 1)
    ahead, behind = cluster.gateways
    cluster.roll_out("split", 2, [*cluster.backends, ahead])
    with caller(ahead) as new, caller(behind) as old:
        assert [ask(stub, "split") for stub in [new, old] * 3] == [2, 1] * 3


@pytest.mark.parametrize("method", [ask, ask_batch])
def test_a_call_takes_the_version_that_a_restarted_backend_has(cluster, method):
    model = method.__name__
    cluster.roll_out(model, 1)
    with (
        cluster.extra("reasoner") as reasoner,
        cluster.extra("gateway", reload=0, reasoner=reasoner.address) as gateway,
        caller(gateway) as stub,
    ):
        cluster.publish(model, 1, [reasoner, gateway])
        assert method(stub, model) == 1
        reasoner.close()
        cluster.publish(model, 2, [*cluster.backends, reasoner])
        reasoner.start()
        wait_until(lambda: "no version" in failure(method, stub, model).details())
        assert failure(method, stub, model).code() == Code.UNAVAILABLE
        cluster.publish(model, 2, [gateway])
        assert method(stub, model) == 2
        gateway.await_version(model, 2)


def of_another_backbone():
    files = model_files(2)
    manifest = json.loads(files["manifest.json"])
    manifest |= {"features": [{"name": "embedding"}], "backbone": {"name": "x", "sha256": "0" * 64}}
    tensors = safetensors.numpy.load(files["weights.safetensors"])
    renamed = {name.replace("sharpness", "embedding"): value for name, value in tensors.items()}
    return files | {
        "manifest.json": json.dumps(manifest).encode(),
        "weights.safetensors": safetensors.numpy.save(renamed),
    }


BROKEN = {
    "weights.safetensors": model_files(2) | {"weights.safetensors": b"cut short"},
    "rules.yaml": {k: v for k, v in model_files(2).items() if k != "rules.yaml"},
    "unknown label": model_files(2) | {"rules.yaml": b"implies:\n  - {if: sure, then: nope}\n"},
    "another backbone": of_another_backbone(),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_version_is_refused_and_the_old_one_stays(cluster, cause):
    model = f"broken{list(BROKEN).index(cause)}"
    gateway = cluster.gateways[0]
    cluster.roll_out(model, 1)
    with caller(gateway) as stub, load(stub, model) as answers:
        cluster.publish(model, BROKEN[cause])
        wait_until(lambda: gateway.metrics("model_broken", model=model) == [1])
        time.sleep(0.5)  # Several more looks at the folder.
        assert list(answers) == [1]
        listed = stub.ListModels(rpc.messages().ListModelsRequest()).models
        assert [info.digest for info in listed if info.name == model] == [digest(1)]
        cluster.roll_out(model, 3)
        assert gateway.metrics("model_broken", model=model) == [0]
    (line,) = [x for x in gateway.server.log().splitlines() if model in x and "refused" in x]
    assert cause in line


def test_a_model_that_was_never_sound_gives_no_path_away(cluster):
    cluster.publish("unsound", BROKEN["rules.yaml"])
    with caller(*cluster.gateways) as stub:
        error = failure(ask, stub, "unsound")
    assert error.code() == Code.FAILED_PRECONDITION
    assert "rules.yaml" in error.details()
    assert "/" not in error.details()


def test_a_new_model_with_bad_rules_is_refused_too(cluster):
    cluster.publish("illogical", BROKEN["unknown label"])
    gateway = cluster.gateways[0]
    wait_until(lambda: gateway.metrics("model_broken", model="illogical") == [1])
    with caller(gateway) as stub:
        assert failure(ask, stub, "illogical").code() == Code.FAILED_PRECONDITION
        listed = stub.ListModels(rpc.messages().ListModelsRequest()).models
    assert "illogical" not in [info.name for info in listed]


def test_metrics_count_answers_and_go_with_their_labels_and_models(cluster):
    gateway = cluster.gateways[0]

    def of(name, **labels):
        return gateway.metrics(name, model="counted", **labels)

    cluster.roll_out("counted", 2)
    with caller(gateway) as stub:
        ask(stub, "counted")
        ask_batch(stub, "counted")
        assert failure(ask, stub, "counted", b"text").code() == Code.INVALID_ARGUMENT
        assert of("annotations_total") == of("top_score_count") == [5]
        assert of("top_score_bucket", le="0.99") == [0]
        assert of("label_score_total", label="marker") == [pytest.approx(5 / (1 + math.exp(-0.2)))]
        assert of("rules_fired_total", effect="added") == [5]
        assert of("rules_fired_total", effect="removed") == [0]
        assert min(gateway.metrics("hop_seconds_count")) >= 5

        cluster.roll_out("counted", 3)
        wait_until(lambda: of("label_score_total", label="only2") == [])
        ask(stub, "counted")
        accepted = [of("label_accepted_total", label=x) for x in ["sure", "even", "odd", "only3"]]
        assert accepted == [[6], [5], [1], [0]]
        assert of("model_info") == [1]

        for replica in cluster.all:
            (replica.root / "counted").unlink()
        wait_until(
            lambda: not any(replica.metrics(r"\w+", model="counted") for replica in cluster.all)
        )
        assert failure(ask, stub, "counted").code() == Code.NOT_FOUND


@contextlib.contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Names(socketserver.BaseRequestHandler):
    """A name server. Every name has the IPv4 addresses in `server.hosts`, and no other record."""

    def handle(self):
        query, channel = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        hosts = list(self.server.hosts) if question.endswith(b"\0\1\0\1") else []
        reply = query[:2] + struct.pack(">5H", 0x8180, 1, len(hosts), 0, 0) + question
        for host in hosts:
            reply += struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host)
        channel.sendto(reply, self.client_address)


def test_a_new_replica_gets_calls_once_connections_have_aged(cluster):
    with (
        cluster.extra("classifier", "--max-connection-age=1") as old,
        serving(socketserver.UDPServer(("127.0.0.1", 0), Names)) as names,
    ):
        port = old.address.split(":")[1]
        names.hosts = ["127.0.0.1"]
        name = f"dns://127.0.0.1:{names.server_address[1]}/classifier.test.:{port}"
        with (
            cluster.extra("gateway", classifier=name) as gateway,
            cluster.extra("classifier", address=f"127.0.0.2:{port}") as new,
            caller(gateway) as stub,
            load(stub),
        ):
            assert new.served() == 0
            names.hosts.append("127.0.0.2")
            new.await_calls()


@contextlib.contextmanager
def scripted(replica, codes):
    """A backend that fails with each of `codes` in turn, and then passes calls on to `replica`."""

    def answer(method, message, context):
        if codes:
            context.abort(codes.pop(0), "scripted")
        return behind.unary_unary(method)(message)

    with rpc.connect(replica.address) as behind, rpc.mock(answer) as address:
        yield address


def test_which_failures_of_a_backend_are_retried(cluster):
    codes = []
    with (
        scripted(cluster.roles["classifier"][0], codes) as address,
        cluster.extra("gateway", reload=0, classifier=address) as gateway,
        caller(gateway) as stub,
    ):
        codes += [Code.UNAVAILABLE, Code.CANCELLED]
        assert ask(stub) == 1
        assert gateway.metrics("hop_retries_total", backend="classifier") == [2]
        for code, attempts, seen in [
            (Code.INTERNAL, 1, Code.INTERNAL),
            (Code.RESOURCE_EXHAUSTED, 1, Code.RESOURCE_EXHAUSTED),
            (Code.UNAUTHENTICATED, 1, Code.INTERNAL),
            (Code.UNAVAILABLE, 5, Code.UNAVAILABLE),
        ]:
            codes[:] = [code] * 10
            assert (failure(ask, stub).code(), 10 - len(codes)) == (seen, attempts)


def test_a_version_that_only_a_backend_refuses_waits_until_it_relents(cluster):
    codes = [Code.FAILED_PRECONDITION] * 10_000
    cluster.roll_out("disputed", 1)
    cluster.roll_out("disputed", 2)
    with (
        scripted(cluster.roles["reasoner"][0], codes) as address,
        cluster.extra("gateway", reasoner=address) as gateway,
    ):
        cluster.roll_out("disputed", 1, [gateway])
        cluster.publish("disputed", 2, [gateway])
        wait_until(lambda: gateway.metrics("model_broken", model="disputed") == [1])
        left = len(codes)
        wait_until(lambda: len(codes) < left - 5)
        assert gateway.metrics("model_info", model="disputed", digest=digest(1)[:12]) == [1]
        codes.clear()
        gateway.await_version("disputed", 2)
        assert gateway.metrics("model_broken", model="disputed") == [0]


def test_with_no_feature_replica_left_a_call_and_a_batch_are_unavailable(cluster):
    with socket.socket() as one, socket.socket() as other:  # Bound, so nobody else listens there.
        for closed in [one, other]:
            closed.bind(("127.0.0.1", 0))
        gone = "ipv4:" + ",".join(f"127.0.0.1:{s.getsockname()[1]}" for s in [one, other])
        with cluster.extra("gateway", features=gone) as gateway, caller(gateway) as stub:
            for method in [ask, ask_batch]:
                assert failure(method, stub).code() == Code.UNAVAILABLE


POISON = b"This image ends the replica that gets it."


class Fragile(socketserver.BaseRequestHandler):
    """Passes a connection on to `server.behind`, but cuts it at the sight of POISON."""

    def handle(self):
        host, port = self.server.behind.address.split(":")
        with socket.create_connection((host, port)) as behind, contextlib.suppress(OSError):
            other = {self.request: behind, behind: self.request}
            while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                if POISON in data:
                    self.server.cuts.append(self.server.server_address)
                    return
                other[source].sendall(data)


def test_an_image_cannot_end_replica_after_replica(cluster):
    cuts, ports = [], []
    with contextlib.ExitStack() as stack:
        for _ in range(6):
            proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Fragile)
            proxy.behind, proxy.cuts = cluster.roles["features"][0], cuts
            ports.append(stack.enter_context(serving(proxy)).server_address[1])
        fragile = "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in ports)
        gateway = stack.enter_context(cluster.extra("gateway", features=fragile))
        stub = stack.enter_context(caller(gateway, retries=True))
        assert [ask(stub) for _ in range(20)] == [1] * 20
        for code, replicas in [(Code.INTERNAL, 2)] * 2 + [(Code.INVALID_ARGUMENT, 0)] * 2:
            cuts.clear()
            # These replicas come back at once, so one may be cut twice.
            assert (failure(ask, stub, image=POISON).code(), len(set(cuts))) == (code, replicas)
        assert ask(stub) == 1
