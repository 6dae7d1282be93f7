"""Python environments for the peers, apart from the tools."""

import subprocess
import sys
from pathlib import Path

from tests.bench.report import progress
from tests.support.paths import ROOT

_HERE = Path(__file__).parent


def servers_python() -> Path:
    """The tools, and on top of them just the packages listed, and none that they ask for."""
    prefix = ROOT / ".env" / "openvino"
    python, stamp = prefix / "bin" / "python", prefix / ".stamp"
    listing = _HERE / "peers_requirements.txt"
    wanted = sys.version + listing.read_text()
    if not (stamp.exists() and stamp.read_text() == wanted):
        progress("installing peers in .env/openvino")
        create = ["-m", "venv", "--clear", "--system-site-packages", str(prefix)]
        install = ["-m", "pip", "install", "--quiet", "--no-deps", "--requirement", str(listing)]
        subprocess.run([sys.executable, *create], check=True)
        subprocess.run([python, *install], check=True, stdout=sys.stderr)
        stamp.write_text(wanted)
    return python


def solvers_python() -> Path:
    """An environment of its own, made as `./run` makes the others."""
    prefix = ROOT / ".env" / "peers"
    script = (
        'root=$1; source "$root/scripts/setup.sh"; '
        'ensure_environment "$2" "$3"; ensure_requirements "$2" "$4"'
    )
    files = [_HERE / "solvers_environment.yml", _HERE / "solvers_requirements.txt"]
    subprocess.run(
        ["bash", "-ec", script, "bash", ROOT, prefix, *files], check=True, stdout=sys.stderr
    )
    return prefix / "bin" / "python"
