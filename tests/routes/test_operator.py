"""AlertmanagerConfigs through the six stages, on a real API server and with a real Alertmanager."""

import json

import pytest

from tests.alertmanager.objects import CONFIG_MAP, OUTPUT, RECEIVERS, delivered, output
from tests.alertmanager.pod import Pod
from tests.alertmanager.test_pods import follower
from tests.coreos.cluster_files import config
from tests.explain.commands import answer, links, results, run
from tests.explain.test_live_sources import with_crds  # noqa: F401
from tests.routes.objects import key, routes, with_integration
from tests.rules.objects import rules
from tests.support.invariants import condition
from tests.support.objects import secret
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("with_crds")


def events(world, reason):
    return {each["involvedObject"]["name"]: each["message"] for each in world.events(reason)}


def rejected(world):
    return {each["object"].rpartition("/")[2]: each for each in world.status().get("rejectedObjects", [])}


@pytest.mark.programs
def test_a_tenant_gets_its_alerts_its_rejections_and_its_failures(world, processes, webhook):
    def explain(subject):
        return answer("explain", subject, "-n", "shop", kubeconfig=world.plane.kubeconfig())

    route = {"receiver": "hook", "groupWait": "0s", "groupBy": ["alertname"]}
    team = with_integration("webhook", {"urlSecret": key("url")}, route=route, version="v1beta1")
    never = {"receiver": "hook", "matchers": [{"name": "alertname", "value": "Never"}]}
    no_key = with_integration("opsgenie", {"message": "a"}, name="no-key", route=never)
    pod = Pod(processes)
    pod.install(world)
    world.create(config(["shop"]), team, no_key, routes("typo", route={"receiver": "hok"}), rules())
    world.start("--collector=prometheus")
    eventually = follower(world, pod)
    pod.start()

    eventually(lambda: events(world, "MonitorRejected").keys() == rejected(world).keys() == {"team", "no-key", "typo"})
    assert "urlSecret: Secret shop/keys does not exist" in rejected(world)["team"]["message"]
    assert "opsgenieConfigs[0]: Alertmanager refuses this: no global OpsGenie" in rejected(world)["no-key"]["message"]
    assert results(explain("amcfg/no-key"))["monitor"] == "broken"
    assert "AlertmanagerConfig/shop/no-key" in run("status", kubeconfig=world.plane.kubeconfig()).stdout

    world.create(secret("keys", url=f"{webhook.url}hunter2"))
    eventually(lambda: "shop/team/hook" in pod.config() and "team" in events(world, "MonitorAccepted"))
    pod.send("Down", namespace="shop")

    assert until(lambda: webhook.received)[0]["receiver"] == "shop/team/hook"
    eventually(
        lambda: delivered(world, "NoConfig") and any(each["delivered_at"] for each in pod.status()["deliveries"])
    )
    found = explain("amcfg/team")
    assert (found["verdict"], links(found)["routing"]["details"]) == ("routed", ["Down -> shop/team/hook"])

    webhook.status = 400
    pod.send("Refused", namespace="shop")

    assert 'the receiver "hook" (webhook) fail' in eventually(lambda: events(world, "DeliveryFailed"))["team"]
    assert results(explain("amcfg/team"))["delivery"] == "broken"
    world.await_quiet()
    assert "ReceiverFailing" not in json.dumps(world.history)
    assert delivered(world, "NoConfig")["status"] == "True"

    webhook.status = 200
    pod.send("Again", namespace="shop")

    eventually(lambda: events(world, "DeliveryRecovered"))
    shown = [world.get(CONFIG_MAP), world.history, world.api.json("GET", "/api/v1/events"), pod.status()]
    logs = [path.read_text() for folder in (processes, world.plane) for path in folder.directory.glob("*.log")]
    assert "hunter2" not in json.dumps([shown, logs])

    world.delete(team)
    world.patch(no_key, spec={"receivers": [{"name": "hook"}]})

    eventually(lambda: rejected(world).keys() == {"typo"} and not output(world, RECEIVERS))
    eventually(lambda: "shop/no-key/hook" in pod.config() and "shop/team/hook" not in pod.config())


@pytest.mark.parametrize("collector", ["prometheus", "google"])
def test_without_the_charts_alertmanager_an_event_says_so_and_nothing_is_written(world, collector):
    settings = config()
    del settings["exports"]
    world.create(settings, with_integration("pagerduty", {"routingKey": key("key")}), secret("keys", key="a"))
    world.start(f"--collector={collector}")

    assert "no alert is routed" in until(lambda: events(world, "ConsumerMissing"))["team"]
    world.await_quiet()

    assert [world.get(each) for each in (CONFIG_MAP, OUTPUT, RECEIVERS)] == [None] * 3
    assert condition(world.status(), "AlertsDelivered") is None
    found = answer("explain", "amcfg/team", "-n", "shop", kubeconfig=world.plane.kubeconfig())
    assert (found["verdict"], results(found)["notifier"]) == ("not routed", "broken")
