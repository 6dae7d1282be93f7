"""The alerts and dashboards, against promtool and a Prometheus that scrapes four processes."""

import contextlib
import json
import math
import re
import shutil
import subprocess
import sys
import time
import urllib.parse
from pathlib import Path

import grpc
import pytest
import yaml

from tests.support import paths, rpc, servers, tls, web

FILES = paths.ROOT / "deploy" / "helm" / "tagbank" / "files"
CASES = Path(__file__).with_name("alerts_test.yaml")
MANUAL = paths.ROOT / "docs" / "monitoring.md"
ALERTS = [
    rule
    for group in yaml.safe_load((FILES / "alerts.yaml").read_text())["groups"]
    for rule in group["rules"]
]
DASHBOARDS = {x.stem: json.loads(x.read_text()) for x in sorted(FILES.glob("dashboards/*.json"))}
PROMETHEUS = Path(sys.executable).with_name("prometheus")
PATIENCE = 120


def code_of(call):
    return call.code().name


class System:
    """A gateway with TLS, its backends and the Prometheus that scrapes them."""

    def __init__(self, roles, annotator, prometheus):
        self.roles = roles
        self.annotator = annotator
        self.prometheus = prometheus

    def annotate(self, image, **settings):
        request = rpc.messages().AnnotateRequest(image=image, settings=settings)
        return self.annotator.Annotate.future(request, timeout=PATIENCE)

    def exposition(self, role):
        return self.roles[role].get("/metrics")[1]

    def query(self, expression, at=None):
        """The labels of each series that has a value, with that value."""
        query = urllib.parse.urlencode({"query": expression, "time": at or time.time()})
        result = web.call(self.prometheus, f"/api/v1/query?{query}").json()["data"]["result"]
        series = [(x["metric"], float(x["value"][1])) for x in result]
        return [(labels, value) for labels, value in series if math.isfinite(value)]

    def await_scrape(self):
        scraped = f"count(timestamp(up) > {time.time()}) == {len(self.roles)}"
        servers.wait_until(lambda: self.query(scraped))
        return time.time()

    def troubles(self):
        """The alerts whose conditions hold, without their waiting times."""
        return {rule["alert"] for rule in ALERTS if self.query(rule["expr"])}


@contextlib.contextmanager
def run_prometheus(folder, roles):
    targets = [
        {
            "targets": [server.admin],
            "labels": {"namespace": "test", "release": "tagbank", "role": role, "pod": f"{role}-0"},
        }
        for role, server in roles.items()
    ]
    job = {"job_name": "tagbank", "scrape_interval": "500ms", "static_configs": targets}
    (folder / "prometheus.yaml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    address = f"127.0.0.1:{servers.free_ports(1)[0]}"
    flags = ["--config.file=prometheus.yaml", f"--web.listen-address={address}", "--log.level=warn"]
    with subprocess.Popen([PROMETHEUS, *flags], cwd=folder) as process:

        def ready():
            assert process.poll() is None
            with contextlib.suppress(OSError):
                return web.call(address, "/-/ready").status == 200

        try:
            servers.wait_until(ready)
            yield address
        finally:
            process.kill()


@pytest.fixture(scope="module")
def system(pulled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitoring")
    authority = tls.Authority(folder / "authority")
    cert, key = authority.issue("gateway")
    with contextlib.ExitStack() as stack:

        def serve(role, *flags):
            common = ["--role", role, "--admin", "127.0.0.1:0", "--threads", "1"]
            return stack.enter_context(servers.serve(*common, *flags))

        roles = {"features": serve("features", "--queue", "2")}
        roles |= {role: serve(role) for role in ["classifier", "reasoner"]}
        targets = [f"--{role}={server.address}" for role, server in roles.items()]
        roles["gateway"] = serve("gateway", *targets, "--tls-cert", cert, "--tls-key", key)
        trust = grpc.ssl_channel_credentials(authority.cert.read_bytes())
        channel = grpc.secure_channel(roles["gateway"].address, trust, rpc.CHANNEL_OPTIONS)
        annotator = rpc.services().AnnotatorStub(stack.enter_context(channel))
        yield System(roles, annotator, stack.enter_context(run_prometheus(folder, roles)))


@pytest.fixture(scope="module")
def load(system, photos):
    """Sends three rounds of traffic, and returns the times before, between and after them."""
    rocket = photos["rocket"].read_bytes()
    times = [system.await_scrape()]
    for name in ["chelsea", "chelsea", "coffee"]:  # The last round drifts.
        assert code_of(system.annotate(rocket, rules="implies: [{if: rocket, then: cat}]")) == "OK"
        for _ in range(5):
            assert code_of(system.annotate(b"not an image")) == "INVALID_ARGUMENT"
        batch = rpc.messages().BatchAnnotateRequest(images=[photos[name].read_bytes(), b""])
        system.annotator.BatchAnnotate(batch)
        flood = [system.annotate(rocket) for _ in range(16)]
        assert set(map(code_of, flood)) == {"OK", "RESOURCE_EXHAUSTED"}
        times.append(system.await_scrape())
    return times


@pytest.fixture(scope="module")
def promtool():
    if not shutil.which("promtool"):
        pytest.skip("needs promtool on PATH; it comes with Prometheus")

    def run(*args, **options):
        result = subprocess.run(["promtool", *args], capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


def test_the_alerts_pass_their_cases(promtool):
    promtool("check", "rules", FILES / "alerts.yaml")
    promtool("test", "rules", CASES)


def test_every_alert_has_a_firing_case_a_quiet_case_and_a_runbook_entry():
    names = {rule["alert"] for rule in ALERTS}
    cases = [
        x for test in yaml.safe_load(CASES.read_text())["tests"] for x in test["alert_rule_test"]
    ]
    assert {x["alertname"] for x in cases if "exp_alerts" in x} == names
    assert {x["alertname"] for x in cases if "exp_alerts" not in x} == names
    assert set(re.findall(r"^### (Tagbank\w+)$", MANUAL.read_text(), re.MULTILINE)) == names


@pytest.mark.parametrize("name", DASHBOARDS)
def test_panels_are_described_and_do_not_overlap(name):
    panels = DASHBOARDS[name]["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    cells = [
        (x, y)
        for box in (panel["gridPos"] for panel in panels)
        for x in range(box["x"], box["x"] + box["w"])
        for y in range(box["y"], box["y"] + box["h"])
    ]
    assert len(set(cells)) == len(cells)
    assert max(cells)[0] < 24
    for panel in (x for x in panels if x["type"] != "row"):
        assert panel["description"]
        assert panel["fieldConfig"]["defaults"]["unit"]
        assert panel["datasource"]["uid"] == "$datasource"


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_dashboard_query_returns_data(system, load, name):
    whole, last_round = (f"{math.ceil(1000 * (load[-1] - load[i]))}ms" for i in [0, -2])
    values = {"__rate_interval": whole, "__range": whole, "baseline": last_round}

    def ask(expression):
        return system.query(re.sub(r"\$(\w+)", lambda x: values[x[1]], expression), at=load[-1])

    for variable in DASHBOARDS[name]["templating"]["list"]:
        if variable["type"] == "query":
            selector, label = re.fullmatch(
                r"label_values\((.+), (\w+)\)", variable["query"]
            ).groups()
            choices = {labels[label] for labels, _ in ask(selector)}
            # Grafana opens on the current one, or else on the first.
            values[variable["name"]] = variable.get("current", {}).get("value", min(choices))
            assert values[variable["name"]] in choices
    for panel in DASHBOARDS[name]["panels"]:
        for target in panel.get("targets", []):
            series = ask(target["expr"])
            assert series, f"{panel['title']}: {target['expr']}"
            legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
            assert all(legend <= labels.keys() for labels, _ in series), panel["title"]


def test_everything_that_an_alert_selects_exists(system, load):
    for rule in ALERTS:
        selectors = re.findall(r"\b(?:up|tagbank_\w+|process_\w+)\b(?:{[^}]*})?", rule["expr"])
        assert selectors
        # No process here has the role `all`.
        for selector in (x for x in selectors if 'role="all"' not in x):
            assert system.query(selector), f"{rule['alert']}: {selector}"


def test_the_exposition_is_well_formed(system, load, promtool):
    for role in system.roles:
        promtool("check", "metrics", input=system.exposition(role))


def test_the_manual_lists_the_metrics(system, load):
    text = "".join(map(system.exposition, system.roles))
    listed = re.findall(r"`((?:tagbank|process)_\w+)", MANUAL.read_text())
    assert set(listed) == set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))


def test_what_callers_make_up_adds_no_series(system, load, photos):
    def series():
        lines = "".join(map(system.exposition, system.roles)).splitlines()
        return {line.rpartition(" ")[0] for line in lines if not line.startswith("#")}

    before = series()
    rocket = photos["rocket"].read_bytes()
    for i in range(20):
        assert code_of(system.annotate(rocket, model=f"made-up-{i}")) == "NOT_FOUND"
    typed = system.annotate(rocket, only=["a rocket on its pad", "made up"]).result().labels
    assert [label.typed for label in typed] == [True, True]
    assert series() == before


def test_bad_images_raise_no_alert_and_a_lost_backend_does(system, load, photos):
    # The flood overloads the queue on purpose, and on a busy machine makes calls slow.
    from_flood = {"TagbankOverloaded", "TagbankCallsSlow"}
    assert system.troubles() - from_flood == set()
    assert "TagbankOverloaded" in system.troubles()

    # This ends the system's use, so this test comes last.
    system.roles["features"].process.kill()
    calls = [system.annotate(photos["rocket"].read_bytes()) for _ in range(6)]
    assert set(map(code_of, calls)) == {"UNAVAILABLE"}
    system.await_scrape()
    assert system.troubles() - from_flood == {"TagbankRoleDown", "TagbankCallsFailing"}
