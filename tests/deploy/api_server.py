"""A real etcd and kube-apiserver on loopback. No controller or kubelet acts on what they hold."""

import contextlib
import dataclasses
import http.client
import json
import secrets
import ssl
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.deploy.charts import Resource
from tests.support import servers, tls

_START_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class ApiServer:
    port: int
    token: str
    authority: Path
    kubeconfig: Path

    def request(self, method: str, path: str, body: Resource | None = None) -> Resource:
        """The answer's JSON. Raises with the server's message, if it refuses or even warns."""
        context = ssl.create_default_context(cafile=self.authority)
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": f"application/{kind}"}
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=context)
        with contextlib.closing(connection):
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            text = response.read().decode()
        if response.status >= 300 or response.getheader("Warning"):
            raise RuntimeError(f"{response.getheader('Warning', '')} {text}")
        answer: Resource = {} if text == "ok" else json.loads(text)
        return answer

    def create(self, resource: Resource, *, dry_run: bool = False) -> Resource:
        """Unknown fields are refused."""
        query = "?fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", collection(resource) + query, resource)

    def get(self, resource: Resource) -> Resource:
        return self.request("GET", f"{collection(resource)}/{resource['metadata']['name']}")

    def patch(self, resource: Resource, change: Resource) -> Resource:
        path = f"{collection(resource)}/{resource['metadata']['name']}"
        return self.request("PATCH", path, change)


def collection(resource: Resource) -> str:
    version, namespace = resource["apiVersion"], resource["metadata"].get("namespace")
    plural = resource["kind"].lower().replace("policy", "policie") + "s"
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}"


def _write_credentials(server: ApiServer, folder: Path) -> None:
    (folder / "tokens.csv").write_text(f"{server.token},admin,1,system:masters\n")
    cluster = {
        "server": f"https://127.0.0.1:{server.port}",
        "certificate-authority": str(server.authority),
    }
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": server.token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    server.kubeconfig.touch(mode=0o600)
    server.kubeconfig.write_text(json.dumps(config))


@contextlib.contextmanager
def start(folder: Path) -> Iterator[ApiServer]:
    """Keeps its data, credentials and log in `folder`."""
    port, client_port, peer_port = servers.free_ports(3)
    authority = tls.Authority(folder / "ca")
    cert, key = authority.issue("api")
    server = ApiServer(port, secrets.token_hex(), authority.cert, folder / "kubeconfig")
    _write_credentials(server, folder)
    store, peer = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
    etcd = [
        "etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    api = [
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",  # An endpoint may not be on loopback.
        f"--secure-port={port}",
        f"--tls-cert-file={cert}",
        f"--tls-private-key-file={key}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=test",
        f"--service-account-key-file={cert}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.96.0.0/16",
    ]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("wb"))
        processes = []
        for command in [etcd, api]:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)

        def ready() -> bool:
            if any(each.poll() is not None for each in processes):
                raise RuntimeError((folder / "log").read_text()[-4000:])
            try:
                server.request("GET", "/readyz")
            except OSError, RuntimeError:
                return False
            return True

        servers.wait_until(ready, _START_SECONDS)
        yield server
