"""Fixtures for every Python test."""

import subprocess

import pytest

from tests.support import paths


@pytest.fixture(scope="session")
def binary():
    """The built program. Its absence is a failure: `./run test` builds it."""
    assert paths.BINARY.exists(), f"{paths.BINARY} is not built; use ./run test"
    return paths.BINARY


@pytest.fixture(scope="session")
def tagbank(binary):
    """Runs `tagbank ARGS` to its end, and returns the completed process with its text."""

    def run(*args, **options):
        defaults = {"capture_output": True, "text": True, "timeout": 600}
        return subprocess.run([binary, *map(str, args)], check=False, **(defaults | options))

    return run


@pytest.fixture(scope="session")
def pulled(tagbank):
    """The user's own home folder, made ready. Tests only read it."""
    result = tagbank("pull", timeout=3600)
    assert result.returncode == 0, result.stderr
    return paths.home_folder()


@pytest.fixture(scope="session")
def data():
    """Gives the path of a part of the data folder, or skips the test if that is absent."""

    def find(name):
        path = paths.data_folder() / name
        if not path.exists():
            pytest.skip(f"needs {path}; set TAGBANK_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def photos():
    """Paths of scikit-image's photos: astronaut, chelsea, coffee, motorcycle_left and rocket."""
    return paths.sample_photos()


@pytest.fixture(scope="session")
def original(pulled):
    """The module tests.support.original, which is slow to import."""
    from tests.support import original

    return original
