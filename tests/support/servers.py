"""Running servers on loopback for the length of a `with` block."""

import contextlib
import dataclasses
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tests.support import web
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

    @property
    def admin(self) -> str:
        """HOST:PORT of the admin port, for a server that has one."""
        [address] = re.findall(r"admin port is (\S+:\d+)", self.log())
        return str(address)

    @property
    def http(self) -> str:
        """HOST:PORT of the HTTP port, for a server that has one."""
        [address] = re.findall(r"http port is (\S+:\d+)", self.log())
        return str(address)

    def get(self, path: str) -> tuple[int, str]:
        """The status and text that the admin port answers."""
        answer = web.call(self.admin, path)
        return answer.status, answer.body.decode()

    def metrics(self) -> dict[str, float]:
        """Each series as it is written, such as `tagbank_refused_total{reason="calls"}`."""
        lines = [line for line in self.get("/metrics")[1].splitlines() if line[0] != "#"]
        return {series: float(value) for series, _, value in (x.rpartition(" ") for x in lines)}

    def peak_rss_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not come true")
        time.sleep(0.02)


def free_ports(count: int) -> list[int]:
    """For programs that cannot pick their own."""
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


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
