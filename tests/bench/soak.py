"""One server's memory over 50,000 mixed images."""

import collections
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from tests.bench import load
from tests.bench.report import progress, table
from tests.support import paths, rpc, servers

_PARTS = 10  # The first is the warm-up.
_CALLERS = 4
_SAMPLE_EVERY = 50
_DEFAULT_MODEL_SHARE = 0.03
_DAMAGED_SHARE = 0.1
_FORMS: list[tuple[str, dict[str, object]]] = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("PNG", {"compress_level": 1}),
    ("WEBP", {"method": 0}),
    ("WEBP", {"method": 0, "lossless": True, "quality": 0}),
    ("TIFF", {"compression": "tiff_lzw"}),
    ("GIF", {}),
    ("BMP", {}),
]
# Ranges of a picture's width, and their shares of the calls.
_WIDTHS = {(32, 160): 0.6, (160, 400): 0.345, (400, 1200): 0.035, (2400, 3000): 0.002}
_REAL_FILES_SHARE = 0.018


def _files(chance: random.Random) -> dict[bytes, float]:
    """Each file, and its share of the calls."""
    files = {}
    for widths, share in _WIDTHS.items():
        forms = _FORMS * (1 if widths[0] > 1000 else 5)
        for form, options in forms:
            width = chance.randrange(*widths)
            size = (width, round(width * chance.uniform(0.5, 1)))
            image = load.photo(chance.choice(list(paths.sample_photos())), size, grain=2)
            files[load.encode(image, form, **options)] = share / len(forms)
    # These bring HEIC, AVIF, JPEG XL, RAW, CMYK and colour profiles.
    real = sorted((paths.data_folder() / "formats").glob("*/*"))
    return files | {file.read_bytes(): _REAL_FILES_SHARE / len(real) for file in real}


def _damage(file: bytes, chance: random.Random) -> bytes:
    if chance.random() < 0.5:
        return file[: chance.randrange(len(file))]
    damaged = bytearray(file)
    for _ in range(5):
        damaged[int(len(file) * chance.random() ** 3)] = chance.randrange(256)  # Often the header.
    return bytes(damaged)


def run(rounds: int, images: int = 50_000) -> str:
    """It is long enough to need no `rounds`."""
    del rounds
    shares = _files(random.Random(0))
    files, weights = list(shares), list(shares.values())
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.serve(
            *("--models", load.make_cheap_model(Path(folder))),
            *("--threads", "2", "--memory-budget", "400", "--log-level", "error"),
        ) as server,
        ThreadPoolExecutor(_CALLERS) as pool,
    ):
        stub = rpc.services().AnnotatorStub(rpc.connect(server.address))

        def call(n: int) -> tuple[str, int | None]:
            chance = random.Random(n)
            image = chance.choices(files, weights)[0]
            if chance.random() < _DAMAGED_SHARE:
                image = _damage(image, chance)
            model = "default" if chance.random() < _DEFAULT_MODEL_SHARE else load.CHEAP_MODEL
            request = rpc.messages().AnnotateRequest(image=image, settings={"model": model})
            code = grpc.StatusCode.OK
            try:
                stub.Annotate(request, timeout=600)
            except grpc.RpcError as error:
                code = error.code()
                if code != grpc.StatusCode.INVALID_ARGUMENT:
                    progress(f"image {n}: {code.name}: {error.details()}")
            return code.name, load.resident_bytes(server) if n % _SAMPLE_EVERY == 0 else None

        codes: collections.Counter[str] = collections.Counter()
        medians = []
        ends = [images * part // _PARTS for part in range(1, _PARTS + 1)]
        for start, end in zip([0, *ends], ends, strict=False):
            results = list(pool.map(call, range(start, end)))
            codes.update(code for code, _ in results)
            medians.append(statistics.median(rss for _, rss in results if rss) / load.MIB)
            progress(f"{end} images: {medians[-1]:.1f} MiB")
        peak = server.peak_rss_bytes() / load.MIB

    rows = [["Median RSS, MiB", *(f"{median:.0f}" for median in medians)]]
    return (
        f"{table(['Up to image', *(f'{end:,}' for end in ends)], rows)}\n\n"
        f"Growth from the first tenth after the warm-up to the last: "
        f"{medians[-1] / medians[1] - 1:+.1%}. Peak RSS: {peak:.0f} MiB. {len(files)} files gave "
        f"{', '.join(f'{count:,} {code}' for code, count in codes.most_common())}."
    )
