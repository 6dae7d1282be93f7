"""Fixtures for the tests that run the whole program."""

import http.server
import json
import os
import shutil
import threading

import pytest

from tests.support import paths, rpc, servers


@pytest.fixture(scope="session")
def server(pulled):
    """All four services in one process."""
    with servers.serve() as running:
        yield running


@pytest.fixture(scope="session")
def annotator(server):
    with rpc.connect(server.address) as channel:
        yield rpc.services().AnnotatorStub(channel)


@pytest.fixture(scope="session")
def annotate(tagbank, server):
    """Runs `annotate --format jsonl`, checks its exit status and returns its records.

    It uses the shared server, which has loaded the backbone already, unless `at` is another
    address, or None for the services in process.
    """

    def run(*args, at=server.address, status=0, **options):
        where = ["--server", at] if at else []
        result = tagbank("annotate", "--format", "jsonl", *where, *args, **options)
        assert result.returncode == status, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


class Home:
    """A scratch home folder, whose hub is a loopback server that has no files."""

    def __init__(self, path, hub):
        self.path = path
        self.backbone = path / paths.backbone_folder().relative_to(paths.home_folder())
        self.default = path / "models" / "default"
        self.requests = hub.requests
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        self.env |= {"TAGBANK_HOME": str(path), "HF_HOME": str(path / "hf"), "no_proxy": "*"}
        self.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"

    def add_backbone(self):
        self.backbone.mkdir(parents=True)
        for name in ["model.safetensors", "spiece.model"]:
            (self.backbone / name).symlink_to(paths.backbone_folder().resolve() / name)

    def add_default_model(self):
        shutil.copytree(paths.home_folder() / "models" / "default", self.default)


class EmptyHub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(404)

    def log_message(self, *args):
        pass


@pytest.fixture
def home(tmp_path, pulled):
    with http.server.HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        hub.requests = []
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield Home(tmp_path / "home", hub)
        hub.shutdown()
