"""Runs the program for the experiments, and remembers each result so that a run can resume."""

import filecmp
import json
import os
import resource
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.bench.report import progress
from tests.support.paths import BINARY, BUILD, data_folder


class Lab:
    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self.data = data_folder()
        self.folder = BUILD / "bench" / "papers"
        # A copy runs, so a build may go on meanwhile. Another build's results are not reused.
        self._program = self.folder / "tagbank"
        if chosen := os.environ.get("TAGBANK_PAPERS_BINARY"):
            self._program = Path(chosen)
        elif not (self._program.exists() and filecmp.cmp(BINARY, self._program, shallow=False)):
            shutil.rmtree(self.folder, ignore_errors=True)
            shutil.copy(BINARY, self.path("tagbank"))

    def path(self, *parts: str) -> Path:
        """A place in the lab's folder, whose parent exists."""
        path = self.folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        path = self.path("results", f"{name}.json")
        if not path.exists():
            progress(name)
            unfinished = path.with_suffix(".part")
            unfinished.write_text(json.dumps(compute()))
            unfinished.replace(path)
        return json.loads(path.read_text())

    def tagbank(self, *args: str | Path) -> subprocess.CompletedProcess[str]:
        """Runs a command on one thread."""
        command = [self._program, *args, "--threads", "1"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        return result

    def train(self, name: str, data: Path, *flags: str | Path) -> tuple[float, str]:
        """Trains the model `name`, and returns the CPU seconds that it took and its messages."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        messages = self.tagbank("train", data, "--out", self.model(name), *flags).stderr
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, messages

    def codebook(self, feature: str, words: int, data: Path) -> Path:
        """One that is clustered from the training images, as the papers' were."""
        folder = self.path("codebooks", feature)
        if not folder.exists():
            flags = ["--features", feature, "--words", str(words)]
            self.tagbank("train-detectors", data, *flags, "--out", folder)
        return folder

    def model(self, name: str) -> Path:
        return self.path("models", name)

    def evaluate(self, name: str, data: Path, *flags: str | Path) -> Any:
        options: list[str | Path] = ["--model", self.model(name), "--format", "json", *flags]
        return json.loads(self.tagbank("evaluate", data, *options).stdout)

    def cache(self, name: str) -> tuple[str, Path]:
        """The flag for a feature cache of the lab's own."""
        return "--cache", self.path("features", name)
