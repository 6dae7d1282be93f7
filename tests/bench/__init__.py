"""The benchmarks. See docs/development.md."""

import sys

from tests.support.paths import ROOT

# As under pytest, `tagbank` is the Python client, and the generated stubs are found below it.
sys.path.append(str(ROOT / "clients" / "python"))
