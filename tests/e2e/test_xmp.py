"""`annotate --format xmp`, judged by exiftool and by Python's own XML parser.

The files in xmp/ are written in the shapes of the programs that they are named after.
"""

import json
import random
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SAMPLES = Path(__file__).parent / "xmp"
RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
PLAIN = "{http://purl.org/dc/elements/1.1/}subject"
PATHS = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
TAGS = "{http://www.digikam.org/ns/1.0/}TagsList"
WINDOWS = "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP"
GIVEN = "{urn:tagbank:xmp:1.0/}Given"
CHAINS = {
    "animal": ["animal"],
    "dog": ["animal", "dog"],
    "puppy": ["animal", "dog", "puppy"],
    "cat": ["animal", "cat"],
    "beach": ["beach"],
}
RULES = [("puppy", "animal"), ("puppy", "dog"), ("dog", "animal"), ("cat", "animal")]


def exiftool(*args):
    return subprocess.run(["exiftool", *args], check=True, capture_output=True, text=True).stdout


def read(*files):
    """What exiftool finds in each file. It must have nothing to complain of."""
    found = json.loads(exiftool("-json", "-struct", "-XMP:all", "-Warning", "-Error", *files))
    for tags in found:
        assert "Error" not in tags
        # The exception is digiKam's own spelling of that namespace.
        assert "Warning" not in tags or "URI for xmlns:MicrosoftPhoto" in tags["Warning"]
    return found


def shown(tags):
    """The keywords that digiKam would show: those of the first list there is."""
    for name in ["TagsList", "LastKeywordXMP", "HierarchicalSubject", "Subject"]:
        if name in tags:
            return {keyword.replace("/", "|") for keyword in tags[name]}
    return set()


def items(sidecar, name):
    return [li.text for found in ET.parse(sidecar).iter(name) for li in found.iter(f"{RDF}li")]


def rest(sidecar):
    """Every attribute and element but the lists of keywords, as an XML parser sees them."""
    lists = {PLAIN, PATHS, TAGS, WINDOWS, GIVEN}

    def tree(node):
        attributes = {name: value for name, value in node.attrib.items() if name not in lists}
        children = [tree(child) for child in node if child.tag not in lists]
        return node.tag, attributes, (node.text or "").strip(), children

    return tree(ET.parse(sidecar).getroot())


def picture(path, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (48, 48, 3), dtype=np.uint8)
    known = path.suffix.lower() in Image.registered_extensions()
    Image.fromarray(pixels).save(path, None if known else "JPEG")
    return path


def beside(photo):
    return photo.with_name(photo.name + ".xmp")


def version(file):
    return file.stat().st_ino, file.stat().st_mtime_ns, file.read_bytes()


def small_model(tagbank, folder, labels, implications):
    """A model that needs no backbone. The tests dictate its answers."""
    rows = ["image," + ",".join(f'"{label}"' for label in labels)]
    rows += [picture(folder / f"{i}.png", i).name + f",{i % 2}" * len(labels) for i in range(8)]
    (folder / "labels.csv").write_text("\n".join(rows))
    rules = {"implies": [{"if": a, "then": b} for a, b in implications]}
    (folder / "rules.yaml").write_text(json.dumps(rules, ensure_ascii=False))
    flags = ["--features", "sharpness", "--no-cache", "--rules", folder / "rules.yaml"]
    result = tagbank("train", folder / "labels.csv", "--out", folder / "model", *flags)
    assert result.returncode == 0, result.stderr
    return folder / "model"


@pytest.fixture(scope="module")
def tag(tagbank, tmp_path_factory):
    """Writes sidecars as if the model had found just `labels`, and what they imply."""
    model = small_model(tagbank, tmp_path_factory.mktemp("model"), list(CHAINS), RULES)

    def run(labels, *args, status=0):
        present = {name for label in labels for name in CHAINS[label]}
        known = [f"--{'present' if name in present else 'absent'}={name}" for name in CHAINS]
        result = tagbank("annotate", "--format", "xmp", "--model", model, *known, *args)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def photo(tmp_path):
    return picture(tmp_path / "a.jpg")


def test_a_new_sidecar_has_the_hierarchy_and_a_rerun_leaves_it_be(tag, photo):
    before = version(photo)
    tag([], photo)
    assert list(photo.parent.iterdir()) == [photo]
    tag(["puppy", "beach"], photo)
    [tags] = read(beside(photo))
    assert tags["HierarchicalSubject"] == ["tagbank|animal|dog|puppy", "tagbank|beach"]
    assert tags["Subject"] == ["animal", "dog", "puppy", "beach"]
    written = version(beside(photo))
    tag(["puppy", "beach"], photo)
    assert version(beside(photo)) == written
    tag([], photo)
    assert shown(read(beside(photo))[0]) == set()
    assert version(photo) == before
    assert sorted(photo.parent.iterdir()) == [photo, beside(photo)]


def test_existing_sidecars_keep_all_that_they_had(tag, tmp_path):
    old = tmp_path / "old"
    shutil.copytree(SAMPLES, old)
    exiftool("-Rating=4", "-Subject=Dog", "-Title=Café", "-GPSLatitude=38.7", old / "exiftool.xmp")
    windows = (old / "lightroom.xmp").read_bytes().replace(b"\n", b"\r\n")
    (old / "notepad.xmp").write_bytes(b"\xef\xbb\xbf" + windows)
    originals = sorted(old.iterdir())
    sidecars = [beside(picture(tmp_path / f"{file.stem}.jpg")) for file in originals]
    for original, sidecar in zip(originals, sidecars, strict=True):
        shutil.copy(original, sidecar)
    before = read(*originals)

    for labels, ours in [
        (["dog"], {"tagbank|animal|dog"}),
        (["beach"], {"tagbank|beach"}),
        ([], set()),
    ]:
        tag(labels, tmp_path)
        for original, sidecar, was, now in zip(
            originals, sidecars, before, read(*sidecars), strict=True
        ):
            assert now["Rating"] == 4
            theirs = shown(was) if original.stem != "unusual" else {"Dog"}
            assert shown(now) == theirs | ours, original.name
            assert set(items(sidecar, PATHS)) == theirs | ours
            plain = items(sidecar, PLAIN)
            assert plain[: len(items(original, PLAIN))] == items(original, PLAIN)
            assert ("beach" in plain, "animal" in plain) == (labels == ["beach"], labels == ["dog"])
            assert rest(sidecar) == rest(original)
            asides = re.compile(rb"^\xef\xbb\xbf|<!--.*?-->|<\?xpacket.*?\?>")
            assert asides.findall(sidecar.read_bytes()) == asides.findall(original.read_bytes())


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
def test_what_is_inside_the_photo_is_not_hidden(tag, tmp_path, extension):
    photo = picture(tmp_path / f"a.{extension}")
    inside = ["-XMP:Rating=5", "-TagsList=People/Zoë", "-Subject=Zoë", "-Subject=dog"]
    exiftool("-overwrite_original", *inside, photo)
    tag(["dog"], photo)
    tag(["beach"], photo)
    [tags] = read(beside(photo))
    assert (tags["Rating"], sorted(tags["Subject"])) == (5, ["Zoë", "beach", "dog"])
    assert sorted(tags["TagsList"]) == ["People/Zoë", "tagbank/beach"]
    assert sorted(tags["HierarchicalSubject"]) == ["People|Zoë", "dog", "tagbank|beach"]


@pytest.mark.parametrize("charset", ["Latin", "UTF8"])
def test_iptc_keywords_are_not_hidden_by_a_sidecar_that_had_none(tag, photo, charset):
    exiftool("-overwrite_original", "-charset", f"iptc={charset}", "-IPTC:Keywords=Café", photo)
    exiftool("-Rating=2", beside(photo))
    tag(["beach"], photo)
    assert shown(read(beside(photo))[0]) == {"Café", "tagbank|beach"}


def test_an_export_does_not_pass_on_its_darktable_history(tag, photo):
    Image.open(photo).save(photo, xmp=(SAMPLES / "darktable.xmp").read_bytes())
    tag(["beach"], photo)
    assert "exposure" not in beside(photo).read_text()
    assert shown(read(beside(photo))[0]) == {"Dog", "Places|Lisbon", "tagbank|beach"}


@pytest.mark.parametrize(
    ("files", "flags", "written"),
    [
        ("a.CR2 a.JPG", [], "a.CR2.xmp a.JPG.xmp"),
        ("a.CR2 a.JPG", ["--short-names"], "a.JPG.xmp a.xmp"),
        ("a.nef a.jpg a.XMP", [], "a.XMP a.jpg.xmp"),
        ("a.nef a.nef.xmp a.xmp", [], "a.nef.xmp a.xmp"),
        ("a.nef a.nef.xmp", ["--short-names"], "a.nef.xmp a.xmp"),
        ("a.jpg a.png a.jpg.png", ["--short-names"], "a.jpg.png.xmp a.png.xmp a.xmp"),
    ],
)
def test_names(tag, tmp_path, files, flags, written):
    for name in files.split():
        if name.lower().endswith(".xmp"):
            shutil.copy(SAMPLES / "lightroom.xmp", tmp_path / name)
        else:
            picture(tmp_path / name)
    tag(["beach"], tmp_path, *flags)
    sidecars = sorted(tmp_path.glob("*.xmp", case_sensitive=False))
    assert [sidecar.name for sidecar in sidecars] == written.split()
    theirs = {"Dog", "Lisbon"} if ".xmp" in files.lower() else set()
    for tags in read(*sidecars):
        assert shown(tags) == theirs | {"tagbank|beach"}
        assert tags.get("Rating") == (4 if theirs else None)


def test_a_sidecar_that_cannot_be_used_is_left_alone(tag, tmp_path):
    good = (SAMPLES / "lightroom.xmp").read_bytes()
    cases = {
        "not valid XML": good[: len(good) // 2],
        "not UTF-8": good.decode().encode("utf-16"),
        "other than UTF-8": b'<?xml version="1.0" encoding="ISO-8859-1"?>' + good,
        "no rdf:RDF": b"<notes/>",
        "junk after": good + good,
        "invalid token": good.replace(b"Dog", b"R&D"),
        "unbound prefix": good.replace(b"xmlns:dc", b"xmlns:other"),
        "DOCTYPE": b'<!DOCTYPE x [<!ENTITY a "b">]>' + good,
        "not a list of keywords": good.replace(b"rdf:Bag", b"rdf:Description"),
        "at most 5000 properties": good.replace(
            b"<dc:subject>", b"<dc:a/>" * 5000 + b"<dc:subject>"
        ),
        "read-only": good,
    }
    sidecars = [beside(picture(tmp_path / f"{i:02}.jpg")) for i in range(len(cases))]
    for sidecar, content in zip(sidecars, cases.values(), strict=True):
        sidecar.write_bytes(content)
    sidecars[-1].chmod(0o444)
    beside(picture(tmp_path / "link.jpg")).symlink_to("nowhere")
    beside(picture(tmp_path / "empty.jpg")).touch()
    before = sorted(tmp_path.iterdir())

    lines = tag(["beach"], tmp_path, status=1).splitlines()
    for sidecar, (cause, content) in zip(sidecars, cases.items(), strict=True):
        assert any(sidecar.name in line and cause in line for line in lines), cause
        assert sidecar.read_bytes() == content
    assert any("link.jpg.xmp" in line and "broken link" in line for line in lines)
    assert items(tmp_path / "empty.jpg.xmp", PLAIN) == ["beach"]
    assert sorted(tmp_path.iterdir()) == before


def test_links_and_permissions_stay(tag, photo, tmp_path):
    (tmp_path / "store").mkdir()
    real = Path(shutil.copy(SAMPLES / "immich.xmp", tmp_path / "store"))
    real.chmod(0o666)
    beside(photo).symlink_to("store/immich.xmp")
    private = picture(tmp_path / "private.jpg")
    private.chmod(0o400)
    tag(["beach"], tmp_path)
    assert beside(photo).readlink() == Path("store/immich.xmp")
    assert "tagbank/beach" in items(real, TAGS)
    assert (real.stat().st_mode & 0o777, beside(private).stat().st_mode & 0o777) == (0o666, 0o600)


def test_labels_stay_text(tagbank, tmp_path_factory, photo):
    labels = ["<script>", "=1+1", "AC/DC | Söhne & 猫", "salt, pepper", "]]>&amp;"]
    rules = [(labels[0], label) for label in labels[1:]]
    model = small_model(tagbank, tmp_path_factory.mktemp("odd"), labels, rules)
    shutil.copy(SAMPLES / "immich.xmp", beside(photo))
    args = ["annotate", photo, "--format", "xmp", "--model", model, "--present", labels[0]]
    assert tagbank(*args).returncode == 0
    [tags] = read(beside(photo))
    assert sorted(tags["Subject"]) == sorted(labels)
    escaped = "AC\uff0fDC \uff5c Söhne & 猫"
    assert f"tagbank/{escaped}" in tags["TagsList"]
    assert {f"tagbank|{escaped}", "tagbank|salt\uff0c pepper"} < set(tags["HierarchicalSubject"])
    written = version(beside(photo))
    assert tagbank(*args).returncode == 0
    assert version(beside(photo)) == written


def test_only_touches_just_its_labels_and_added_rules_shape_the_paths(tag, photo, tmp_path):
    tag(["puppy", "beach"], photo)
    tag(["cat"], photo, "--only", "dog,cat")
    assert sorted(items(beside(photo), PATHS)) == ["tagbank|animal|cat", "tagbank|beach"]
    (tmp_path / "rules.yaml").write_text("implies: [{if: Animal, then: beach}]")
    tag(["cat", "beach"], photo, "--rules", tmp_path / "rules.yaml")
    assert items(beside(photo), PATHS) == ["tagbank|beach|animal|cat"]


def test_runs_at_once_lose_no_update(tag, tmp_path):
    photos = [picture(tmp_path / f"{i}.jpg") for i in range(30)]
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(tag, [x], tmp_path, "--only", x) for x in ["dog", "cat", "beach"]]
    for run in runs:
        run.result()
    for photo in photos:
        assert sorted(items(beside(photo), PLAIN)) == ["animal", "beach", "cat", "dog"]
    assert len(list(tmp_path.iterdir())) == 2 * len(photos)


def rewrite(sidecar, lists):
    """Saves the file as another program would: with its own prefixes, and these lists replaced."""
    document = ET.parse(sidecar)
    descriptions = document.find(f"{RDF}RDF")
    for name, keywords in lists.items():
        for description in descriptions:
            for old in description.findall(name):
                description.remove(old)
        if keywords:
            bag = ET.SubElement(ET.SubElement(descriptions[-1], name), f"{RDF}Bag")
            for keyword in keywords:
                ET.SubElement(bag, f"{RDF}li").text = keyword
    document.write(sidecar, encoding="utf-8")


def test_a_catalogue_may_write_back_what_was_withdrawn(tag, photo):
    tag(["dog"], photo)
    tag(["beach"], photo)
    rewrite(beside(photo), {PATHS: ["tagbank|animal|dog"], PLAIN: ["tagbank", "animal", "dog"]})
    tag([], photo)
    assert items(beside(photo), PATHS) + items(beside(photo), PLAIN) == []


def test_a_keyword_under_our_root_that_we_never_gave_stays(tag, photo):
    exiftool("-HierarchicalSubject=tagbank|animal|cat", "-Subject=cat", beside(photo))
    tag(["cat", "dog"], photo)
    tag([], photo)
    assert items(beside(photo), PATHS) == ["tagbank|animal|cat"]
    assert "cat" in items(beside(photo), PLAIN)


def test_reruns_and_edits_in_any_order_keep_just_the_users_keywords_and_the_latest(tag, tmp_path):
    rng = random.Random(0)
    words = [*CHAINS, "Dog", "Lisbon", "R&D"]
    theirs = {picture(tmp_path / f"{i}.jpg"): set() for i in range(40)}
    for photo in theirs:
        shutil.copy(SAMPLES / "lightroom.xmp", beside(photo))
        rewrite(beside(photo), {PLAIN: []})
    untouched = rest(beside(photo))

    for _ in range(12):
        for photo, mine in theirs.items():
            sidecar, word = beside(photo), rng.choice(words)
            is_new = word.lower() not in map(str.lower, mine)
            program = rng.choice(["none", "exiftool", "darktable", "digiKam"])
            if program == "exiftool" and is_new:
                # Where a program left out one of our plain keywords, it cannot be told from ours.
                plain = items(sidecar, PLAIN)
                if word.lower() in plain or word.lower() not in "|".join(items(sidecar, PATHS)):
                    mine.add(word)
                    rewrite(sidecar, {PLAIN: [*plain, word]})
            elif program in ["darktable", "digiKam"]:
                if is_new:
                    mine.add(word)
                else:
                    mine.discard(word)
                keywords = [*mine, *(x for x in items(sidecar, PATHS) if x.startswith("tagbank|"))]
                keywords.sort()
                levels = slice(None) if program == "darktable" else slice(-1, None)
                plain = sorted({name for x in keywords for name in x.split("|")[levels]})
                lists = {PATHS: keywords, PLAIN: plain}
                if program == "digiKam" or items(sidecar, TAGS):
                    lists[TAGS] = [x.replace("|", "/") for x in keywords]
                rewrite(sidecar, lists)

        labels = rng.sample(list(CHAINS), rng.randint(0, 3))
        names = {name for label in labels for name in CHAINS[label]}
        leaves = names - {name for label in names for name in CHAINS[label][:-1]}
        ours = {"|".join(["tagbank", *CHAINS[leaf]]) for leaf in leaves}
        before = {photo: version(beside(photo)) for photo in theirs}
        had = {photo: set(items(beside(photo), PATHS)) - mine for photo, mine in theirs.items()}
        tag(labels, tmp_path)
        for photo, mine in theirs.items():
            sidecar = beside(photo)
            plain = set(items(sidecar, PLAIN))
            assert set(items(sidecar, PATHS)) - mine == ours
            assert mine <= plain
            allowed = {*map(str.lower, mine), *names, *(["tagbank"] if ours else [])}
            assert set(map(str.lower, plain)) <= allowed
            assert rest(sidecar) == untouched
            if had[photo] == ours:
                assert version(sidecar) == before[photo]
            elif ours:
                assert mine <= set(items(sidecar, PATHS))


def test_train_learns_the_users_keywords_and_not_ours(tagbank, tag, tmp_path):
    library = tmp_path / "2024"
    library.mkdir()
    photos = [picture(library / f"{i}.jpg", i) for i in range(9)]
    exiftool("-overwrite_original", "-HierarchicalSubject=Places|Lisbon", *photos[:4])
    exiftool("-overwrite_original", "-IPTC:Keywords=dog", *photos[4:8])
    for step in ["inside", "in sidecars"]:
        out = tmp_path / "model"
        result = tagbank("train", library, "--out", out, "--features", "sharpness", "--no-cache")
        assert result.returncode == 0, result.stderr
        labels = json.loads((out / "manifest.json").read_text())["labels"]
        assert [label["name"] for label in labels] == ["Places", "Lisbon", "dog"], step
        assert 'no keywords of yours, left out: "8.jpg"\n' in result.stderr
        tag(["dog", "beach"], library)
