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
    sides: Mapping[str, Contender], pictures: Sequence[bytes], rounds: int
) -> dict[str, Figure]:
    spells = race.take_turns(sides, lambda side, _: side.drive(pictures), rounds)
    return {name: race.median_times(own) for name, own in spells.items()}


def _best_tuned(times: Mapping[str, Figure]) -> Figure:
    return min((times[name] for name in peers.TUNED if name in times), key=lambda t: t.median)


def _row(title: str, times: Mapping[str, Figure]) -> list[str]:
    cells = [str(times.get(name, "-")) for name in [_OURS, *_ENGINES]]
    rivals = [times.get(peers.USUAL), _best_tuned(times)]
    return [title, *cells, *(f"{r.over(times[_OURS]):.2f}x" if r else "-" for r in rivals)]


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
        launches = {(_OURS, False): race.tagbank(core, f"--models={models}")}
        launches |= {(engine, False): race.peer(core, engine) for engine in _ENGINES}
        launches[_OURS, True] = race.tagbank(core, env=race.AVX2_ONLY)
        for engine in peers.TUNED:
            if engine.startswith("openvino"):
                launches[engine, True] = race.peer(core, engine, race.AVX2_ONLY)

        with race.running(launches) as servers:

            def sides(model: str, avx2: bool = False) -> dict[str, Contender]:
                """Ours with `model`, and the peers with as many labels, warmed up."""
                labels = Contender(servers[_OURS, avx2], model).label_count(web[0])
                found = {
                    name: Contender(server, model if name == _OURS else str(labels))
                    for (name, limited), server in servers.items()
                    if limited == avx2
                }
                for side in found.values():
                    side.drive(web[:1])
                return found

            usual = sides("default")
            labels = usual[_OURS].label_count(web[0])
            races = {kind: (usual, pictures) for kind, pictures in kinds.items()}
            races[f"Web, {_COPIES * labels:,} labels"] = (sides("tiled"), web)
            races["Web, limited to AVX2"] = (sides("default", avx2=True), web)
            times = {}
            for title, (contenders, pictures) in races.items():
                progress(title)
                times[title] = _times(contenders, pictures, rounds)

    _plot({title: own for title, own in times.items() if peers.USUAL in own})
    header = ["ms a call", _OURS, *map(race.peer_title, _ENGINES), "Over usual", "Over best tuned"]
    heic = "HEIC is one iPhone photo, which the peers read with pillow-heif."
    method = (
        f"Median (and range) of {rounds} rounds, with one caller and the default model of {labels} "
        "labels. Thumbnails are web photos saved at 160 px, and PNGs camera photos saved at "
        f"1,600 px. {heic if _HEIC.exists() else f'HEIC is skipped: it needs {_HEIC}.'} "
        f"The large vocabulary is {_COPIES} copies of the default's weights, detectors and rules, "
        "not new texts; the peers have as many label vectors, and no detectors or rules. "
        "ONEDNN_MAX_CPU_ISA=AVX2 limits oneDNN's products in tagbank, and OpenVINO's kernels that "
        "go through oneDNN. It does not limit tagbank's Highway kernels, either side's decoding "
        "and resizing, or ONNX Runtime, which is left out. So that row is kinder than a CPU with "
        f"only AVX2. {photos.describe_source()} The plot is {_PLOT.relative_to(paths.ROOT)}."
    )
    return "\n\n".join([table(header, [_row(*item) for item in times.items()]), method])
