"""Servers that take turns at the same photos, on the same cores."""

import contextlib
import dataclasses
import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tests.bench import peers, traffic
from tests.bench.engines import ENGINES
from tests.support import paths, rpc, servers

DEADLINE_SECONDS = 300
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2"}

type Launch = contextlib.AbstractContextManager[servers.Server]


class Contender:
    """A model of a running server, and a connection to it. `behind` are its other processes."""

    def __init__(
        self, server: servers.Server, model: str = "", behind: Iterable[servers.Server] = ()
    ) -> None:
        self.processes = [server, *behind]
        self._model = model
        self._stub = rpc.services().AnnotatorStub(rpc.connect(server.address))

    def send(self, photo: bytes, **settings: Any) -> Any:
        """Starts a call, and returns its future."""
        settings["model"] = self._model
        request = rpc.messages().AnnotateRequest(image=photo, settings=settings)
        return self._stub.Annotate.future(request, DEADLINE_SECONDS)

    def label_count(self, photo: bytes) -> int:
        return len(self.send(photo, all=True).result().labels)

    def drive(self, photos: Sequence[bytes], callers: int = 1, seconds: float = 0) -> traffic.Spell:
        return traffic.closed_loop(
            lambda photo: self.send(photo).result(), photos, callers, seconds, self.processes
        )

    def peak_mb(self) -> float:
        return sum(process.peak_rss_bytes() for process in self.processes) / 1e6


def all_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def _launch(cores: Sequence[int], env: Mapping[str, str], *command: str | Path) -> Launch:
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    # A pool of BLAS threads would only fight the model's for the cores.
    single = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return servers.start([*pinned, *command], {**os.environ, **single, **env})


def tagbank(cores: Sequence[int], *flags: str, env: Mapping[str, str] | None = None) -> Launch:
    usual = ["serve", "--listen=127.0.0.1:0", f"--threads={len(cores)}"]
    return _launch(cores, env or {}, paths.BINARY, *usual, *flags)


def peer(cores: Sequence[int], engine: str) -> Launch:
    """A Python server with a worker for each core. Its model is a number of labels."""
    command = ["-m", "tests.bench.python_server", engine, f"--workers={len(cores)}"]
    draft = [] if engine == peers.USUAL else ["--draft"]
    return _launch(cores, {}, peers.prepare([engine]), *command, *draft)


def peer_title(engine: str) -> str:
    return f"{'Usual' if engine == peers.USUAL else 'Tuned'}: {ENGINES[engine].title}"


@contextlib.contextmanager
def running[K](launches: Mapping[K, Launch]) -> Iterator[dict[K, servers.Server]]:
    """Starts the servers side by side."""
    with contextlib.ExitStack() as stack:
        with ThreadPoolExecutor(len(launches)) as pool:
            started = list(pool.map(stack.enter_context, launches.values()))
        yield dict(zip(launches, started, strict=True))


def take_turns[K, S, R](
    sides: Mapping[K, S], measure: Callable[[S, int], R], rounds: int
) -> dict[K, list[R]]:
    """`measure(side, round)`, in alternating order, so that a drift in speed hits all alike."""
    results: dict[K, list[R]] = {name: [] for name in sides}
    order = list(sides)
    for number in range(rounds):
        for name in order:
            results[name].append(measure(sides[name], number))
        order.reverse()
    return results


@dataclasses.dataclass(frozen=True)
class Figure:
    """A value for each round."""

    rounds: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)

    def over(self, other: Figure) -> float:
        """The median of the ratios within a round."""
        return statistics.median(a / b for a, b in zip(self.rounds, other.rounds, strict=True))

    def __str__(self) -> str:
        spread = f" ({min(self.rounds):.1f}-{max(self.rounds):.1f})"
        return f"{self.median:.1f}{spread if len(self.rounds) > 1 else ''}"


def rates(spells: Iterable[traffic.Spell]) -> Figure:
    return Figure([spell.rate for spell in spells])


def median_times(spells: Iterable[traffic.Spell]) -> Figure:
    return Figure([spell.median_ms for spell in spells])
