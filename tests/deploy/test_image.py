"""The image's root file system, entered with chroot as the Containerfile's user."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from deploy.image import assemble, licences
from tests.support import paths, servers

LAST_STAGE = (paths.ROOT / "deploy" / "Containerfile").read_text().split("FROM scratch")[1]
LICENCES = "usr/share/licenses"


def instruction(name):
    return re.search(rf"^{name} (.*)", LAST_STAGE, re.MULTILINE)[1]


IMAGE_ENV = dict(pair.split("=") for pair in instruction("ENV").split())
# usage: ROOT TOOLS_PATH NEW_ROOT COMMAND... Mounts what an engine would, with a read-only root.
ENTER = f"""
root=$1 image_path=$PATH PATH=$2
shift 2
mkdir -p -m 755 "$root/dev" "$root/proc" "$root/sys"
touch "$root/dev/urandom"
mount --bind -o ro "$root" "$root"
for path in /dev/urandom /proc /sys; do mount --rbind $path "$root$path"; done
chroot=$(command -v chroot)
PATH=$image_path exec "$chroot" --userspec={instruction("USER")} "$@"
"""


@pytest.fixture(scope="module")
def root(binary, pulled, tmp_path_factory):
    if not shutil.which("dpkg-query"):
        pytest.skip("the image is assembled on Debian or a system derived from it")
    (record,) = assemble.ENVIRONMENT.glob("conda-meta/libvips-*.json")
    if not Path(json.loads(record.read_bytes())["link"]["source"]).exists():
        pytest.skip("needs the licence texts in conda's package cache, which has been cleaned")
    root = tmp_path_factory.mktemp("image") / "root"
    command = [sys.executable, "-m", assemble.__name__, root, "--program", binary]
    subprocess.run([*command, "--home", pulled], cwd=paths.ROOT, check=True)
    yield root
    shutil.rmtree(root)


@pytest.fixture(scope="module")
def entrypoint(root):
    """The command that runs the program in the image."""
    search = f"{os.defpath}:/usr/sbin"
    # The mounts are private to the process, and end with it.
    enter = [shutil.which("unshare"), "--mount", "/bin/sh", "-ec", ENTER, "enter", root, search]
    trial = subprocess.run([*enter, "/", "/bin/true"], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"needs the rights to mount, chroot and change user: {trial.stderr.strip()}")
    return [*enter, root, *json.loads(instruction("ENTRYPOINT"))]


@pytest.fixture(scope="module")
def server(entrypoint):
    command = [*entrypoint, "serve", "--listen", "127.0.0.1:0", "--models", "/models"]
    with servers.start(command, IMAGE_ENV) as running:
        yield running


def records(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def names(record):
    return [label["name"] for label in record["labels"]]


def test_it_is_under_500_mb_without_weights(root):
    home = root / assemble.HOME.relative_to("/")
    size = sum(path.lstat().st_size for path in root.rglob("*") if home not in path.parents)
    assert size < 500e6


def test_all_is_readable_and_only_tmp_is_writable(root):
    modes = {path: path.stat().st_mode for path in root.rglob("*") if not path.is_symlink()}
    assert [path for path, mode in modes.items() if not mode & 0o004] == []
    assert [path for path, mode in modes.items() if mode & 0o6022] == [root / "tmp"]


def test_every_part_has_its_licence_and_the_manual_names_the_copyleft_ones(root):
    with (root / LICENCES / "index.tsv").open() as index:
        parts = {row["name"]: row["licence"] for row in csv.DictReader(index, delimiter="\t")}
    assert {"tagbank", "glibc", "libvips", "eigen", "ca-certificates"} <= set(parts)
    for name in parts:
        assert any(path.is_file() for path in (root / LICENCES / name).rglob("*")), name
    manual = (paths.ROOT / "docs" / "container.md").read_text()
    copyleft = [name for name, licence in parts.items() if re.search("GPL|MPL", licence)]
    assert [name for name in copyleft if f"`{name}`" not in manual] == []


@pytest.mark.usefixtures("root")
@pytest.mark.parametrize("folder", [assemble.ENVIRONMENT / "lib", Path("/usr/lib")])
def test_a_library_of_unknown_licence_stops_the_build(folder):
    with pytest.raises(FileNotFoundError, match="libstray"):
        licences.parts(paths.ROOT, assemble.ENVIRONMENT, [folder / "libstray.so"])


def test_it_annotates_common_formats_by_itself(root, entrypoint, photos):
    suffixes = ["bmp", "gif", "jpg", "png", "tif", "webp"]
    (root / "pictures").mkdir()
    (root / "pictures").chmod(0o755)
    for suffix in suffixes:
        file = root / "pictures" / f"cat.{suffix}"
        Image.open(photos["chelsea"]).save(file)
        file.chmod(0o644)
    command = [*entrypoint, "annotate", "/pictures", "--format", "jsonl"]
    result = subprocess.run(command, env=IMAGE_ENV, capture_output=True, text=True, timeout=600)
    assert ["cat" in names(record) for record in records(result)] == [True] * len(suffixes)
    assert "WARNING" not in result.stderr


def test_it_serves_typed_labels_as_its_user(server, tagbank, photos):
    args = ["--server", server.address, "--format", "jsonl", "--only", "a tabby cat,a steam train"]
    (record,) = records(tagbank("annotate", photos["chelsea"], *args))
    assert names(record)[0] == "a tabby cat"
    assert Path(f"/proc/{server.process.pid}").stat().st_uid == assemble.USER


def test_it_has_the_accurate_model(root, entrypoint, server, tagbank, photos):
    shutil.copyfile(photos["chelsea"], root / "cat.png")
    (root / "cat.png").chmod(0o644)
    flags = ["--model=accurate", "--format=jsonl"]
    command = [*entrypoint, "annotate", "/cat.png", *flags]
    result = subprocess.run(command, env=IMAGE_ENV, capture_output=True, text=True, timeout=600)
    (alone,) = records(result)
    (served,) = records(tagbank("annotate", photos["chelsea"], *flags, "--server", server.address))
    assert (alone["model"], alone["labels"]) == ("accurate", served["labels"])
    assert "cat" in names(alone)


def test_it_reads_rarer_formats_as_the_checkout_does(server, tagbank, data):
    patterns = ["*.HEIC", "*.dng", "*.jxl", "fox*.avif", "jpg-cmyk-2.jpg"]
    files = [next(data("formats").glob(f"*/{pattern}")) for pattern in patterns]
    inside = records(tagbank("annotate", *files, "--format", "jsonl", "--server", server.address))
    outside = records(tagbank("annotate", *files, "--format", "jsonl"))
    assert len(inside) == len(files)
    assert list(map(names, inside)) == list(map(names, outside))


def test_it_resolves_host_names(root, entrypoint, server):
    (root / "etc" / "hosts").write_text("127.0.0.1 gateway.test\n")  # An engine mounts this file.
    (root / "etc" / "hosts").chmod(0o644)
    address = server.address.replace("127.0.0.1", "gateway.test")
    # gRPC's own resolver would ask a name server as well; glibc's stops at the file.
    env = IMAGE_ENV | {"GRPC_DNS_RESOLVER": "native"}
    command = [*entrypoint, "inspect", "--server", address]
    assert "default" in subprocess.check_output(command, env=env, text=True, timeout=600)


def test_certificates_lie_where_libcurl_looks(root):
    libcurl = (assemble.ENVIRONMENT / "lib" / "libcurl.so").read_bytes()
    path = os.fsdecode(re.search(rb"/([^\0]+\.pem)\0", libcurl)[1])
    assert "BEGIN CERTIFICATE" in (root / path).read_text()
