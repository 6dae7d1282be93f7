"""What the chart renders for given values, with no cluster."""

import json

import pytest
import yaml

from tests.deploy.charts import CHART, helm, of_kind, pod_template, render, selects

# Generating keys takes most of the time of a rendering.
OWN_SECRETS = {
    "apiKeys": {"existingSecret": "keys"},
    "tls": {"gateway": {"existingSecret": "front"}, "backend": {"existingSecret": "back"}},
}
JOBS = {
    "models": {"existingClaim": "models", "published": {"pets": "v1"}},
    "training": {"enabled": True, "dataClaim": "pictures"},
}


def flags(deployment):
    [container] = pod_template(deployment)["spec"]["containers"]
    return dict(argument.partition("=")[::2] for argument in container["args"])


def test_lint():
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=OWN_SECRETS | JOBS)


def test_with_the_operators_secrets_every_rendering_is_the_same():
    resources = render(OWN_SECRETS)
    assert resources == render(OWN_SECRETS)
    assert not of_kind(resources, "Secret")
    mounted = {
        name: {volume["secret"]["secretName"] for volume in pod_template(each)["spec"]["volumes"]}
        for name, each in of_kind(resources, "Deployment").items()
    }
    assert mounted.pop("tagbank-gateway") == {"keys", "front", "back"}
    assert list(mounted.values()) == [{"back"}] * 3


@pytest.mark.parametrize(
    ("wish", "unauthenticated", "plaintext"),
    [
        (None, "", ""),
        ("allowCallsWithoutKey", "gateway", ""),
        ("allowPlaintextCalls", "", "gateway"),
        ("allowPlaintextUnauthenticatedBackends", *["classifier features reasoner"] * 2),
    ],
)
def test_each_insecure_value_opens_only_what_it_names(wish, unauthenticated, plaintext):
    resources = render(OWN_SECRETS | {"insecure": {wish: True} if wish else {}})
    roles = {
        flags(each)["--role"]: flags(each) for each in of_kind(resources, "Deployment").values()
    }
    guarded = {role for role in roles if roles[role].keys() & {"--api-keys", "--tls-client-ca"}}
    opened = {role for role in roles if "--allow-unauthenticated" in roles[role]}
    assert opened == roles.keys() - guarded == set(unauthenticated.split())
    assert {role for role in roles if "--tls-cert" not in roles[role]} == set(plaintext.split())
    assert ("--backend-ca" in roles["gateway"]) == ("features" not in plaintext)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"insecure": {"allowCallsWithoutKey": "false"}}, "allowCallsWithoutKey"),
        ({"roles": {"features": {"replica": 3}}}, "replica"),
        ({"roles": {"features": {"replicas": 9}}}, "maxReplicas"),
        ({"roles": {"features": {"resources": {"requests": {"cpu": None}}}}}, "requests.cpu"),
        ({"training": JOBS["training"]}, "need a volume"),
        ({"models": JOBS["models"], "training": {"enabled": True}}, "dataClaim"),
        ({"models": {"createClaim": True, "existingClaim": "mine"}}, "only one"),
        ({"models": {"createClaim": True, "published": {"pets": "../v1"}}}, "published"),
        ({"networkPolicy": {"callers": [{}]}}, "callers"),
    ],
)
def test_a_mistake_in_the_values_is_named(values, cause):
    with pytest.raises(RuntimeError, match=cause):
        render(OWN_SECRETS | values)


def test_releases_whose_names_are_cut_or_changed_stay_apart():
    releases = ["x" * 52 + "a", "x" * 52 + "b", "a.b", "a-b"]
    names = [name for r in releases for name in of_kind(render(OWN_SECRETS, release=r), "Service")]
    assert len(set(names)) == len(names) == 20
    assert all(name.startswith("tagbank") for name in names)


def test_the_grace_period_outlasts_the_drain():
    resources = render(OWN_SECRETS | {"drainDelaySeconds": 100, "allInOne": True})
    [deployment] = of_kind(resources, "Deployment").values()
    assert flags(deployment)["--drain-delay"] == "100"
    assert pod_template(deployment)["spec"]["terminationGracePeriodSeconds"] > 100 + 20


def allows(resources, direction, pod, peer, port):
    """Whether the policies let `pod` talk with `peer`, in one namespace."""
    side = {"ingress": "from", "egress": "to"}[direction]
    policies = [
        policy["spec"]
        for policy in of_kind(resources, "NetworkPolicy").values()
        if selects(policy["spec"]["podSelector"]["matchLabels"], pod)
        and direction.title() in policy["spec"]["policyTypes"]
    ]
    return not policies or any(
        port in [each["port"] for each in rule["ports"]]
        and (
            not rule.get(side)
            or any(selects(each["podSelector"].get("matchLabels", {}), peer) for each in rule[side])
        )
        for policy in policies
        for rule in policy.get(direction, [])
    )


@pytest.mark.parametrize("closed", [False, True])
def test_the_network_admits_only_the_intended_connections(closed):
    nobody = {"networkPolicy": {"callers": [], "scrapers": []}} if closed else {}
    resources = render(OWN_SECRETS | JOBS | nobody)
    ours = {
        name.removeprefix("tagbank-"): workload
        for kind in ["Deployment", "Job", "CronJob"]
        for name, workload in of_kind(resources, kind).items()
    }
    pods = ours | {
        name: {"spec": {"template": {"metadata": {"labels": {"app.kubernetes.io/name": name}}}}}
        for name in ["app", "prometheus"]
    }
    found = {
        (source, target, port)
        for source in pods
        for target in pods
        for port in [50051, 8051, 9090]
        if {source, target} & ours.keys()
        and allows(resources, "egress", pods[source], pods[target], port)
        and allows(resources, "ingress", pods[target], pods[source], port)
    }
    expected = {("gateway", backend, 50051) for backend in ["features", "classifier", "reasoner"]}
    if not closed:
        expected |= {
            (caller, "gateway", port) for caller in ["app", "prometheus"] for port in [50051, 8051]
        }
        expected |= {("prometheus", name, 9090) for name in ours}
    assert found == expected


def test_monitoring_is_left_out_unless_it_is_known_or_asked_for():
    def kinds(monitoring, *more):
        resources = render(OWN_SECRETS | {"monitoring": monitoring}, *more)
        return {each["kind"] for each in resources} & {"ServiceMonitor", "PrometheusRule"}

    known = ["--api-versions", "monitoring.coreos.com/v1/ServiceMonitor"]
    assert kinds({}) == set()
    assert kinds({}, *known) == {"ServiceMonitor"}
    assert kinds({"serviceMonitor": False, "prometheusRule": True}, *known) == {"PrometheusRule"}


def test_alerts_and_dashboards_arrive_unchanged():
    resources = render(OWN_SECRETS | {"monitoring": {"prometheusRule": True}})
    alerts = yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())
    assert of_kind(resources, "PrometheusRule")["tagbank"]["spec"] == alerts
    files = [json.loads(path.read_text()) for path in CHART.glob("files/dashboards/*.json")]
    shipped = map(
        json.loads, of_kind(resources, "ConfigMap")["tagbank-dashboards"]["data"].values()
    )
    assert {each["uid"]: each for each in shipped} == {each["uid"]: each for each in files}
