"""A collector's pod as processes on loopback, with the arguments and the permissions that the chart gives it."""

import json
import re
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

import yaml

from kube.mutual_tls import Identity
from monitoring.common.sizes import byte_size
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.collectors.node import NODE, for_loopback
from tests.sandbox.waiting import until
from tests.support.certificates import certificate_of, contents
from tests.support.programs import ROOT, binary

NODES, CLUSTER = "DaemonSet/collector", "Deployment/collector-cluster"
_PORTS = {"prom-metrics": 19090, "sidecar": 19091, "web": 19092, "spool": 19093, "reports": 19095}
_PORTS |= {"health": 13133, "telemetry": 8888}
_ACCESS_KINDS = ("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@cache
def rendered(program, *settings):
    """The chart's objects by kind and name."""
    options = program.options
    values = [f"collector={options.collector}", f"prometheus.version={options.prometheus_version}", *settings]
    flags = [f"--set={each}" for each in ("cluster=clu", "clusterCollector.enabled=true", *values)]
    text = subprocess.check_output(["helm", "template", ROOT / "chart", *flags], text=True)
    objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in objects}


@contextmanager
def collectors_access(plane, program):
    """The chart's service accounts and roles for the collectors."""
    access = (each for each in rendered(program).values() if each["kind"] in _ACCESS_KINDS)
    items = [each for each in access if each["metadata"]["labels"]["app.kubernetes.io/name"].startswith("collector")]
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    plane.kubectl("create", "--validate=false", "-f", "-", stdin=listed)
    try:
        yield
    finally:
        plane.kubectl("delete", "--ignore-not-found", "--wait=false", "-f", "-", stdin=listed)


def token_of(plane, account, *audiences):
    path = f"/api/v1/namespaces/gmp-system/serviceaccounts/{account}/token"
    return plane.api.json("POST", path, {"spec": {"audiences": audiences}})["status"]["token"]


def unverified():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def get(port, path, tls=None, headers=None):
    """The status and the text of the reply. The status is 0 when there is none."""
    connection = HTTPSConnection("127.0.0.1", port, context=tls) if tls else HTTPConnection("127.0.0.1", port)
    try:
        with closing(connection):
            connection.request("GET", path, headers=headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
    except (OSError, HTTPException):
        return 0, ""


class ChartPod:
    """With `is_quick`, Prometheus finds targets and sends samples sooner than it does in a cluster."""

    def __init__(self, processes, plane, program, workload, *settings, is_quick=True):
        self._is_quick = is_quick
        self.spec = rendered(program, *settings)[workload]["spec"]["template"]["spec"]
        self.ports, self.running = {name: free_port() for name in _PORTS}, {}
        self._processes, self._plane, self._program = processes, plane, program
        self._containers = {each["name"]: each for each in self.spec["initContainers"] + self.spec["containers"]}
        self.token = token_of(plane, self.spec["serviceAccountName"])
        project(self.volume("account"), {"token": self.token.encode(), "ca.crt": plane.ca_file.read_bytes()})
        project(self.volume("tls"), contents()["promstage-tls-collector"])
        kubeconfig = json.loads(plane.kubeconfig().read_text())
        kubeconfig["users"][0]["user"]["token"] = self.token
        self._kubeconfig = self.volume("discovery") / "kubeconfig"
        self._kubeconfig.write_text(json.dumps(kubeconfig))

    def volume(self, name):
        folder = self._processes.directory / name
        folder.mkdir(exist_ok=True)
        return folder

    def publish(self, config):
        ports = self.ports["health"], self.ports["telemetry"]
        config = for_loopback(config, self._kubeconfig, self.volume("outputs"), *ports, is_quick=self._is_quick)
        config = config.replace(f"{_ACCOUNT}/ca.crt".encode(), bytes(self._plane.ca_file))
        key = "collector.yaml" if self._program.options.collector == "otel" else "config.yaml"
        project(self.volume("outputs"), {key: config})

    def start(self):
        assert self._run("first-config").wait(60) == 0, self.log("first-config")
        for container in self.spec["containers"]:
            self.running[container["name"]] = self._run(container["name"])
        for name, process in self.running.items():
            self._processes.await_ready(name, process, lambda name=name: self.passes(name, "startupProbe"))
        until(lambda: self.passes(self._program.options.collector, "readinessProbe"))
        return self

    def restart(self, container):
        end(self.running[container])
        self.running[container] = self._run(container)

    def memory_limit(self, container):
        return byte_size(self._containers[container]["resources"]["limits"]["memory"])

    def passes(self, container, probe):
        request = self._containers[container][probe]["httpGet"]
        return get(self.ports[request["port"]], request["path"])[0] == 200

    def report(self, path, caller=Identity.OPERATOR):
        return get(self.ports["reports"], path, certificate_of(caller).client(Identity.COLLECTOR))

    def log(self, container):
        return (self._processes.directory / f"{container}.log").read_text()

    def listening_ports(self):
        """Every TCP port that one of its processes has open, whatever the chart declares."""
        folders = [Path(f"/proc/{each.pid}/fd") for each in self.running.values()]
        sockets = {file.resolve().name for folder in folders for file in folder.iterdir()}
        rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:])
        return {int(row[1][-4:], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}

    def _run(self, name):
        container, is_otel = self._containers[name], self._program.options.collector == "otel"
        arguments = [self._on_loopback(each, container) for each in container["args"]]
        if "command" in container:
            argv = [sys.executable, "-m", "promstage.sidecar", *arguments, f"--tls={self.volume('tls')}"]
            argv.append(f"--service-account={self.volume('account')}")
            argv += [f"--collector-url=http://127.0.0.1:{self.ports['health']}"] * is_otel
        elif is_otel:
            argv = [binary("otelcol"), *arguments]
        else:
            argv = [
                binary(self._program.name),
                *arguments,
                *["--scrape.discovery-reload-interval=100ms"] * self._is_quick,
            ]
        api_server = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": self._plane.url.split(":")[2]}
        # In a container, Prometheus sets this from the limit of its cgroup.
        limit = {"GOMEMLIMIT": str(int(self.memory_limit(name) * 0.9))} if name == "prometheus" else {}
        own = {each["name"]: each["value"] for each in container.get("env", ()) if "value" in each}
        return self._processes.spawn(name, argv, {"NODE_NAME": NODE, **api_server, **limit, **own})

    def _on_loopback(self, argument, container):
        argument = argument.replace("=/dev/", f"={self.volume('dev')}/")
        for mount in container["volumeMounts"]:
            argument = argument.replace(f"={mount['mountPath']}", f"={self.volume(mount['name'])}")
        ports = {str(number): self.ports[name] for name, number in _PORTS.items()}
        return re.sub(r"(?:127\.0\.0\.1)?:(\d+)$", lambda match: f"127.0.0.1:{ports[match[1]]}", argument)
