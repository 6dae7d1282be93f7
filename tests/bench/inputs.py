"""A call's time on one core, by the kind of picture, the vocabulary and the instruction set."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.bench import peers, photos, plots, race
from tests.bench.race import Contender, Figure
from tests.bench.report import progress, table
from tests.bench.tiling import tile_model
from tests.support import paths

_OURS = "tagbank"
_LIMITED = "Limited to AVX2"
_ENGINES = [peers.USUAL, *peers.TUNED]
_PHOTOS = 5
_COPIES = 10
_HEIC = paths.data_folder() / "formats" / "exif-samples" / "IMG_5195.HEIC"
_PLOT = paths.BUILD / "bench" / "speed.svg"


def _kinds() -> dict[str, list[bytes]]:
    kinds = {
        "Thumbnails": photos.shrunk(photos.web(_PHOTOS), 160, "JPEG"),
        photos.WEB: photos.web(_PHOTOS),
        photos.CAMERA: photos.camera(),
        "PNG": photos.shrunk(photos.camera()[:3], 1600, "PNG"),
    }
    return kinds | ({"HEIC": [_HEIC.read_bytes()]} if _HEIC.exists() else {})


def _times(
    title: str, sides: Mapping[str, Contender], pictures: Sequence[bytes], rounds: int
) -> dict[str, Figure]:
    progress(title)
    for side in sides.values():  # Warms them up.
        side.drive(pictures[:1])
    spells = race.take_turns(sides, lambda side, _: side.drive(pictures), rounds)
    return {name: race.median_times(own) for name, own in spells.items()}


def _best_tuned(times: Mapping[str, Figure]) -> Figure:
    return min((times[name] for name in peers.TUNED), key=lambda t: t.median)


def _row(title: str, times: Mapping[str, Figure]) -> list[str]:
    cells = [str(times[name]) for name in [_OURS, *_ENGINES]]
    rivals = [times[peers.USUAL], _best_tuned(times)]
    return [title, *cells, *(f"{rival.over(times[_OURS]):.2f}x" for rival in rivals)]


def _plot(times: Mapping[str, Mapping[str, Figure]]) -> None:
    groups = {
        kind: {
            _OURS: own[_OURS].median,
            "Best tuned Python": _best_tuned(own).median,
            "Usual Python": own[peers.USUAL].median,
        }
        for kind, own in times.items()
    }
    plots.grouped_bars(_PLOT, "Milliseconds a photo on one core (shorter is better)", groups)


def run(rounds: int) -> str:
    kinds = _kinds()
    web = kinds[photos.WEB]
    core = race.all_cores()[-1:]
    with tempfile.TemporaryDirectory() as models:
        tile_model(paths.home_folder() / "models" / "default", Path(models) / "tiled", _COPIES)
        launches = {
            _OURS: race.tagbank(core, f"--models={models}"),
            _LIMITED: race.tagbank(core, env=race.AVX2_ONLY),
            **{engine: race.peer(core, engine) for engine in _ENGINES},
        }
        with race.running(launches) as servers:
            ours, tiled = Contender(servers[_OURS]), Contender(servers[_OURS], "tiled")
            labels, many = ours.label_count(web[0]), tiled.label_count(web[0])

            def peers_with(count: int) -> dict[str, Contender]:
                return {engine: Contender(servers[engine], str(count)) for engine in _ENGINES}

            usual = {_OURS: ours, **peers_with(labels)}
            times = {kind: _times(kind, usual, some, rounds) for kind, some in kinds.items()}
            title = f"Web, {many:,} labels"
            times[title] = _times(title, {_OURS: tiled, **peers_with(many)}, web, rounds)
            sets = {_OURS: ours, _LIMITED: Contender(servers[_LIMITED])}
            free, limited = _times(_LIMITED, sets, web, rounds).values()

    _plot(times)
    header = ["ms a call", _OURS, *map(race.peer_title, _ENGINES), "Over usual", "Over best tuned"]
    heic = "HEIC is one iPhone photo, which the peers read with pillow-heif."
    method = (
        f"Median (and range) of {rounds} rounds, with one caller and the default model of {labels} "
        "labels. Thumbnails are web photos saved at 160 px, and PNGs camera photos saved at "
        f"1,600 px. {heic if _HEIC.exists() else f'HEIC is skipped: it needs {_HEIC}.'} "
        f"The large vocabulary is {_COPIES} copies of the default's weights, detectors and rules, "
        "not new texts; the peers have as many label vectors, and no detectors or rules. "
        f"{photos.describe_source()} The plot is {_PLOT.relative_to(paths.ROOT)}."
    )
    avx2 = (
        f"{_LIMITED}, tagbank takes {limited} ms for a web photo, against {free}: "
        f"{limited.over(free):.2f} times as long. ONEDNN_MAX_CPU_ISA limits the products, but "
        "not the other steps or decoding, so this is kinder than a CPU with only AVX2. The "
        "peers are left out: ONNX Runtime ignores that limit, and under it OpenVINO's int8 falls "
        "back to generic code that is slower than its fp32."
    )
    return "\n\n".join([table(header, [_row(*item) for item in times.items()]), method, avx2])
