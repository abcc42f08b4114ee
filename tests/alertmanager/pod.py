"""Alertmanager's pods as processes on loopback, with the arguments and the volumes that the chart gives them.

They need helm on PATH.
"""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import cache

import yaml

from kube.mutual_tls import Identity
from promstage.sandbox.client import Client
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.alertmanager.objects import CONFIG_MAP
from tests.certificates.pods import Certificates, create_pod
from tests.support.programs import ROOT, binary
from tests.support.waiting import until

NAME = "promstage-alertmanager"
_PORTS = {"api": 9093, "gossip": 9094, "alerts": 9095, "checker": 9096, "sidecar": 19091, "reports": 19095}
# The gossip settles after 40 of these intervals.
QUICK = ("--cluster.gossip-interval=50ms",)


@cache
def rendered(memory=None, **values):
    """The chart's objects by kind and name. `values` are Alertmanager's."""
    values |= {"resources": {"limits": {"memory": memory}}} if memory else {}
    settings = json.dumps({"cluster": "clu", "alertmanager": {"enabled": True, "replicas": 3, **values}})
    text = subprocess.check_output(["helm", "template", ROOT / "chart", "--values=-"], input=settings, text=True)
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in yaml.safe_load_all(text) if each}


class Pod:
    """`peers` are the pods that the name of the Service resolves to, besides this one."""

    def __init__(self, processes, replica=0, peers=(), extra_args=(), memory=None):
        objects = rendered(memory, extraArgs=(*QUICK, *extra_args))
        self.workload = objects[f"StatefulSet/{NAME}{'-extra' if replica else ''}"]
        self.name = f"{self.workload['metadata']['name']}-{max(replica - 1, 0)}"
        self.ports = {name: free_port() for name in _PORTS}
        self.peers, self.running, self._processes = list(peers), {}, processes
        self.certificates = Certificates(processes.directory / self.name)
        self.certificates.mount(self.volume("tls"), Identity.ALERTMANAGER)
        self.api, self.checker = (self.client(port, Identity.ALERTMANAGER) for port in ("api", "checker"))
        self.sidecar = Client(f"http://127.0.0.1:{self.ports['sidecar']}")
        spec = self.workload["spec"]["template"]["spec"]
        self._containers = {each["name"]: each for each in spec["initContainers"] + spec["containers"]}
        project(self.volume("source"), {})

    def client(self, port, caller):
        return Client(
            f"https://127.0.0.1:{self.ports[port]}", tls=self.certificates.client(caller, Identity.ALERTMANAGER)
        )

    def install(self, world):
        """Creates what the chart and Kubernetes would, so that an operator finds this pod."""
        world.create(CONFIG_MAP)
        create_pod(world, self.workload, {"reports": self.ports["reports"]})

    def volume(self, name):
        folder = self._processes.directory / self.name / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def start(self):
        self.prepare()
        return self.start_containers()

    def prepare(self):
        for volume in ("config", "checker-config", "tls-config"):
            for path in self.volume(volume).iterdir():
                path.unlink()
        self.run("prepare")

    def start_containers(self):
        assert self.running.pop("prepare").wait(60) == 0
        for name in ("alertmanager", "checker", "sidecar"):
            self.run(name)
        until(lambda: self.sidecar.answers("/readyz"))
        return self

    def run(self, container):
        is_ours = "command" in self._containers[container]
        program = [sys.executable, "-m", "promstage.sidecar"] if is_ours else [binary("alertmanager")]
        arguments = self._arguments(self._containers[container])
        if is_ours:
            arguments += [f"--listen{flag}=127.0.0.1:{self.ports[port]}" for flag, port in _LISTENERS]
            arguments += [f"--alertmanager-url={self.api.url}", f"--checker-url={self.checker.url}"]
        self.running[container] = self._processes.spawn(f"{self.name}-{container}", [*program, *arguments])

    def kill(self):
        while self.running:
            end(self.running.popitem()[1])

    def status(self):
        return self.client("reports", Identity.OPERATOR).json("GET", "/status")

    def config(self):
        return self.api.json("GET", "/api/v2/status")["config"]["original"]

    def send(self, name, **labels):
        alerts = [{"labels": {"alertname": name, **labels}}]
        self.client("alerts", Identity.EVALUATOR)._send("POST", "/api/v2/alerts", alerts)

    def silence(self, name):
        now = datetime.now(UTC)
        times = {"startsAt": now.isoformat(), "endsAt": (now + timedelta(hours=1)).isoformat()}
        matchers = [{"name": "alertname", "value": name, "isRegex": False}]
        self.api.json("POST", "/api/v2/silences", {"matchers": matchers, "createdBy": "a", "comment": name, **times})

    def silences(self):
        return sorted(each["comment"] for each in self.api.json("GET", "/api/v2/silences"))

    def _arguments(self, container):
        mounts = {each["mountPath"]: self.volume(each["name"]) for each in container["volumeMounts"]}
        arguments = []
        for flag, _, value in (each.partition("=") for each in container["args"]):
            if flag == "--cluster.peer":
                arguments += [f"{flag}=127.0.0.1:{each.ports['gossip']}" for each in (self, *self.peers)]
            elif flag == "--claim":  # These pods have no API server.
                continue
            elif flag == "--peers":
                arguments.append(f"{flag}=127.0.0.1:{(self.peers or [self])[0].ports['sidecar']}")
            else:
                value = value.replace("$(POD_IP)", "127.0.0.1").replace("$(POD_NAME)", self.name)
                for name, port in _PORTS.items():
                    value = value.replace(f":{port}", f":{self.ports[name]}") if value.endswith(f":{port}") else value
                mount = next((each for each in mounts if value.startswith(each)), None)
                value = f"{mounts[mount]}{value.removeprefix(mount)}" if mount else value
                arguments.append(flag if flag == "--once" else f"{flag}={value}")
        return arguments


_LISTENERS = (("", "sidecar"), ("-alerts", "alerts"), ("-reports", "reports"))
