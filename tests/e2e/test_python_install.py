"""The Python package as users install it, outside the checkout and with no registry."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support.paths import ROOT

USE = """
import importlib.metadata, sys, tagbank
assert tagbank.__file__.startswith(sys.prefix)
with tagbank.Client(sys.argv[1]) as client:
    print(importlib.metadata.version("tagbank"), *client.annotate(sys.argv[2]).names)
assert not {"PIL", "numpy"} & set(sys.modules)
"""


def run(*command, cwd):
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"no_proxy": "127.0.0.1", "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(command, cwd=cwd, env=env, text=True, timeout=300)


@pytest.fixture
def repository(tmp_path):
    """What the package is built from, with nothing generated."""
    copy = tmp_path / "repository"
    generated = shutil.ignore_patterns("*.binpb", "__pycache__", "dist")
    for part in ["clients/python", "proto"]:
        shutil.copytree(ROOT / part, copy / part, symlinks=True, ignore=generated)
    shutil.copy(ROOT / "LICENSE", copy)
    return copy


def wheel_from_sdist(repository):
    dist = repository.parent / "dist"
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", dist]
    run(*build, "clients/python", cwd=repository)
    [wheel] = dist.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "tagbank/py.typed" in archive.namelist()
        [licence] = [name for name in archive.namelist() if name.endswith("LICENSE")]
        assert archive.read(licence) == (ROOT / "LICENSE").read_bytes()
    shutil.rmtree(repository)
    return wheel


def git_url(repository):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in [["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]]:
        run(*git, *step, cwd=repository)
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [wheel_from_sdist, git_url])
def test_an_installed_client_annotates(source, repository, server, photos, tagbank, tmp_path):
    # The dependencies and the build tools are those of the tests' own environment.
    venv.create(tmp_path / "venv", system_site_packages=True, symlinks=True)
    python = tmp_path / "venv" / "bin" / "python"
    install = ["install", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    run(python, "-m", "pip", *install, source(repository), cwd=tmp_path)
    printed = run(python, "-I", "-c", USE, server.address, photos["chelsea"], cwd=tmp_path)
    version, *labels = printed.split()
    assert version in tagbank("--version").stdout.split()
    assert "cat" in labels
