"""The client for asyncio."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Mapping
from typing import Any, Self, Unpack

import grpc.aio

from ._connection import DEFAULT_CONCURRENCY, DEFAULT_TARGET, DEFAULT_TIMEOUT, Connection, Tls
from ._errors import IMAGE_ERRORS, translated, without_frames
from ._images import ImageInput, check_many, encode
from ._results import Annotation, Model, Result, to_annotation, to_model
from ._settings import Settings, settings_message


class AsyncClient:
    """`Client` for asyncio, with the same arguments. It belongs to the loop that first uses it.

    Images are read and encoded in a thread. Cancelling a task cancels its calls on the server.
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
        self._connection = Connection(grpc.aio, target, api_key, tls, timeout, options)

    async def annotate(
        self, image: ImageInput, *, timeout: float | None = None, **settings: Unpack[Settings]
    ) -> Annotation:
        """Labels one image. Raises a TagbankError, or OSError for a file that cannot be read."""
        asked = settings_message(settings)
        data = await asyncio.to_thread(encode, image)
        with translated():
            return to_annotation(await self._connection.annotate(data, asked, timeout))

    def annotate_many[ImageT: ImageInput](
        self,
        images: Iterable[ImageT] | AsyncIterable[ImageT],
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        timeout: float | None = None,
        **settings: Unpack[Settings],
    ) -> AsyncGenerator[Result[ImageT]]:
        """As `Client.annotate_many`, for `async for`. The images may come asynchronously too."""
        check_many(images, concurrency)
        source = images if isinstance(images, AsyncIterable) else _each(images)
        return self._stream(source, settings_message(settings), concurrency, timeout)

    async def list_models(self, *, timeout: float | None = None) -> tuple[Model, ...]:
        """The models that the server can use, by name."""
        with translated():
            return tuple(map(to_model, (await self._connection.list_models(timeout)).models))

    async def close(self) -> None:
        """Ends the connection, and the calls in flight."""
        await self._connection.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _stream[ImageT: ImageInput](
        self, images: AsyncIterable[ImageT], settings: Any, concurrency: int, timeout: float | None
    ) -> AsyncGenerator[Result[ImageT]]:
        with translated():
            await self._connection.check(settings, timeout)
        calls: deque[tuple[ImageT, Any]] = deque()
        try:
            async for image in images:
                calls.append((image, await self._start(image, settings, timeout)))
                while calls and (len(calls) >= concurrency or calls[0][1].done()):
                    yield await _finish(*calls.popleft())
            while calls:
                yield await _finish(*calls.popleft())
        finally:
            for _, call in calls:
                call.cancel()

    async def _start(self, image: ImageInput, settings: Any, timeout: float | None) -> Any:
        try:
            data = await asyncio.to_thread(encode, image)
        except IMAGE_ERRORS as error:
            failed = asyncio.get_running_loop().create_future()
            failed.set_exception(error)
            return failed
        return self._connection.annotate(data, settings, timeout)


async def _each[ImageT: ImageInput](images: Iterable[ImageT]) -> AsyncIterator[ImageT]:
    for image in images:
        yield image


async def _finish[ImageT: ImageInput](image: ImageT, call: Any) -> Result[ImageT]:
    try:
        with translated():
            return Result(image, annotation=to_annotation(await call))
    except IMAGE_ERRORS as error:
        return Result(image, error=without_frames(error))
