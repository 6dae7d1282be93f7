"""The conda recipe agrees with the build that is tested. deploy/conda/check.sh tries a package."""

import re

import yaml

from tests.support import paths


def load(name):
    return yaml.safe_load((paths.ROOT / name).read_text())


def test_the_recipe_has_the_versions_of_the_environment():
    requirements = load("deploy/conda/recipe.yaml")["requirements"]
    variants = load("deploy/conda/variants.yaml")
    specs = [spec for spec in requirements["build"] + requirements["host"] if "{{" not in spec]
    pins = {spec.replace(".*", "", 1).replace(" ", "=") for spec in specs}
    pins |= {f"gxx={variants[f'{language}_compiler_version'][0]}" for language in ["c", "cxx"]}
    wanted = load("environment.yml")["dependencies"]
    assert pins == {pin for pin in wanted if not pin.startswith(("gmock=", "gtest="))}


def test_the_recipe_has_the_version_of_the_project():
    [version] = re.findall(r"tagbank VERSION (\S+)", (paths.ROOT / "CMakeLists.txt").read_text())
    assert load("deploy/conda/recipe.yaml")["package"]["version"] == version
