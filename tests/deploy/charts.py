"""Running Helm on the chart, and reading what it renders."""

import base64
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tests.support.paths import ROOT

CHART = ROOT / "deploy" / "helm" / "tagbank"

type Resource = dict[str, Any]


def helm(
    *args: str | Path, values: Mapping[str, Any] | None = None, kubeconfig: Path = Path(os.devnull)
) -> str:
    """Runs Helm, which knows no cluster but that of `kubeconfig`. Raises with its message."""
    # Variables such as HELM_KUBEAPISERVER would lead it to the developer's own cluster.
    env = {"PATH": os.environ["PATH"], "KUBECONFIG": str(kubeconfig)}
    result = subprocess.run(
        ["helm", *args, *([] if values is None else ["--values", "-"])],
        input=json.dumps(values),
        env=env | {"HOME": str(kubeconfig.parent)},
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr)
    return result.stdout


def parse(text: str) -> list[Resource]:
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def render(values: Mapping[str, Any], *flags: str, release: str = "tagbank") -> list[Resource]:
    """The chart's resources, hooks included, for the namespace `photos`."""
    return parse(helm("template", release, CHART, "--namespace", "photos", *flags, values=values))


def of_kind(resources: list[Resource], kind: str) -> dict[str, Resource]:
    """By name."""
    return {each["metadata"]["name"]: each for each in resources if each["kind"] == kind}


def secret_files(secret: Resource) -> dict[str, bytes]:
    return {name: base64.b64decode(data) for name, data in secret["data"].items()}


def pod_template(workload: Resource) -> Resource:
    """Of a Deployment, Job or CronJob."""
    template: Resource = workload["spec"].get("jobTemplate", workload)["spec"]["template"]
    return template


def selects(labels: Mapping[str, str], workload: Resource) -> bool:
    """Whether a selector with these labels takes in the workload's pods."""
    return bool(labels.items() <= pod_template(workload)["metadata"]["labels"].items())
