"""The Compose project as Compose reads it, and its commands run as processes on loopback."""

import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import paths, servers, web

SECRETS = {"GRAFANA_PASSWORD", "HEALTH_CHECK_KEY"}


def copy_project(folder):
    """A copy of deploy/compose without anybody's secrets, beside a `docker` that only records."""
    private = shutil.ignore_patterns(".env", "secrets", "models")
    shutil.copytree(paths.ROOT / "deploy", folder / "deploy", ignore=private)
    (folder / "docker").write_text(f'#!/bin/sh\necho "$PWD $*" >{folder}/called\n')
    (folder / "docker").chmod(0o755)
    return folder / "deploy" / "compose"


def up(project):
    env = os.environ | {"PATH": f"{project.parents[1]}:{os.environ['PATH']}"}
    script = project / "up.sh"
    return subprocess.check_output([script], env=env, text=True, cwd="/", umask=0o077)


def config(project):
    env = {name: value for name, value in os.environ.items() if name not in SECRETS}
    command = ["docker-compose", "config"]
    return subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)


def keys(project):
    return re.findall(r"^\w+$", (project / "secrets/keys/api-keys").read_text(), re.MULTILINE)


def secrets(project):
    return {*keys(project), *re.findall(r"=(.*)", (project / ".env").read_text())}


def outside(service, path):
    """The host's path for one that the container sees through a mount."""
    (mount,) = [each for each in service["volumes"] if Path(path).is_relative_to(each["target"])]
    return Path(mount["source"], Path(path).relative_to(mount["target"]))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("compose"))
    up(project)
    return project


@pytest.fixture(scope="module")
def services(project):
    result = config(project)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def test_nothing_starts_without_secrets(tmp_path):
    result = config(copy_project(tmp_path))
    assert result.returncode != 0
    assert "run deploy/compose/up.sh first" in result.stderr


def test_secrets_are_new_private_unprinted_and_kept(project, tmp_path):
    other = copy_project(tmp_path)
    printed = up(other)
    assert (tmp_path / "called").read_text().startswith(f"{other} compose up ")
    made = secrets(other)
    assert [len(secret) for secret in made] == [48] * 3
    assert made.isdisjoint(secrets(project))
    assert not any(secret in printed for secret in made)
    modes = {".env": 0o600, "secrets": 0o700, "secrets/keys": 0o755, "secrets/keys/api-keys": 0o644}
    assert {name: stat.S_IMODE((other / name).stat().st_mode) for name in modes} == modes
    up(other)
    assert secrets(other) == made
    assert len(keys(other)) == 2


def test_deleting_the_keys_replaces_only_the_callers_key(tmp_path):
    project = copy_project(tmp_path)
    up(project)
    callers, health_checks = keys(project)
    shutil.rmtree(project / "secrets")
    up(project)
    assert keys(project)[0] != callers
    assert keys(project)[1] == health_checks


def test_services_are_confined_and_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 3
    for service in services.values():
        assert service["read_only"]
        assert service["cap_drop"] == ["ALL"]
        assert int(service["mem_limit"]) > 0
        for mount in service["volumes"]:
            if mount["type"] == "bind":
                assert mount["read_only"]
                assert Path(mount["source"]).exists()


def test_monitoring_finds_its_target_rules_and_dashboards(services):
    def read(service, path):
        return yaml.safe_load(outside(services[service], path).read_text())

    prometheus = read("prometheus", "/etc/prometheus/prometheus.yml")
    assert read("prometheus", Path("/etc/prometheus", *prometheus["rule_files"]))["groups"]
    (target,) = prometheus["scrape_configs"][0]["static_configs"]
    host, port = target["targets"][0].split(":")
    assert f"--admin=0.0.0.0:{port}" in services[host]["command"]
    assert set(target["labels"]) == {"namespace", "release", "pod", "role"}
    (provider,) = read("grafana", "/etc/grafana/provisioning/dashboards/tagbank.yaml")["providers"]
    assert list(outside(services["grafana"], provider["options"]["path"]).glob("*.json"))


@pytest.mark.usefixtures("pulled")
def test_the_command_serves_only_those_with_a_key(project, services, binary, tagbank, photos):
    service = services["tagbank"]

    def as_process(argument):
        flag, _, value = argument.partition("=")
        if value.startswith("/"):
            return f"{flag}={outside(service, value)}"
        return re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", argument)

    with servers.start([binary, *map(as_process, service["command"])]) as server:

        def annotate(key):
            args = [photos["chelsea"], "--format", "jsonl", "--server", server.address]
            return tagbank("annotate", *args, env=os.environ | {"TAGBANK_API_KEY": key})

        labels = json.loads(annotate(keys(project)[0]).stdout)["labels"]
        assert "cat" in [label["name"] for label in labels]
        refused = annotate("not-one-of-the-real-keys")
        assert refused.returncode != 0
        assert "key" in refused.stdout + refused.stderr

        assert web.call(server.http, "/v1/models").status == 401
        headers = {"x-api-key": keys(project)[0]}
        assert web.call(server.http, "/v1/models", None, headers).status == 200

        assert "tagbank_calls_in_flight" in server.metrics()

        _, _, *check = service["healthcheck"]["test"]
        listen = f"127.0.0.1:{service['ports'][0]['target']}"
        check = [argument.replace(listen, server.address) for argument in check]
        env = os.environ | service["environment"]
        assert tagbank(*check, env=env).returncode == 0
    assert tagbank(*check, env=env).returncode != 0
