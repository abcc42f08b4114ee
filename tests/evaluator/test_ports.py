"""Who may call the ports of an evaluator's pod, also while its certificate and its CA are replaced."""

import time

import pytest

from kube.mutual_tls import Identity
from tests.certificates.pods import ALL_BUT_COLLECTORS, listening_ports
from tests.evaluator.pod import Pod
from tests.rules.objects import alert, record, rules
from tests.support.waiting import until

pytestmark = pytest.mark.programs

PLAIN_PAGES = "/healthz", "/healthz/rule", "/healthz/query", "/readyz", "/metrics", "/metrics/rule", "/metrics/query"


def test_other_pods_need_a_certificate_for_all_that_names_a_tenant(processes):
    pod, tenants = Pod(processes), rules(alert("vector(1)"), kind="PrometheusRule")
    group_names = "shop", 'a",rule_group="/clusterrules__a.yaml;shop', "a;/clusterrules__a.yaml;shop", "a\rshop"
    tenants["spec"]["groups"] = [
        {"name": each, "interval": "1s", "rules": [alert("vector(1)")]} for each in group_names
    ]
    pod.publish(tenants, rules(alert("vector(1)"), interval="1s"), rules(alert("vector(1)"), kind="ClusterRules"))
    pod.start()
    until(lambda: "Rules/shop/web" in pod.results())

    pages = b"".join(pod.sidecar.client._send("GET", path, None) for path in PLAIN_PAGES)

    assert b"shop" in pod.rule.client._send("GET", "/metrics", None)
    assert b"shop" not in pages
    assert b"clusterrules__web.yaml;main" in pages
    assert not any(map(pod.sidecar.client.answers, ("/status", "/rules", "/api/v1/rules", "/debug/pprof/")))
    assert pod.certificates.admitted(pod.reports_port, "/rules") == {Identity.OPERATOR, Identity.GATEWAY}
    assert pod.certificates.admitted(pod.port_of(10901)) == ALL_BUT_COLLECTORS
    ports = listening_ports(pod.sidecar.process, pod.rule.process, pod.query.process)
    assert ports == set(map(pod.port_of, (10901, 10902, 10903, 10904, 19091, 19092, 19093, 19095)))


def test_rules_run_through_a_renewal_and_a_rotation_and_only_a_new_ca_needs_a_restart(processes):
    def old_programs():
        return [name for name in ("rule", "query") if not pod.sidecar.client.answers(f"/healthz/{name}")]

    def restart_old_programs():
        """As the kubelet does. A program that starts in the second of a change is restarted once more."""
        for name in old_programs():
            getattr(pod, name).kill()
            getattr(pod, name).start()
        return not old_programs()

    def await_result():
        now = time.time()
        until(lambda: pod.query.query(f"timestamp(alive) > {now}"))
        assert pod.status()["loaded"]

    pod = Pod(processes, sidecar_flags=["--restart-gap=0"])
    pod.publish(rules(record("vector(1)", "alive"), interval="1s"))
    pod.start()
    pod.certificates.renew()
    await_result()
    assert old_programs() == []

    pod.certificates.start_rotation()
    assert old_programs() == ["rule", "query"]
    await_result()
    until(restart_old_programs)
    pod.stores[0].kill()
    pod.stores[0].start()

    pod.certificates.next_step()
    assert old_programs() == []
    pod.query.kill()  # A connection outlasts its certificate, and a new Query connects with the new ones.
    pod.query.start()
    await_result()
