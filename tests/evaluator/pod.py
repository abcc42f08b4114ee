"""An evaluator's pod as processes on loopback, with the arguments that the chart gives it. It needs helm on PATH."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from urllib.parse import urlencode

import yaml

from kube.mutual_tls import Identity
from promstage.sandbox.client import Client
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.certificates.pods import Certificates
from tests.rules.objects import build, files, rejections
from tests.store.pruning import await_no_pruning
from tests.support.programs import PROMETHEUS_3, ROOT, binary
from tests.support.waiting import until

ADDRESS = re.compile(r"([\w.-]*):(1090\d|1909\d)\b")


class Program:
    def __init__(self, processes, name, command, port, ready="/-/ready"):
        self._processes, self._name, self._command, self._ready = processes, name, command, ready
        self.url = f"http://127.0.0.1:{port}"
        self.client, self.process = Client(self.url), None

    def start(self):
        self.process = self._processes.spawn(self._name, self._command, {"PYTHONPATH": str(ROOT)})
        self._processes.await_ready(self._name, self.process, lambda: self.client.answers(self._ready))
        return self

    def kill(self):
        end(self.process)

    def query(self, expression, **more):
        return self.client.json("GET", f"/api/v1/query?{urlencode({'query': expression, **more})}")["data"]["result"]


def prometheus(processes, name="prometheus", **config):
    """A Prometheus that takes remote writes."""
    path, port = processes.directory / f"{name}.yaml", free_port()
    path.write_text(json.dumps(config | {"storage": {"tsdb": {"out_of_order_time_window": "2h"}}}))
    flags = [
        f"--config.file={path}",
        f"--storage.tsdb.path={path.with_suffix('')}",
        "--web.enable-remote-write-receiver",
    ]
    flags += [f"--web.listen-address=127.0.0.1:{port}", "--web.external-url=https://graphs.example/prom"]
    program = Program(processes, name, [PROMETHEUS_3.server, *flags, "--web.route-prefix=/"], port)
    program.write_url = f"{program.url}/api/v1/write"
    return program


class Receive(Program):
    def start(self):
        await_no_pruning()
        return super().start()


class Pod:
    """`stores` has a Thanos Receive for each of the chart's. They do not replicate, so a test writes to each.

    With `first`, it is the second pod of that one's StatefulSet, and uses its stores.
    """

    def __init__(self, processes, *values, sidecar_flags=(), first=None):
        self._processes, self._root = processes, processes.directory
        self.name = f"rule-evaluator-{int(bool(first))}"
        settings = ["cluster=clu,store.enabled=true,evaluator.enabled=true,evaluator.queryOffset=0s", *values]
        rendered = subprocess.check_output(
            ["helm", "template", ROOT / "chart", *(f"--set={each}" for each in settings)]
        )
        (self.workload,) = (
            each
            for each in yaml.load_all(rendered, yaml.CSafeLoader)
            if each and (each["kind"], each["metadata"]["name"]) == ("StatefulSet", "rule-evaluator")
        )
        spec = self.workload["spec"]["template"]["spec"]
        self._ports = first._ports if first else defaultdict(free_port)
        args = {
            each["name"]: list(map(self.local, each["args"])) for each in spec["initContainers"] + spec["containers"]
        }
        self.port, self.reports_port = self.port_of(19091), self.port_of(19095)
        self.certificates = first.certificates if first else Certificates(self._root)
        self.certificates.mount(self._root / "etc/promstage/tls", Identity.EVALUATOR)
        tls = self.certificates.client(Identity.OPERATOR, Identity.EVALUATOR)
        self.reports = Client(f"https://127.0.0.1:{self.reports_port}", tls=tls)
        sidecar = [sys.executable, "-m", "tests.evaluator.sidecar", *args["sidecar"], *sidecar_flags]
        self.sidecar = Program(processes, "sidecar", sidecar, self.port, "/healthz")
        self.rule = Program(processes, "rule", [binary("thanos"), *args["rule"]], self.port_of(10902))
        self.query = Program(processes, "query", [binary("thanos"), *args.get("query", ())], self.port_of(10904))
        self._has_query = "query" in args
        self.stores = [self._receive(each) for each in args["sidecar"] if each.startswith("--store=") and not first]
        (self._root / "var/lib/evaluator").mkdir(parents=True)
        self.mount({})

    def start(self):
        for program in (*self.stores, self.sidecar, self.rule, *([self.query] if self._has_query else [])):
            if not program.process:
                program.start()
        return self

    def port_of(self, number):
        return self._ports[self.name, str(number)]

    def mount(self, content):
        project(self._root / "etc/secrets", content)

    def publish(self, *objects, **how):
        """Does the work of the operator and the kubelet. Returns the hash of the rules."""
        stored = build(*objects, **how)
        assert rejections(stored) == {}
        self.mount({name: self.local(text).encode() for name, text in files(stored).items()})
        return stored.hash

    def status(self):
        return self.reports.json("GET", "/status")

    def results(self):
        """For each object that has been evaluated, the error of each rule that fails."""
        if not self.reports.answers("/rules"):
            return {}
        objects = self.reports.json("GET", "/rules")["objects"]
        return {key: {each["rule"]: each["error"] for each in failing} for key, failing in objects.items()}

    def await_failure(self, key, rule):
        return until(lambda: self.results().get(key, {}).get(rule))

    def _receive(self, flag):
        address, port, write_port = flag.partition("=")[2], free_port(), free_port()
        flags = [f"--grpc-address={address}", f"--http-address=127.0.0.1:{port}", f"--tsdb.path={self._root}/{port}"]
        flags += [f"--remote-write.address=127.0.0.1:{write_port}", f'--label=promstage_replica="{port}"']
        flags += [f"--receive.capnproto-address=127.0.0.1:{free_port()}"]
        tls = self.certificates.volume_of(Identity.STORE)
        files = {"cert": "tls.crt", "key": "tls.key", "client-ca": "ca.crt"}
        flags += [f"--grpc-server-tls-{name}={tls / file}" for name, file in files.items()]
        flags += ["--receive.tenant-label-name=promstage_tenant", "--tsdb.out-of-order.time-window=2h"]
        program = Receive(self._processes, f"receive-{port}", [binary("thanos"), "receive", *flags], port)
        program.write_url = f"http://127.0.0.1:{write_port}/api/v1/receive"
        return program

    def local(self, text):
        """Each address of the chart gets a free port, and each of its folders is put below the test's own."""

        def on_loopback(match):
            host = match[1].partition(".rule-evaluator.")[0] if match[1].endswith(".svc") else self.name
            return f"{'localhost' if match[1].startswith('rule-') else '127.0.0.1'}:{self._ports[host, match[2]]}"

        text = ADDRESS.sub(on_loopback, text).replace("$(POD_NAME)", self.name)
        return re.sub(r"(?<=[=\"])/(var|etc)/", rf"{self._root}/\1/", text)
