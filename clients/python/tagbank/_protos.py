"""The API's message classes, made from descriptors in a pool that no other stubs share."""

import functools
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, message_factory


@functools.cache
def _classes() -> Any:
    compiled = resources.files(__package__).joinpath("protos.binpb").read_bytes()
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled).file)


def message(name: str) -> Any:
    """The class of a message in tagbank.v1, such as "AnnotateRequest"."""
    return _classes()[f"tagbank.v1.{name}"]
