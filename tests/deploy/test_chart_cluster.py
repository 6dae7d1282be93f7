"""The chart, installed by Helm into a real Kubernetes API server."""

import base64
import copy
import subprocess

import pytest

from tests.deploy import api_server
from tests.deploy.charts import CHART, helm, of_kind, parse, pod_template, secret_files

EVERYTHING = {
    "image": {"digest": "sha256:" + "0" * 64, "pullSecrets": ["pull"]},
    "roles": {
        "classifier": {"autoscaling": {"enabled": True}, "args": ["--max-calls", 64]},
        "reasoner": {"autoscaling": {"enabled": True}, "nodeSelector": {"pool": "small"}},
    },
    "pods": {
        "env": [{"name": "TZ", "value": "UTC"}],
        "podAnnotations": {"note": "yes"},
        "podLabels": {"team": "photos"},
        "nodeSelector": {"pool": "large"},
        "tolerations": [{"key": "dedicated", "operator": "Exists"}],
        "affinity": {"podAntiAffinity": {}},
        "priorityClassName": "system-cluster-critical",
    },
    "service": {"type": "LoadBalancer", "port": 443, "annotations": {"internal": "true"}},
    "tls": {"gateway": {"dnsNames": ["tags.example.com"], "ipAddresses": ["192.0.2.1"]}},
    "networkPolicy": {"callers": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]},
    "monitoring": {"labels": {"release": "metrics"}, "dashboards": {"annotations": {"a": "b"}}},
    "models": {"createClaim": True, "storageClass": "nfs", "published": {"a": "v1", "b": "v2"}},
    "training": {"enabled": True, "dataClaim": "pictures", "schedule": "0 3 * * 0"},
    "library": {
        "photosClaim": "photos",
        "resultsClaim": "results",
        "annotate": {"enabled": True, "format": "xmp", "model": "a", "cache": True},
        "extract": {"enabled": True, "schedule": "0 4 * * 0"},
    },
}


def stand_in(kind):
    """Makes a kind of the Prometheus Operator's known, without its schema."""
    plural, group = kind.lower() + "s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def namespace(api, name):
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ["enforce", "warn"]}
    metadata = {"name": name, "labels": labels}
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    account = {"name": "default", "namespace": name}
    api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with api_server.start(tmp_path_factory.mktemp("cluster")) as server:
        for kind in ["ServiceMonitor", "PrometheusRule"]:
            server.create(stand_in(kind))
        namespace(server, "photos")
        namespace(server, "empty")
        yield server


def deploy(api, action, release, values, *more):
    """Installs or upgrades. Hooks are returned too, but not run: nothing here would finish them."""
    flags = ["--namespace", "photos", "--no-hooks", "--output", "yaml", *more]
    [result] = parse(helm(action, release, CHART, *flags, values=values, kubeconfig=api.kubeconfig))
    hooks = [hook["manifest"] for hook in result.get("hooks", [])]
    return parse("\n---\n".join([result["manifest"], *hooks]))


def elsewhere(resource):
    """A copy for a namespace in which its name is free."""
    return copy.deepcopy(resource) | {"metadata": resource["metadata"] | {"namespace": "empty"}}


def pod_of(workload):
    template = copy.deepcopy(pod_template(workload))
    metadata = template["metadata"] | {"name": "pod", "namespace": "empty"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def stored_secrets(api, resources):
    return {name: secret_files(api.get(s)) for name, s in of_kind(resources, "Secret").items()}


@pytest.fixture(scope="module")
def default(api):
    return deploy(api, "install", "tagbank", {})


def check_accepted(api, resources):
    """Returns the number of kinds of pod. Pod Security enforces only on pods themselves."""
    for resource in resources:
        api.create(elsewhere(resource), dry_run=True)
    workloads = [each for each in resources if each["kind"] in {"Deployment", "Job", "CronJob"}]
    for workload in workloads:
        api.create(pod_of(workload), dry_run=True)
        if job := workload["spec"].get("jobTemplate"):
            api.create(elsewhere(workload) | {"kind": "Job", "spec": job["spec"]}, dry_run=True)
    return len(workloads)


def test_the_default_is_accepted_and_finds_the_prometheus_operator(api, default):
    assert check_accepted(api, default) == 4
    for kind in ["ServiceMonitor", "PrometheusRule"]:
        assert api.get(of_kind(default, kind)["tagbank"])["spec"]


def test_all_in_one_is_accepted(api):
    assert check_accepted(api, deploy(api, "install", "small", {"allInOne": True})) == 1


def test_everything_is_accepted_under_the_most_awkward_release_name(api):
    release = "1.".ljust(53, "x")
    assert check_accepted(api, deploy(api, "install", release, EVERYTHING)) == 8


def test_the_server_refuses_what_is_broken(api, default):
    deployment = elsewhere(of_kind(default, "Deployment")["tagbank-gateway"])
    pod = pod_of(deployment)
    pod["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"] = True
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        api.create(pod, dry_run=True)
    deployment["spec"]["replica"] = 2
    with pytest.raises(RuntimeError, match="unknown field"):
        api.create(deployment, dry_run=True)
    mistyped = {"allInOne": True, "pods": {"tolerations": [{"operator": "Sometimes"}]}}
    with pytest.raises(RuntimeError, match="Unsupported value"):
        deploy(api, "install", "broken", mistyped | {"insecure": {"allowPlaintextCalls": True}})


def test_an_upgrade_keeps_secrets_added_keys_and_the_autoscalers_count(api, default):
    keys = base64.b64encode(b"the-first-key-of-two\nthe-second-key-of-two\n").decode()
    api.patch(of_kind(default, "Secret")["tagbank-api-keys"], {"data": {"keys": keys}})
    features = of_kind(default, "Deployment")["tagbank-features"]
    api.patch(features, {"spec": {"replicas": 7}})
    before = stored_secrets(api, default)
    assert len(before) == 4

    deploy(api, "upgrade", "tagbank", {"logLevel": "debug"})
    assert stored_secrets(api, default) == before
    upgraded = api.get(features)
    assert "--log-level=debug" in pod_template(upgraded)["spec"]["containers"][0]["args"]
    assert upgraded["spec"]["replicas"] == 7


def test_an_upgrade_renews_for_a_new_name_or_old_age_under_the_same_ca(api, default, tmp_path):
    aged = {"metadata": {"annotations": {"tagbank/renew-after": "1"}}}
    api.patch(of_kind(default, "Secret")["tagbank-backend-tls"], aged)
    before = stored_secrets(api, default)

    values = {"tls": {"gateway": {"dnsNames": ["tags.example.com"]}}}
    deploy(api, "upgrade", "tagbank", values, "--force-conflicts")  # With the patch above.
    after = stored_secrets(api, default)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"tagbank-gateway-tls", "tagbank-backend-tls"}
    (tmp_path / "ca.crt").write_bytes(before["tagbank-gateway-tls"]["ca.crt"])
    for name, host in [("gateway", "tags.example.com"), ("backend", "tagbank-backend")]:
        verify = ["openssl", "verify", "-CAfile", tmp_path / "ca.crt", "-verify_hostname", host]
        subprocess.run(verify, input=after[f"tagbank-{name}-tls"]["tls.crt"], check=True)
