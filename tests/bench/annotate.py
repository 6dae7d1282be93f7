"""Annotate over gRPC: tagbank beside Python servers with the same backbone, on the same cores."""

import statistics
from collections.abc import Mapping, Sequence

from tests.bench import peers, photos, race
from tests.bench.race import Contender, Figure
from tests.bench.report import progress, table
from tests.bench.traffic import Spell

_MODELS = ["default", "accurate"]
_ENGINES = [peers.USUAL, *peers.TUNED]
_WEB_PHOTOS = 10
_SECONDS = 0.8
_CALLERS_PER_CORE = 2

type _Side = tuple[int, str]  # A number of cores, and a model of ours or a peer's engine.


def _row(title: str, figures: Mapping[str, Figure], *, are_times: bool = False) -> list[str]:
    """The figures, and how many times as fast our models are as the usual and the best peer."""

    def speed_up(model: str, engine: str) -> float:
        ratio = figures[model].over(figures[engine])
        return 1 / ratio if are_times else ratio

    gains = [
        f"{speed_up(model, peers.USUAL):.2f}x, "
        f"{min(speed_up(model, engine) for engine in peers.TUNED):.2f}x"
        for model in _MODELS
    ]
    return [title, *map(str, figures.values()), *gains]


def _scaling(title: str, one: Sequence[Spell], many: Sequence[Spell], cores: int) -> list[str]:
    ratio = race.rates(many).over(race.rates(one))
    share = statistics.median(spell.caller_cpu_seconds / spell.seconds / cores for spell in many)
    used = [
        f"{statistics.median(spell.server_cpu_seconds / spell.seconds for spell in spells):.2f}"
        for spells in (one, many)
    ]
    return [title, f"{ratio:.2f}x", f"{share:.1%}", f"{ratio / (1 - share):.2f}x", ", ".join(used)]


def _race(
    kind: str, pictures: Sequence[bytes], sides: Mapping[_Side, Contender], rounds: int
) -> tuple[list[list[str]], list[list[str]]]:
    """Rows of speeds, and rows of scaling."""
    progress(kind)
    alone = {name: side for (cores, name), side in sides.items() if cores == 1}
    calls = race.take_turns(alone, lambda side, _: side.drive(pictures), rounds)
    busy = race.take_turns(
        {key: key for key in sorted(sides, key=lambda key: key[::-1])},
        lambda key, _: sides[key].drive(pictures, _CALLERS_PER_CORE * key[0], _SECONDS),
        rounds,
    )
    times = {name: race.median_times(spells) for name, spells in calls.items()}
    speeds = [_row(f"{kind}, 1 core: ms a call", times, are_times=True)]
    counts = sorted({cores for cores, _ in sides})
    for count in counts:
        rates = {name: race.rates(busy[count, name]) for name in alone}
        speeds.append(_row(f"{kind}, {count} core{'s' * (count > 1)}: photos a second", rates))
    most = counts[-1]
    scaling = [
        _scaling(f"{kind}, `{model}`", busy[1, model], busy[most, model], most) for model in _MODELS
    ]
    return speeds, scaling


def run(rounds: int) -> str:
    kinds = {photos.WEB: photos.web(_WEB_PHOTOS), photos.CAMERA: photos.camera()}
    cores = race.all_cores()
    launches: dict[_Side, race.Launch] = {}
    for count in sorted({1, len(cores)}):
        launches[count, "tagbank"] = race.tagbank(cores[-count:])
        launches |= {(count, engine): race.peer(cores[-count:], engine) for engine in _ENGINES}

    with race.running(launches) as servers:
        labels = Contender(servers[1, "tagbank"]).label_count(kinds[photos.WEB][0])
        sides: dict[_Side, Contender] = {}
        for (count, name), server in servers.items():
            if name == "tagbank":
                sides |= {(count, model): Contender(server, model) for model in _MODELS}
            else:
                sides[count, name] = Contender(server, str(labels))
        for (count, _), side in sides.items():  # Warms up each worker.
            side.drive(kinds[photos.WEB][:2], callers=count)
        results = [_race(kind, pictures, sides, rounds) for kind, pictures in kinds.items()]
        peaks = [f"{sides[len(cores), name].peak_mb():.0f}" for name in [*_MODELS, *_ENGINES]]

    header = ["", *(f"`{model}`" for model in _MODELS), *map(race.peer_title, _ENGINES)]
    header += [f"`{model}` over usual, best tuned" for model in _MODELS]
    rows = [row for speeds, _ in results for row in speeds]
    parts = [table(header, [*rows, ["Peak RSS on all cores, MB", *peaks, "", ""]])]
    if len(cores) > 1:
        header = [
            "",
            f"{len(cores)} cores over 1",
            "Callers' share of them",
            "With that given back",
            "Cores kept busy",
        ]
        parts.append(table(header, [row for _, scaling in results for row in scaling]))
    parts.append(
        f"Median (and range) of {rounds} rounds, over {len(kinds[photos.WEB])} web and "
        f"{len(kinds[photos.CAMERA])} camera photos, with {labels} labels. A ratio is the median "
        f"of those within a round. Times are with one caller, and rates with {_CALLERS_PER_CORE} a "
        "core. The callers are not pinned: they have a spare core beside a server on one, and take "
        "their share from a server on all. One process serves both of our models, so they share a "
        f"peak. {photos.describe_source()}"
    )
    return "\n\n".join(parts)
