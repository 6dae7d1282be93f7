"""Python stubs for tagbank's protos, and channels that fit its messages."""

import functools
import importlib
import subprocess
import sys
import tempfile
from types import ModuleType

import grpc

from tests.support.paths import ROOT

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.enable_http_proxy", 0),
]


@functools.cache
def _generate() -> tempfile.TemporaryDirectory[str]:
    """Makes the stubs importable. The cache keeps their folder until the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="tagbank-stubs-")
    protos = ROOT / "proto"
    outputs = [f"--python_out={folder.name}", f"--grpc_python_out={folder.name}"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}"]
    subprocess.run([*protoc, *outputs, *sorted(protos.glob("tagbank/v1/*.proto"))], check=True)
    sys.path.insert(0, folder.name)
    return folder


def messages(proto: str = "annotator") -> ModuleType:
    """The messages of proto/tagbank/v1/PROTO.proto, such as `AnnotateRequest`."""
    _generate()
    return importlib.import_module(f"tagbank.v1.{proto}_pb2")


def services(proto: str = "annotator") -> ModuleType:
    """The service classes of proto/tagbank/v1/PROTO.proto, such as `AnnotatorStub`."""
    _generate()
    return importlib.import_module(f"tagbank.v1.{proto}_pb2_grpc")


def connect(address: str) -> grpc.Channel:
    """A channel with no limit on message size, so that only the server's limits apply."""
    return grpc.insecure_channel(address, options=CHANNEL_OPTIONS)
