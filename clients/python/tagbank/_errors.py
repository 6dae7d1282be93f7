"""An exception for each way in which a caller might react to a failure."""

import contextlib
from collections.abc import Iterator

import grpc


class TagbankError(Exception):
    """A failed call. `code` is the name of its gRPC status, such as "INVALID_ARGUMENT"."""

    code = "UNKNOWN"


class InvalidArgumentError(TagbankError, ValueError):
    """The image or a setting is bad. The same call would fail again."""

    code = "INVALID_ARGUMENT"


class ModelNotFoundError(TagbankError):
    """The server has no model of that name."""

    code = "NOT_FOUND"


class AuthenticationError(TagbankError):
    """The API key is missing or unknown."""

    code = "UNAUTHENTICATED"


class OverloadedError(TagbankError):
    """The server lacks the time or the memory. Wait a little before trying again."""

    code = "RESOURCE_EXHAUSTED"


class DeadlineExceededError(TagbankError):
    """No answer came within the timeout."""

    code = "DEADLINE_EXCEEDED"


class UnavailableError(TagbankError):
    """No server could be reached, even with retries. A failed TLS handshake also ends here."""

    code = "UNAVAILABLE"


class ServerError(TagbankError):
    """Any other failure, such as a model that the server cannot use."""


_BY_CODE = {kind.code: kind for kind in TagbankError.__subclasses__()}
_BY_CODE["CANCELLED"] = UnavailableError  # How a server that is shutting down may answer.

# Those that may be one image's own. After any other, the next image would fail too.
IMAGE_ERRORS = (InvalidArgumentError, OverloadedError, DeadlineExceededError, ServerError, OSError)


@contextlib.contextmanager
def translated() -> Iterator[None]:
    """Raises gRPC's errors as ours."""
    try:
        yield
    except grpc.RpcError as failure:
        code = failure.code().name
        error = _BY_CODE.get(code, ServerError)(failure.details() or code)
        error.code = code
        raise error from None


def without_frames(error: TagbankError | OSError) -> TagbankError | OSError:
    """For an error that is kept: its traceback and its causes would keep the image's bytes."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)
