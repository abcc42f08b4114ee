"""A real control plane with the CRDs, the real operator as a process, and ways to look at both."""

import base64
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import yaml

from cluster.observed import resource_of
from kube import resources
from kube.resources import Resource
from monitoring.common.gzipped import unpacked
from monitoring.common.parts import COPIED_KEY_PREFIXES, FORMAT_KEY, SEALING_KEY, IncompleteError, assemble, files_of
from monitoring.credentials.sealing import unseal
from monitoring.kinds.crds import definitions
from monitoring.kinds.registry import resource_types
from promstage.sandbox.client import RequestError
from status.summary import SUMMARY_ANNOTATION
from tests.support.api import METADATA_LIST, Api
from tests.support.invariants import check_status, condition
from tests.support.objects import COLLECTION, CONFIG_MAP, LEASE, OPERATOR_CONFIG
from tests.support.operators import Operator
from tests.support.waiting import until

PROMSTAGE = [sys.executable, "-m", "promstage"]
IDENTITY = ["--project-id=proj", "--location=loc", "--cluster=clu"]
_GROUP = "/apis/monitoring.googleapis.com/v1"
_BUILT_IN = [
    *(each for each in vars(resources).values() if isinstance(each, Resource)),
    *(Resource("rbac.authorization.k8s.io/v1", kind, f"{kind.lower()}s") for kind in ("Role", "RoleBinding")),
]


def install_crds(plane, crds=None):
    """By default, those of the registry that promstage owns."""
    crds = crds or definitions()
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": crds})
    plane.kubectl("apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-", stdin=listed)
    for spec in (crd["spec"] for crd in crds):
        version = next(each["name"] for each in spec["versions"] if each["served"])
        path = f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"
        until(lambda path=path: plane.api.answers(path))


def path_of(obj, subresource=""):
    meta = obj["metadata"]
    known = resource_types().get(obj["kind"])
    plural = known.plural if known else re.sub("(?<=s)$", "e", obj["kind"].lower()) + "s"
    return Resource(obj["apiVersion"], obj["kind"], plural).path(meta.get("namespace", ""), meta["name"], subresource)


class World:
    """Every status that the OperatorConfig takes on is recorded in `history`, and checked on `close`.

    Each operator imports `modules` before it starts, and has `env` among its variables.
    """

    def __init__(self, plane):
        self.plane, self.api, self.kubectl = plane, Api(plane), plane.kubectl
        self.operators, self.history, self.modules, self.env = [], [], [], {}
        self._namespaces, self._closed = set(), threading.Event()
        self._audit_start = plane.audit_log.stat().st_size if plane.audit_log.exists() else 0
        for name in ("default", "gmp-system", "gmp-public"):
            self.namespace(name)
        threading.Thread(target=self._record_history, daemon=True).start()

    def start(self, *flags, user="operator", server=None, kubeconfig=None, identity=IDENTITY, env=None, fresh=False):
        kubeconfig = kubeconfig or self.plane.kubeconfig(user, server)
        flags = [*identity, "--requeue-delay=0.1s", "--max-requeue-delay=2s", *flags]
        self.operators.append(Operator(self.plane, flags, kubeconfig, self.env | (env or {}), self.modules, fresh))
        return self.operators[-1]

    def namespace(self, name):
        if name not in self._namespaces and not self.api.answers(f"/api/v1/namespaces/{name}"):
            self.api.json("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self._namespaces.add(name)

    def create(self, *objects):
        for obj in objects:
            self.namespace(obj["metadata"].get("namespace", "default"))
        with ThreadPoolExecutor(4) as pool:
            each = pool.map if len(objects) > 20 else map
            return list(each(lambda obj: self.api.json("POST", path_of(obj).rpartition("/")[0], obj), objects))

    def get(self, obj):
        try:
            return self.api.json("GET", path_of(obj))
        except RequestError as error:
            if error.status != 404:
                raise
            return None

    def patch(self, obj, subresource="", **patch):
        return self.api.json("PATCH", path_of(obj, subresource), patch)

    def replace_spec(self, monitor):
        return self.patch(monitor, spec=monitor["spec"])

    def delete(self, obj):
        self.api.json("DELETE", path_of(obj))

    def config_text(self, key="config.yaml", config_map=CONFIG_MAP):
        """With the text of its parts, if it is spread."""
        name, files = config_map["metadata"]["name"], files_of(self.get(config_map) or {})
        if FORMAT_KEY not in files:
            return unpacked(files.get(key, b"")).decode()
        try:
            content = assemble(name, {each["metadata"]["name"]: files_of(each) for each in self.parts(name)})
        except IncompleteError:  # It was joined between the two requests.
            return self.config_text(key, config_map)
        return b"".join(map(unpacked, (content.settings.get(key, b""), *content.texts))).decode()

    def parts(self, output="collector"):
        path = f"/api/v1/namespaces/gmp-system/configmaps?labelSelector=promstage/output%3D{output}"
        return self.api.json("GET", path)["items"]

    def config(self):
        return yaml.load(self.config_text(), yaml.CSafeLoader) or {}

    def jobs(self):
        return [json.loads(name) for name in re.findall(r"(?m)^- job_name: (.*)$", self.config_text())]

    def copied(self):
        """The keys in the collectors' Secret, and those in the parts of the nodes' config."""
        data = {key: base64.b64decode(value) for key, value in (self.get(COLLECTION) or {}).get("data", {}).items()}
        if sealing_key := data.pop(SEALING_KEY, None):
            files = (each for part in self.parts() for each in files_of(part).items())
            data |= {
                key: unseal(sealing_key, key, value) for key, value in files if key.startswith(COPIED_KEY_PREFIXES)
            }
        return {key: value.decode() for key, value in data.items()}

    def status(self):
        """The OperatorConfig's status if it is about the current generation, else an empty one."""
        obj = self.get(OPERATOR_CONFIG)
        status = obj.get("status", {})
        return status if status.get("observedGeneration") == obj["metadata"]["generation"] else {}

    def await_status(self, holds=lambda status: True, *, stage="complete", result="success"):
        def arrived():
            status = self.status()
            return (status.get("stage"), status.get("stageStatus")) == (stage, result) and holds(status) and status

        try:
            return until(arrived)
        except AssertionError:
            raise AssertionError(f"waited for {stage}: {result}; it is {self.get(OPERATOR_CONFIG)['status']}") from None

    def await_failure(self, stage, attempts=2):
        return self.await_status(lambda status: status["attempts"] >= attempts, stage=stage, result="failed")

    def await_healthy(self, healthy="True"):
        return self.await_status(lambda status: condition(status, "Healthy")["status"] == healthy)

    def await_summary(self):
        """Waits until the Lease has the OperatorConfig's stage. Tenants read it there, up to one renewal later."""

        def is_current():
            summary = json.loads(self.get(LEASE)["metadata"]["annotations"][SUMMARY_ANNOTATION]).get("status")
            status = self.status()
            return summary and all(summary[name] == status.get(name) for name in ("stage", "stageStatus"))

        until(is_current)

    def verdict(self, monitor):
        """A monitor's condition if it is about the current generation, else an empty one."""
        obj = self.get(monitor)
        status = obj.get("status", {})
        is_current = status.get("observedGeneration") == obj["metadata"]["generation"]
        return (is_current and condition(status, "ConfigurationCreateSuccess")) or {}

    def await_verdict(self, monitor, status):
        return until(lambda: (found := self.verdict(monitor)).get("status") == str(status) and found)

    def events(self, reason):
        return self.api.json("GET", f"/api/v1/events?fieldSelector=reason%3D{reason}")["items"]

    def requests(self):
        """The operator's finished requests so far, from the audit log, those for its lease aside."""
        with self.plane.audit_log.open() as log:
            log.seek(self._audit_start)
            entries = map(json.loads, log.read().split("\n")[:-1])
        done = (each for each in entries if each["stage"] == "ResponseComplete")
        return [each for each in done if each.get("objectRef", {}).get("resource") != "leases"]

    def writes(self):
        writes = (each for each in self.requests() if each["verb"] in ("create", "update", "patch", "delete"))
        return [f"{each['verb']} {each['requestURI']}" for each in writes]

    def await_quiet(self, seconds=20):
        """The writes so far, once every running operator has seen all changes and has nothing left to write.

        That is so when its watches have caught up with the API server, and it then writes nothing while `seconds`
        pass on its own clock. That clock skips only while the operator is idle, so the machine's speed plays no part.
        """

        def is_quiet(operator):
            activity, watches = operator.run_for(0)
            has_caught_up = not any(self.api.has_changed(*watch) for watch in watches)
            return has_caught_up and operator.run_for(seconds)[0] == activity

        until(lambda: all(is_quiet(each) for each in self.operators if each.process.poll() is None))
        return self.writes()

    def fast_forward(self, probe, step=1):
        """As `until`, but the clock of the latest operator skips the time in which it only waits for a timer."""
        return until(lambda: probe() or not self.operators[-1].run_for(step))

    def close(self):
        self._closed.set()
        for operator in self.operators:
            operator.process.kill()
            operator.process.wait()
            print(operator.log()[-6000:])  # pytest shows it for a failed test.
        for obj in self.history:
            check_status(obj)
        assert not any("Traceback" in operator.log() for operator in self.operators)

    def empty(self):
        """Leaves the control plane ready for the next test."""
        for resource in (*map(resource_of, resource_types().values()), *_BUILT_IN):
            for namespace in self._namespaces_with(resource):
                self.api.json("DELETE", resource.path(namespace), {"gracePeriodSeconds": 0})

    def _namespaces_with(self, resource):
        """Leaves out the API server's own. Objects of a cluster-scoped kind are in the namespace ""."""
        try:
            listed = self.api.json("GET", resource.path(), accept=METADATA_LIST)["items"] or ()
        except RequestError as error:
            if error.status != 404:  # The CRDs of other projects are installed only by the tests that need them.
                raise
            return set()
        return {each["metadata"].get("namespace", "") for each in listed} - {"kube-system", "kube-public"}

    def _record_history(self):
        server, headers = urlsplit(self.plane.url), {"Authorization": f"Bearer {self.plane.token('admin')}"}
        while not self._closed.is_set():
            connection = HTTPSConnection(server.hostname, server.port, context=self.api.tls)
            with suppress(OSError, HTTPException, RequestError):
                version = self.api.json("GET", f"{_GROUP}/operatorconfigs")["metadata"]["resourceVersion"]
                query = f"watch=1&timeoutSeconds=20&resourceVersion={version}"
                connection.request("GET", f"{_GROUP}/operatorconfigs?{query}", headers=headers)
                for event in map(json.loads, reply if (reply := connection.getresponse()).status == 200 else ()):
                    if event["type"] == "MODIFIED" and "status" in event["object"]:
                        self.history.append(event["object"])
            connection.close()
            self._closed.wait(0.1)
