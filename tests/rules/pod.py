"""The store and the evaluator's pod as processes on loopback, with the arguments that the chart gives them.

They need helm on PATH.
"""

import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from urllib.parse import urlencode

import yaml

from promstage.sandbox.client import Client
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from tests.support.objects import resource
from tests.support.programs import PROMETHEUS_3, binary

CHART = Path(__file__).parents[2] / "chart"
VALUES = "--set=cluster=clu,store.enabled=true,evaluator.enabled=true,alertmanager.enabled=true"
RESULTS_LIMIT = 5
OUTPUTS = (("ConfigMap", "rules-generated"), ("ConfigMap", "rule-evaluator"), ("Secret", "rules"))


class Pods:
    def __init__(self, processes, world):
        self._processes, self._world, self._root = processes, world, processes.directory
        command = ["helm", "template", CHART, VALUES, f"--set=evaluator.resultsLimit={RESULTS_LIMIT}"]
        rendered = yaml.safe_load_all(subprocess.check_output(command))
        self._objects = {f"{each['kind']}/{each['metadata']['name']}": each for each in rendered if each}
        ports = {name: free_port() for name in ("store", "vmalert", "alertmanager", "sidecar")}
        self.store, self.vmalert, self.alertmanager, self.sidecar = (
            Client(f"http://127.0.0.1:{port}") for port in ports.values()
        )
        self._ports, self.store_url = ports, f"http://127.0.0.1:{ports['store']}"
        self._replacements = {
            "promstage-store.gmp-system.svc:9090": f"127.0.0.1:{ports['store']}",
            "=:9090": f"=127.0.0.1:{ports['store']}",
            ":8880": f":{ports['vmalert']}",
            ":9093": f":{ports['alertmanager']}",
            "=/var/": f"={self._root}/var/",
            "=/etc/": f"={self._root}/etc/",
        }
        self._projected = {}
        for folder in ("etc/store", "var/run/promstage", "var/run/alertmanager", "var/lib"):
            (self._root / folder).mkdir(parents=True)

    def start_store(self):
        config = self._objects["ConfigMap/promstage-store"]["data"]["config.yaml"]
        (self._root / "etc/store/config.yaml").write_text(config)
        self._start(
            "store", [PROMETHEUS_3.server, *self._args("promstage-store", "prometheus")], self.store, "/-/ready"
        )

    def start_evaluator(self):
        self.sync_volumes()
        sidecar = [sys.executable, "-m", "promstage.sidecar", *self._args("rule-evaluator", "sidecar")]
        paths = ["--source=/etc/secrets", "--output=/var/run/promstage", "--evaluator-url=http://127.0.0.1:8880"]
        paths += ["--alertmanager-source=/etc/alertmanager/config.yaml"]
        paths += ["--alertmanager-output=/var/run/alertmanager/config.yaml"]
        sidecar += [*map(self._local, paths), f"--listen=127.0.0.1:{self._ports['sidecar']}"]
        subprocess.run([*sidecar, "--once"], check=True)
        vmalert = [binary("vmalert"), *self._args("rule-evaluator", "vmalert"), "-rule.evalDelay=0s"]
        self._start("vmalert", vmalert, self.vmalert, "/health", self._env("rule-evaluator", "vmalert"))
        alertmanager = [binary("alertmanager"), *self._args("rule-evaluator", "alertmanager")]
        self._start("alertmanager", alertmanager, self.alertmanager, "/-/ready")
        self._start("sidecar", sidecar, self.sidecar, "/readyz")
        self._create_pod()

    def sync_volumes(self):
        """Does what the kubelet does."""
        for volume, sources in (("secrets", OUTPUTS), ("alertmanager", [("Secret", "alertmanager")])):
            files = {key: value for source in sources for key, value in self._content(*source).items()}
            if files != self._projected.get(volume):
                project(self._root / "etc" / volume, files)
                self._projected[volume] = files

    def query(self, expression):
        reply = self.store.json("GET", f"/api/v1/query?{urlencode({'query': expression})}")
        return [each["metric"] for each in reply["data"]["result"]]

    def logs(self):
        return {path.stem: path.read_text()[-3000:] for path in self._root.glob("*.log")}

    def _content(self, kind, name):
        obj = self._world.get(resource("v1", kind, "gmp-system", name)) or {}
        decode = b64decode if kind == "Secret" else str.encode
        files = {key: decode(value) for key, value in obj.get("data", {}).items()}
        return files | {key: b64decode(value) for key, value in obj.get("binaryData", {}).items()}

    def _create_pod(self):
        deployment = self._objects["Deployment/rule-evaluator"]
        self._world.create(deployment)
        container = {"name": "a", "image": "a", "ports": [{"name": "sidecar", "containerPort": self._ports["sidecar"]}]}
        pod = resource("v1", "Pod", "gmp-system", "rule-evaluator-1-a", spec={"containers": [container]})
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "rule-evaluator-1", "uid": "1"}
        pod["metadata"] |= {"ownerReferences": [owner], "labels": deployment["spec"]["template"]["metadata"]["labels"]}
        self._world.create(pod)
        self._world.patch(pod, "status", status={"podIP": "127.0.0.1"})

    def _container(self, deployment, name):
        containers = self._objects[f"Deployment/{deployment}"]["spec"]["template"]["spec"]["containers"]
        return next(each for each in containers if each["name"] == name)

    def _args(self, deployment, container):
        return [self._local(argument) for argument in self._container(deployment, container)["args"]]

    def _env(self, deployment, container):
        return {each["name"]: each["value"] for each in self._container(deployment, container)["env"]}

    def _local(self, argument):
        for old, new in self._replacements.items():
            argument = argument.replace(old, new)
        return argument

    def _start(self, name, command, client, path, env=None):
        self._processes.await_ready(name, self._processes.spawn(name, command, env or {}), lambda: client.answers(path))
