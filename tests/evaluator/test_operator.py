"""From a rule object to its status, through the operator, the sidecar, Thanos Rule and the store."""

import subprocess
import time
from base64 import b64decode

import pytest
import yaml

from tests.certificates.pods import create_pod
from tests.coreos.test_operator import install_crds
from tests.evaluator.pod import Pod
from tests.evaluator.samples import series, write
from tests.rules.objects import GOOGLE, alert, alerting, build, files, record, rules
from tests.support.invariants import condition
from tests.support.objects import operator_config, resource, secret
from tests.support.waiting import until

pytestmark = pytest.mark.programs

OUTPUTS = (("ConfigMap", "rules-generated"), ("ConfigMap", "rule-evaluator"), ("Secret", "rules"))
NAMED = {
    "namespace": "ops",
    "name": "main",
    "pathPrefix": "/am/",
    "timeout": "5s",
    "authorization": {"type": "Token", "credentials": {"name": "am", "key": "token"}},
    "tls": {"serverName": "main", "minVersion": "TLS12", "maxVersion": "TLS13"},
}


class Kubelet:
    """It runs the evaluator's pod, and keeps its volume equal to the operator's outputs."""

    def __init__(self, world, processes, *values, **more):
        self._world, self.pod, self._mounted = world, Pod(processes, *values, **more).start(), {}
        create_pod(world, self.pod.workload, {"reports": self.pod.reports_port}, int(self.pod.name[-1]))

    def await_condition(self, obj, type, status):
        def probe():
            found = condition(self._world.get(obj).get("status", {}), type)
            return found and found["status"] == status and found

        return self.until(probe)

    def until(self, probe):
        return until(lambda: self._sync() or probe())

    def _sync(self):
        content = {}
        for kind, name in OUTPUTS:
            obj = self._world.get(resource("v1", kind, "gmp-system", name)) or {}
            for key, value in obj.get("data", {}).items():
                content[key] = b64decode(value) if kind == "Secret" else self.pod.local(value).encode()
            content |= {key: b64decode(value) for key, value in obj.get("binaryData", {}).items()}
        if content != self._mounted:
            self.pod.mount(content)
            self._mounted = content


def start_operator(world):
    return world.start("--collector=prometheus", "--target-poll-interval=0.5s", identity=["--cluster=clu"])


def test_a_failing_rule_shows_on_its_object_and_a_dead_store_in_the_operators_status(rough_world, processes):
    world = rough_world
    install_crds(world)
    config = operator_config(features={"config": {"compression": "gzip"}})
    world.create(config)
    operator = start_operator(world)
    kubelet = Kubelet(world, processes)  # It must start before the operator has written anything.
    write(kubelet.pod.stores[0].write_url, series("up", {time.time(): 1}))
    stock = [record("vector(1)", "stock", labels={"item": item}) for item in "ab"]
    clash = record("stock + on () stock", "clash")
    shop, bank = rules(*stock, interval="1s"), rules(*stock, clash, namespace="bank", interval="1s")
    charted = rules(*stock, clash, kind="PrometheusRule", namespace="default", interval="1s")
    world.patch(config, sources={"prometheusOperator": {"enabled": True}})
    world.create(shop, bank, charted, rules(alert("sum("), name="broken"))

    kubelet.await_condition(shop, "EvaluationSuccess", "True")
    failure = kubelet.await_condition(bank, "EvaluationSuccess", "False")["message"]
    assert failure.startswith('"clash" in the group "main" fails: ')
    assert "many-to-many matching not allowed" in failure
    until(
        lambda: (
            {each["involvedObject"]["namespace"] for each in world.events("EvaluationFailed")} == {"bank", "default"}
        )
    )
    assert world.verdict(bank)["status"] == "True"
    kubelet.await_condition(config, "RulesReady", "True")
    assert not condition(world.get(config)["status"], "AlertsDelivered")

    operator.stop()
    world.replace_spec(rules(*stock, namespace="bank", interval="1s"))
    world.replace_spec(rules(*stock, kind="PrometheusRule", namespace="default", interval="1s"))
    start_operator(world)
    kubelet.await_condition(bank, "EvaluationSuccess", "True")
    kubelet.until(lambda: len(world.events("EvaluationRecovered")) == 2)
    world.replace_spec(rules(alert("sum("), namespace="bank"))
    kubelet.until(lambda: len(world.get(bank)["status"]["conditions"]) == 1)

    kubelet.pod.stores[0].kill()
    until(lambda: "cannot query the store" in kubelet.await_condition(config, "RulesReady", "False")["message"])
    kubelet.await_condition(shop, "EvaluationSuccess", "Unknown")
    assert len(world.events("EvaluationFailed")) == 2


def test_an_alertmanager_of_the_users_own_gets_the_token_and_shows_when_it_is_down(world, processes, receiver):
    port = {"name": "web", "port": receiver.server_port}
    service = resource("v1", "Service", "default", "main", spec={"clusterIP": "None", "ports": [port]})
    config = operator_config(**alerting(NAMED | {"namespace": "default", "port": receiver.server_port}))
    world.create(config, service, secret("am", "gmp-public", token="sesame"), rules(alert("vector(1)"), interval="1s"))
    start_operator(world)
    kubelet = Kubelet(world, processes)

    sent = kubelet.until(lambda: receiver.named("Down"))[0]
    assert (sent["path"], sent["headers"]["Authorization"]) == ("/am/api/v2/alerts", "Token sesame")
    kubelet.await_condition(config, "AlertsDelivered", "True")

    receiver.shutdown()
    receiver.server_close()
    message = kubelet.await_condition(config, "AlertsDelivered", "False")["message"]
    assert "cannot send to main.default.svc" in message


def test_prometheus_reads_the_config_of_googles_evaluator_but_for_googles_own_section(prometheus_release, tmp_path):
    stored = build(options=GOOGLE, config=alerting(NAMED | {"port": 9093}, NAMED | {"port": "web"}))
    config = yaml.safe_load(files(stored)["config.yaml"])
    del config["google_cloud"]
    (tmp_path / "config.yaml").write_text(yaml.dump(config))

    subprocess.run(
        [prometheus_release.promtool, "check", "config", "--syntax-only", tmp_path / "config.yaml"], check=True
    )
