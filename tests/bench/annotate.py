"""Annotate over gRPC: tagbank beside a Python server with the same backbone, on the same cores."""

import contextlib
import dataclasses
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tests.bench.report import progress, table
from tests.support import paths, rpc, servers

_TOWER = paths.BUILD / "bench" / f"{paths.backbone_folder().name}.onnx"
_SETS = ["web-photos", "camera-photos"]
_CALLS_PER_CALLER = 5  # At the least, so that the ragged end of a round weighs little.
_DEADLINE_SECONDS = 300


class Contender:
    """A running server, and a connection to it."""

    def __init__(self, name: str, server: servers.Server) -> None:
        self.name = name
        self.server = server
        self._stub = rpc.services().AnnotatorStub(rpc.connect(server.address))
        self._request = rpc.messages().AnnotateRequest

    def label_count(self, photo: bytes) -> int:
        request = self._request(image=photo, settings={"all": True})
        return len(self._stub.Annotate(request, timeout=_DEADLINE_SECONDS).labels)

    def picture_size(self, photo: bytes) -> tuple[int, int]:
        response = self._stub.Annotate(self._request(image=photo), timeout=_DEADLINE_SECONDS)
        return response.width, response.height

    def median_ms(self, photos: Sequence[bytes]) -> float:
        """The time of a call, with one caller."""
        times = []
        for photo in photos:
            start = time.perf_counter()
            self.picture_size(photo)
            times.append(1000 * (time.perf_counter() - start))
        return statistics.median(times)

    def photos_per_second(self, photos: Sequence[bytes], callers: int) -> float:
        work = list(photos) * math.ceil(_CALLS_PER_CALLER * callers / len(photos))
        with ThreadPoolExecutor(callers) as pool:
            start = time.perf_counter()
            list(pool.map(self.picture_size, work))
            return len(work) / (time.perf_counter() - start)


@dataclasses.dataclass(frozen=True)
class Result:
    contender: str
    rounds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.rounds)

    def __str__(self) -> str:
        return f"{self.median:.1f} ({min(self.rounds):.1f}-{max(self.rounds):.1f})"


@contextlib.contextmanager
def _pinned(cores: set[int]) -> Iterator[None]:
    """Processes that start inside the block stay on `cores` for life."""
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


@contextlib.contextmanager
def _contenders(cores: set[int], photo: bytes) -> Iterator[list[Contender]]:
    """tagbank, and then the Python server with each way of using the cores."""
    count = len(cores)
    with contextlib.ExitStack() as stack:
        with _pinned(cores):
            server = stack.enter_context(servers.serve("--threads", str(count)))
        running = [Contender("tagbank", server)]
        labels = running[0].label_count(photo)
        for workers, threads in sorted({(count, 1), (1, count), (count, count)}):
            command = [sys.executable, "-m", "tests.bench.python_server", str(_TOWER)]
            command += [f"--labels={labels}", f"--workers={workers}", f"--model-threads={threads}"]
            # NumPy's own pool would only fight ONNX Runtime's for the cores.
            env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
            with _pinned(cores):
                server = stack.enter_context(servers.start(command, env))
            running.append(Contender(f"Python, {workers} x {threads}", server))
        yield running


def _race(
    contenders: Sequence[Contender],
    photos: Sequence[bytes],
    measure: Callable[[Contender, Sequence[bytes]], float],
    rounds: int,
) -> list[Result]:
    """Takes turns, in alternating order, so that a drift in the machine's speed hits all alike."""
    for photo in photos[:3]:  # Also warms them up.
        if len({contender.picture_size(photo) for contender in contenders}) != 1:
            raise RuntimeError("the servers disagree on the size of a picture")
    results = [Result(contender.name, []) for contender in contenders]
    turns = list(zip(contenders, results, strict=True))
    for _ in range(rounds):
        for contender, result in turns:
            result.rounds.append(measure(contender, photos))
        turns.reverse()
    return results


def _photo_sets() -> tuple[dict[str, list[bytes]], list[str]]:
    """The photos by set, and remarks on those that are missing."""
    files = {name: sorted((paths.data_folder() / name).glob("*.[jJ][pP]*[gG]")) for name in _SETS}
    remarks = [f"No {name} in {paths.data_folder()}." for name in _SETS if not files[name]]
    if not any(files.values()):
        files = {"scikit-image": list(paths.sample_photos().values())}
        remarks.append("Using scikit-image's photos, mostly PNG, instead.")
    sets = {name: [path.read_bytes() for path in found] for name, found in files.items() if found}
    return sets, remarks


def _peak_mb(contender: Contender) -> str:
    return f"{contender.server.peak_rss_bytes() / 1e6:.0f}"


def run(rounds: int) -> str:
    sets, remarks = _photo_sets()
    if not _TOWER.exists():
        progress("exporting the vision tower for the Python server")
        export = [sys.executable, "-W", "ignore", "-m", "tests.bench.export_tower", str(_TOWER)]
        subprocess.run(export, stdout=sys.stderr, check=True)
    any_photo = next(iter(sets.values()))[0]
    cores = os.sched_getaffinity(0)
    callers = 2 * len(cores)
    rows = []

    with _contenders({max(cores)}, any_photo) as contenders:
        for name, photos in sets.items():
            progress(f"{name}, one core")
            ours, peer = _race(contenders, photos, Contender.median_ms, rounds)
            ratio = f"{peer.median / ours.median:.2f}x"
            rows.append([f"{name}, one core: ms a call", str(ours), str(peer), ratio])
        rows.append(["One core: peak RSS, MB", *map(_peak_mb, contenders), ""])

    with _contenders(cores, any_photo) as contenders:
        for name, photos in sets.items():
            progress(f"{name}, all cores")
            ours, *peers = _race(
                contenders, photos, lambda c, p: c.photos_per_second(p, callers), rounds
            )
            peer = max(peers, key=lambda result: result.median)
            ratio = f"{ours.median / peer.median:.2f}x"
            rows.append([f"{name}, all cores: photos a second", str(ours), str(peer), ratio])
            tried = "; ".join(f"{result.contender}: {result.median:.1f}" for result in peers)
            remarks.append(f"Photos a second on {name}, by workers x model threads. {tried}.")
        leanest = min(contenders[1:], key=lambda contender: contender.server.peak_rss_bytes())
        rows.append(["All cores: peak RSS, MB", _peak_mb(contenders[0]), _peak_mb(leanest), ""])

    remarks.append(
        f"Median (and range) of {rounds} rounds. On all cores there are {callers} callers, and the "
        "Python column has its best threading for each row."
    )
    return "\n\n".join([table(["", "tagbank", "Python", "Speed-up"], rows), *remarks])
