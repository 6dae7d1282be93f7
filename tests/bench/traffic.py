"""Ways to send calls: one at a time, from callers that wait, and at random times."""

import dataclasses
import functools
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc

from tests.bench import load
from tests.support import servers


@dataclasses.dataclass(frozen=True)
class Spell:
    """Some time of calling, in which every call was answered."""

    times: list[float]  # Of each call, in seconds.
    seconds: float
    caller_cpu_seconds: float
    server_cpu_seconds: float

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.times)

    @property
    def rate(self) -> float:
        return len(self.times) / self.seconds

    @property
    def server_cpu_ms(self) -> float:
        """For each call."""
        return 1000 * self.server_cpu_seconds / len(self.times)


def closed_loop[T](
    call: Callable[[T], object],
    items: Sequence[T],
    callers: int = 1,
    seconds: float = 0,
    watched: Sequence[servers.Server] = (),
) -> Spell:
    """Callers that each wait for an answer before they call again.

    They go through `items` a whole number of times, so that fast and slow servers do the same mix
    of work: until `seconds` have passed and each caller could have had a turn.
    """
    times: list[float] = []
    lock = threading.Lock()

    def passes() -> Iterator[T]:
        sent = 0
        while sent < callers or time.perf_counter() < start + seconds:
            yield from items
            sent += len(items)

    def keep_calling(work: Iterator[T]) -> None:
        while True:
            with lock:
                item = next(work, None)
            if item is None:
                return
            sent_at = time.perf_counter()
            call(item)
            times.append(time.perf_counter() - sent_at)

    server_cpu = sum(map(load.cpu_seconds, watched))
    start, caller_cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(keep_calling, [passes()] * callers))
    return Spell(
        times,
        time.perf_counter() - start,
        time.process_time() - caller_cpu,
        sum(map(load.cpu_seconds, watched)) - server_cpu,
    )


@dataclasses.dataclass(frozen=True)
class Outcome:
    code: grpc.StatusCode
    end: float  # Seconds since the first call could have been due.
    seconds: float  # From when the call was due.


def open_loop(send: Callable[[int], Any], rate: float, seconds: float, seed: int) -> list[Outcome]:
    """Calls at Poisson times, whether or not earlier calls have been answered.

    `send` starts the nth call, and returns its gRPC future.
    """
    chance = random.Random(seed)
    outcomes: list[Outcome] = []
    calls: list[Any] = []
    start = time.monotonic()

    def note(due: float, call: Any) -> None:
        end = time.monotonic() - start
        outcomes.append(Outcome(call.code(), end, end - due))

    due = 0.0
    while (due := due + chance.expovariate(rate)) < seconds:
        time.sleep(max(0, start + due - time.monotonic()))
        calls.append(send(len(calls)))
        calls[-1].add_done_callback(functools.partial(note, due))
    servers.wait_until(lambda: len(outcomes) == len(calls), seconds=600)
    return outcomes
