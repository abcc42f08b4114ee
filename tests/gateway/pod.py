"""A gateway and a store as the chart runs them, with the chart's roles on a real API server. They need helm on PATH."""

import json
import subprocess
from dataclasses import dataclass
from urllib.parse import urlencode

import yaml

from promstage.gateway.tokens import AUDIENCE
from tests.store.api import page
from tests.store.pods import QUERY, StorePods
from tests.support.objects import resource
from tests.support.programs import ROOT
from tests.support.waiting import until
from tests.support.world import path_of

RBAC = "rbac.authorization.k8s.io"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@dataclass(frozen=True)
class Caller:
    """Each method returns the status and the JSON of the answer."""

    url: str
    token: str

    def get(self, path, *pairs, **parameters):
        return self.send("GET", f"{path}?{urlencode([*pairs, *parameters.items()])}")

    def post(self, path, *pairs, **parameters):
        return self.send("POST", path, urlencode([*pairs, *parameters.items()]), FORM)

    def send(self, method, path, body=None, headers=None):
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | (headers or {})
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        status, text = page(self.url + path, body, headers, method=method)
        return status, json.loads(text) if text.startswith(("{", "[")) else text


class Gateway:
    """`values` are the chart's. Use it in a `with` block, which ends by deleting its roles."""

    def __init__(self, world, processes, server=None, **values):
        self.world, self._processes, self._server, self._created = world, processes, server, []
        self._values = {"alertmanager": {"enabled": True}, "evaluator": {"enabled": False}} | values

    def __enter__(self):
        store = self._values.pop("store", {})
        settings = json.dumps({"cluster": "clu", "store": {"enabled": True}} | self._values)
        command = ["helm", "template", ROOT / "chart", "--values=-", "--show-only=templates/gateway-rbac.yaml"]
        self._objects = list(
            filter(None, yaml.safe_load_all(subprocess.check_output(command, input=settings, text=True)))
        )
        self.create(*self._objects)
        config = json.loads(self.world.plane.kubeconfig("restricted", self._server).read_text())
        config["users"][0]["user"] = {"token": self.token("gmp-system", "promstage-gateway", audience=None)}
        kubeconfig = self._processes.directory / "gateway.kubeconfig"
        kubeconfig.write_text(json.dumps(config))
        self.pods = StorePods(self._processes, kubeconfig)
        self.pods.install(self._values, **store)
        self.url, self.https_port = self.pods.url(QUERY, 9090), self.pods.port(QUERY, 9443)
        self.admin = Caller(self.url, self.token("gmp-system", "promstage-admin"))
        return self

    def __exit__(self, *_):
        for obj in reversed(self._created):
            if self.world.get(obj):
                self.world.api.json("DELETE", path_of(obj), {"gracePeriodSeconds": 0})

    def create(self, *objects):
        missing = [each for each in objects if not self.world.get(each)]
        self._created += missing
        self.world.create(*missing)

    def token(self, namespace, account, audience=AUDIENCE, **spec):
        account = resource("v1", "ServiceAccount", namespace, account)
        self.create(account)
        spec |= {"audiences": [audience] if audience else []}
        return self.world.api.json("POST", path_of(account, "token"), {"spec": spec})["status"]["token"]

    def bind(self, namespace, role, subject):
        """No controller aggregates roles here, so this binds those of the chart that `role` would have."""
        label = f"{RBAC}/aggregate-to-{role}"
        bindings = []
        for name in (each["metadata"]["name"] for each in self._objects if label in each["metadata"]["labels"]):
            binding = resource(f"{RBAC}/v1", "RoleBinding", namespace, f"{subject['name']}-{name}", subjects=[subject])
            bindings.append(binding | {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}})
        self.create(*bindings)
        return bindings

    def member(self, namespace, role="edit"):
        """A caller with that role in the namespace, whose paths start below /namespaces/NAMESPACE."""
        self.bind(namespace, role, {"kind": "ServiceAccount", "namespace": namespace, "name": role})
        caller = Caller(f"{self.url}/namespaces/{namespace}", self.token(namespace, role))
        until(lambda: caller.get("/api/v1/status/buildinfo")[0] == 200)
        return caller

    def add_peer(self, label, name, port_name, port, *sidecar_flags):
        """Tells the gateway of a ready pod that listens on loopback."""
        container = {"name": "main", "image": "main", "ports": [{"name": port_name, "containerPort": port}]}
        container["command"] = ["promstage-sidecar", *sidecar_flags]
        pod = resource("v1", "Pod", "gmp-system", name, spec={"containers": [container]})
        pod["metadata"]["labels"] = {"app.kubernetes.io/name": label}
        self.create(pod)
        ready = [{"type": "Ready", "status": "True"}]
        self.world.patch(pod, "status", status={"podIP": "127.0.0.1", "conditions": ready})
