"""Whole libraries: resuming, CSV, sidecars, the cache, shards and busy servers."""

import base64
import collections
import csv
import hashlib
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import grpc
import numpy as np
import pytest
from PIL import Image

from tests.support import library, paths, servers

ODD_NAMES = [
    "line\nbreak.png",
    'say "cheese", 1.png',
    "tab\tand\rreturn;.png",
    "back\\slash.png",
    " space.png",
    "été.png",
    os.fsdecode(b"caf\xe9.png"),
    os.fsdecode(b"caf\xe8.png"),
]
FORMS = pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])


@pytest.fixture(scope="module")
def model(binary, tmp_path_factory):
    return library.train(tmp_path_factory.mktemp("trained"))


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Twelve pictures, in photos/ under the working folder."""
    monkeypatch.chdir(tmp_path)
    return [add(f"photos/{seed // 4}/{seed:02}.png", seed) for seed in range(12)]


@pytest.fixture
def run(tagbank, model):
    def call(*args, status=0, model=model, **options):
        where = [] if "--server" in args else ["--model", model]
        result = tagbank("annotate", *where, *args, **options)
        assert result.returncode == status, result.stderr
        return result

    return call


def add(name, seed):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(library.picture(seed))
    return name


def records(file):
    with Path(file).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream) if file.endswith("csv") else map(json.loads, stream))


def names(file):
    return [record.get("path") or record["image"] for record in records(file)]


def failed(file):
    return [name for name, row in zip(names(file), records(file), strict=True) if row.get("error")]


class TestResume:
    @FORMS
    def test_a_file_cut_anywhere_is_finished(self, run, out):
        for name in ODD_NAMES:
            add(f"photos/{name}", 0)
        Path("photos/0/loop").symlink_to("..")
        run("photos", "--out", out)
        whole, journal = Path(out).read_bytes(), Path(f"{out}.resume").read_bytes()
        assert len(set(map(str, records(out)))) == 12 + len(ODD_NAMES)
        assert "0 annotated, 20 done before" in run("photos", "--out", out).stderr
        in_a_name = whole.index(b"break.png")
        for size in [3, in_a_name, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 3)]:
            Path(out).write_bytes(whole[:size] + bytes(size % 3))
            Path(f"{out}.resume").write_bytes(journal + b"12ab\t7")
            run("photos", "--out", out)
            assert Path(out).read_bytes() == whole
        assert "0 annotated" in run("photos", "--out", out).stderr

    def test_jsonl_has_the_bytes_of_a_name_that_is_not_utf8(self, run):
        name = add(ODD_NAMES[-1], 0)
        record = json.loads(run(name, "--format=jsonl").stdout)
        assert base64.b64decode(record["path_base64"]) == os.fsencode(name)

    def test_a_killed_run_keeps_its_rows_and_a_second_run_is_kept_out(self, binary, run, photos):
        release, asked = threading.Event(), collections.Counter()

        def before(image, context):
            asked[image] += 1
            if image == library.picture(5):
                release.wait(60)

        with library.mock_server(before) as server:
            args = ["photos", *server, "--out", "out.jsonl"]
            with subprocess.Popen([binary, "annotate", *args]) as first:
                try:
                    servers.wait_until(lambda: len(asked) == 12 and names("out.jsonl"))
                    assert "another run is writing" in run(*args, status=1).stderr
                finally:
                    first.kill()
                    release.set()
            run(*args)
        assert names("out.jsonl") == photos
        assert (asked[library.picture(0)], asked[library.picture(5)]) == (1, 2)

    @FORMS
    @pytest.mark.parametrize("room", [100, 1000])
    def test_a_full_disk_ends_the_run_and_loses_nothing(self, run, photos, out, room):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        photos += [add(f"photos/more/{seed}.png", seed) for seed in range(20, 30)]
        assert "cannot write" in run("photos", "--out", out, status=1, preexec_fn=limit).stderr
        run("photos", "--out", out)
        assert names(out) == photos

    @FORMS
    def test_only_new_changed_and_failed_pictures_are_done_again(self, run, photos, out):
        Path(photos[1]).write_bytes(b"")
        for _ in range(2):
            assert photos[1] in run("photos", "--out", out, status=1).stderr
            assert (sorted(names(out)), failed(out)) == (photos, [photos[1]])
        add(photos[1], 1)
        add(photos[2], 3)
        new = add("photos/0/new.png", 0)
        Path(photos[3]).unlink()
        # The same pictures, spelt in other ways.
        result = run("./photos/", "photos/1/..", Path(photos[4]).absolute(), "--out", out)
        assert "0 failed" in result.stderr
        assert (sorted(names(out)), failed(out)) == (sorted([*photos, new]), [])
        assert names(out)[-3:] == [photos[1], photos[2], new]
        assert "soft" in str(records(out)[-2])

    def test_a_library_may_move_with_its_file(self, run, tmp_path):
        run("photos", "--out", "photos/out.csv")
        Path("photos").rename("moved")
        assert "0 annotated, 12 done" in run(".", "--out", "out.csv", cwd="moved").stderr

    def test_other_settings_or_another_version_are_refused(self, run, model):
        run("photos/0", "--out", "out.jsonl")
        before = Path("out.jsonl").read_bytes()
        Path("rules.yaml").write_text("# None yet.\n")
        for flag in ["--all", "--format=csv", "--shard=0/2", "--absent=soft", "--rules=rules.yaml"]:
            result = run("photos", "--out", "out.jsonl", flag, status=1)
            assert f"made with {flag.partition('=')[0]}" in result.stderr
        edited = shutil.copytree(model, Path("other/model"))
        with (edited / "rules.yaml").open("a") as rules:
            rules.write("\n# Edited.\n")
        assert "version" in run("photos", "--out", "out.jsonl", model=edited, status=1).stderr
        assert Path("out.jsonl").read_bytes() == before
        Path("out.jsonl").unlink()
        run("photos", "--out", "out.jsonl", "--all")

    @FORMS
    def test_what_is_not_ours_is_left_alone(self, run, out):
        Path(out).write_text("mine\n")
        assert "not known to be" in run("photos", "--out", out, status=1).stderr
        assert not Path(f"{out}.resume").exists()
        Path(out).unlink()
        run("photos", "--out", out)
        ours = Path(out).read_bytes()
        edits = [ours.replace(b"soft", b"mine", 1), ours + b"note", b"mine"]
        for content in [*edits, ours.replace(b"\n", b"\r")]:
            Path(out).write_bytes(content)
            assert "not as tagbank wrote it" in run("photos", "--out", out, status=1).stderr
            assert Path(out).read_bytes() == content
        Path(out).write_bytes(b"\xef\xbb\xbf" + ours.replace(b"\n", b"\r\n") + b"\n")
        assert "0 annotated" in run("photos", "--out", out).stderr
        assert Path(out).read_bytes() == ours

    @pytest.mark.parametrize(
        ("flags", "cause"),
        [
            (["--out=photos/0/00.png"], "give a --format"),
            (["--out=photos/0/00.png", "--format=csv"], "not known to be"),
            (["--out=photos", "--format=csv"], "regular file"),
            (["--out=a.txt", "--format=table"], "cannot be resumed"),
            (["--out=a.csv", "--explain"], "no place"),
            (["--out=no/a.csv"], "cannot write"),
            (["--cache=photos/0/00.png"], "choose another --cache"),
        ],
    )
    def test_a_wrong_place_is_refused(self, run, flags, cause):
        assert cause in run("photos", *flags, status=1).stderr
        assert Path("photos/0/00.png").read_bytes() == library.picture(0)


class TestServer:
    def test_load_fails_no_picture_and_other_failures_are_tried_again(self, run, photos):
        asked = collections.Counter()
        full = grpc.StatusCode.RESOURCE_EXHAUSTED

        def before(image, context):
            asked[image] += 1
            if asked[image] < 4:
                context.abort(full, "the server is busy: its queue of 1 is full (--queue)")
            if asked[image] == 4 and image == library.picture(2):
                context.abort(grpc.StatusCode.INTERNAL, "a replica ended")

        with library.mock_server(before) as server:
            run("photos", *server, "--out=out.csv", "--skip-broken", status=1)
            assert failed("out.csv") == [photos[2]]
            assert "1 annotated, 11 done" in run("photos", *server, "--out=out.csv").stderr
        assert (sorted(names("out.csv")), failed("out.csv")) == (photos, [])

    def test_a_real_server_is_waited_for_unless_it_can_never_take_the_picture(
        self, run, model, pulled
    ):
        shutil.copytree(model, "models/default")
        Image.new("RGB", (1, 1)).save("photos/long.png")
        os.truncate("photos/long.png", 50 << 20)
        Image.new("RGB", (8000, 8000)).save("photos/wide.webp", lossless=True, method=0, quality=0)
        limits = ["--max-calls=1", "--memory-budget=128", "--admin=127.0.0.1:0"]
        with servers.serve("--models", Path("models").absolute(), *limits) as server:
            run("photos", "--server", server.address, "--out=out.jsonl", status=1, timeout=120)
            assert server.metrics()['tagbank_refused_total{reason="calls"}'] > 0
        assert failed("out.jsonl") == ["photos/long.png", "photos/wide.webp"]

    def test_a_new_version_of_the_model_ends_the_run(self, run, photos):
        with library.mock_server(
            lambda image, _: "two" if image == library.picture(3) else None
        ) as server:
            assert "model changed" in run("photos", *server, "--out=out.csv", status=1).stderr
        assert names("out.csv") == photos[:3]


class TestCsv:
    def test_train_reads_it_and_a_spreadsheet_sees_no_formula(self, run, tagbank, tmp_path):
        labels = ("=1+1", "'@home")
        model = library.train(tmp_path / "first", labels)
        odd = ["=cmd.png", "-1.png", *ODD_NAMES]
        for i, name in enumerate(odd):
            add(f"photos/{name}", 20 + 2 * i)
        Path("photos/broken.png").write_text("text")
        run("photos", "--out=photos/out.csv", "--skip-broken", model=model)
        rows = {row["image"]: row for row in records("photos/out.csv")}
        assert not [c for row in rows.values() for c in row.values() if c.startswith(tuple("=+-@"))]
        assert [rows[name]["labels"] for name in ["'=cmd.png", "0/01.png", "broken.png"]] == [
            "'=1+1",
            "''@home",
            "?",
        ]
        result = tagbank(
            "train", "photos/out.csv", "--features=sharpness", "--no-cache", "--out=again"
        )
        assert result.returncode == 0, result.stderr
        manifest = json.loads(Path("again/manifest.json").read_text())
        assert {label["name"] for label in manifest["labels"]} == set(labels)
        assert manifest["training"]["images"] == 12 + len(odd) - 2  # Two are not UTF-8.

    @pytest.mark.parametrize(
        ("flags", "cell"),
        [([], "sharp"), (["--all"], "sharp|!soft"), (["--max-labels=1"], "sharp|?")],
    )
    def test_it_claims_no_more_than_the_answer(self, run, photos, flags, cell):
        [row] = csv.DictReader(run(photos[0], "--format=csv", *flags).stdout.splitlines())
        assert (row["image"], row["labels"]) == (photos[0], cell)
        assert float(row["scores"].split("|")[0]) > 0.5


def test_sidecars_resume_and_one_that_failed_is_tried_again(run, photos):
    Path(f"{photos[0]}.xmp").write_text("<not xmp")
    flags = ["photos", "--format=xmp", "--out=done.jsonl"]
    run(*flags, status=1)
    assert failed("done.jsonl") == [photos[0]]
    Path(f"{photos[0]}.xmp").unlink()
    assert "1 annotated, 11 done before" in run(*flags).stderr
    for seed, photo in enumerate(photos):
        assert ["sharp", "soft"][seed % 2] in Path(f"{photo}.xmp").read_text()


class TestCache:
    """A file that would fail to decode gets a sound one's entries, so success proves a hit."""

    @staticmethod
    def disguise(cache, sound):
        damaged = sound[:60] + bytes(len(sound) - 60)
        Path("damaged.png").write_bytes(damaged)
        old, new = (hashlib.sha256(each).hexdigest() for each in [sound, damaged])
        for kind in Path(cache).iterdir():
            (kind / new[:2]).mkdir(exist_ok=True)
            shutil.copy(kind / old[:2] / old[2:], kind / new[:2] / new[2:])

    def test_what_train_has_seen_is_not_decoded(self, run, model, photos):
        cache = shutil.copytree(model.parent / "cache", Path("home/features"))
        self.disguise(cache, library.picture(0))
        run("damaged.png", status=1)
        env = os.environ | {"TAGBANK_HOME": "home"}
        cached = run("damaged.png", "--format=jsonl", "--default-cache", env=env).stdout
        assert cached.replace("damaged.png", photos[0]) == run(photos[0], "--format=jsonl").stdout

    def test_a_new_label_needs_no_decoding(self, run, pulled, photos):
        default = paths.home_folder() / "models" / "default"
        run(photos[0], "--cache=cache", model=default)
        self.disguise("cache", library.picture(0))
        result = run("damaged.png", "--cache=cache", "--only=zorb", "--format=jsonl", model=default)
        record = json.loads(result.stdout)
        assert (record["width"], record["height"], record["labels"][0]["typed"]) == (40, 32, True)

    def test_a_missing_or_damaged_size_is_found_again(self, run, model):
        cache = shutil.copytree(model.parent / "cache", Path("cache"))
        for i, entry in enumerate(cache.glob("size-*/*/*")):
            entry.unlink() if i % 2 else entry.write_bytes(bytes(12))
        cached = run("photos", "--format=jsonl", "--cache", cache).stdout
        assert cached == run("photos", "--format=jsonl").stdout


class TestShards:
    @staticmethod
    def shard_of(name, count):
        digest = hashlib.sha256(name.removeprefix("photos/").encode()).digest()
        return int.from_bytes(digest[:8]) % count

    def test_a_shard_follows_from_the_path_in_the_library_alone(self, run, photos):
        shutil.copytree("photos", "mnt/photos")
        for index, root in enumerate(["photos", "./photos/", "mnt/photos"]):
            lines = run(root, f"--shard={index}/3", "--format=jsonl").stdout.splitlines()
            found = ["photos" + json.loads(line)["path"].partition("photos")[2] for line in lines]
            assert found == [photo for photo in photos if self.shard_of(photo, 3) == index] != []

    def test_extract_says_which_row_is_which_picture(self, tagbank, photos):
        def extract(out, *flags):
            result = tagbank("extract", "photos", "--features=sharpness", "--out", out, *flags)
            assert result.returncode == 0, result.stderr
            return dict(zip(names(f"{out}.jsonl"), np.load(out).tolist(), strict=True))

        whole = extract("whole.npy")
        assert list(whole) == photos
        Path("photos/0/broken.png").write_text("text")
        first, second = (extract("part.npy", f"--shard={i}/2", "--skip-broken") for i in range(2))
        assert (first | second, len(first) + len(second)) == (whole, 12)
        assert extract("none.npy", "--shard=0/100000") == {}
        assert np.load("none.npy").shape == (0, np.load("whole.npy").shape[1])

    def test_an_empty_shard_is_no_error_and_a_missing_folder_is_every_shards(self, run):
        run("photos", "--shard=0/100000", "--out=out.csv")
        assert Path("out.csv").read_text() == "image,labels,scores,error\n"
        run("photos", "unplugged", "--shard=0/100000", "--skip-broken", status=1)

    @pytest.mark.parametrize("shard", ["4/4", "0/0", "-1/4", "1", "a/b", "1/2/3"])
    def test_a_wrong_shard_is_refused(self, run, shard):
        assert "from 0 to N-1" in run("photos", f"--shard={shard}", status=2).stderr
