"""`pull` and `inspect`, and what the other commands fetch or build on demand."""

import json
import shutil

import pytest
import yaml

from tests.support import paths, servers

VOCABULARY = """\
labels:
  cat: {aliases: kitty, parents: animal}
  animal: {}
  teapot: {}
"""


@pytest.fixture(scope="module")
def own_model(tagbank, pulled, tmp_path_factory):
    """A model called "pets", alone in a folder of models."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "pets.yaml").write_text(VOCABULARY)
    result = tagbank("train", "--words", folder / "pets.yaml", "--out", folder / "pets")
    assert result.returncode == 0, result.stderr
    return folder / "pets"


def edit_manifest(folder, **changes):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_nothing_needs_the_network_after_pull(tagbank, home, photos, tmp_path):
    home.add_backbone()
    home.add_default_model()
    extract = ["--features", "object-bank", "--out", tmp_path / "a.npy"]
    for command in [["annotate", photos["rocket"]], ["extract", photos["rocket"], *extract]]:
        assert tagbank(*command, env=home.env).returncode == 0
    for command in ["inspect", "pull"]:
        assert tagbank(command, env=home.env).returncode == 0
    with servers.serve(env=home.env):
        assert home.requests == []


def test_the_first_annotate_goes_to_the_hub(tagbank, home, photos):
    result = tagbank("annotate", photos["rocket"], env=home.env)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot download" in result.stderr
    assert home.requests[0].startswith("/google/siglip-base-patch16-224/resolve/")
    assert not home.default.exists()


def test_an_outdated_default_model_stays_until_a_new_one_is_built(tagbank, home):
    home.add_default_model()
    edit_manifest(home.default, source_digest="0" * 64)
    before = {file.name: file.read_bytes() for file in home.default.iterdir()}
    result = tagbank("inspect", env=home.env)
    assert "making the default model" in result.stderr
    assert result.returncode == 1
    assert {file.name: file.read_bytes() for file in home.default.iterdir()} == before


@pytest.mark.parametrize("role", ["classifier", "reasoner"])
def test_a_backend_without_pixels_needs_no_backbone(home, role):
    home.add_default_model()
    with servers.serve("--role", role, env=home.env):
        assert home.requests == []


def test_pull_repairs_a_damaged_file_from_a_folder(tagbank, home):
    home.add_backbone()
    home.add_default_model()
    (home.default / "rules.yaml").write_text("# mine\n")
    tokenizer = home.backbone / "spiece.model"
    whole = tokenizer.read_bytes()
    tokenizer.unlink()
    tokenizer.write_bytes(whole[::-1])
    result = tagbank("pull", "--from", paths.backbone_folder(), env=home.env)
    assert (result.returncode, home.requests) == (0, [])
    assert "SHA-256" in result.stderr
    assert tokenizer.read_bytes() == whole
    assert (home.default / "rules.yaml").read_text() == "# mine\n"


def test_pull_refuses_the_wrong_files(tagbank, home, tmp_path):
    (tmp_path / "spiece.model").write_text("something else")
    result = tagbank("pull", "--from", tmp_path, env=home.env)
    assert (result.returncode, home.requests) == (1, [])
    assert "is not spiece.model" in result.stderr
    assert not (home.backbone / "spiece.model").exists()


def test_train_checks_a_vocabulary_and_its_folder_first(tagbank, home, tmp_path):
    file = tmp_path / "labels.yaml"
    for text, out, message in [
        ("labels:\n  cat: {parents: nope}", tmp_path / "model", "line 2"),
        (VOCABULARY, tmp_path, "be lost"),
    ]:
        file.write_text(text)
        result = tagbank("train", "--words", file, "--out", out, env=home.env)
        assert (result.returncode, home.requests) == (1, [])
        assert message in result.stderr


def test_a_model_is_chosen_by_folder_or_by_name(annotate, own_model, home, photos):
    home.add_backbone()
    shutil.copytree(own_model, home.path / "models" / "pets")
    (record,) = annotate(photos["chelsea"], "--model", f"{own_model}/", at=None, env=home.env)
    assert record["model"] == "pets"
    assert {label["name"] for label in record["labels"]} == {"cat", "animal"}
    assert annotate(photos["chelsea"], "--model", "pets", at=None, env=home.env) == [record]
    assert not home.default.exists(), "the default model was built for nothing"


def test_a_server_offers_a_folder_of_models(tagbank, annotate, own_model, photos):
    with servers.serve("--models", own_model.parent) as server:
        (record,) = annotate(photos["chelsea"], "--model=pets", "--only=kitty", at=server.address)
        listing = tagbank("inspect", "--server", server.address).stdout.splitlines()
    assert [(label["name"], label["accepted"]) for label in record["labels"]] == [("cat", True)]
    served = [line.split()[1] for line in listing if line.startswith("model:")]
    assert served == ["accurate", "default", "pets"]
    local = tagbank("inspect", "--model", own_model).stdout.splitlines()
    (rules,) = (line for line in local if line.startswith("rules:"))
    assert [line for line in listing if line.startswith("rules:")][-1] == rules


def test_a_folder_with_its_own_default_has_no_accurate(tagbank, own_model, tmp_path):
    shutil.copytree(own_model, tmp_path / "default")
    with servers.serve("--models", tmp_path) as server:
        listing = tagbank("inspect", "--server", server.address).stdout.splitlines()
    assert [line.split()[1] for line in listing if line.startswith("model:")] == ["default"]


def test_the_users_own_default_model_is_left_alone(tagbank, own_model, home):
    shutil.copytree(own_model, home.default)
    assert "teapot" in tagbank("inspect", env=home.env).stdout


def test_inspect_describes_a_model(tagbank, own_model):
    text = tagbank("inspect", own_model).stdout
    fields = dict(map(str.strip, line.split(":", 1)) for line in text.splitlines() if ":" in line)
    assert fields["backbone"] == "google/siglip-base-patch16-224"
    assert len(fields["digest"]) == len(fields["backbone digest"]) == 64
    assert (fields["format version"], fields["labels"]) == ("1", "3")
    assert fields["rules"] == "0 exclusive groups, 1 implication; mode joint"
    assert "  cat (kitty)\n" in text


def test_inspect_names_what_is_wrong_with_a_folder(tagbank, own_model, tmp_path):
    assert "not a model folder" in tagbank("inspect", tmp_path).stderr
    newer = shutil.copytree(own_model, tmp_path / "newer")
    edit_manifest(newer, format_version=99)
    assert "format version is 99" in tagbank("inspect", newer).stderr


def test_inspect_prints_the_default_models_vocabulary(tagbank, pulled):
    vocabulary = yaml.safe_load(tagbank("inspect", "--vocabulary").stdout)
    manifest = json.loads((pulled / "models" / "default" / "manifest.json").read_text())
    assert list(vocabulary["labels"]) == [label["name"] for label in manifest["labels"]]
