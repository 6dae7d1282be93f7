"""`./run` in a copy of the checkout, with stand-ins for the package manager and the compiler."""

import functools
import hashlib
import http.server
import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support.paths import ROOT

TOOLS = "bash cat chmod cp env flock mkdir mv nproc readlink rm sed sha256sum sleep touch"

# Each logs its name to $FAKES/calls, talks on stdout, and fails if $FAILING names it.
FAKES = {
    "manager": """
        mkdir -p "$4/bin"; sleep 0.2; work "${0##*/}"
        printf '%s\\n' "${@:8}" >"$FAKES/packages"
        cp "$FAKES/cmake" "$FAKES/ninja" "$4/bin"
    """,
    "cmake": 'work cmake; mkdir -p "$4/bin"; touch "$4/build.ninja"',
    "ninja": """
        if [[ $3 != -n ]]; then work ninja; cp "$FAKES/tagbank" "$2/bin"
        elif [[ -f $2/bin/tagbank ]]; then echo "ninja: no work to do."; fi
    """,
    "tagbank": 'printf "%s\\n" "$PWD" "$PATH" "$@"; cat; exit "${STATUS:-0}"',
}
PRELUDE = """#!/usr/bin/env bash
work() { echo "$1" >>"$FAKES/calls"; echo chatter; cat; [[ $FAILING != "$1" ]] || exit 1; }
"""


class Checkout:
    def __init__(self, folder):
        self.root, self.bin, self.fakes = folder / "checkout", folder / "bin", folder / "fakes"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for name in ["run", "environment.yml"]:
            shutil.copy(ROOT / name, self.root)
        self.bin.mkdir()
        self.fakes.mkdir()
        for name in TOOLS.split():
            self.link(name)
        for name, script in FAKES.items():
            (self.fakes / name).write_text(PRELUDE + script)
            (self.fakes / name).chmod(0o755)

    def link(self, tool):
        if not (path := shutil.which(tool)):
            pytest.skip(f"needs {tool}")
        (self.bin / tool).symlink_to(path)

    def install(self, manager):
        shutil.copy(self.fakes / "manager", self.bin / manager)

    def execute(self, command, stdin="", **env):
        # The default mirror cannot be fetched, so that no test reaches the network.
        mirror = (self.fakes / "absent").as_uri()
        env = {
            "PATH": str(self.bin),
            "FAKES": self.fakes,
            "TAGBANK_MICROMAMBA_MIRROR": mirror,
        } | env
        return subprocess.run(
            command,
            cwd=self.fakes,
            env=env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def run(self, *args, **options):
        return self.execute([self.root / "run", *args], **options)

    def call(self, *words):
        """Calls a function of scripts/setup.sh."""
        script = 'set -euo pipefail; root=$0; source "$root/scripts/setup.sh"; "$@"'
        return self.execute(["bash", "-c", script, self.root, *words])

    def calls(self):
        """The stand-ins that have worked since this was last asked."""
        log = self.fakes / "calls"
        log.touch()
        names = log.read_text().split()
        log.unlink()
        return names


@pytest.fixture
def bare(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def checkout(bare):
    bare.install("micromamba")
    return bare


@pytest.fixture
def mirror(bare):
    """The URL of a loopback server with the stand-in manager under micromamba's names."""
    for platform in ["linux-64", "linux-aarch64"]:
        shutil.copy(bare.fakes / "manager", bare.fakes / f"micromamba-{platform}")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=bare.fakes)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_the_program_gets_the_callers_folder_arguments_and_streams(bare, manager):
    bare.install(manager)
    result = bare.run("annotate", "a b", "", "*", stdin="piped", STATUS="7")
    expected = [str(bare.fakes), str(bare.bin), "annotate", "a b", "", "*", "piped"]
    assert result.stdout.split("\n") == expected
    assert result.returncode == 7
    assert bare.calls() == [manager, "cmake", "ninja"]


@pytest.mark.parametrize("name", ["environment.yml", "tests/environment.yml"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_packages_are_those_that_a_yaml_parser_reads(checkout, name, newline):
    text = (ROOT / name).read_text()
    (checkout.root / "environment.yml").write_text(text, newline=newline)
    checkout.run()
    assert (checkout.fakes / "packages").read_text().split() == yaml.safe_load(text)["dependencies"]


def test_a_second_run_is_silent_also_through_a_link(checkout):
    checkout.run()
    checkout.calls()
    (checkout.bin / "link").symlink_to(checkout.root / "run")
    result = checkout.execute(["link"])
    assert (result.returncode, result.stderr, checkout.calls()) == (0, "", [])


@pytest.mark.parametrize(
    ("line", "calls"), [("  - zlib=1.3", ["micromamba", "cmake", "ninja"]), ("# A comment.", [])]
)
def test_only_other_packages_remake_everything(checkout, line, calls):
    checkout.run()
    checkout.calls()
    with (checkout.root / "environment.yml").open("a") as file:
        print(line, file=file)
    assert checkout.run().returncode == 0
    assert checkout.calls() == calls


def test_a_moved_checkout_is_set_up_again(checkout):
    checkout.run()
    checkout.calls()
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    assert checkout.run().returncode == 0
    assert checkout.calls() == ["micromamba", "cmake", "ninja"]


def test_a_path_with_a_space_is_refused_before_any_work(checkout):
    checkout.root = checkout.root.rename(checkout.root.with_name("my code"))
    result = checkout.run()
    assert (result.returncode, "path with a space" in result.stderr) == (1, True)
    assert checkout.calls() == []


@pytest.mark.parametrize("step", range(3))
def test_a_failed_step_stops_the_run_and_is_redone(checkout, step):
    steps = ["micromamba", "cmake", "ninja"]
    result = checkout.run(FAILING=steps[step])
    assert (result.returncode, result.stdout) == (1, "")
    assert checkout.calls() == steps[: step + 1]
    assert checkout.run().returncode == 0
    assert checkout.calls() == steps[step:]


def test_runs_at_once_set_up_once(checkout):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: checkout.run().returncode, range(4))) == [0] * 4
    assert checkout.calls() == ["micromamba", "cmake", "ninja"]


def test_conda_is_found_through_its_variable(bare):
    assert bare.run(CONDA_EXE=bare.fakes / "manager").returncode == 0
    assert bare.calls()[0] == "manager"


@pytest.mark.parametrize("client", ["curl", "wget"])
def test_a_fetched_micromamba_runs_only_with_the_right_digest(bare, mirror, client):
    bare.link(client)
    result = bare.run(TAGBANK_MICROMAMBA_MIRROR=mirror + "/absent")
    assert (result.returncode, "cannot download micromamba" in result.stderr) == (1, True)

    result = bare.run(TAGBANK_MICROMAMBA_MIRROR=mirror)
    assert (result.returncode, "SHA-256" in result.stderr) == (1, True)
    assert [path.name for path in (bare.root / ".env").iterdir()] == ["lock"]
    assert bare.calls() == []

    digest = hashlib.sha256((bare.fakes / "manager").read_bytes()).hexdigest()
    bare.call("fetch_program", mirror + "/manager", digest, bare.root / ".env/micromamba")
    assert bare.run().returncode == 0
    assert bare.calls() == ["micromamba", "cmake", "ninja"]


def test_jobs_are_between_one_and_the_cores(bare):
    assert 1 <= int(bare.call("job_count").stdout) <= len(os.sched_getaffinity(0))
