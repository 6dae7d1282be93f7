"""The chart's Indexed Jobs, with each shard run as a process."""

import json
import shutil

import numpy as np
import pytest

from tests.deploy.charts import of_kind, pod_template, render
from tests.deploy.pods import Node
from tests.deploy.test_chart import OWN_SECRETS
from tests.support import library

CLAIMS = {"photosClaim": "photos", "resultsClaim": "results", "shards": 3}
NAMES = [f"{seed}.png" for seed in range(9)]


def jobs(settings, claim="models"):
    values = OWN_SECRETS | {"models": {"existingClaim": claim}, "library": CLAIMS | settings}
    return of_kind(render(values), "CronJob")


def read(folder, pattern):
    files = sorted(folder.glob(pattern))
    assert len(files) == 3
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.fixture
def node(binary, tmp_path):
    node = Node(tmp_path, [])
    for seed, name in enumerate(NAMES):
        (node.claim("photos") / name).write_bytes(library.picture(seed))
    (node.claim("photos") / "broken.png").write_text("text")
    return node


def test_the_shards_label_each_photo_once_and_a_second_job_adds_the_new(node, tmp_path):
    shutil.copytree(library.train(tmp_path), node.claim("models") / "focus")
    settings = {"enabled": True, "model": "focus", "cache": True, "format": "xmp"}
    job = jobs({"annotate": settings})["tagbank-annotate"]
    assert not pod_template(job)["spec"]["volumes"][0]["persistentVolumeClaim"]["readOnly"]
    node.run_job(job, "first")
    (node.claim("photos") / "new.png").write_bytes(library.picture(20))
    node.run_job(job, "second")
    rows = read(node.claim("results"), "labels-?-of-3.jsonl")
    assert sorted(row["path"].split("/")[-1] for row in rows) == [*NAMES, "broken.png", "new.png"]
    assert len(list(node.claim("photos").glob("*.xmp"))) == 10
    assert len(list(node.claim("models").glob(".features/sharpness*/*/*"))) == 10


def test_the_shards_extract_each_photo_once(node):
    job = jobs({"extract": {"enabled": True, "features": ["sharpness"]}}, "")["tagbank-extract"]
    assert pod_template(job)["spec"]["volumes"][0]["persistentVolumeClaim"]["readOnly"]
    node.run_job(job, "features")
    rows = read(node.claim("results"), "features-?-of-3.npy.jsonl")
    assert sorted(row["path"].split("/")[-1] for row in rows) == NAMES
    assert len(np.vstack([np.load(file) for file in node.claim("results").glob("*.npy")])) == 9


def test_they_are_off_by_default():
    assert jobs({}) == {}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"photosClaim": "", "extract": {"enabled": True}}, "photosClaim"),
        ({"annotate": {"enabled": True, "cache": True}}, "need a volume"),
        ({"shards": 0}, "shards"),
    ],
)
def test_wrong_values_are_refused(settings, cause):
    with pytest.raises(RuntimeError, match=cause):
        jobs(settings, "")
