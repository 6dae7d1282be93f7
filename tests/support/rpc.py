"""Python stubs for tagbank's protos, channels that fit its messages, and mock services."""

import contextlib
import functools
import importlib
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from typing import Any

import grpc

from tests.support.paths import ROOT

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.enable_http_proxy", 0),
]


def protoc(*arguments: str) -> None:
    """In a process of its own, since its copy of protobuf clashes with PyTorch's."""
    command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    subprocess.run([*command, *arguments], check=True)


@functools.cache
def _generate() -> tempfile.TemporaryDirectory[str]:
    """Makes the stubs importable. The cache keeps their folder until the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="tagbank-stubs-")
    outputs = [f"--python_out={folder.name}", f"--grpc_python_out={folder.name}"]
    protoc(*outputs, *sorted(map(str, ROOT.glob("proto/tagbank/v1/*.proto"))))
    sys.path.insert(0, folder.name)
    # The stubs share their package's name with the Python client, which may be imported already.
    package = importlib.import_module("tagbank")
    package.__path__ = pkgutil.extend_path(package.__path__, "tagbank")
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


def failure(call: Callable[..., object], *args: Any, **options: Any) -> Any:
    """The error of a call, which must fail."""
    try:
        call(*args, **options)
    except grpc.RpcError as error:
        return error
    raise AssertionError("the call succeeded")


@contextlib.contextmanager
def mock(answer: Callable[[str, bytes, Any], bytes]) -> Iterator[str]:
    """Gives the address of a server on loopback. `answer` gets the method, request and context."""

    class Handler(grpc.GenericRpcHandler):  # type: ignore[misc]
        def service(self, details: Any) -> Any:
            return grpc.unary_unary_rpc_method_handler(functools.partial(answer, details.method))

    server = grpc.server(ThreadPoolExecutor(4), [Handler()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(0).wait()
