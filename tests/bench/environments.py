"""Python environments for the peers, apart from the tools."""

import subprocess
import sys
from pathlib import Path

from tests.bench.report import progress
from tests.support.paths import ROOT


def python_with(requirements: str, name: str, *, on_top_of_tools: bool = False) -> Path:
    """Creates .env/NAME, unless it was created from the same file of requirements.

    On top of the tools it gets just the packages listed, and none that they ask for.
    """
    prefix = ROOT / ".env" / name
    python, stamp = prefix / "bin" / "python", prefix / ".stamp"
    listing = Path(__file__).with_name(requirements)
    if not (stamp.exists() and stamp.read_text() == listing.read_text()):
        progress(f"installing peers in .env/{name}")
        create = ["-m", "venv", "--clear", str(prefix)]
        install = ["-m", "pip", "install", "--quiet", "--requirement", str(listing)]
        if on_top_of_tools:
            create.append("--system-site-packages")
            install.append("--no-deps")
        subprocess.run([sys.executable, *create], check=True)
        subprocess.run([python, *install], check=True, stdout=sys.stderr)
        stamp.write_text(listing.read_text())
    return python
