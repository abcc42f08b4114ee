"""`explain` shows the Event of a failure only until the failure is over."""

from itertools import count

import pytest

from monitoring.outputs.rules.context import RULES
from status.components.registry import reader_of
from tests.explain.commands import answer, grant, links
from tests.explain.test_live_sources import with_crds  # noqa: F401
from tests.explain.test_sources import SOURCES
from tests.rules.objects import alert, rules
from tests.support.objects import operator_config, resource
from tests.support.world import until

pytestmark = pytest.mark.usefixtures("with_crds")
RULE = rules(kind="PrometheusRule")


def explain(world, user="admin"):
    return answer("explain", "prometheusrule/web", "-n", "shop", kubeconfig=world.plane.kubeconfig(user))


def ready_evaluator(world):
    workload, labels = reader_of(RULES).workload, {"app": "evaluator"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "rule", "image": "rule"}]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    [created] = world.create(resource("apps/v1", workload.kind, "gmp-system", workload.name, spec=spec))
    world.patch(created, "status", status={"replicas": 1, "readyReplicas": 1})


def test_a_failed_evaluation_shows_until_it_has_recovered_even_within_one_second(world):
    def result_after(reason):
        about = {"kind": "PrometheusRule", **{name: rule["metadata"][name] for name in ("namespace", "name", "uid")}}
        fields = {"involvedObject": about, "reason": reason, "lastTimestamp": "2026-01-01T00:00:00Z"}
        world.create(resource("v1", "Event", "shop", f"web.{next(names)}", message="too many series", **fields))
        return links(explain(world))["evaluation"]["result"]

    names = count(9, -1)
    _, rule = world.create(operator_config(sources=SOURCES["sources"]), RULE)
    ready_evaluator(world)
    world.start("--collector=prometheus")
    world.await_status(lambda status: status.get("outputs"))
    reasons = ("EvaluationFailed", "EvaluationRecovered", "EvaluationFailed")
    assert [result_after(each) for each in reasons] == ["warning", "unknown", "warning"]


@pytest.mark.parametrize("leader_changes", [False, True])
def test_a_tenant_hears_no_more_of_a_rejection_that_is_over(world, leader_changes):
    world.create(operator_config(sources=SOURCES["sources"]), rules(alert("up =="), kind="PrometheusRule"))
    grant(world, "shop", "prometheusrules", "events")
    grant(world, "gmp-system", "leases")
    operator = world.start("--collector=prometheus")
    until(lambda: world.events("MonitorRejected") and world.status().get("rejectedObjects"))
    if leader_changes:
        operator.stop()
    assert not world.events("MonitorAccepted")
    world.replace_spec(RULE)
    if leader_changes:
        world.start("--collector=prometheus")
    until(lambda: world.events("MonitorAccepted"))
    world.await_summary()
    explanation = explain(world, "restricted")
    assert links(explanation)["monitor"]["result"] == "ok"
    assert [each for each in explanation["unseen"] if "rejection" in each] == []
