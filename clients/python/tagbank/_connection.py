"""How both clients reach a server: credentials, retries, deadlines and the three calls."""

import functools
import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from ._errors import InvalidArgumentError
from ._limits import MAX_MESSAGE_BYTES
from ._protos import message

DEFAULT_TARGET = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 60.0
DEFAULT_CONCURRENCY = 8

_SERVICE = "tagbank.v1.Annotator"

# docs/rollouts.md gives the reasons.
SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{"service": _SERVICE}],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.1s",
                "maxBackoff": "2s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
            },
        }
    ],
}

_OPTIONS: dict[str, int | str] = {
    "grpc.service_config": json.dumps(SERVICE_CONFIG),
    "grpc.per_rpc_retry_buffer_size": MAX_MESSAGE_BYTES,
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    # By default gRPC takes up to two minutes to find a server that has come back or moved.
    "grpc.dns_min_time_between_resolutions_ms": 500,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # A server whose machine has gone says nothing, and only a ping finds that out.
    "grpc.keepalive_time_ms": 15_000,
    "grpc.keepalive_timeout_ms": 10_000,
}


@dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM files, read when a client is made. `Tls()` trusts the public authorities."""

    ca: str | os.PathLike[str] | None = None
    """The authorities to trust instead."""
    cert: str | os.PathLike[str] | None = None
    """For mutual TLS, the certificate to show."""
    key: str | os.PathLike[str] | None = None
    """That certificate's key, unencrypted."""
    name: str | None = None
    """The name that the server's certificate must hold, if not the host that is called."""


def _pem(path: str | os.PathLike[str] | None, kind: str) -> bytes | None:
    if path is None:
        return None
    data = Path(path).read_bytes()
    # gRPC would only log this, and report that the server is unavailable.
    if f"{kind}-----".encode() not in data:
        raise InvalidArgumentError(f"{os.fspath(path)} holds no {kind.lower()} in PEM")
    return data


def _credentials(tls: Tls) -> Any:
    if (tls.cert is None) != (tls.key is None):
        raise InvalidArgumentError("mutual TLS needs both `cert` and `key`")
    return grpc.ssl_channel_credentials(
        _pem(tls.ca, "CERTIFICATE"), _pem(tls.key, "PRIVATE KEY"), _pem(tls.cert, "CERTIFICATE")
    )


def _metadata(api_key: str | None) -> tuple[tuple[str, str], ...]:
    key = (os.environ.get("TAGBANK_API_KEY", "") if api_key is None else api_key).strip()
    if not re.fullmatch("[!-~]*", key):
        raise InvalidArgumentError("an API key has only ASCII characters, and no space")
    return (("authorization", f"Bearer {key}"),) if key else ()


class Connection:
    """A channel of `api`, which is grpc or grpc.aio. Its calls return what those of `api` do."""

    def __init__(
        self,
        api: Any,
        target: str,
        api_key: str | None,
        tls: Tls | bool,
        timeout: float,
        options: Mapping[str, int | str] | None,
    ) -> None:
        if target.lower().startswith(("http://", "https://")):
            raise InvalidArgumentError("the target is the gRPC port's HOST:PORT, not a URL")
        self._metadata = _metadata(api_key)
        self._timeout = timeout
        arguments = _OPTIONS | dict(options or {})
        if not tls:
            self._open = functools.partial(api.insecure_channel, target)
        else:
            files = Tls() if tls is True else tls
            if files.name:
                arguments["grpc.ssl_target_name_override"] = files.name
            self._open = functools.partial(api.secure_channel, target, _credentials(files))
        self._arguments = list(arguments.items())

    @functools.cached_property
    def channel(self) -> Any:
        """Made on first use, since one of grpc.aio belongs to the event loop that made it."""
        return self._open(options=self._arguments)

    def _call(self, method: str, timeout: float | None, future: bool, **fields: Any) -> Any:
        request = message(f"{method}Request")
        stub = self.channel.unary_unary(
            f"/{_SERVICE}/{method}",
            request_serializer=request.SerializeToString,
            response_deserializer=message(f"{method}Response").FromString,
        )
        seconds = self._timeout if timeout is None else timeout
        return (stub.future if future else stub)(
            request(**fields),
            timeout=None if seconds == math.inf else seconds,
            metadata=self._metadata,
        )

    def annotate(
        self, image: bytes, settings: Any, timeout: float | None, *, future: bool = False
    ) -> Any:
        return self._call("Annotate", timeout, future, image=image, settings=settings)

    def check(self, settings: Any, timeout: float | None) -> Any:
        """An empty batch, which fails if the settings or the credentials are bad."""
        return self._call("BatchAnnotate", timeout, future=False, settings=settings)

    def list_models(self, timeout: float | None) -> Any:
        return self._call("ListModels", timeout, future=False)
