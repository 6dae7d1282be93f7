"""Goodput and memory of two replicas a role, when calls arrive faster than they can be answered."""

import collections
import contextlib
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import grpc

from tests.bench import load
from tests.bench.report import progress, table
from tests.bench.traffic import Outcome, closed_loop, open_loop
from tests.support import paths, rpc, servers

_REPLICAS = 2
_BUDGET_MIB = 128
_DEADLINE_SECONDS = 1.0
_PHASE_SECONDS = 6.0
_SETTLE_SECONDS = 1.0  # Of a phase, while the queues fill. It is not counted.
_CALLERS = 8
_LOADS = [1, 5]
_CYCLE = 10  # Calls in which each photo goes to each gateway.

# Makes the nth call, and does not wait for it.
_Send = Callable[[int, float], Any]


@contextlib.contextmanager
def _cluster() -> Iterator[dict[str, list[servers.Server]]]:
    with contextlib.ExitStack() as stack:

        def replicas(role: str, *flags: str) -> list[servers.Server]:
            flags += ("--role", role, "--threads", "1", "--memory-budget", str(_BUDGET_MIB))
            return [stack.enter_context(servers.serve(*flags)) for _ in range(_REPLICAS)]

        roles = {role: replicas(role) for role in ["features", "classifier", "reasoner"]}
        targets = [
            f"--{role}=ipv4:{','.join(server.address for server in running)}"
            for role, running in roles.items()
        ]
        yield roles | {"gateway": replicas("gateway", *targets)}


def _capacity(send: _Send, seconds: float) -> float:
    """Answers a second, for callers that each wait for an answer before they call again."""
    return closed_loop(lambda n: send(n, 300).result(), range(_CYCLE), _CALLERS, seconds).rate


def _offer(send: _Send, rate: float, seed: int) -> list[Outcome]:
    return open_loop(lambda n: send(n, _DEADLINE_SECONDS), rate, _PHASE_SECONDS, seed)


def _answers(outcomes: Sequence[Outcome]) -> int:
    return sum(outcome.code == grpc.StatusCode.OK for outcome in outcomes)


def _row(name: str, outcomes: Sequence[Outcome], seconds: float, peak: float) -> list[str]:
    times = collections.defaultdict(list)
    for outcome in outcomes:
        times[outcome.code].append(1000 * outcome.seconds)
    good = times.pop(grpc.StatusCode.OK, [])
    refused = times.pop(grpc.StatusCode.RESOURCE_EXHAUSTED, [])
    late = times.pop(grpc.StatusCode.DEADLINE_EXCEEDED, [])
    return [
        name,
        f"{len(outcomes) / seconds:.1f}",
        f"{len(good) / seconds:.1f} ({len(good) / seconds / peak:.0%})",
        f"{len(refused)}",
        f"{len(late)}",
        f"{sum(map(len, times.values()))}",
        *(f"{statistics.median(ms):.0f}" if ms else "-" for ms in (good, refused)),
    ]


def run(rounds: int) -> str:
    photos = [load.photo(name, (500, 375), grain=4) for name in paths.sample_photos()]
    requests = [rpc.messages().AnnotateRequest(image=load.encode(p, "JPEG")) for p in photos]
    with _cluster() as roles:
        stubs = [rpc.services().AnnotatorStub(rpc.connect(s.address)) for s in roles["gateway"]]

        def send(n: int, deadline: float) -> Any:
            return stubs[n % len(stubs)].Annotate.future(requests[n % len(requests)], deadline)

        _capacity(send, 1)  # Warms them up.
        warm = {role: list(map(load.resident_bytes, running)) for role, running in roles.items()}
        capacities = []
        outcomes: dict[int, list[Outcome]] = {times: [] for times in _LOADS}
        cpu = dict.fromkeys(_LOADS, 0.0)
        everyone = [server for running in roles.values() for server in running]
        for turn in range(rounds):
            capacities.append(_capacity(send, _PHASE_SECONDS / 2))
            progress(f"round {turn + 1}: capacity is {capacities[-1]:.1f} a second")
            for times in _LOADS:
                cpu[times] -= sum(map(load.cpu_seconds, everyone))
                outcomes[times] += _offer(send, times * capacities[-1], seed=turn)
                cpu[times] += sum(map(load.cpu_seconds, everyone))
        growth = {
            role: max(s.peak_rss_bytes() - at for s, at in zip(running, warm[role], strict=True))
            for role, running in roles.items()
        }

    seconds = rounds * (_PHASE_SECONDS - _SETTLE_SECONDS)
    settled = {
        times: [outcome for outcome in of if _SETTLE_SECONDS <= outcome.end < _PHASE_SECONDS]
        for times, of in outcomes.items()
    }
    peak = max(statistics.mean(capacities), *(_answers(of) / seconds for of in settled.values()))
    header = ["Load", "Calls/s", "Goodput/s (of peak)", "Refused", "Late", "Other errors"]
    header += ["Answer, median ms", "Refusal, median ms", "Servers' CPU ms an answer"]
    rows = [
        [
            *_row(f"{times}x", of, seconds, peak),
            f"{1000 * cpu[times] / _answers(outcomes[times]):.0f}",
        ]
        for times, of in settled.items()
    ]
    memory = ", ".join(f"{role} {size / load.MIB:.0f}" for role, size in growth.items())
    return (
        f"Capacity with {_CALLERS} waiting callers, a second, by round: "
        f"{', '.join(f'{rate:.1f}' for rate in capacities)}.\n\n{table(header, rows)}\n\n"
        f"Peak RSS above a warm process, in MiB, with a budget of {_BUDGET_MIB}: {memory}."
    )
