"""`annotate --out` on 200,000 tiny files and a mock server: memory, and the time to resume."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.report import progress, table
from tests.support import library, paths

_FILES = 200_000
_FILES_PER_FOLDER = 500
_PARTS = (0.1, 0.25, 0.5, 0.75, 0.95)


def _watch(command: list[str], out: Path) -> tuple[list[str], list[tuple[int, float]]]:
    """The run's figures as cells, and samples of the file's size and the resident MB."""
    start = time.monotonic()
    process = subprocess.Popen(command)
    samples = []
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        size = out.stat().st_size if out.exists() else 0
        samples.append((size, pages * os.sysconf("SC_PAGE_SIZE") / 1e6))
        time.sleep(0.05)
    _, process.returncode, usage = ended
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    seconds = [time.monotonic() - start, usage.ru_utime + usage.ru_stime]
    return [*(f"{each:.1f} s" for each in seconds), f"{max(s[1] for s in samples):.0f} MB"], samples


def run(rounds: int) -> str:
    """One run, whatever `rounds` is."""
    with tempfile.TemporaryDirectory() as scratch, library.mock_server() as server:
        root = Path(scratch)
        pictures = [library.picture(seed, side=8) for seed in range(64)]
        progress(f"writing {_FILES} files")
        for i in range(_FILES):
            file = root / "photos" / f"{i // _FILES_PER_FOLDER:03}" / f"IMG_{i:06}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pictures[i % len(pictures)])
        out = root / "labels.jsonl"
        command = [str(paths.BINARY), "annotate", str(root / "photos"), *server, f"--out={out}"]

        first, samples = _watch(command, out)
        whole = out.stat().st_size
        memory = [next(mb for size, mb in samples if size >= part * whole) for part in _PARTS]
        rows = [["The first run", *first], ["Again, with nothing new", *_watch(command, out)[0]]]
        (root / "photos" / "000" / "IMG_000000.png").write_bytes(library.picture(0))
        rows.append(["Again, with one file changed", *_watch(command, out)[0]])
    return "\n\n".join(
        [
            table(["Run", "Wall time", "CPU time", "Peak memory"], rows),
            table(
                ["Files done", *(f"{part:.0%}" for part in _PARTS)],
                [["Resident MB", *(f"{mb:.0f}" for mb in memory)]],
            ),
        ]
    )
