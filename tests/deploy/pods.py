"""Running the chart's containers as processes on loopback, much as a kubelet would.

Only ports, mount paths and the names of Services are rewritten. `tagbank` is the entry point.
"""

import contextlib
import dataclasses
import itertools
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from tests.deploy.charts import Resource, of_kind, pod_template, secret_files, selects
from tests.support import paths, servers, web

_SERVICE = re.compile(r"([a-z0-9-]+)\.photos\.svc\.cluster\.local\.?:(\d+)")
_ADDRESS_FLAGS = {"--listen", "--http", "--admin", "--features", "--classifier", "--reasoner"}
_WILDCARD = re.compile(r"(--listen|--http|--admin)=0\.0\.0\.0:(\d+)")


@dataclasses.dataclass(frozen=True)
class Pod:
    container: Resource
    server: servers.Server
    addresses: dict[str, str]  # HOST:PORT, by the name of the container's port.

    def probe(self, kind: str) -> int:
        """The HTTP status of the startup, readiness or liveness probe."""
        action = self.container[f"{kind}Probe"]["httpGet"]
        return web.call(self.addresses[action["port"]], action["path"]).status


@dataclasses.dataclass
class Node:
    """Has a folder for each Secret and claim, and runs one pod of each Deployment."""

    folder: Path
    resources: list[Resource]
    pods: dict[str, Pod] = dataclasses.field(default_factory=dict)

    def claim(self, name: str) -> Path:
        path = self.folder / "claims" / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def secret(self, name: str) -> Path:
        path = self.folder / "secrets" / name
        if not path.exists():
            path.mkdir(parents=True)
            for file, content in secret_files(of_kind(self.resources, "Secret")[name]).items():
                (path / file).write_bytes(content)
        return path

    def resolve(self, name: str, port: int) -> str:
        """The address of the running pod behind a Service's port."""
        service = of_kind(self.resources, "Service")[name]["spec"]
        deployments = of_kind(self.resources, "Deployment")
        [pod] = [self.pods[n] for n in deployments if selects(service["selector"], deployments[n])]
        [target] = [each["targetPort"] for each in service["ports"] if each["port"] == port]
        return pod.addresses[target]

    def _command(
        self, spec: Resource, container: Resource, fields: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        env = {"TAGBANK_HOME": str(paths.home_folder())}  # The image's.
        for each in container.get("env", []):
            env[each["name"]] = (
                each.get("value") or fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
            )
        volumes = {
            each["name"]: self.secret(each["secret"]["secretName"])
            if "secret" in each
            else self.claim(each["persistentVolumeClaim"]["claimName"])
            for each in spec.get("volumes", [])
        }
        mounts = {m["mountPath"]: volumes[m["name"]] for m in container.get("volumeMounts", [])}

        def rewrite(argument: str) -> str:
            argument = re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], argument)
            if match := _WILDCARD.fullmatch(argument):
                return f"{match[1]}=127.0.0.1:0"
            flag, sign, value = argument.rpartition("=")
            if match := _SERVICE.fullmatch(value):
                return flag + sign + self.resolve(match[1], int(match[2]))
            if value.startswith("/"):
                [mount] = [each for each in mounts if Path(value).is_relative_to(each)]
                return f"{flag}{sign}{mounts[mount] / Path(value).relative_to(mount)}"
            if flag == "--features" and container["args"][0] == "extract":
                return argument  # There it takes the names of features.
            if flag in _ADDRESS_FLAGS:
                raise ValueError(f"{argument} would not be on loopback")
            return argument

        return [str(paths.BINARY), *map(rewrite, container["args"])], env

    @contextlib.contextmanager
    def _start(self, deployment: Resource) -> Iterator[Pod]:
        spec = pod_template(deployment)["spec"]
        [container] = spec["containers"]
        with servers.start(*self._command(spec, container, {})) as server:
            try:
                bound = {"--listen": server.address, "--admin": server.admin}
                if "http port is" in server.log():
                    bound["--http"] = server.http
                asked = [m for m in map(_WILDCARD.fullmatch, container["args"]) if m]
                ports = {int(match[2]): bound[match[1]] for match in asked}
                named = {each["name"]: ports[each["containerPort"]] for each in container["ports"]}
                yield Pod(container, server, named)
            finally:
                server.process.kill()  # SIGTERM would wait out the drain delay.

    @contextlib.contextmanager
    def running(self) -> Iterator[Node]:
        """Starts the Deployments, the gateway last, and waits until they are ready."""
        deployments = of_kind(self.resources, "Deployment")
        with contextlib.ExitStack() as stack:
            for name in sorted(deployments, key=lambda name: name.endswith("-gateway")):
                self.pods[name] = stack.enter_context(self._start(deployments[name]))
            servers.wait_until(lambda: all(p.probe("readiness") == 200 for p in self.pods.values()))
            yield self

    def run_job(self, workload: Resource, name: str) -> None:
        """Runs the containers of a Job, or of one made from a CronJob. Raises if one fails."""
        spec = pod_template(workload)["spec"]
        job = workload["spec"].get("jobTemplate", workload)["spec"]
        for index, container in itertools.product(
            range(job.get("completions", 1)), spec["containers"]
        ):
            fields = {"metadata.labels['batch.kubernetes.io/job-name']": name}
            if job.get("completionMode") == "Indexed":
                key = "metadata.annotations['batch.kubernetes.io/job-completion-index']"
                fields[key] = str(index)
            command, env = self._command(spec, container, fields)
            result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                raise RuntimeError(result.stderr)
