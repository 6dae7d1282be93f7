"""Prints each engine's time on one thread, and how near its embeddings are to fp32's."""

import io
import statistics
import time

import numpy as np

from tests.bench import photos
from tests.bench.engines import CALIBRATION_PHOTOS, ENGINES, embedder
from tests.bench.report import table
from tests.support.pixels import decode, pixel_values

_PHOTOS = 12


def main() -> None:
    calibration = photos.web(CALIBRATION_PHOTOS)
    unseen = [photo for photo in photos.web() if photo not in calibration] + photos.camera()
    chosen = unseen[:: max(1, len(unseen) // _PHOTOS)][:_PHOTOS]
    inputs = [pixel_values(decode(io.BytesIO(photo))) for photo in chosen]
    embedders = {name: embedder(engine, workers=1) for name, engine in ENGINES.items()}
    times: dict[str, list[float]] = {name: [] for name in ENGINES}
    cosines: dict[str, list[float]] = {name: [] for name in ENGINES}
    for pixels in inputs:
        units = {}
        for name, embed in embedders.items():
            start = time.process_time()
            embedding = embed(pixels)
            times[name].append(1000 * (time.process_time() - start))
            units[name] = embedding / np.linalg.norm(embedding)
        for name, unit in units.items():
            cosines[name].append(float(unit @ units["ort-fp32"]))
    rows = [
        [
            engine.title,
            f"{statistics.median(times[name]):.1f}",
            f"{statistics.mean(cosines[name]):.4f}",
            f"{min(cosines[name]):.4f}",
        ]
        for name, engine in ENGINES.items()
    ]
    print(table(["Engine", "CPU ms a pass", "Mean cosine with fp32", "Least"], rows))
    print(f"\nThe tower alone, on {len(inputs)} photos that no engine was calibrated on.")


if __name__ == "__main__":
    main()
