"""Makes the image's root file system from a built checkout. See docs/container.md."""

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from deploy.image import licences

CHECKOUT = Path(__file__).resolve().parents[2]
# Its packages have this path built in, so their files keep their places in the image.
ENVIRONMENT = CHECKOUT / ".env" / "build"
HOME = Path("/opt/tagbank/home")
USER = 65532

# All that is opened with dlopen. Our libheif has its decoders linked in, glibc has name lookup
# built in, and the other modules of libvips are for loaders that the program blocks.
_PLUGINS = ["lib/vips-modules-*/vips-jxl.so"]
# Where libcurl and OpenSSL look for the certificates to trust, and where gRPC does.
_CERTIFICATES = ENVIRONMENT / "ssl" / "cacert.pem"
_CERTIFICATE_LINKS = [ENVIRONMENT / "ssl" / "cert.pem", Path("/etc/ssl/certs/ca-certificates.crt")]

_TEXTS = {
    "/etc/passwd": f"tagbank:x:{USER}:{USER}::/tmp:/sbin/nologin\n",
    "/etc/group": f"tagbank:x:{USER}:\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}


class Root:
    """A root file system that every user can read. Paths are those seen from inside it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self._folder = folder

    def place(self, path: Path | str) -> Path:
        """Where `path` lies, seen from outside. Makes the folders above it."""
        place = self._folder / Path(path).relative_to("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def add(self, source: Path, path: Path | str) -> None:
        source = source.resolve(strict=True)
        place = self.place(path)
        mode = 0o755 if source.stat().st_mode & 0o100 else 0o644
        # A hard link saves copying a gigabyte, but shares its mode with the source.
        if source.stat().st_mode & 0o7777 == mode:
            with contextlib.suppress(OSError):  # Another file system, or another owner.
                place.hardlink_to(source)
                return
        shutil.copyfile(source, place)
        place.chmod(mode)

    def add_folder(self, source: Path, path: Path) -> None:
        for entry in source.iterdir():
            (self.add_folder if entry.is_dir() else self.add)(entry, path / entry.name)


def libraries(program: Path) -> set[Path]:
    """What the dynamic loader maps for `program`, itself included, by the names that it uses."""
    listing = subprocess.run(
        ["ldd", program], env={"PATH": os.defpath}, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    if missing := re.findall(r"(\S+) => not found", listing):
        raise FileNotFoundError(f"{program} needs {', '.join(missing)}")
    return {Path(os.path.normpath(path)) for path in re.findall(r"\s(/\S+) \(0x", listing)}


def add_libraries(root: Root, paths: set[Path]) -> None:
    by_file = {path.resolve(): path for path in paths}
    for path in by_file.values():
        root.add(path, path)
    # ldd lists a file once, though it may be asked for by several names, as OpenBLAS is.
    for folder in {path.parent for path in paths}:
        for alias in folder.iterdir():
            target = by_file.get(alias.resolve())
            if target and target != alias:
                root.place(alias).symlink_to(target)


def assemble(program: Path, home: Path, root: Root, weights_root: Root) -> None:
    # Nothing else of the home: it may hold features of somebody's pictures.
    weights_root.add_folder(home / "backbones", HOME / "backbones")
    root.add_folder(home / "models" / "default", HOME / "models" / "default")

    plugins = {plugin for pattern in _PLUGINS for plugin in ENVIRONMENT.glob(pattern)}
    loaded = plugins.union(*map(libraries, [program, *plugins]))
    root.add(program, "/usr/bin/tagbank")
    add_libraries(root, loaded)

    root.add(_CERTIFICATES, _CERTIFICATES)
    for link in _CERTIFICATE_LINKS:
        root.place(link).symlink_to(_CERTIFICATES)
    for path, text in _TEXTS.items():
        root.place(path).write_text(text)
    root.place("/models").mkdir()
    root.place("/tmp").mkdir(exist_ok=True)  # The checkout may lie in it.
    root.place("/tmp").chmod(0o1777)

    parts = licences.parts(CHECKOUT, ENVIRONMENT, {*loaded, _CERTIFICATES})
    licences.write(parts, root.place("/usr/share/licenses"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder to make")
    parser.add_argument("--home", type=Path, required=True, help="as `tagbank pull` filled it")
    parser.add_argument("--program", type=Path, default=CHECKOUT / "build" / "bin" / "tagbank")
    parser.add_argument("--weights-root", type=Path, help="make a second root for the backbone")
    args = parser.parse_args()
    os.umask(0o022)
    try:
        root = Root(args.root)
        weights_root = Root(args.weights_root) if args.weights_root else root
        assemble(args.program, args.home, root, weights_root)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"assemble: {error}")


if __name__ == "__main__":
    main()
