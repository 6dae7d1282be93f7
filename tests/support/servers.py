"""Running servers on loopback for the length of a `with` block."""

import contextlib
import dataclasses
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tests.support.paths import BINARY, ROOT

_START_SECONDS = 300
_STOP_SECONDS = 30


@dataclasses.dataclass(frozen=True)
class Server:
    address: str  # HOST:PORT
    process: subprocess.Popen[bytes]
    log_file: Path

    def log(self) -> str:
        """What the server has printed so far."""
        return self.log_file.read_text(errors="replace")

    def peak_rss_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024


def _await_address(process: subprocess.Popen[bytes], log_file: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        hopeless = process.poll() is not None or time.monotonic() > deadline
        log = log_file.read_text(errors="replace")
        if match := re.search(r"listening on (\S+:\d+)\D", log):
            return match[1]
        if hopeless:
            raise RuntimeError(f"{process.args!r} did not start (exit {process.poll()}):\n{log}")
        time.sleep(0.02)


@contextlib.contextmanager
def start(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Runs a program that prints `listening on HOST:PORT`, and stops it with SIGTERM."""
    with tempfile.NamedTemporaryFile(prefix="tagbank-", suffix=".log") as log:
        process = subprocess.Popen(
            command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            yield Server(_await_address(process, Path(log.name)), process, Path(log.name))
        finally:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            finally:
                process.kill()
                process.wait()


def serve(
    *args: str | Path, env: Mapping[str, str] | None = None
) -> contextlib.AbstractContextManager[Server]:
    """Runs `tagbank serve ARGS` on a free port, unless ARGS name one."""
    listen = [] if "--listen" in args else ["--listen", "127.0.0.1:0"]
    return start([BINARY, "serve", *args, *listen], env)
