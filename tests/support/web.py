"""Calls to a server's HTTP port."""

import contextlib
import dataclasses
import http.client
import json
import ssl
from collections.abc import Iterable, Mapping
from email.message import Message
from typing import Any

JSON = {"Content-Type": "application/json"}


@dataclasses.dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def connect(address: str, tls: ssl.SSLContext | None = None) -> http.client.HTTPConnection:
    if tls:
        return http.client.HTTPSConnection(address, timeout=120, context=tls)
    return http.client.HTTPConnection(address, timeout=120)


def ask(
    connection: http.client.HTTPConnection,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Answer:
    """A POST if there is a body, which goes in chunks if it is in pieces, and otherwise a GET."""
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    response = connection.getresponse()
    return Answer(response.status, response.headers, response.read())


def call(
    address: str,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Answer:
    """`ask`, on a connection of its own."""
    with contextlib.closing(connect(address, tls)) as connection:
        return ask(connection, path, body, headers)
