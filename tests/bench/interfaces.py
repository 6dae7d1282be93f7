"""What the ways to run tagbank cost: four processes, the command line, and a queue under load."""

import contextlib
import shutil
import statistics
import tempfile
from pathlib import Path

import grpc
import numpy as np

from tests.bench import command, photos, race, traffic
from tests.bench.race import Contender, Figure
from tests.bench.report import table

_PHOTOS = 10
_MANY_CALLERS = 64
_LOAD = 0.7
_LOAD_SECONDS = 6
_FOLDER_PHOTOS = 120
_STARTS = 3


def run_processes(rounds: int) -> str:
    pictures, cores = photos.web(_PHOTOS), race.all_cores()
    with contextlib.ExitStack() as stack:
        roles = ["features", "classifier", "reasoner"]
        behind = stack.enter_context(
            race.running({role: race.tagbank(cores, f"--role={role}") for role in roles})
        )
        targets = [f"--{role}={server.address}" for role, server in behind.items()]
        gateway = stack.enter_context(race.tagbank(cores, "--role=gateway", *targets))
        sides = {
            "one": Contender(stack.enter_context(race.tagbank(cores))),
            "four": Contender(gateway, behind=behind.values()),
        }
        for side in sides.values():  # Warms them up.
            side.drive(pictures, callers=len(cores))
        alone = race.take_turns(sides, lambda side, _: side.drive(pictures, 1, 1), rounds)
        crowd = race.take_turns(
            sides, lambda side, _: side.drive(pictures, _MANY_CALLERS, 0.5), rounds
        )
        peaks = [Figure([side.peak_mb()]) for side in sides.values()]

    def cpu(spells: list[traffic.Spell]) -> Figure:
        return Figure([spell.server_cpu_ms for spell in spells])

    figures = {
        "One caller: ms a call": map(race.median_times, alone.values()),
        "One caller: CPU ms a photo": map(cpu, alone.values()),
        f"{_MANY_CALLERS} callers: photos a second": map(race.rates, crowd.values()),
        f"{_MANY_CALLERS} callers: CPU ms a photo": map(cpu, crowd.values()),
        "Peak RSS, MB": iter(peaks),
    }
    rows = [
        [title, str(one), str(four), f"{four.over(one) - 1:+.1%}"]
        for title, (one, four) in figures.items()
    ]
    method = (
        f"Median (and range) of {rounds} rounds over {len(pictures)} web photos, through gRPC on "
        f"{len(cores)} cores. CPU time and memory are summed over the servers."
    )
    return "\n\n".join([table(["", "One process", "Four", "Change"], rows), method])


def run_latency(rounds: int) -> str:
    pictures, cores = photos.web(2 * _PHOTOS), race.all_cores()
    unloaded: list[float] = []
    outcomes: list[traffic.Outcome] = []
    capacities = []
    with race.tagbank(cores) as server:
        side = Contender(server)
        side.drive(pictures[: 2 * len(cores)], callers=len(cores))  # Warms it up.
        for number in range(rounds):
            unloaded += side.drive(pictures).times
            capacities.append(side.drive(pictures, 4 * len(cores), 1).rate)
            outcomes += traffic.open_loop(
                lambda n: side.send(pictures[n % len(pictures)]),
                _LOAD * capacities[-1],
                _LOAD_SECONDS,
                seed=number,
            )
    good = [outcome.seconds for outcome in outcomes if outcome.code == grpc.StatusCode.OK]
    base = statistics.median(unloaded)
    times = {"Unloaded median": base} | {
        f"p{rank} at {_LOAD:.0%} load": float(np.percentile(good, rank)) for rank in (50, 90, 99)
    }
    rows = [[title, f"{1000 * time:.1f}", f"{time / base:.2f}x"] for title, time in times.items()]
    method = (
        f"{len(outcomes)} gRPC calls with web photos, of which {len(outcomes) - len(good)} failed, "
        f"on {len(cores)} cores. They arrive at Poisson times, at {_LOAD:.0%} of the capacity of "
        f"{Figure(capacities)} a second, and each is timed from when it was due."
    )
    return "\n\n".join([table(["", "ms", "Over unloaded"], rows), method])


def run_command_line(rounds: int) -> str:
    files = photos.web_files()
    with tempfile.TemporaryDirectory() as name:
        one, camera, folder = Path(name, "one.jpg"), Path(name, "camera.jpg"), Path(name, "photos")
        shutil.copyfile(files[0], one)
        camera.write_bytes(photos.camera()[0])
        folder.mkdir()
        for number in range(_FOLDER_PHOTOS):
            shutil.copyfile(files[number % len(files)], folder / f"{number}.jpg")
        command.tagbank("annotate", one)  # Brings the weights into the page cache.
        singles = race.take_turns(
            {"One web photo": one, "One camera photo": camera},
            lambda path, _: command.tagbank("annotate", path),
            _STARTS * rounds,
        )
        whole = [command.tagbank("annotate", folder) for _ in range(rounds)]
    rows = [
        [
            title,
            str(Figure([1000 * run.seconds for run in runs])),
            str(Figure([1000 * run.cpu_seconds for run in runs])),
        ]
        for title, runs in (singles | {f"A folder of {_FOLDER_PHOTOS} web photos": whole}).items()
    ]
    method = (
        "Median (and range), from the program's start to its end, with its files in the page "
        f"cache. The folder goes at {Figure([_FOLDER_PHOTOS / run.seconds for run in whole])} "
        "photos a second."
    )
    return "\n\n".join([table(["`tagbank annotate`", "Wall ms", "CPU ms"], rows), method])
