"""The completion scripts, in the shells themselves."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest

SHELLS = ["bash", "fish", "zsh"]
START = {"bash": ["--norc", "-i"], "fish": ["--no-config", "-c"], "zsh": ["-f", "-i"]}
LOAD = {
    "bash": "source ../script/_tagbank",
    "zsh": "fpath=(../script $fpath); autoload -U compinit; compinit -u -D",
}


class Shell:
    """Bash and zsh complete only at a terminal. There `tagbank` prints its arguments."""

    def __init__(self, name, folder):
        program = shutil.which(name)
        if not program:
            pytest.skip(f"needs {name}")
        self.name = name
        self._command = [program, *START[name]]
        env = {"PATH": os.defpath, "HOME": str(folder), "TERM": "dumb", "LANG": "C.UTF-8"}
        self._where = {"cwd": folder / "photos", "env": env}

    def complete(self, *lines):
        """The arguments that each of `lines` has after Tab is pressed at its end."""
        if self.name == "fish":
            return [self._complete_in_fish(line) for line in lines]
        ours, theirs = pty.openpty()
        ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen(self._command, start_new_session=True, **ends, **self._where)

        def enter(text):
            os.write(ours, text.encode() + b"\n")
            seen = b""
            # At the next prompt the line editor has the terminal again.
            while not (match := re.search(rb"<<(.*)\|>>.*ready>", seen, re.DOTALL)):
                assert select.select([ours], [], [], 60)[0], seen
                seen += os.read(ours, 1 << 16)
            return match[1].decode().split("|")

        try:
            echo = r"tagbank() { printf '\074\074'; printf '%s|' $1 " + '"${@:2}"; echo ">"">"; }'
            enter(f"{LOAD[self.name]}; {echo}; PS1='ready''>'; tagbank loaded")
            return [enter(f"tagbank {line}\t") for line in lines]
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)

    def _complete_in_fish(self, line):
        script = "source ../script/_tagbank; complete -C $argv[1]"
        command = [*self._command, script, f"tagbank {line}"]
        result = subprocess.run(command, capture_output=True, text=True, check=True, **self._where)
        assert result.stderr == ""
        offers = [offer.split("\t")[0] for offer in result.stdout.splitlines()]
        words = shlex.split(line)
        # It lists loose matches too, which Tab takes only for want of others.
        offers = [offer for offer in offers if offer.startswith(words[-1])]
        return words[:-1] + offers if len(offers) == 1 else words


@pytest.fixture(params=SHELLS)
def shell(request, tagbank, tmp_path):
    for folder in ["script", "photos/albums", "photos/train"]:
        (tmp_path / folder).mkdir(parents=True)
    for file in ["a cat's $HOME.jpg", "rules.yaml", "alb.txt"]:
        (tmp_path / "photos" / file).touch()
    result = tagbank("completion", request.param)
    assert result.returncode == 0, result.stderr
    (tmp_path / "script" / "_tagbank").write_text(result.stdout)
    return Shell(request.param, tmp_path)


def check(shell, cases):
    """`cases` has the last argument that each line should end with."""
    ends = [words[-1].rstrip("/=") for words in shell.complete(*cases)]
    assert dict(zip(cases, ends, strict=True)) == cases


def test_values(shell):
    check(
        shell,
        {
            "ann": "annotate",
            "--vers": "--version",
            "annotate --precision i": "int8",
            "annotate --precision=f": "--precision=fp32",
            "annotate --explain rul": "rules.yaml",
            "annotate rules.yaml a\\ c": "a cat's $HOME.jpg",
            "annotate --rules rul": "rules.yaml",
            "annotate --model alb": "albums",
            "annotate --threads rul": "rul",
            "annotate train --smart-s": "--smart-s",
            "train --smart-s": "--smart-sampling",
            "extract --features gi": "gist",
            "extract --features gist,sharp": "gist,sharpness",
            "inspect alb": "albums",
            "serve --role gate": "gateway",
            "serve rul": "rul",
            "completion z": "zsh",
        },
    )


def test_every_command_and_flag_of_the_help(shell, tagbank):
    commands = re.findall(r"^  ([a-z][a-z-]+) ", tagbank("--help").stdout, re.MULTILINE)
    assert {"annotate", "train-detectors", "serve"} <= set(commands)
    cases = {}

    def add(start, words):
        """Each word but for its last letter, where that is not ambiguous."""
        for word in words:
            if sum(other.startswith(word[:-1]) for other in words) == 1:
                cases[start + word[:-1]] = word

    add("", commands)
    for command in commands:
        text = tagbank(command, "--help").stdout
        add(f"{command} ", re.findall(r"^ {2,10}(?:-\w, +)?(--[a-z-]+)", text, re.MULTILINE))
    assert len(cases) > 100
    check(shell, cases)


def test_an_unknown_shell_is_refused(tagbank):
    result = tagbank("completion", "csh")
    assert (result.returncode, result.stdout) == (2, "")
    assert "zsh" in result.stderr
