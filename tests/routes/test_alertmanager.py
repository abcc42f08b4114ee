"""AlertmanagerConfigs in the real Alertmanager. The namespaces are trusted, since the servers here are on loopback."""

import json
from itertools import product
from random import Random

import pytest
import trustme

from monitoring.outputs.alertmanager.merge import UNROUTED, AdminConfig
from promstage.cli.explain.routing import Route
from promstage.sandbox.mirror import project
from promstage.sidecar.alertmanager.api import AlertmanagerApi
from promstage.sidecar.alertmanager.files import Config
from promstage.sidecar.alertmanager.loader import Loader
from promstage.sidecar.alertmanager.memory import AlertMemory
from status.components.alertmanager_report import RefusedObject
from tests.alertmanager.pod import Pod
from tests.alertmanager.test_checker import start_checker
from tests.routes.objects import (
    every_integration,
    key,
    pairs,
    part,
    rendered,
    routes,
    webhook_receiver,
    with_integration,
)
from tests.routes.test_templates import USUAL
from tests.support.waiting import until

pytestmark = pytest.mark.programs

AT_ONCE = {"receiver": "hook", "groupWait": "0s", "groupBy": ["alertname"]}


def publish(pod, *objects, admin=None, **keys):
    """Gives the pod what the operator would. `keys` are those of the Secret shop/keys."""
    result = rendered(*objects, trusted=["*"])
    assert result.errors == []
    files = {f"secret_shop_keys_{name}": value.encode() for name, value in keys.items()}
    project(pod.volume("source"), {"routes.yaml": result.text.encode(), **files, **(admin or {})})
    return pod


def refusals(pod, *objects):
    specs = {f"AlertmanagerConfig/shop/{each['metadata']['name']}": json.dumps(each["spec"]) for each in objects}
    refused = [RefusedObject(**each) for each in pod.status().get("refused_objects", ())]
    return {each.key.rpartition("/")[2]: str(each.problem(specs[each.key])) for each in refused}


def receivers(pod):
    return sorted(each["name"] for each in pod.api.json("GET", "/api/v2/receivers"))


def test_every_integration_loads_and_sends_and_none_takes_the_administrators_credentials_elsewhere(
    processes, tenant_server, admin_server, tenant_mail, admin_mail
):
    settings = {
        "http_config": {"authorization": {"credentials": "admin-token"}, "proxy_url": admin_server.url},
        "smtp_smarthost": admin_mail.address,
        "smtp_from": "a@b.example",
        "smtp_require_tls": False,
        "smtp_auth_username": "admin-user",
        "smtp_auth_password": "admin-password",
        "smtp_auth_identity": "admin-id",
        "slack_api_url": f"{admin_server.url}admin-slack",
        "wechat_api_corp_id": "admin-corp",
        **dict.fromkeys(("opsgenie_api_key", "victorops_api_key", "wechat_api_secret"), "admin-key"),
        **dict.fromkeys(("telegram_bot_token", "rocketchat_token", "rocketchat_token_id"), "admin-key"),
    }
    admin = {"global": settings, "route": {"receiver": "none"}, "receivers": [{"name": "none"}]}
    sent = {
        f"{kind}Configs": [each] for kind, each in every_integration(tenant_server.url, tenant_mail.address).items()
    }
    # No route names this receiver, as Pushover's address is fixed.
    loaded = {"pushoverConfigs": sent.pop("pushoverConfigs"), "webhookConfigs": http_variants(tenant_server.url)}
    kinds = {name.removesuffix("Configs") for name in sent} - {"email"}
    sent["slackConfigs"] += [{"channel": "#shared", "text": "\n".join(USUAL)}]
    sent["emailConfigs"] += [{"to": "shared@shop.example"}]
    obj = routes(route=AT_ONCE, receivers=[{"name": "hook", **sent}, {"name": "unused", **loaded}])
    ca = trustme.CA()
    leaf = ca.issue_cert("shop")
    pems = {"ca": ca.cert_pem, "cert": leaf.cert_chain_pems[0], "key": leaf.private_key_pem}
    keys = {f"url-{kind}": f"{tenant_server.url}{kind}\n" for kind in kinds} | {"token": "own-token\n"}
    keys |= {name: pem.bytes().decode() for name, pem in pems.items()}
    pod = publish(Pod(processes), obj, admin={"config.yaml": json.dumps(admin).encode()}, **keys).start()
    assert refusals(pod, obj) == {}

    pod.send("Down", namespace="shop")

    until(lambda: {path.split("/")[1] for path, _ in tenant_server.received} == kinds)
    assert not [text for _, text in tenant_server.received if "admin-" in text]
    assert "Bearer own-token\n" in dict(tenant_server.received)["/webex"]
    assert "/webhook/firing" in dict(tenant_server.received)
    assert "admin-" not in until(lambda: tenant_mail.received)[0]
    assert until(lambda: admin_mail.received)[0] == "admin-id\0admin-user\0admin-password"
    [(_, shared)] = set(until(lambda: admin_server.received))
    assert all(each in shared for each in ("/admin-slack", "admin-token", "#shared", "[FIRING:1]"))


def http_variants(url):
    tls = {"ca": {"secret": key("ca")}, "cert": {"secret": key("cert")}, "keySecret": key("key"), "serverName": "a"}
    tls |= {"minVersion": "TLS12", "maxVersion": "TLS13", "insecureSkipVerify": False}
    proxy = {"proxyUrl": url, "noProxy": "a", "proxyConnectHeader": {"X-Key": [key("token")]}}
    oauth2 = {"clientId": {"secret": key("token")}, "clientSecret": key("token"), "tokenUrl": url, "scopes": ["a"]}
    variants = [
        {"basicAuth": {"username": key("token"), "password": key("token")}, "tlsConfig": tls, **proxy},
        {"oauth2": {**oauth2, "endpointParams": {"a": "b"}, "tlsConfig": tls, **proxy}, "proxyURL": url},
        {
            "bearerTokenSecret": key("token"),
            "followRedirects": False,
            "enableHttp2": False,
            "proxyFromEnvironment": True,
        },
    ]
    return [{"urlSecret": key("url-webhook"), "httpConfig": each} for each in variants]


def test_an_object_that_only_alertmanager_can_fault_is_left_out_alone(processes, tenant_server):
    good = routes("good", route=AT_ONCE, receivers=[webhook_receiver(tenant_server.url)])
    bad = [
        with_integration("opsgenie", {"message": "hunter2"}, name="no-key"),
        with_integration("slack", {"apiURL": key("url"), "title": '{{ template "own" . }}'}, name="template"),
        routes("years", muteTimeIntervals=[{"name": "a", "timeIntervals": [{"years": ["2035:2030"]}]}]),
        with_integration("pagerduty", {"routingKey": key("empty")}, name="empty"),
        with_integration("webhook", {"urlSecret": key("endless")}, name="endless"),
    ]
    for each in bad:  # No alert of this test matches them.
        each["spec"]["route"]["matchers"] = [{"name": "alertname", "value": "Never"}]
    keys = {"url": tenant_server.url, "empty": "\n", "endless": tenant_server.url + "{{ range 9 }}{{ end }}"}
    pod = publish(Pod(processes), good, *bad, **keys).start()

    pod.send("Theirs", namespace="other")
    pod.send("Down", namespace="shop")

    found = refusals(pod, *bad)
    assert {name: text.partition(": ")[0] for name, text in found.items()} == {
        "no-key": "spec.receivers[0].opsgenieConfigs[0]",
        "template": "spec.receivers[0].slackConfigs[0].title",
        "years": "spec.muteTimeIntervals[0].timeIntervals[0].years[0]",
        "empty": "spec.receivers[0].pagerdutyConfigs[0].routingKey",
        "endless": "spec.receivers[0].webhookConfigs[0].urlSecret",
    }
    assert "no global OpsGenie API Key" in found["no-key"]
    assert (pod.status()["error"], receivers(pod)) == (None, ["noop", "shop/good/hook"])
    [(_, text)] = until(lambda: tenant_server.received)
    assert ("Down" in text, "Theirs" in text) == (True, False)

    admin = {"config.yaml": b"{route: {receiver: a}, receivers: [{name: a}], templates: ['*.tmpl']}"}
    publish(pod, good, *bad, admin=admin | {"file.a.tmpl": b'{{ define "own" }}{{ end }}'}, **keys)

    until(lambda: refusals(pod, *bad).keys() == found.keys() - {"template"})
    assert receivers(pod) == ["a", "shop/good/hook", "shop/template/hook"]


def test_an_object_keeps_its_earlier_version_until_its_new_key_arrives(processes, tenant_server):
    def with_key(name):
        return with_integration("webhook", {"urlSecret": key(name)}, route=AT_ONCE)

    pod = publish(Pod(processes), with_key("old"), old=f"{tenant_server.url}old").start()

    publish(pod, with_key("new"))
    until(lambda: pod.status()["routes"] == "")
    pod.send("First", namespace="shop")
    assert until(lambda: tenant_server.received)[0][0] == "/old"

    publish(pod, with_key("new"), new=f"{tenant_server.url}new")
    until(lambda: pod.status()["routes"])
    pod.send("Second", namespace="shop")
    until(lambda: "/new" in dict(tenant_server.received))


def stepped_loader(processes):
    """The checker also stands in for the Alertmanager that is reloaded. Gives the pod, and a function for one step."""
    checker, pod = start_checker(processes)
    api = AlertmanagerApi("alertmanager", pod.checker.url, pod.checker.tls)
    loader = Loader(pod.volume("source"), pod.volume("config"), api, checker, AlertMemory(0))

    def step():
        loader.step()
        return (pod.volume("config") / "alertmanager.yaml").read_text()

    return pod, step


def test_frequent_changes_of_objects_wait_and_the_administrators_do_not(processes):
    pod, step = stepped_loader(processes)

    loaded = [publish(pod, routes(f"v{number}")) and f"shop/v{number}/" in step() for number in range(12)]

    assert loaded == [True] * 10 + [False] * 2
    publish(pod, routes("last"), admin={"config.yaml": b"{route: {receiver: own}, receivers: [{name: own}]}"})
    assert all(name in step() for name in ("own", "shop/last/"))


def test_a_large_key_counts_for_each_field_that_names_it(processes):
    pod, step = stepped_loader(processes)
    receivers = [{"name": "hook", "pagerdutyConfigs": [{"routingKey": key("large")}] * 3}]

    publish(pod, *(routes(name, receivers=receivers) for name in "ab"), routes("c"), large="k" * 60_000)

    assert [f"shop/{name}/hook" in step() for name in "abc"] == [True, False, True]


def random_route(random, depth):
    matchers = random.choice(
        [{}, {"match": {"a": "1"}}, {"match_re": {"b": "1|3"}}, {"matchers": ['a!="1"', "{b =~ 2.*, namespace=shop}"]}]
    )
    children = [random_route(random, depth - 1) for _ in range(random.randint(0, 3) if depth else 0)]
    receiver = random.choice([{}, *({"receiver": name} for name in "xyz")])
    return {**matchers, **receiver, "continue": random.random() < 0.4, "routes": children}


def test_objects_change_nothing_for_the_administrators_routes_and_explain_agrees(processes):
    """No receiver has an integration, and Alertmanager's API says which ones each alert has."""
    (_, pod), random = start_checker(processes), Random(1)
    values = product("12", "12", ("shop", "other"))
    alerts = [dict(zip(("a", "b", "namespace"), each, strict=True)) for each in values]
    pod.checker._send("POST", "/api/v2/alerts", [{"labels": each} for each in alerts])
    parts = [part(routes(name, receivers=[{"name": "hook"}])).config for name in "ab"]

    def routed(text):
        Config(text).write(pod.volume("checker-config"))
        pod.checker._send("POST", "/-/reload", None)
        found = pod.checker.json("GET", "/api/v2/alerts")
        return [sorted(r["name"] for each in found if each["labels"] == a for r in each["receivers"]) for a in alerts]

    for _ in range(25):
        root = {"receiver": "root", "routes": [random_route(random, 1) for _ in range(random.randint(0, 3))]}
        text = json.dumps({"route": root, "receivers": [{"name": name} for name in ("root", *"xyz")]}).encode()
        admin = AdminConfig(text)

        for alert, before, after in zip(alerts, routed(text), routed(admin.merged(parts)), strict=True):
            added = ["shop/a/hook", "shop/b/hook"] if alert["namespace"] == "shop" else []
            assert [name for name in after if name != UNROUTED] == sorted(before + added), root
            assert sorted(map(str, Route.of(admin.fields["route"]).reaches(alert))) == before, root


def test_the_administrators_yaml_keeps_its_meaning_and_its_routes_their_group_keys(processes, webhook):
    admin = f"""
    route:
      receiver: &name hook
      group_wait: 0s
      group_by: [alertname]
      routes:
        - &first {{match: {{page: on, code: 010}}, continue: yes, matchers: [alertname=First]}}
        - {{<<: *first, matchers: [namespace=shop], continue: no}}
        - {{match: {{code: =}}, continue: true}}
    receivers: [{{name: *name, webhook_configs: [{{url: "{webhook.url}"}}]}}]
    """
    obj = routes(receivers=[{"name": "hook"}])
    pod = publish(Pod(processes), obj, admin={"config.yaml": admin.encode()}).start()

    for name, code in ("First", "010"), ("Second", "="), ("Neither", "8"):
        pod.send(name, namespace="shop", code=code, page="on")

    until(lambda: len(webhook.received) >= 4)
    assert "shop/team/hook" in receivers(pod)
    assert sorted(each["groupKey"] for each in webhook.received) == [
        '{}/{alertname="First",code="010",namespace="shop",page="on"}:{alertname="First"}',
        '{}/{alertname="First",code="010",page="on"}:{alertname="First"}',
        '{}/{code="="}:{alertname="Second"}',
        '{}/{}:{alertname="Neither"}',
    ]


def test_a_tenants_first_route_changes_no_key_of_the_administrators_groups(processes, webhook):
    receiver = {"name": "hook", "webhook_configs": [{"url": webhook.url}]}
    route = {"receiver": "hook", "group_wait": "0s", "group_interval": "1s"}
    admin = {"config.yaml": json.dumps({"route": route, "receivers": [receiver]}).encode()}
    pod = publish(Pod(processes), admin=admin).start()
    pod.send("Before", namespace="bank")
    until(lambda: webhook.received)

    publish(pod, routes(receivers=[{"name": "hook"}]), admin=admin)
    until(lambda: "shop/team/hook" in receivers(pod))
    pod.send("After", namespace="bank")

    until(lambda: "After" in json.dumps(webhook.received))
    assert len({each["groupKey"] for each in webhook.received}) == 1


def test_pagerduty_details_expand_no_yaml_alias_and_are_otherwise_sent_as_written(processes, tenant_server):
    aliased = "[&a text, *a, *a]"
    expanding = {
        "written": aliased,
        "printed": "{{ .CommonLabels.aliased }}",
        "built": '[{{ printf "%c" 38 }}a text, *a, *a]',
        "trimmed": "[& {{- `a` }} text, *a, *a]",
        "commented": "[&{{/* }} */}}a text, *a, *a]",
        "second": '{{ "#&a\\n&b [text]\\n" }}',
        "named": '{{ template "__subject" . }}: {{ .CommonLabels.aliased }}',
    }
    usual = {
        "link": "https://a.example/?ns={{ .CommonLabels.namespace }}&job={{ .CommonLabels.missing -}} &x=1",
        "words": "{{ $team := `R&D & *ops*` }}{{ if $team }}{{ $team }}{{ else }}none{{ end }}",
        "json": "{{ .CommonLabels | toJson }}",
        "count": "{{ len .Alerts }}",
    }
    details = pairs(**expanding, **usual)
    obj = with_integration(
        "pagerduty", {"url": tenant_server.url, "routingKey": key("a"), "details": details}, route=AT_ONCE
    )
    pod = publish(Pod(processes), obj, a="key").start()

    pod.send("Down", namespace="shop", aliased=aliased)

    [(_, request), *_] = until(lambda: tenant_server.received)
    sent = json.loads(request.partition("\n\n")[2])["payload"]["custom_details"]
    assert [name for name in expanding if not isinstance(sent[name], str)] == []
    assert (sent["written"], sent["printed"]) == (f"\t{aliased}", aliased.replace("&", "&\N{WORD JOINER}"))
    assert {name: sent[name] for name in usual} == {
        "link": "https://a.example/?ns=shop&job=&x=1",
        "words": "R&D & *ops*",
        "json": {"alertname": "Down", "namespace": "shop", "aliased": aliased},
        "count": 1,
    }
