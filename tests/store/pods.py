"""The store's pods as processes on loopback, with the commands that the chart gives them. They need helm on PATH.

Each workload that holds no data runs one pod, which has the workload's name.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict

import yaml

from cluster.certificates.names import DNS_NAMES
from kube.mutual_tls import Identity
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.certificates.pods import Certificates
from tests.store.api import StoreApi, page
from tests.store.pruning import await_no_pruning
from tests.support.programs import ROOT, binary
from tests.support.waiting import until

PROXY, QUERY, GATEWAY, COMPACTOR = (
    "promstage-store",
    "promstage-gateway",
    "promstage-store-gateway",
    "promstage-compactor-0",
)
RECEIVES = ["promstage-receive-0", *(f"promstage-receive-extra-{number}" for number in range(3))]
_COMPONENT = "app.kubernetes.io/component"
_ADDRESS = re.compile(r"(?:([a-z0-9.-]+)\.gmp-system\.svc|127\.0\.0\.1|(?<==)):(\d{4,5})")


class StorePods:
    """`api` writes as a collector does, and queries as the operator does, at the gateway's pod QUERY.

    `kubeconfig` is the gateway's. Without one, it has no API server and serves only the operator.
    """

    def __init__(self, processes, kubeconfig=None):
        self.processes = processes
        self.workloads, self._specs, self._running = [], {}, {}
        self._ports = defaultdict(free_port)
        self._env = {"KUBECONFIG": str(kubeconfig or _kubeconfig_of_nothing(processes.directory))}
        self.certificates = Certificates(processes.directory)
        self.api = StoreApi(
            url=f"https://127.0.0.1:{self.port(PROXY, 9090)}",
            tls=self.certificates.client(Identity.COLLECTOR, Identity.STORE),
            query_url=f"https://127.0.0.1:{self.port(QUERY, 19095)}",
            query_tls=self.certificates.client(Identity.OPERATOR, Identity.GATEWAY),
        )

    def install(self, others=None, **values):
        """Do what `helm upgrade --install --wait` does with these values under `store`, and `others` beside it."""
        values = {"cluster": "clu", "store": {"enabled": True} | values} | (others or {})
        command = ["helm", "template", ROOT / "chart", "--values=-"]
        rendered = yaml.safe_load_all(subprocess.check_output(command, input=json.dumps(values), text=True))
        workloads = [each for each in rendered if each and each["kind"] in ("Deployment", "StatefulSet")]
        self.workloads = [each for each in workloads if _is_of_store(each["metadata"])]
        old, self._specs = (
            self._specs,
            {pod: _template(each)["spec"] for each in self.workloads for pod in pod_names(each)},
        )
        for pod in list(self._running):
            if old[pod] != self._specs.get(pod):
                self.stop(pod)
        stopped = [pod for pod in self._specs if pod not in self._running]
        # Query starts last, or it would need some seconds to connect.
        self.start(*(pod for pod in stopped if pod != QUERY))
        self.start(*(pod for pod in stopped if pod == QUERY))
        self.await_connected()

    def start(self, *pods):
        for pod in pods:
            spec = self._specs[pod]
            for container in spec.get("initContainers", []):
                self.volume(pod).mkdir(parents=True, exist_ok=True)
                subprocess.run(self._command(pod, container), check=True)
            await_no_pruning()
            self._running[pod] = [
                self.processes.spawn(f"{pod}.{each['name']}", self._command(pod, each), self._env)
                for each in spec["containers"]
            ]
        for pod in pods:
            for container, child in zip(self._specs[pod]["containers"], self._running[pod], strict=True):
                self._await_ready(pod, container, child)

    def pre_stop(self, pod):
        """Start the pod's preStop hook, which `stop` leaves out."""
        command = self._specs[pod]["containers"][0]["lifecycle"]["preStop"]["exec"]["command"]
        return self.processes.spawn(f"{pod}.pre-stop", [self._local(pod, word) for word in command])

    def stop(self, pod):
        for child in self._running[pod]:
            child.terminate()
        for child in self._running.pop(pod):
            child.wait(120)

    def kill(self, pod):
        for child in self._running.pop(pod):
            end(child)

    def await_connected(self):
        """Wait until Query reaches every endpoint."""
        until(lambda: self.api.is_complete(), 120)

    def children(self, pod):
        return self._running[pod]

    def port(self, pod, number):
        return self._ports[pod, number]

    def public_ports(self, pod):
        """The ports at which the chart has it listen on the pod's address. Here, all are on loopback."""
        arguments = (argument for each in self._specs[pod]["containers"] for argument in each["args"])
        found = (re.search(r"(?:address|listen)=(?!127\.0\.0\.1:).*:(\d+)$", each) for each in arguments)
        return {int(each[1]) for each in found if each}

    def url(self, pod, number):
        return f"http://127.0.0.1:{self.port(pod, number)}"

    def volume(self, pod):
        return self.processes.directory / pod / "var/lib/store/default"

    @property
    def bucket_config(self):
        """Write this file before an install with object storage."""
        return self.processes.directory / "objstore.yml"

    def logs(self):
        return {path.stem: path.read_text()[-3000:] for path in sorted(self.processes.directory.glob("*.log"))}

    def _await_ready(self, pod, container, child):
        probe = container.get("readinessProbe", container["startupProbe"])["httpGet"]
        numbers = {each["name"]: each["containerPort"] for each in container.get("ports", ())}
        number = numbers.get(probe["port"], probe["port"])
        url = self.url(pod, number) + probe["path"]
        self.processes.await_ready(f"{pod}.{container['name']}", child, lambda: page(url)[0] == 200)

    def _command(self, pod, container):
        program = [sys.executable, *container["command"][1:]] if "command" in container else [binary("thanos")]
        at_once = ["--restart-gap=0"] if program[-1] in ("promstage.store.sidecar", "promstage.store.proxy") else []
        return [*program, *(self._local(pod, argument) for argument in container["args"]), *at_once]

    def _local(self, pod, argument):
        argument = _ADDRESS.sub(lambda found: f"127.0.0.1:{self.port(found[1] or pod, int(found[2]))}", argument)
        argument = argument.replace("=/var/", f"={self.processes.directory}/{pod}/var/")
        for volume in (each for each in self._specs[pod].get("volumes", ()) if each["name"] == "tls"):
            folder = self.certificates.volume_of(DNS_NAMES[volume["secret"]["secretName"]])
            argument = argument.replace("/etc/promstage/tls", str(folder))
        return argument.replace("/etc/bucket/objstore.yml", str(self.bucket_config)).replace("$(POD_NAME)", pod)


def _is_of_store(metadata):
    return metadata["labels"].get(_COMPONENT) == "store" or metadata["name"] == QUERY


def _kubeconfig_of_nothing(folder):
    context = {"name": "none", "context": {"cluster": "none", "user": "none"}}
    cluster = {"name": "none", "cluster": {"server": f"http://127.0.0.1:{free_port()}"}}
    config = {
        "current-context": "none",
        "contexts": [context],
        "clusters": [cluster],
        "users": [{"name": "none", "user": {}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


def _template(workload):
    return workload["spec"]["template"]


def pod_names(workload):
    name = workload["metadata"]["name"]
    if workload["kind"] == "Deployment":
        return [name]
    return [f"{name}-{number}" for number in range(workload["spec"]["replicas"])]
