"""`tagbank annotate` as people and scripts use it."""

import contextlib
import os
import pty
import shutil
import signal
import socket
import subprocess

import pytest
from PIL import Image


def names(record):
    return [label["name"] for label in record["labels"]]


@pytest.mark.parametrize(
    ("photo", "right", "wrong"),
    [
        ("chelsea", {"cat", "animal"}, {"dog", "person", "car"}),
        ("coffee", {"coffee"}, {"animal", "person"}),
        ("astronaut", {"person"}, {"animal", "food"}),
        ("motorcycle_left", {"motorcycle", "vehicle"}, {"animal", "food"}),
    ],
)
def test_obvious_photos_get_obvious_labels(annotate, photos, photo, right, wrong):
    (record,) = annotate(photos[photo])
    assert right <= set(names(record))
    assert not wrong & set(names(record))


@pytest.mark.parametrize("colour", ["white", "black", "grey", "red", "skyblue"])
def test_a_blank_picture_gets_nearly_no_labels(annotate, tmp_path, colour):
    Image.new("RGB", (640, 480), colour).save(tmp_path / "blank.png")
    (record,) = annotate(tmp_path)
    # Nothing tells this colour from a photo of a clear sky.
    fair = {"sky", "blue sky"} if colour == "skyblue" else set()
    assert len(set(names(record)) - fair) <= 2, names(record)


def test_a_record_has_the_documented_fields(annotate, photos):
    (record,) = annotate(photos["chelsea"])
    assert list(record) == ["path", "width", "height", "model", "labels"]
    assert list(record.values())[:4] == [str(photos["chelsea"]), 451, 300, "default"]
    for label in record["labels"]:
        assert list(label)[:3] == ["name", "score", "accepted"]
        assert label["accepted"] is True


def test_all_lists_every_label_best_first(annotate, photos):
    (every,) = annotate("--all", photos["chelsea"])
    (accepted,) = annotate(photos["chelsea"])
    scores = [label["score"] for label in every["labels"]]
    assert len(set(names(every))) >= 500
    assert scores == sorted(scores, reverse=True)
    assert len(set(scores)) > 0.8 * len(scores), "rounding has lost the ranking"
    assert [label for label in every["labels"] if label["accepted"]] == accepted["labels"]
    changes = [label["change"] for label in every["labels"] if "change" in label]
    assert {tuple(change) for change in changes} == {("effect", "rule", "score_before")}
    assert {change["effect"] for change in changes} <= {"raised", "lowered", "added", "removed"}


def test_only_takes_aliases_in_the_order_given(annotate, photos):
    (record,) = annotate("--only", "People, CAT", "--only", "dog", photos["chelsea"])
    verdicts = [(label["name"], label["accepted"]) for label in record["labels"]]
    assert verdicts == [("person", False), ("cat", True), ("dog", False)]


def test_a_failed_image_fails_alone_and_in_its_place(annotate, photos, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "empty.jpg").touch()
    with (tmp_path / "huge.jpg").open("wb") as huge:
        huge.truncate(1 << 40)  # Sparse. Reading it would never end.
    shutil.copy(photos["rocket"], tmp_path / "rocket")
    arguments = ["notes.txt", "gone.jpg", ".", photos["coffee"]]
    records = annotate(*arguments, at=None, status=1, cwd=tmp_path)
    assert [(r["path"], r.get("error", {}).get("code"), "labels" in r) for r in records] == [
        ("notes.txt", "INVALID_ARGUMENT", False),
        ("gone.jpg", "NOT_FOUND", False),
        ("./empty.jpg", "INVALID_ARGUMENT", False),
        ("./huge.jpg", "INVALID_ARGUMENT", False),
        ("./rocket", None, True),
        (str(photos["coffee"]), None, True),
    ]
    assert records[0]["error"]["message"].startswith("not an image: ")
    assert "64 MiB" in records[3]["error"]["message"]


def test_many_results_keep_their_order(annotate, tmp_path):
    for width in range(10, 50):
        Image.new("RGB", (width, 8)).save(tmp_path / f"{width}.png")
    assert [record["width"] for record in annotate(tmp_path, "--threads", 2)] == [*range(10, 50)]


def test_a_picture_may_come_through_a_pipe(annotate, photos):
    with subprocess.Popen(["cat", photos["chelsea"]], stdout=subprocess.PIPE) as cat:
        (record,) = annotate("/dev/stdin", stdin=cat.stdout)
    assert "cat" in names(record)


def test_paths_may_look_like_commands_or_lists(annotate, photos, tmp_path):
    odd = ["[2019]", "pull", "a,b", "[[x]]"]
    for name in odd:
        shutil.copy(photos["rocket"], tmp_path / name)
    assert [record["path"] for record in annotate(*odd, cwd=tmp_path)] == odd


@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_file_names_cannot_drive_the_terminal(tagbank, server, photos, tmp_path, form):
    name = os.fsdecode(b"caf\xe9 \x1b[2J\r\n\xc2\x9b\xe2\x80\xae")
    shutil.copy(photos["rocket"], tmp_path / f"{name}.jpg")
    arguments = ["--server", server.address, "--format", form, tmp_path, tmp_path / name]
    result = tagbank("annotate", *arguments, text=False)
    lines = result.stdout.decode().split("\n")[:-1]
    assert len(lines) == 2
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "cat,?!"], '"?!" has no letter or digit'),
        (["--only", os.fsdecode(b"caf\xe9")], "is not UTF-8"),
        (["--model", "nope"], '"nope"; there are: '),
    ],
)
def test_a_bad_setting_fails_once(tagbank, server, photos, remote, flags, message):
    where = ["--server", server.address] if remote else []
    result = tagbank("annotate", *photos.values(), *where, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert message in line


def test_an_unreachable_server_fails_once(tagbank, photos):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = tagbank("annotate", *photos.values(), "--server", address)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert f"cannot use the server at {address}" in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a command"),
        (["anotate"], "anotate"),
        (["annotate"], "PATH"),
        (["annotate", ".", "--threads", "0"], "--threads"),
        (["annotate", ".", "--threads", "-1"], "--threads"),
        (["annotate", ".", "--format", "pdf"], "jsonl"),
        (["annotate", ".", "--all", "--only", "cat"], "--all"),
        (["annotate", ".", "--only", ""], "--only"),
        (["annotate", ".", "--model", ""], "--model"),
        (["annotate", ".", "--server", "no-port"], "HOST:PORT"),
        (["extract", ".", "--features", "embedding"], "--out"),
        (["train", "photos"], "--out"),
        (["serve", "--threads", "0"], "--threads"),
    ],
)
def test_a_wrong_use_exits_with_2(tagbank, tmp_path, arguments, message):
    result = tagbank(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_finding_no_pictures_fails_before_any_download(tagbank, home, tmp_path):
    result = tagbank("annotate", tmp_path, env=home.env)
    assert (result.returncode, home.requests) == (1, [])
    assert "found no pictures" in result.stderr


def test_a_closed_pipe_ends_the_run_quietly(binary, server, photos):
    read, write = os.pipe()
    os.close(read)
    command = [binary, "annotate", "--server", server.address, photos["rocket"]]
    result = subprocess.run(command, stdout=write, stderr=subprocess.PIPE, check=False)
    os.close(write)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def test_progress_shows_only_on_a_terminal(tagbank, server, photos):
    command = ["annotate", "--server", server.address, photos["chelsea"], photos["coffee"]]
    piped = tagbank(*command)
    assert piped.stderr == ""
    assert " cat " in piped.stdout.splitlines()[0]

    screen, terminal = pty.openpty()
    streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": terminal}
    shown = tagbank(*command, env=os.environ | {"TERM": "xterm"}, **streams)
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
        while part := reader.read(4096):
            drawn += part
    assert shown.stdout == piped.stdout
    assert b"annotating" in drawn
    assert drawn.endswith(b"\r\x1b[K"), "the bar is not erased"
