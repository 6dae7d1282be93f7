"""The chart's own commands, settings and secrets, run as processes."""

import json
import os
import shutil
import signal
import ssl

import grpc
import pytest
from PIL import Image

from tests.deploy.charts import of_kind, render
from tests.deploy.pods import Node
from tests.support import paths, rpc, web
from tests.support.servers import wait_until

VALUES = {
    "models": {"createClaim": True},
    "training": {"enabled": True, "dataClaim": "pictures"},
    "roles": {
        role: {"args": ["--reload=0.2"]}
        for role in ["gateway", "features", "classifier", "reasoner"]
    },
}
HOST = "tagbank.photos.svc.cluster.local"

pytestmark = pytest.mark.usefixtures("pulled")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Node(tmp_path_factory.mktemp("node"), render(VALUES)).running() as running:
        yield running


@pytest.fixture(scope="module")
def call(tagbank, photos):
    """Annotates a cat through a Service. The key and CA are the generated ones, unless given."""

    def run(node, *args, service="tagbank", host=HOST, key=None, tls=None):
        if key is None:
            key = (node.secret("tagbank-api-keys") / "keys").read_text()
        if tls is None:
            tls = ["--tls-ca", node.secret("tagbank-gateway-tls") / "ca.crt", "--tls-name", host]
        env = {name: value for name, value in os.environ.items() if name != "TAGBANK_API_KEY"}
        env |= {"TAGBANK_API_KEY": key} if key else {}
        where = ["--server", node.resolve(service, 50051), *tls]
        return tagbank("annotate", "--format=jsonl", *where, *args, photos["chelsea"], env=env)

    return run


def labels(result):
    assert result.returncode == 0, result.stderr
    return {label["name"] for label in json.loads(result.stdout)["labels"]}


def test_every_probe_passes(node):
    assert len(node.pods) == 4
    for pod in node.pods.values():
        assert [pod.probe(kind) for kind in ["startup", "readiness", "liveness"]] == [200] * 3


@pytest.mark.parametrize(
    ("service", "host"),
    [
        ("tagbank", HOST),
        ("tagbank", "127.0.0.1"),  # Through a forwarded port.
        ("tagbank-headless", "tagbank-headless.photos.svc.cluster.local"),
    ],
)
def test_the_generated_key_and_ca_get_an_answer(node, call, service, host):
    assert "cat" in labels(call(node, service=service, host=host))


@pytest.mark.parametrize("key", ["", "not-the-generated-key"])
def test_a_call_without_the_key_is_refused(node, call, key):
    result = call(node, key=key)
    assert (result.returncode, result.stdout) == (1, "")
    assert "key" in result.stderr


def test_http_has_the_same_key_and_certificate(node):
    key = (node.secret("tagbank-api-keys") / "keys").read_text().strip()
    tls = ssl.create_default_context(cafile=node.secret("tagbank-gateway-tls") / "ca.crt")
    address = node.resolve("tagbank", 8051)
    for headers, status in [({"Host": "ingress.test", "x-api-key": key}, 200), ({}, 401)]:
        assert web.call(address, "/v1/models", None, headers, tls).status == status


def test_the_gateway_needs_tls_and_a_backend_a_certificate(node):
    def healthy(service, host, folder, *, show_certificate=False):
        address = node.resolve(service, 50051)
        options = [*rpc.CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", host)]
        names = ["ca.crt", "tls.key", "tls.crt"] if show_certificate else ["ca.crt"]
        if folder:
            pems = [(node.secret(folder) / name).read_bytes() for name in names]
            channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(*pems), options)
        else:
            channel = rpc.connect(address)
        with channel:
            check = channel.unary_unary("/grpc.health.v1.Health/Check")
            return check.future(b"", timeout=60).code() == grpc.StatusCode.OK

    assert healthy("tagbank", HOST, "tagbank-gateway-tls")
    assert not healthy("tagbank", HOST, None)
    for role in ["features", "classifier", "reasoner"]:
        backend = f"tagbank-{role}", "tagbank-backend", "tagbank-backend-tls"
        assert healthy(*backend, show_certificate=True)
        assert not healthy(*backend)


def test_training_publishing_and_rolling_back(node, call, photos):
    def train(version, folders):
        data = node.claim("pictures")
        shutil.rmtree(data)
        for label, photo in folders.items():
            (data / label).mkdir(parents=True)
            for i in range(5):
                turned = Image.open(photos[photo]).resize((96, 96)).rotate(4 * i)
                turned.save(data / label / f"{i}.png")
        node.run_job(of_kind(node.resources, "CronJob")["tagbank-train"], version)

    def publish(version):
        upgraded = render(
            VALUES | {"models": {"createClaim": True, "published": {"pets": version}}}
        )
        # The same pods, so that nothing restarts.
        assert of_kind(upgraded, "Deployment") == of_kind(node.resources, "Deployment")
        node.run_job(of_kind(upgraded, "Job")["tagbank-publish"], "tagbank-publish")

    def serves(label):
        result = call(node, "--model=pets")
        return result.returncode == 0 and label in labels(result)

    train("v1", {"cat": "chelsea", "rocket": "rocket"})
    train("v2", {"animal": "chelsea", "rocket": "rocket"})
    assert "there are: accurate, default" in call(node, "--model=v1").stderr
    for version, label in [("v1", "cat"), ("v2", "animal"), ("v1", "cat")]:
        publish(version)
        wait_until(lambda label=label: serves(label))

    (node.claim("tagbank-models") / ".versions" / "v2" / "weights.safetensors").write_bytes(b"")
    with pytest.raises(RuntimeError, match=r"weights\.safetensors"):
        publish("v2")
    assert serves("cat")


def test_all_in_one_answers_and_goes_on_answering_while_it_drains(tmp_path, call):
    with Node(tmp_path, render({"allInOne": True, "drainDelaySeconds": 600})).running() as node:
        assert "cat" in labels(call(node))
        assert call(node, key="").returncode == 1
        [pod] = node.pods.values()
        pod.server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: pod.probe("readiness") == 503)
        assert pod.probe("liveness") == 200
        assert "cat" in labels(call(node))


def test_without_keys_http_answers_only_to_known_names(tmp_path):
    insecure = {"allowCallsWithoutKey": True, "allowPlaintextCalls": True, "httpHosts": ["a.test"]}
    values = {"allInOne": True, "drainDelaySeconds": 0, "insecure": insecure}
    with Node(tmp_path, render(values)).running() as node:
        address = node.resolve("tagbank", 8051)
        for host, status in {"tagbank": 200, HOST: 200, "a.test": 200, "b.test": 403}.items():
            assert web.call(address, "/v1/models", None, {"Host": f"{host}:8051"}).status == status


class TestPublish:
    """What `tagbank publish` does with mistakes."""

    @pytest.fixture
    def version(self, tmp_path):
        return shutil.copytree(paths.home_folder() / "models" / "default", tmp_path / "v1")

    @pytest.fixture
    def publish(self, tagbank, tmp_path, version):
        def run(name="pets", models=tmp_path / "models"):
            models.mkdir(exist_ok=True)
            return tagbank("publish", version, "--models", models, "--name", name)

        return run

    @staticmethod
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    def test_the_copy_is_exact_and_is_made_once(self, publish, version, tmp_path):
        (version / "training.safetensors").write_bytes(b"kept as it is")
        assert publish().returncode == 0
        target = tmp_path / "models" / "pets"
        assert self.files(target) == self.files(version)
        inode = target.stat().st_ino
        assert "already" in publish().stderr
        assert target.stat().st_ino == inode

    @pytest.mark.parametrize("fault", ["rules", "backbone"])
    def test_a_model_that_a_server_would_refuse_replaces_nothing(
        self, publish, version, tmp_path, fault
    ):
        assert publish().returncode == 0
        good = self.files(version)
        if fault == "rules":
            (version / "rules.yaml").write_text("[")
        else:
            manifest = json.loads(good["manifest.json"])
            manifest["backbone"]["sha256"] = "0" * 64
            (version / "manifest.json").write_text(json.dumps(manifest))
        result = publish()
        assert result.returncode == 1
        assert fault in result.stderr.replace(str(tmp_path), "")
        assert self.files(tmp_path / "models" / "pets") == good

    def test_a_destination_that_is_wrong_or_would_lose_files(self, publish, version, tmp_path):
        models = tmp_path / "models"
        (models / "notes").mkdir(parents=True)
        (models / "notes" / "mine.txt").write_text("keep")
        (models / "linked").symlink_to(version)
        causes = {"a/b": "name", ".hidden": "name", "notes": "mine.txt", "linked": "is a link"}
        for name, cause in causes.items():
            result = publish(name)
            assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
        assert "a model itself" in publish(models=version).stderr
        assert {path.name for path in models.iterdir()} == {"notes", "linked"}
