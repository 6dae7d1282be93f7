"""Finds whose work the image holds, and on what terms."""

import dataclasses
import json
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

# Packages whose headers put code in the program, and which may have no library to show for it.
_COMPILED_IN = {"cli11", "cpp-httplib", "eigen", "nlohmann_json"}
# Packages that leave their licence to another package of the same source.
_TEXT_FROM = {"libfreetype6": "freetype"}
_DEBIAN_TEXTS = Path("/usr/share/common-licenses")


@dataclasses.dataclass(frozen=True)
class Part:
    name: str
    version: str
    licence: str  # As its package declares it.
    origin: str  # Enough to find the source of this very build.
    texts: dict[Path, Path]  # The files of its licence, by the names to give them.


def _conda_parts(environment: Path, files: set[Path]) -> list[Part]:
    records = [json.loads(path.read_bytes()) for path in environment.glob("conda-meta/*.json")]
    by_name = {record["name"]: record for record in records}
    unclaimed = {str(file.relative_to(environment)) for file in files}
    found = []
    for name, record in sorted(by_name.items()):
        if unclaimed.isdisjoint(record["files"]) and name not in _COMPILED_IN:
            continue
        unclaimed.difference_update(record["files"])
        # Most texts are not installed, and stay in the package cache.
        cached = Path(by_name[_TEXT_FROM.get(name, name)]["link"]["source"], "info", "licenses")
        texts = {path.relative_to(cached): path for path in cached.rglob("*") if path.is_file()}
        for file in map(Path, record["files"]):
            if file.is_relative_to("share/licenses"):
                texts[file.relative_to("share/licenses")] = environment / file
        if not texts:
            raise FileNotFoundError(f"{name} has no licence text in the package cache, {cached}")
        if record["license"].startswith("GPL-3.0"):  # GCC's packages hold only their exception.
            texts[Path("GPL-3")] = _DEBIAN_TEXTS / "GPL-3"
        origin = f"conda-forge {record['subdir']}/{record['fn']}"
        found.append(Part(name, record["version"], record["license"], origin, texts))
    if unclaimed:
        raise FileNotFoundError(f"no package holds {', '.join(sorted(unclaimed))}")
    return found


def _glibc(files: set[Path]) -> Part:
    """The only thing that may come from the system."""

    def query(*args: str) -> str:
        return subprocess.check_output(["dpkg-query", *args, "libc6"], text=True)

    owned = {Path(line).resolve() for line in query("--listfiles").splitlines()}
    if others := sorted(map(str, files - owned)):
        raise FileNotFoundError(f"the licence of {', '.join(others)} is not known")
    version = query("--show", "--showformat=${Version}")
    texts = [Path("/usr/share/doc/libc6/copyright"), _DEBIAN_TEXTS / "LGPL-2.1"]
    named = {Path(text.name): text for text in texts}
    return Part("glibc", version, "LGPL-2.1-or-later", f"Debian libc6 {version}", named)


def parts(checkout: Path, environment: Path, files: Iterable[Path]) -> list[Part]:
    """The program, its weights and the packages that `files` are from. None may lack a text."""
    real = {file.resolve() for file in files}
    environment = environment.resolve()
    packaged = {file for file in real if file.is_relative_to(environment)}
    apache = {Path("LICENSE"): _DEBIAN_TEXTS / "Apache-2.0"}
    backbone = "siglip-base-patch16-224"
    return [
        Part("tagbank", "-", "Apache-2.0", "-", {Path("LICENSE"): checkout / "LICENSE"}),
        Part(backbone, "-", "Apache-2.0", f"huggingface.co/google/{backbone}", apache),
        _glibc(real - packaged),
        *_conda_parts(environment, packaged),
    ]


def write(found: Iterable[Part], folder: Path) -> None:
    """Makes `folder`, with index.tsv and a folder of texts for each part."""
    lines = ["name\tversion\tlicence\torigin\n"]
    for part in found:
        lines.append(f"{part.name}\t{part.version}\t{part.licence}\t{part.origin}\n")
        for name, source in part.texts.items():
            copy = folder / part.name / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    (folder / "index.tsv").write_text("".join(lines))
