"""A tenant's alerts and silences in a real Alertmanager, and its rules in a real evaluator."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
import urllib3

from promstage.gateway.silences import MOST_SILENCES
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.alertmanager.pod import Pod as AlertmanagerPod
from tests.evaluator.pod import Pod as EvaluatorPod
from tests.gateway.pod import Gateway
from tests.rules.objects import rules
from tests.support.waiting import until

pytestmark = pytest.mark.programs

API = "/alertmanager/api/v2"


@pytest.fixture(scope="module")
def alertmanager(processes):
    pod = AlertmanagerPod(processes).start()
    pod.send("Down", namespace="shop")
    pod.send("Down", namespace="bank", pod="secret")
    pod.send("Down", node="secret")
    return pod


@pytest.fixture(scope="module")
def gateway(module_world, processes, alertmanager):
    with Gateway(module_world, processes, gateway={"extraArgs": ["--evaluator"]}) as gateway:
        # The first replica has died, and the kubelet has yet to notice.
        gateway.add_peer("promstage-alertmanager", "alertmanager-0", "alerts", free_port())
        gateway.add_peer("promstage-alertmanager", "alertmanager-1", "alerts", alertmanager.ports["alerts"])
        until(lambda: gateway.admin.get(f"{API}/status")[0] == 200)
        yield gateway


def silence(*matchers, **more):
    now = datetime.now(UTC)
    times = {"startsAt": now.isoformat(), "endsAt": (now + timedelta(hours=1)).isoformat()}
    return {"matchers": list(matchers), "comment": "planned", **times} | more


def matcher(name, value, **more):
    return {"name": name, "value": value, "isRegex": False, "isEqual": True} | more


def silenced(gateway):
    alerts = gateway.admin.get(f"{API}/alerts")[1]
    return {each["labels"].get("namespace") for each in alerts if each["status"]["silencedBy"]}


@pytest.mark.parametrize("path", ["alerts", "alerts/groups"])
def test_a_tenant_sees_only_the_alerts_about_its_namespace(gateway, path):
    shop = gateway.member("shop", "view")
    assert "secret" in json.dumps(until(lambda: gateway.admin.get(f"{API}/{path}")[1]))
    own = json.dumps(shop.get(f"{API}/{path}", silenced="true", inhibited="true", receiver=".*")[1])
    assert ('"shop"' in own, "secret" in own) == (True, False)
    for wider in 'namespace="bank"', 'namespace=~".*",pod="secret"', 'pod="secret"', 'a="b"}|{a="':
        status, answer = shop.get(f"{API}/{path}", filter=wider)
        assert answer == [] or status == 400


def test_a_notifications_link_leads_a_tenant_to_a_page_of_its_own_alerts(gateway, alertmanager):
    alertmanager.send("<script>", namespace="garden")
    token, link = gateway.member("garden", "view").token, f"{gateway.url}/alertmanager/"

    def opened(url):
        reply = urllib3.request("GET", url, headers={"Authorization": f"Bearer {token}"})
        return reply.status, reply.data.decode()

    status, text = opened(link)
    assert (status, "&lt;script&gt;" in text, "<script>" in text, "Down" in text) == (200, True, False, False)
    assert opened(f"{link}?namespace=bank")[0] == 403
    status, text = opened(f"{link}?namespace=//elsewhere")
    assert (status, "<form>" in text) == (403, True)
    assert "secret" not in gateway.admin.get("/namespaces/shop/alertmanager/")[1]


def test_a_tenant_gets_neither_the_config_nor_the_admins_receivers_and_cannot_post_an_alert(gateway):
    shop = gateway.member("shop", "edit")
    [receiver] = gateway.admin.get(f"{API}/receivers")[1]
    status, answer = shop.get(f"{API}/status")
    assert (status, answer["cluster"]["peers"], receiver["name"] in json.dumps(answer)) == (200, [], False)
    assert shop.get(f"{API}/receivers") == (200, [])
    assert shop.send("POST", f"{API}/alerts", [{"labels": {"alertname": "Forged"}}])[0] == 404


@pytest.mark.parametrize(
    "body",
    [
        silence(matcher("alertname", "Down")),
        silence(),
        silence(matcher("namespace", ".+", isRegex=True)),
        silence(matcher("namespace", "other", isEqual=False)),
        silence(matcher("namespace", "shop", IsEqual=False, ISREGEX=True, Value=".*")),
        silence(matcher("alertname", "Down")) | {"Matchers": [matcher("alertname", "Down")]},
    ],
)
def test_a_silence_mutes_only_its_namespace_until_it_is_ended(gateway, body):
    shop = gateway.member("shop", "edit")
    made = shop.send("POST", f"{API}/silences", body)[1]["silenceID"]
    assert silenced(gateway) == {"shop"}
    stored = shop.get(f"{API}/silence/{made}")[1]
    assert (stored["createdBy"], stored["matchers"][-1]) == (
        "system:serviceaccount:shop:edit",
        matcher("namespace", "shop"),
    )
    assert shop.send("POST", f"{API}/silences", stored | {"comment": "longer"})[1] == {"silenceID": made}
    assert shop.get(f"{API}/silences", filter='namespace="shop"')[1][0]["comment"] == "longer"
    assert shop.send("DELETE", f"{API}/silence/{made}")[0] == 200
    assert silenced(gateway) == set()


@pytest.mark.parametrize(
    "scope",
    [
        matcher("namespace", "bank"),
        matcher("namespace", "shop", isEqual=False),
        matcher("namespace", "shop|bank", isRegex=True),
    ],
)
def test_another_silence_cannot_be_seen_changed_or_ended(gateway, scope):
    shop, body = gateway.member("shop", "edit"), silence(scope, matcher("a", "b"), createdBy="admin")
    others = gateway.admin.send("POST", f"{API}/silences", body)[1]["silenceID"]
    assert others not in json.dumps(shop.get(f"{API}/silences")[1])
    for each in others, str(uuid4()), "..%2Fsilences":
        assert shop.get(f"{API}/silence/{each}")[0] == 404
        assert shop.send("DELETE", f"{API}/silence/{each}")[0] == 404
        assert shop.send("POST", f"{API}/silences", silence(id=each))[0] == 404
    made = shop.send("POST", f"{API}/silences", silence(matcher("a", "b"), ID=others))[1]["silenceID"]
    assert made != others
    assert gateway.admin.get(f"{API}/silence/{others}")[1]["status"]["state"] == "active"
    assert gateway.admin.send("DELETE", f"{API}/silence/{others}")[0] == 200


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (silence(matcher("namespace", "bank")), 'cannot match namespace="bank"'),
        (silence(matcher("a", "(", isRegex=True)), "is not a regex"),
        (silence(matcher("a", "(a{100}){10}b+", isRegex=True)), "the regexes are too large"),
        (silence(comment="a" * 9000), "larger than 8 KiB"),
        (silence(endsAt="2020-01-01T00:00:00Z"), "start time must be before end time"),
        ({"matchers": [{"name": "a"}]}, "matchers.0.value: Field required"),
        ("{", "the silence: Invalid JSON"),
    ],
    ids=range(7),
)
def test_a_bad_silence_gets_a_message_that_names_the_cause(gateway, body, message):
    status, answer = gateway.member("shop", "edit").send("POST", f"{API}/silences", body)
    assert (status, message in answer["error"]) == (400, True), answer


def test_a_namespace_cannot_fill_alertmanager_with_silences(gateway):
    for _ in range(MOST_SILENCES - 1):
        gateway.admin.send("POST", f"{API}/silences", silence(matcher("namespace", "busy"), createdBy="admin"))
    busy = gateway.member("busy", "edit")
    assert [busy.send("POST", f"{API}/silences", silence())[0] for _ in range(2)] == [200, 422]
    assert gateway.member("calm", "edit").send("POST", f"{API}/silences", silence())[0] == 200


def test_a_tenant_gets_its_rules_as_it_wrote_them_and_the_alerts_about_it(gateway):
    def alerts_of(caller):
        return {
            each["labels"]["alertname"] for each in caller.get("/api/v1/alerts")[1].get("data", {}).get("alerts", ())
        }

    shop, link = gateway.member("shop", "view"), "{{ $externalURL }}/a"
    own = [{"alert": "Own", "expr": "vector(1)", "annotations": {"link": link}}, {"record": "kept", "expr": "sum(up)"}]
    about_shop = {"alert": "About", "expr": "vector(1)", "labels": {"namespace": "shop"}}
    objects = [
        rules(*own, interval="1s"),
        rules({"alert": "Secret", "expr": "vector(1)"}, namespace="bank", interval="1s"),
        rules(about_shop, kind="ClusterRules", interval="1s"),
    ]
    assert shop.get("/api/v1/rules")[0] == 503
    with closing(Processes()) as processes, closing(Processes()) as others:
        first = EvaluatorPod(processes, "evaluator.shards=2")
        for each in (first, EvaluatorPod(others, "evaluator.shards=2", first=first)):  # The second has the bank.
            each.publish(*objects)
            gateway.add_peer("rule-evaluator", each.name, "reports", each.start().reports_port, "--shards=2")
        until(lambda: alerts_of(gateway.admin) == {"Own", "About", "Secret"})
        assert alerts_of(shop) == {"Own", "About"}
        assert len(gateway.admin.get("/api/v1/rules")[1]["data"]["groups"]) == 3
        [of_bank] = gateway.member("bank", "view").get("/api/v1/rules")[1]["data"]["groups"]
        assert of_bank["file"] == "Rules/bank/web"
        [group] = shop.get("/api/v1/rules")[1]["data"]["groups"]
        recorded = shop.post("/api/v1/rules", type="record")[1]["data"]["groups"][0]["rules"]
        assert shop.get("/api/v1/rules", ("file[]", "Rules/bank/web"))[1]["data"] == {"groups": []}
    alerting, recording = group["rules"]
    assert (group["file"], alerting["state"], alerting["annotations"]) == ("Rules/shop/web", "firing", {"link": link})
    assert alerting["alerts"][0]["labels"]["namespace"] == "shop"
    assert (recording["query"].startswith("sum(up{"), [each["name"] for each in recorded]) == (True, ["kept"])
    assert "promstage_" not in json.dumps(group)
