"""A control plane full of monitors, and ways to time an operator on it from outside."""

import json
import queue
import shlex
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import urllib3
import yaml

from monitoring.common.gzipped import unpacked
from monitoring.common.parts import files_of
from monitoring.kinds.crds import permissive_definitions
from promstage.sandbox.ports import free_port
from tests.parts.objects import reading_daemonset
from tests.support.objects import CONFIG_MAP, OPERATOR_CONFIG, daemonset, operator_config, pod_monitoring, resource
from tests.support.plane import AuditedPlane
from tests.support.world import IDENTITY, install_crds, path_of

OURS = shlex.join([str(Path(sys.executable).with_name("promstage")), "run"])
NAMESPACES = 50
ALL_MONITORS = "/apis/monitoring.googleapis.com/v1/podmonitorings"


def monitor(number, **endpoint):
    """A quarter have a numeric port, and a fifth a relabel rule."""
    endpoint["interval"] = ["15s", "30s", "1m"][number % 3]
    if not number % 4:
        endpoint["port"] = 8000 + number % 1000
    if not number % 5:
        rule = {"action": "drop", "sourceLabels": ["__name__"], "regex": f"service{number}_(debug|trace)_.+"}
        endpoint["metricRelabeling"] = [rule]
    return pod_monitoring(f"service-{number}", f"team-{number % NAMESPACES}", **endpoint)


def service_monitor(number, **endpoint):
    meta = monitor(number)["metadata"]
    spec = {"selector": {"matchLabels": {"app": meta["name"]}}, "endpoints": [{"port": "metrics", **endpoint}]}
    return resource("monitoring.coreos.com/v1", "ServiceMonitor", meta["namespace"], meta["name"], spec=spec)


def service(number, suffix=""):
    """One that `service_monitor(number)` selects."""
    meta, port = monitor(number)["metadata"], monitor(number)["spec"]["endpoints"][0]["port"]
    spec = {"clusterIP": "None", "selector": {"app": meta["name"] + suffix}}
    spec["ports"] = [{"name": "metrics", "port": 80, "targetPort": port}]
    made = resource("v1", "Service", meta["namespace"], meta["name"] + suffix, spec=spec)
    made["metadata"]["labels"] = {"app": meta["name"]}
    return made


def text_of(config_map):
    return unpacked(files_of(config_map).get("config.yaml", b"")).decode()


def show(**figures):
    print(
        json.dumps({name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}),
        flush=True,
    )


@contextmanager
def rig_with(monitors, more_crds=None, *, in_parts=False, **features):
    """With `in_parts`, the DaemonSet has a sidecar that can read parts."""
    with AuditedPlane() as plane:
        if more_crds:
            plane.kubectl("apply", "--server-side", "-f", more_crds)
        install_crds(plane)
        rig = Rig(plane)
        for name in ["gmp-system", "gmp-public", *(f"team-{n}" for n in range(NAMESPACES))]:
            rig.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        rig.create([reading_daemonset() if in_parts else daemonset()])
        rig.create([operator_config(features={"config": {"compression": "gzip"}, **features})])
        rig.create(map(monitor, range(monitors)))
        yield rig


class Rig:
    def __init__(self, plane):
        self.plane = plane
        self._pool = urllib3.PoolManager(ca_certs=str(plane.ca_file), maxsize=8, retries=False)
        self._operator = None

    def send(self, method, path, body=None, **options):
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.plane.token('admin')}", "Content-Type": media}
        reply = self._pool.request(
            method, self.plane.url + path, body=body and json.dumps(body), headers=headers, **options
        )
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.data[:300]}")
        return reply

    def create(self, objects):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda obj: self.send("POST", path_of(obj).rpartition("/")[0], obj), objects))

    def read_coreos_kinds(self, crds=None):
        crds = crds or yaml.dump_all(permissive_definitions())
        self.plane.kubectl("create", "--filename=-", stdin=crds)
        self.plane.kubectl("wait", "--for=condition=Established", "crd", "--all")
        self.send("PATCH", path_of(OPERATOR_CONFIG), {"sources": {"prometheusOperator": {"enabled": True}}})

    def edit(self, number, path):
        edited = monitor(number, path=path)
        self.send("PATCH", path_of(edited), {"spec": edited["spec"]})

    def start(self, command, *flags):
        listeners = [f"--{name}-addr=127.0.0.1:{free_port()}" for name in ("probe", "metrics")]
        return self.spawn([*shlex.split(command), *IDENTITY, *listeners, *flags])

    def spawn(self, argv):
        self._operator = self.plane.spawn("operator", argv, {"KUBECONFIG": str(self.plane.kubeconfig("operator"))})
        return Operator(self._operator)

    def check_operator(self):
        """Raises if the operator has exited by itself."""
        if self._operator and self._operator.poll() not in (None, -signal.SIGKILL):
            log = self.plane.audit_log.with_name("operator.log").read_text()
            raise RuntimeError(f"the operator exited with status {self._operator.returncode}:\n{log[-2000:]}")

    def config(self):
        return self.send("GET", path_of(CONFIG_MAP)).json()

    def await_statuses(self, count):
        """When they were all there. The audit log says when to look, as a list takes the API server's time."""
        while True:
            time.sleep(0.2)
            self.check_operator()
            if self.plane.audit_log.read_bytes().count(b'"subresource":"status"') >= count:
                asked = time.perf_counter()
                if self.send("GET", ALL_MONITORS).data.count(b'"ConfigurationCreateSuccess"') >= count:
                    return asked

    def writes(self, resource=""):
        entries = map(json.loads, self.plane.audit_log.read_text().split("\n")[:-1])
        written = (
            each["objectRef"]["resource"] for each in entries if each["verb"] in ("create", "update", "patch", "delete")
        )
        return sum(each != "leases" and resource in each for each in written)

    def arrivals(self, name="collector", plural="configmaps"):
        """Without a name, it watches all of the operator's namespace."""
        query = "watch=1&resourceVersion=0" + f"&fieldSelector=metadata.name%3D{name}" * bool(name)
        path = f"/api/v1/namespaces/gmp-system/{plural}?{query}"
        return Arrivals(self.send("GET", path, preload_content=False, timeout=None), self.check_operator)


class Arrivals:
    """The versions of a ConfigMap, each stamped when its last byte came and unpacked only later."""

    def __init__(self, stream, check_operator):
        self._lines, self._check_operator = queue.SimpleQueue(), check_operator
        threading.Thread(target=self._read, args=(stream,), daemon=True).start()

    def first(self, holds):
        """When the first version came for which `holds` is true. That version is then `latest`."""
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline:
            self._check_operator()
            with suppress(queue.Empty):
                stamp, line = self._lines.get(timeout=1)
                self.latest = json.loads(line)["object"]
                if holds(self.latest):
                    return stamp
        raise TimeoutError("the expected ConfigMap did not arrive in ten minutes")

    def _read(self, stream):
        with suppress(urllib3.exceptions.HTTPError, OSError):
            for line in stream:
                self._lines.put((time.perf_counter(), line))


class Operator:
    def __init__(self, child):
        self.child, self._process = child, psutil.Process(child.pid)

    def cpu_seconds(self):
        return sum(self._process.cpu_times()[:2])

    def peak_mib(self):
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def await_rest(self):
        while True:
            before = self.cpu_seconds()
            time.sleep(0.35)
            if self.cpu_seconds() - before < 0.025:
                return
