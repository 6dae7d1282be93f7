"""GIST beside the same steps with plain cv::dft, and sharpness, on one core."""

import subprocess
from statistics import median

from tests.bench.report import table
from tests.support.paths import BUILD, sample_photos

DRIVER = BUILD / "bin" / "gist_bench"


def run(rounds: int) -> str:
    command = [str(word) for word in (DRIVER, rounds, *sample_photos().values())]
    photos = [
        {name: float(value) for name, value in (field.split("=") for field in line.split())}
        for line in subprocess.check_output(command, text=True).splitlines()
    ]

    def time(*steps: str) -> float:
        return median(sum(photo[step] for step in steps) for photo in photos)

    plain = time("grey", "prefilter", "filters")
    rows = [
        ["`gist`", f"{time('gist'):.2f}", ""],
        ["The same with plain `cv::dft`", f"{plain:.2f}", f"{plain / time('gist'):.1f}x"],
        [
            "Its 32 filters alone",
            f"{time('filters'):.2f}",
            f"{time('filters') / time('gist'):.1f}x",
        ],
        ["`sharpness`", f"{time('sharpness'):.2f}", ""],
    ]
    error = max(photo["error"] for photo in photos)
    return (
        table(["From decoded pixels", "ms", "Against `gist`"], rows)
        + f"\n\nThe largest difference between the two GIST vectors is {error:.2%} of their length."
    )
