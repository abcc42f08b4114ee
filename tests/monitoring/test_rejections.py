"""Each rejection and warning of a monitor, word for word."""

import tracemalloc

import pytest

from monitoring.outputs.formats.prometheus import Prometheus
from monitoring.relabel.spec import PROTECTED_LABELS
from tests.monitoring.build import GOOGLE, nodes, package, pods, relabeling, rendered, secret

PORT = "is not a port; use a number from 1 to 65535, or a port's name"
DURATION = "is not a duration; use whole numbers, largest unit first, as in 1m30s"
NAME = "is not a label name; use letters, digits and _, and no digit first"
VARIABLE = '"$(TENANT)" would be expanded on the collectors; only $(NODE_NAME) may be used'
PROXY = "proxyUrl: is not a URL of the form http|https|socks5|socks5h://HOST[:PORT][/PATH]"
HEADER = "cannot begin a header; use a word such as Bearer"
KEY = "cannot be a name here; use at most 128 characters, and no $(NODE_NAME)"
TOO_LARGE = "spec: renders to more than 256 KiB, the limit for one object; shorten its rules, or split it"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"port": 0}, f"port: 0 {PORT}"),
        ({"port": 65536}, f"port: 65536 {PORT}"),
        ({"port": ""}, f'port: "" {PORT}'),
        ({"port": "$(NODE_NAME)"}, f'port: "$(NODE_NAME)" {PORT}'),
        ({"port": True}, "port: True is neither a number nor a name"),
        ({"interval": "1.5m"}, f'interval: "1.5m" {DURATION}'),
        ({"interval": "30s1m"}, f'interval: "30s1m" {DURATION}'),
        ({"interval": ""}, f'interval: "" {DURATION}'),
        ({"interval": 30}, "interval: 30 must be text; put it in quotes"),
        ({"interval": "293y"}, "interval: 293y is longer than Prometheus can count; shorten it"),
        (
            {"timeout": "1m"},
            "timeout: 1m is longer than the interval 30s; lower it, or leave it out to use the interval",
        ),
        ({"scheme": "ftp"}, 'scheme: "ftp" is not one of http, https'),
        ({"path": "/$(TENANT)"}, f"path: {VARIABLE}"),
        ({"params": {"a": ["", "$(TENANT)"]}}, f"params.a[1]: {VARIABLE}"),
        ({"params": {"$(TENANT)": []}}, f"params: {VARIABLE}"),
        ({"params": {"$(NODE_NAME)": []}}, f'params: "$(NODE_NAME)" {KEY}'),
        ({"params": {"k" * 129: []}}, f'params: "{"k" * 79}... {KEY}'),
        ({"params": {"a": "b"}}, 'params.a: "b" must be a list'),
        ({"proxyUrl": "proxy:3128"}, PROXY),
        ({"proxyUrl": "http://proxy/%zz"}, PROXY),
        ({"proxyUrl": "http://[1.2.3.4:]"}, PROXY),
        ({"proxyUrl": "http://proxy:$(NODE_NAME)"}, PROXY),
        ({"proxyUrl": "http://u:p@proxy"}, "proxyUrl: may not hold a user or password; remove the part up to the @"),
        (
            {"authorization": {"type": " bASIC"}},
            "authorization.type: Prometheus refuses the type basic here; use basicAuth",
        ),
        ({"authorization": {"type": "BASİC"}}, f'authorization.type: "BASİC" {HEADER}'),
        ({"authorization": {"type": "$(NODE_NAME)"}}, f'authorization.type: "$(NODE_NAME)" {HEADER}'),
        ({"oauth2": {"tokenURL": "https://login"}}, "oauth2.clientID: is required"),
        ({"oauth2": {"clientID": "id"}}, "oauth2.tokenURL: is required"),
        ({"tls": {"cert": secret()}}, "tls: cert and key go together; set both, or neither"),
        ({"tls": {"cert": {}, "key": secret()}}, "tls: cert and key go together; set both, or neither"),
        ({"tls": {"minVersion": "1.2"}}, 'tls.minVersion: "1.2" is not one of TLS10, TLS11, TLS12, TLS13'),
        (
            {"tls": {"minVersion": "TLS13", "maxVersion": "TLS12"}},
            "tls.minVersion: TLS13 is above maxVersion TLS12; swap them",
        ),
        ({"tls": {"ca": secret("../x")}}, 'tls.ca.secret.name: no Secret can have the name "../x"; check the spelling'),
        ({"tls": {"ca": secret(key="a/b")}}, 'tls.ca.secret.key: no Secret can have the key "a/b"; check the spelling'),
        (
            {"oauth2": {"clientID": "id", "tokenURL": "u", "tlsConfig": {"ca": secret(namespace="bank")}}},
            "oauth2.tlsConfig.ca.secret.namespace: only Secrets of shop can be read from here; "
            "put the Secret there, and leave this out",
        ),
    ],
)
def test_a_bad_endpoint_rejects_its_monitor(fields, message):
    rejection = rendered(pods({"port": "good"}, fields)).rejection
    assert (str(rejection), rejection.reason) == (f"spec.endpoints[1].{message}", "ScrapeConfigError")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            {"action": "labelmap"},
            'action: "labelmap" is not one of replace, lowercase, uppercase, keep, drop, keepequal, dropequal, '
            "hashmod, labeldrop, labelkeep",
        ),
        ({}, "targetLabel: is required for the action replace"),
        ({"targetLabel": "${1}"}, f'targetLabel: "${{1}}" {NAME}'),
        ({"action": "drop", "sourceLabels": ["a-b"]}, f'sourceLabels: "a-b" {NAME}'),
        (
            {"action": "hashmod", "targetLabel": "a"},
            "modulus: is required for the action hashmod; give the number of buckets",
        ),
        ({"action": "hashmod", "modulus": -1}, "modulus: -1 is out of range; use 0 or more, below 2^63"),
        ({"action": "lowercase", "replacement": "x"}, "replacement: lowercase takes no such field; remove it"),
        ({"action": "keepequal", "regex": "x"}, "regex: keepequal takes no such field; remove it"),
        ({"action": "labeldrop", "sourceLabels": ["a"]}, "sourceLabels: labeldrop takes no such field; remove it"),
        (
            {"action": "labeldrop", "regex": "(?i)JOB|n.*"},
            "regex: labeldrop would drop protected labels (namespace, job); narrow the regex",
        ),
        (
            {"action": "labeldrop", "regex": "x)|(?:b"},
            "regex: labeldrop would drop protected labels (job); narrow the regex",
        ),
        (
            {"action": "labelkeep", "regex": "[^c].*"},
            "regex: labelkeep would drop protected labels (cluster); add them to the regex",
        ),
        (
            {"action": "labeldrop", "regex": "$(NODE_NAME)"},
            "regex: with $(NODE_NAME), labeldrop could drop a protected label on some node; leave it out",
        ),
    ],
)
def test_a_bad_rule_rejects_its_monitor(rule, message):
    assert str(rendered(relabeling(rule)).rejection) == f"spec.endpoints[0].metricRelabeling[0].{message}"


@pytest.mark.parametrize("label", PROTECTED_LABELS)
@pytest.mark.parametrize("action", ["replace", "hashmod", "lowercase", "uppercase", "keepequal", "dropequal"])
def test_no_action_may_name_a_protected_label(action, label):
    rejection = rendered(relabeling({"action": action, "targetLabel": label})).rejection
    assert rejection.cause == f'"{label}" is a protected label; choose another name'


def requiring(operator, *values):
    return pods(selector={"matchExpressions": [{"key": "app", "operator": operator, "values": values}]})


def copying(**copy):
    return pods(targetLabels={"fromPod": [{"from": "app.io/name", **copy}]})


@pytest.mark.parametrize(
    ("monitor", "message"),
    [
        (pods(endpoints=[]), "endpoints: is empty; add an endpoint"),
        (pods(endpoints=[{"port": 80}]), "endpoints[0].interval: is required"),
        (
            pods({"basicAuth": {}, "authorization": {}}),
            "endpoints[0]: set only one of authorization, basicAuth and oauth2",
        ),
        (
            pods({}, {"path": "metrics"}),
            "endpoints[1]: scrapes the same port, path and params as endpoints[0]; remove one of them",
        ),
        (
            nodes({}, {"path": "/metrics"}),
            "endpoints[1]: scrapes the same port, path and params as endpoints[0]; remove one of them",
        ),
        (
            pods({"port": "metrics/a"}, {}, {"path": "/a"}),
            "endpoints[2]: would share a job name with an earlier endpoint; change one",
        ),
        (pods(limits={"labelNameLength": -1}), "limits.labelNameLength: -1 is out of range; use 0 or more, below 2^63"),
        (
            requiring("in", "a"),
            'selector.matchExpressions[0].operator: "in" is not one of In, NotIn, Exists, DoesNotExist',
        ),
        (
            requiring("In"),
            "selector.matchExpressions[0].values: In needs at least one value; to test for the key, use Exists",
        ),
        (copying(), 'targetLabels.fromPod[0].to: is required, as "app.io/name" is not a label name; try "app_io_name"'),
        (copying(to="job"), 'targetLabels.fromPod[0].to: "job" is a protected label; choose another name'),
        (
            copying(to="__scrape_interval__"),
            'targetLabels.fromPod[0].to: "__scrape_interval__" is reserved, as are all names that begin with __; '
            "choose another name",
        ),
        (
            pods(targetLabels={"metadata": ["namespace"]}),
            'targetLabels.metadata: "namespace" is not one of pod, container, node, top_level_controller_name, '
            "top_level_controller_type",
        ),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_bad_spec_is_rejected(monitor, message):
    assert str(rendered(monitor).rejection) == f"spec.{message}"


def test_no_monitor_may_read_the_collectors_secret():
    rejection = rendered(pods({"tls": {"ca": secret("collection", namespace="gmp-system")}}, namespace="")).rejection
    assert (str(rejection), rejection.reason) == (
        "spec.endpoints[0].tls.ca.secret: Secret gmp-system/collection holds every tenant's credentials; use your own",
        "SecretForbidden",
    )


LOCAL = {"name": "token", "key": "other"}
ALERTMANAGER = {"name": "a", "namespace": "b", "port": 80}


@pytest.mark.parametrize(
    "config",
    [
        {"collection": {"credentials": LOCAL}},
        {"exports": [{"url": "http://store", "basicAuth": {"password": secret()}}]},
        {"rules": {"credentials": LOCAL}},
        {"rules": {"alerting": {"alertmanagers": [{**ALERTMANAGER, "authorization": {"credentials": LOCAL}}]}}},
        {"rules": {"alerting": {"alertmanagers": [{**ALERTMANAGER, "tls": {"cert": {"secret": LOCAL}}}]}}},
        {"managedAlertmanager": {"configSecret": LOCAL}},
    ],
)
def test_a_pod_monitoring_may_not_read_the_operator_configs_secrets(config):
    rejection = rendered(pods({"tls": {"ca": secret()}}, namespace="gmp-public"), config, GOOGLE).rejection
    assert rejection.cause == "Secret gmp-public/token belongs to the OperatorConfig; use your own"


def test_a_pod_monitoring_may_not_read_alertmanagers_config_under_its_default_name():
    ca = {"secret": {"name": "alertmanager", "key": "alertmanager.yaml"}}
    rejection = rendered(pods({"tls": {"ca": ca}}, namespace="gmp-public"), {}).rejection
    assert rejection.cause == "Secret gmp-public/alertmanager belongs to the OperatorConfig; use your own"


@pytest.mark.parametrize(
    "monitor", [pods({"path": "x" * 2**18}), pods(*({"port": port} for port in range(1, 300)))], ids=["spec", "jobs"]
)
def test_a_monitor_over_its_size_limit_is_rejected(monitor):
    rejection = rendered(monitor).rejection
    assert (str(rejection), rejection.reason) == (TOO_LARGE, "LimitExceeded")


def test_the_size_limit_is_a_setting_and_is_exact():
    size = len(rendered(pods()).text)
    assert rendered(pods(), max_monitor_bytes=size).rejection is None
    assert rendered(pods(), max_monitor_bytes=size - 1).rejection.reason == "LimitExceeded"


def test_thousands_of_endpoints_that_repeat_a_long_selector_are_stopped_early():
    labels = {f"k{number}": "v" for number in range(5000)}
    monitor = pods(*({"port": port} for port in range(1, 4000)), selector={"matchLabels": labels})
    tracemalloc.start()
    rejection = rendered(monitor).rejection
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert str(rejection) == TOO_LARGE
    assert peak < 40 * 2**20


def test_an_unexpected_exception_rejects_one_monitor_alone(monkeypatch):
    job_text = Prometheus.job_text
    monkeypatch.setattr(
        Prometheus, "job_text", lambda self, job, at: 1 / 0 if "cursed" in job["job_name"] else job_text(self, job)
    )
    draft = package([pods(name="cursed"), pods()]).config
    rejection = draft.rejection("PodMonitoring/shop/cursed")
    assert (str(rejection), rejection.reason) == (
        "spec: promstage failed on this object (ZeroDivisionError('division by zero')); please report it",
        "InternalError",
    )
    assert draft.counts._asdict() == {"accepted": 1, "rejected": 1, "jobs": 1}


def test_a_message_quotes_a_value_on_one_short_line():
    assert str(rendered(pods({"scheme": "a\n\u2028" * 1000})).rejection) == (
        'spec.endpoints[0].scheme: "' + ("a\\n\\u2028" * 9)[:79] + "... is not one of http, https"
    )


def test_the_operator_ignores_unknown_fields():
    assert rendered(pods({"fromTheFuture": 1}, alsoNew={})).text == rendered(pods()).text


@pytest.mark.parametrize(
    ("monitor", "message"),
    [
        (
            pods({"port": "8080"}),
            'endpoints[0].port: "8080" in quotes is a name, and no port can have it; remove the quotes',
        ),
        (pods({"interval": "0s"}), "endpoints[0].interval: 0s does not stop the scrapes; Prometheus reads it as 1m"),
        (
            pods({"interval": "1s"}),
            "endpoints[0].interval: 1s is raised to 5s, the shortest interval; an administrator can lower it with "
            "collection.limits.namespaces.shop.minInterval in the OperatorConfig",
        ),
        (
            pods(limits={"samples": 101}),
            "limits.samples: 101 is lowered to 100, the limit on samples in a scrape; an administrator can raise it "
            "with collection.limits.namespaces.shop.maxSamples in the OperatorConfig",
        ),
        (
            requiring("In", "a", "b.*"),
            'selector.matchExpressions[0].values: "b.*" is not a label value, so it is read as a regex',
        ),
        (
            requiring("Exists", "a"),
            "selector.matchExpressions[0].values: Exists ignores values; remove them, or use In or NotIn",
        ),
        (
            relabeling({"action": "drop", "sourceLabels": ["a"], "regex": "a\n"}),
            "endpoints[0].metricRelabeling[0].regex: ends in a newline, which the value must then have too; "
            "write the regex on one line, in single quotes",
        ),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_is_legal_but_rarely_meant_gets_a_warning(monitor, message):
    result = rendered(monitor, {"collection": {"limits": {"maxSamples": 100, "minInterval": "5s"}}})
    assert (result.rejection, [*map(str, result.warnings)]) == (None, [f"spec.{message}"])
