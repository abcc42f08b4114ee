"""What an AlertmanagerConfig renders to, and why one is rejected. Nothing here sends a request."""

import pytest

from monitoring.build.render import references_of
from monitoring.common.monitor import Monitor
from monitoring.credentials.gather import check
from monitoring.credentials.references import SecretUser
from monitoring.outputs.alertmanager.entries import read_entries
from monitoring.outputs.alertmanager.output import AlertmanagerOutput
from tests.monitoring.build import STOCK
from tests.routes.objects import (
    HOOK,
    every_integration,
    key,
    pairs,
    part,
    rejection,
    rendered,
    routes,
    webhook_receiver,
    with_integration,
)

HOOK_FIELD = "spec.receivers[0].webhookConfigs[0]"
ALL = [{"name": "namespace", "matchType": "=~", "value": ".*"}]


def route(**fields):
    return routes(route={"receiver": "hook", **fields})


def hook(url=HOOK, **fields):
    return routes(receivers=[webhook_receiver(url, **fields)])


def test_routes_and_inhibit_rules_are_held_to_the_namespace_and_names_get_a_prefix():
    child = {"matchers": [{"name": "app.name", "value": 'a"\\b', "regex": False}], "muteTimeIntervals": ["night"]}
    obj = routes(
        route={"receiver": "hook", "continue": False, "matchers": ALL, "routes": [child]},
        inhibitRules=[{"sourceMatch": [{"name": "severity", "value": "c.*", "regex": True}], "equal": ["job"]}],
        muteTimeIntervals=[{"name": "night", "timeIntervals": [{"daysOfMonth": [{"start": 1, "end": -1}]}]}],
    )

    assert part(obj).config == {
        "route": {
            "receiver": "shop/team/hook",
            "matchers": ['namespace="shop"', 'namespace=~".*"'],
            "continue": True,
            "routes": [{"matchers": [r'"app.name"="a\"\\b"'], "mute_time_intervals": ["shop/team/night"]}],
        },
        "receivers": [{"name": "shop/team/hook", "webhook_configs": [{"url": HOOK, "http_config": {}}]}],
        "inhibit_rules": [
            {
                "source_matchers": ['namespace="shop"', 'severity=~"c.*"'],
                "target_matchers": ['namespace="shop"'],
                "equal": ["job"],
            }
        ],
        "time_intervals": [{"name": "shop/team/night", "time_intervals": [{"days_of_month": ["1:-1"]}]}],
    }
    assert "spec.route.matchers: only alerts of shop match" in rendered(obj).warnings[0]


def test_a_trusted_namespace_gets_other_alerts_only_by_asking():
    assert part(route(), ["shop"]).config["route"]["matchers"] == ['namespace="shop"']
    assert part(route(matchers=ALL), ["shop"]).config["route"]["matchers"] == ['namespace=~".*"']


def test_v1beta1_gives_the_same_part():
    intervals = [{"name": "weekend", "timeIntervals": [{"weekdays": ["Saturday", "sunday"]}]}]

    assert part(routes(version="v1beta1", timeIntervals=intervals)) == part(routes(muteTimeIntervals=intervals))


def test_every_field_of_every_integration_is_known():
    receiver = {f"{kind}Configs": [each] for kind, each in every_integration(f"{HOOK}/", "mail.example:25").items()}

    result = rendered(routes(receivers=[{"name": "hook", **receiver}]))

    assert (result.errors, result.warnings) == ([], [])


def test_short_intervals_are_raised_and_unknown_fields_warn():
    obj = route(groupWait="0s", groupInterval="1ms", repeatInterval="0", groupby=["job"])

    assert part(obj).config["route"].items() >= {"group_interval": "5s", "repeat_interval": "30s"}.items()
    assert [each.split(": ", 1)[1] for each in rendered(obj).warnings] == [
        'spec.route.groupby: ignored: unknown field; did you mean "groupBy"?',
        "spec.route.groupInterval: is raised to 5s, the shortest allowed",
        "spec.route.repeatInterval: is raised to 30s, the shortest allowed",
    ]


def nested(depth):
    return {"routes": [nested(depth - 1)]} if depth else {}


def period(**fields):
    return routes(muteTimeIntervals=[{"name": "a", "timeIntervals": [fields]}])


PROXY = {"proxyUrl": "http://proxy.example"}
REJECTED = [
    (routes(route={"groupBy": ["a"]}), "spec.route.receiver: is required"),
    (route(routes=[{"receiver": "hok"}]), 'spec.route.routes[0].receiver: spec.receivers has none named "hok"'),
    (route(activeTimeIntervals=["day"]), "spec.route.activeTimeIntervals[0]: spec.muteTimeIntervals has none"),
    (route(groupBy=["...", "job"]), "spec.route.groupBy: "),
    (route(groupWait="soon"), 'spec.route.groupWait: "soon" is not a duration'),
    (route(matchers=[{"name": "a", "value": "(", "matchType": "=~"}]), "spec.route.matchers[0].value: "),
    (route(matchers=['severity="page"']), "spec.route.matchers[0]: must be a mapping"),
    (route(matchers=[{"name": "a", "value": r"\pL{50}", "regex": True}]), "10,000 instructions"),
    (route(**nested(21)), "more than 20 levels deep"),
    (route(routes=[{}] * 500), "limit for a namespace of 500 routes"),
    (route(matchers=[{"name": "a", "value": "b"}] * 2000), "2,000 matchers of routes"),
    (route(routes=[{"continue": True}] * 101), "100 notifications that one alert may cause"),
    (routes(inhibitRules=[{"equal": ["a"]}] * 101), "100 inhibit rules"),
    (routes(receivers=[{"name": "hook"}, *({"name": str(n)} for n in range(200))]), "200 integrations"),
    (routes(receivers=[{"name": "hook"}] * 2), "spec.receivers[1].name: receivers[0] has this name"),
    (routes(receivers=[{"name": "hook", "webhookConfig": []}]), 'did you mean "webhookConfigs"?'),
    (period(times=[{"startTime": "22:00", "endTime": "06:00"}]), "times[0].endTime: is not after startTime"),
    (period(weekdays=["mon"]), 'weekdays[0]: "mon" is not valid here'),
    (hook(""), f"{HOOK_FIELD}.url: is required; set it or urlSecret"),
    (hook("https://{{ .CommonLabels.host }}/"), f"{HOOK_FIELD}.url: is not a URL"),
    (hook(HOOK + "/{{ .Status"), f"{HOOK_FIELD}.url: at line 1, column 30: this {{{{ is never closed"),
    (hook(urlFile="/etc/promstage/tls/tls.key"), f"{HOOK_FIELD}.urlFile: no file may be named"),
    (hook(httpConfig={"tlsConfig": {"keyFile": "k"}}), "httpConfig.tlsConfig.keyFile: no file may be named"),
    (hook(httpConfig={"proxyFromEnvironment": True}), "proxyFromEnvironment: needs a trusted namespace"),
    (with_integration("telegram", {"chatID": 1, "botTokenFile": "t"}), "botTokenFile: no file may be named"),
    (with_integration("opsgenie", {"apiURL": HOOK}), "apiKey: is required with apiURL"),
    (with_integration("opsgenie", {"httpConfig": PROXY}), "apiKey: is required with httpConfig"),
    (with_integration("slack", {"httpConfig": PROXY}), "apiURL: is required with httpConfig"),
    (with_integration("telegram", {"apiURL": HOOK, "chatID": 1}), "botToken: is required with apiURL"),
    (with_integration("victorops", {"apiUrl": HOOK, "routingKey": "r"}), "apiKey: is required with apiUrl"),
    (with_integration("wechat", {"apiURL": HOOK}), "apiSecret: is required with apiURL"),
    (with_integration("rocketchat", {"apiURL": HOOK}), "token: is required"),
    (with_integration("sns", {"topicARN": "a"}), "sigv4: would use the cloud credentials of Alertmanager's pod"),
    (with_integration("sns", {"topicARN": "a", "sigv4": {"profile": "p"}}), "profile: needs a trusted namespace"),
    (with_integration("email", {"to": "a@b", "smarthost": ":25"}), "smarthost: is not of the form HOST:PORT"),
]


@pytest.mark.parametrize(("obj", "message"), REJECTED, ids=[message for _, message in REJECTED])
def test_a_bad_object_is_rejected_alone(obj, message):
    assert message in rejection(obj)


def test_a_password_in_the_place_of_a_selector_is_not_quoted():
    message = rejection(with_integration("email", {"to": "a@b", "authPassword": "hunter2"}))

    assert message.endswith("authPassword: must name the key of a Secret; write {name: NAME, key: KEY}")


def test_a_namespace_over_a_limit_loses_its_newest_object():
    objects = [routes(name, route={"receiver": "hook", "routes": [{}] * 200}) for name in "cba"]
    for second, each in enumerate(objects):
        each["metadata"]["creationTimestamp"] = f"2030-01-01T00:00:0{second}Z"

    result = rendered(*objects, routes(namespace="other"))

    assert [each.key.partition("/")[2] for each in read_entries(result.text.encode())] == [
        "other/team",
        "shop/b",
        "shop/c",
    ]
    assert "with the older objects, this one passes the limit for a namespace of 500 routes" in result.errors[0]


def in_each_field(host):
    oauth2 = {"clientId": {"secret": key("a")}, "clientSecret": key("b"), "tokenUrl": f"https://{host}/token"}
    yield from (hook(f"http://{host}/"), hook(httpConfig={"oauth2": oauth2}))
    yield from (hook(httpConfig={name: f"socks5://{host}"}) for name in ("proxyUrl", "proxyURL"))
    yield with_integration("email", {"to": "a@b", "smarthost": host})
    yield with_integration("pagerduty", {"routingKey": key("a"), "url": f"http://user@{host}"})


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1:9093", "localhost:9096", "[::1]:9095", "promstage-alertmanager:9095"),
        *("Promstage-Store.gmp-system.svc.cluster.local.:9090", "rule-evaluator.gmp-system:19091"),
        "promstage-alertmanager-0.promstage-alertmanager.gmp-system.svc:9094",
    ],
)
def test_no_namespace_may_name_our_own_pods(host):
    assert all("names promstage itself" in rejection(each, ["shop"]) for each in in_each_field(host))


@pytest.mark.parametrize(
    "host", ["127.8.0.1", "0.0.0.0", "[::ffff:127.0.0.1]", "app.localhost", "169.254.0.7", "[fe80::1]"]
)
def test_only_a_trusted_namespace_may_name_a_local_address(host):
    for each in in_each_field(f"{host}:8080"):
        assert "needs a trusted namespace" in rejection(each)
        assert part(each, ["shop"])


@pytest.mark.parametrize("host", ["127.1", "0x7f000001", "2130706433", "0177.0.0.1", "a.example:99999"])
def test_an_address_in_an_unusual_form_is_refused(host):
    assert "has a host or a port that is not valid" in rejection(hook(f"http://{host}/"))


def test_a_service_of_the_tenant_may_have_any_name():
    assert not rendered(hook("http://promstage-bridge.shop.svc:9093/")).warnings
    assert "for your Service, write bridge.shop.svc" in rendered(hook("http://bridge/")).warnings[0]


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        (b"https://hooks.example/hunter2\n", None),
        (b"hunter2", "is not a URL"),
        (b"http://localhost:9093/hunter2", "names promstage itself"),
        (b"https://hooks.example/hunter2{{ .Status }}", "has a template"),
    ],
)
def test_a_url_in_a_secret_is_checked_and_not_quoted(value, fault):
    obj = Monitor.of("AlertmanagerConfig", with_integration("webhook", {"urlSecret": key("url")}))
    [use] = references_of(obj, AlertmanagerOutput(STOCK, b"{}").context)

    problem = check(SecretUser(obj, (use,)), {use.ref.source: {"url": value}}).problem

    assert f'urlSecret: the key "url" of Secret shop/keys {fault}' in str(problem) if fault else problem is None
    assert "hunter2" not in str(problem)


def test_only_a_selector_can_stand_for_a_key():
    obj = with_integration(
        "pagerduty", {"routingKey": key("a"), "details": pairs(b="<secret>", secret_other_keys_a="")}
    )

    assert part(obj).secrets == [[["receivers", 0, "pagerduty_configs", 0, "routing_key"], "secret_shop_keys_a"]]


@pytest.mark.parametrize(
    ("namespace", "name"), [("gmp-public", "alertmanager"), ("gmp-system", "alertmanager-receivers")]
)
def test_the_secrets_of_others_are_refused_in_our_own_namespaces(namespace, name):
    obj = with_integration("pagerduty", {"routingKey": key("a", name)}, namespace=namespace)

    assert rejection(obj).endswith("; use your own")
