"""The blocking client."""

from collections import deque
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Self, Unpack

import grpc

from ._connection import DEFAULT_CONCURRENCY, DEFAULT_TARGET, DEFAULT_TIMEOUT, Connection, Tls
from ._errors import IMAGE_ERRORS, translated, without_frames
from ._images import ImageInput, check_many, encode
from ._results import Annotation, Model, Result, to_annotation, to_model
from ._settings import Settings, settings_message


class Client:
    """A connection to a gateway or its replicas. Keep one for all calls; threads may share it.

    `target` is HOST:PORT, or any other gRPC target. `api_key` defaults to $TAGBANK_API_KEY.
    `timeout` is each call's limit in seconds, retries included, or `math.inf` for none. `options`
    are gRPC channel arguments, which replace ours.
    """

    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        *,
        api_key: str | None = None,
        tls: Tls | bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        options: Mapping[str, int | str] | None = None,
    ) -> None:
        self._connection = Connection(grpc, target, api_key, tls, timeout, options)
        # Made now, before threads can race to make it.
        self._channel = self._connection.channel

    def annotate(
        self, image: ImageInput, *, timeout: float | None = None, **settings: Unpack[Settings]
    ) -> Annotation:
        """Labels one image. Raises a TagbankError, or OSError for a file that cannot be read."""
        asked = settings_message(settings)
        with translated():
            return to_annotation(self._connection.annotate(encode(image), asked, timeout))

    def annotate_many[ImageT: ImageInput](
        self,
        images: Iterable[ImageT],
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float | None = None,
        **settings: Unpack[Settings],
    ) -> Generator[Result[ImageT]]:
        """Yields a result for each image, in order, and takes at most `concurrency` ahead.

        Each image is read before the next is taken, so its source may then be closed or reused.
        An image's own failure is in its result. What would fail them all is raised: a bad setting,
        a refused key, an unreachable server. Closing the generator cancels the calls in flight.
        """
        check_many(images, concurrency)
        return self._stream(images, settings_message(settings), concurrency, timeout)

    def list_models(self, *, timeout: float | None = None) -> tuple[Model, ...]:
        """The models that the server can use, by name."""
        with translated():
            return tuple(map(to_model, self._connection.list_models(timeout).models))

    def close(self) -> None:
        """Ends the connection, and the calls in flight."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stream[ImageT: ImageInput](
        self, images: Iterable[ImageT], settings: Any, concurrency: int, timeout: float | None
    ) -> Generator[Result[ImageT]]:
        with translated():
            self._connection.check(settings, timeout)
        calls: deque[tuple[ImageT, Any]] = deque()
        try:
            for image in images:
                calls.append((image, self._start(image, settings, timeout)))
                while calls and (len(calls) >= concurrency or calls[0][1].done()):
                    yield _finish(*calls.popleft())
            while calls:
                yield _finish(*calls.popleft())
        finally:
            for _, call in calls:
                call.cancel()

    def _start(self, image: ImageInput, settings: Any, timeout: float | None) -> Any:
        try:
            return self._connection.annotate(encode(image), settings, timeout, future=True)
        except IMAGE_ERRORS as error:
            failed: Future[None] = Future()
            failed.set_exception(error)
            return failed


def _finish[ImageT: ImageInput](image: ImageT, call: Any) -> Result[ImageT]:
    try:
        with translated():
            return Result(image, annotation=to_annotation(call.result()))
    except IMAGE_ERRORS as error:
        return Result(image, error=without_frames(error))
