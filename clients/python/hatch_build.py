"""Compiles the repository's protos into the package, as descriptors.

Any protobuf runtime reads descriptors, whereas generated modules demand one as new as their protoc.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
# An sdist comes with its descriptors, and without the repository.
IS_SDIST = (HERE / "PKG-INFO").exists()


def compile_protos() -> None:
    protos = HERE.parents[1] / "proto"
    output = f"--descriptor_set_out={HERE / 'tagbank' / 'protos.binpb'}"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", output]
    subprocess.run([*protoc, "tagbank/v1/annotator.proto"], cwd=protos, check=True)


class CompileProtos(BuildHookInterface):  # type: ignore[misc]
    def dependencies(self) -> list[str]:
        return [] if IS_SDIST else ["grpcio-tools>=1.86"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not IS_SDIST:
            compile_protos()
            build_data["force_include"][str(HERE.parents[1] / "LICENSE")] = "tagbank/LICENSE"
