"""The alerts of one namespace cannot take all of Alertmanager's memory."""

import json
import time
from datetime import UTC, datetime, timedelta
from itertools import count, product, takewhile
from random import Random

import pytest
import yaml

from promstage.cli.explain.routing import Route as ExactRoute
from promstage.sidecar.alertmanager.groups import Route
from promstage.sidecar.alertmanager.memory import AlertMemory
from tests.alertmanager.pod import Pod
from tests.evaluator.pod import Pod as EvaluatorPod
from tests.evaluator.samples import series, write
from tests.routes.objects import part, routes, webhook_receiver
from tests.routes.test_alertmanager import AT_ONCE, publish, refusals
from tests.rules.objects import alert, rules
from tests.support.waiting import until

DEFAULT_LIMIT = 2 * 2**30
EACH_ALONE = {"receiver": "hook", "groupBy": ["..."]}
WIDE = routes("wide", route=EACH_ALONE | {"routes": [{"continue": True}] * 50})


def firing(number, namespace="shop", text="It is down."):
    ends = (datetime.now(UTC) + timedelta(minutes=4)).isoformat()
    labels = {"alertname": "Down", "namespace": namespace, "pod": f"web-{number}"}
    return {"labels": labels, "annotations": {"description": text}, "endsAt": ends}


def fill(memory, first=0, **how):
    """How many alerts it takes."""
    return len(list(takewhile(lambda number: not memory.take_alert(firing(number, **how)), count(first))))


def refused(memory, *objects, group_by=()):
    return [key.rpartition("/")[2] for key in memory.take_routes(map(part, objects), group_by)]


def with_routes(*objects, limit=DEFAULT_LIMIT, group_by=()):
    memory = AlertMemory(limit)
    assert refused(memory, *objects, group_by=group_by) == []
    return memory


def test_the_room_depends_on_the_size_of_the_alerts_and_on_their_groups():
    silent = routes(route=EACH_ALONE | {"routes": [{"continue": True}] * 400}, receivers=[{"name": "hook"}])
    long_key = routes(route=EACH_ALONE | {"matchers": [{"name": "a", "matchType": "!=", "value": "x" * 200_000}]})

    assert fill(with_routes(routes())) > 10_000
    assert 2000 < fill(with_routes(routes(), group_by=("pod",))) < 3000
    assert 500 < fill(with_routes(routes()), text="x" * 30_000) < 1500
    for costly in WIDE, silent, long_key:
        assert 20 < fill(with_routes(costly)) < 300


def test_routes_that_do_not_match_take_no_room():
    def of(name, **matcher):
        return routes(name, route=EACH_ALONE | {"matchers": [{"name": "alertname", **matcher}]})

    others = of("a", value="Slow"), of("b", value="Slow|Full", regex=True), of("c", value="Down", matchType="!=")

    alone = fill(with_routes(of("own", value="Down")))

    assert fill(with_routes(of("own", value="Down"), *others)) == alone
    assert fill(with_routes(of("own", value="Down"), of("open", value="D.*", regex=True))) < 0.6 * alone


def test_the_estimate_misses_no_route_that_an_alert_takes():
    def route(depth):
        matchers = [
            {"name": random.choice("ab"), "matchType": random.choice(["=", "!=", "=~", "!~"]), "value": value}
            for value in random.choices(["", "x", "y", "x|y", "x.*"], k=random.randint(0, 2))
        ]
        children = [route(depth - 1) for _ in range(random.randint(0, 3) if depth else 0)]
        names.append(f"r{len(names)}")
        return {"receiver": names[-1], "matchers": matchers, "continue": random.random() < 0.3, "routes": children}

    random = Random(3)
    for _ in range(60):
        names = []
        top = route(2)
        made = part(routes(route=top, receivers=[{"name": name} for name in names]))
        estimate, exact = (
            Route(made.config["route"], made, ()),
            ExactRoute.of(yaml.compose(json.dumps(made.config["route"]))),
        )
        for a, b in product(["", "x", "y", "xx"], repeat=2):
            labels = {"namespace": "shop", "a": a, "b": b}
            taken = {each.receiver for each in estimate.taken(labels)} if estimate.may_match(labels) else set()
            expected = {each.receiver for each in exact.reaches(labels)}
            assert taken >= expected if ".*" in json.dumps(top) else taken == expected


def test_a_full_namespace_keeps_its_alerts_and_takes_no_room_from_another():
    memory = with_routes(WIDE)
    taken = fill(memory)

    assert "the recent alerts of shop could take more than 512 MiB" in memory.take_alert(firing(taken))
    assert not any(memory.take_alert(firing(number, text="It is down. " * 30)) for number in range(taken))
    assert memory.take_alert(firing(0, text="x" * 2**20))
    assert fill(memory, namespace="bank") > 10_000
    assert not any(memory.take_alert(firing(number, namespace="", text="x" * 2**20)) for number in range(100))


def test_new_routes_wait_while_the_firing_alerts_leave_no_room_and_an_edit_of_equal_cost_does_not():
    memory, edited = with_routes(routes("x")), routes("x", receivers=[webhook_receiver("https://new.example/")])
    taken = fill(memory)

    assert refused(memory, edited) == []
    assert refused(memory, WIDE, edited) == ["wide"]
    assert fill(memory, taken) == 0
    assert refused(memory) == []
    assert fill(memory, taken) > 0


def test_ended_alerts_count_until_alertmanager_has_deleted_them_and_has_reloaded():
    memory, early, late = with_routes(WIDE), time.time() + 30 * 60, time.time() + 35 * 60
    taken = fill(memory)

    assert not memory.needs_reload(early)
    memory.reloaded(early)
    assert fill(memory, taken) == 0
    assert memory.needs_reload(late)
    memory.reloaded(late)
    assert not memory.needs_reload(late)
    assert fill(memory, taken) == pytest.approx(taken, abs=1)


@pytest.mark.programs
def test_a_rule_whose_alerts_have_no_room_says_so_and_its_neighbours_alert_arrives(processes, webhook):
    def of(namespace):
        return routes(namespace=namespace, route=AT_ONCE, receivers=[webhook_receiver(webhook.url)])

    def held():
        return len(alertmanager.api.json("GET", "/api/v2/alerts?filter=namespace=shop"))

    alertmanager = publish(Pod(processes, memory="16Mi"), of("shop"), of("bank")).start()
    own = f"--alertmanager=promstage-alertmanager.gmp-system:{alertmanager.ports['alerts']}"
    evaluator = EvaluatorPod(processes, sidecar_flags=[own]).start()
    samples = {time.time(): 1}
    write(evaluator.stores[0].write_url, *(series("wide", samples, item=f"{n}", namespace="shop") for n in range(300)))
    storm = rules(alert("wide", "Storm"), kind="PrometheusRule", interval="1s")
    evaluator.publish(storm)

    cause = "of its alerts: the recent alerts of shop could take more than 4 MiB"
    until(lambda: f"no room for {300 - held()} {cause}" in evaluator.await_failure("PrometheusRule/shop/web", "Storm"))
    assert 20 < held() < 200

    evaluator.publish(storm, rules(alert("vector(1)"), namespace="bank", interval="1s"))
    until(lambda: {each["commonLabels"]["namespace"] for each in webhook.received} == {"shop", "bank"})
    until(lambda: evaluator.results().get("Rules/bank/web") == {})

    publish(alertmanager, of("shop"), of("bank"), WIDE)
    left_out = until(lambda: refusals(alertmanager, WIDE))
    assert list(left_out) == ["wide"]
    assert left_out["wide"].startswith("spec.route: Alertmanager refuses this: with these routes, the recent alerts")

    evaluator.publish(rules(alert("wide > 1", "Storm"), kind="PrometheusRule", interval="1s"))
    until(lambda: evaluator.results().get("PrometheusRule/shop/web") == {})
