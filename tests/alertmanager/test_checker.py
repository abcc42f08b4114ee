"""What the real Alertmanager refuses, and what the status then says of it."""

import json
from contextlib import closing

import pytest
import yaml

from promstage.sandbox.processes import Processes
from promstage.sidecar.alertmanager.api import AlertmanagerApi
from promstage.sidecar.alertmanager.checker import CRASH, Checker
from promstage.sidecar.alertmanager.files import Config
from promstage.sidecar.alertmanager.tls_config import write_tls_configs
from tests.alertmanager.pod import Pod
from tests.support.waiting import until

pytestmark = pytest.mark.programs

GOOD = """\
global:
  resolve_timeout: 5m
route:
  receiver: team
  group_wait: 30s
  routes:
    - receiver: mail
      matchers: [severity="page"]
    - receiver: team
      matchers: [namespace="shop"]
receivers:
  - name: team
    slack_configs:
      - api_url: https://hooks.example/hunter2
        title: '{{ template "slack.default.title" . }}'
        text: |
          {{ range .Alerts }}
          {{ .Labels.alertname | toUpper }}
          {{ end }}
  - name: mail
    email_configs:
      - to: a@example.com
        from: b@example.com
        smarthost: mail.example:587
      - to: c@example.com
        from: d@example.com
        smarthost: mail.example:25
        auth_password: hunter2{{
    webhook_configs:
      - url: https://hooks.example/
        http_config: {follow_redirects: true}
templates: ['*.tmpl']
"""
SLACK, MAIL, HOOK = "receivers[0].slack_configs[0]", "receivers[1].email_configs[1]", "receivers[1].webhook_configs[0]"
HTTP = "{follow_redirects: true}"


def start_checker(processes):
    pod = Pod(processes)
    checker = Checker(AlertmanagerApi("checker", pod.checker.url, pod.checker.tls), pod.volume("checker-config"))
    checker.reset()
    write_tls_configs(pod.volume("tls"), pod.volume("tls-config"))
    pod.run("checker")
    until(lambda: pod.checker.answers("/-/ready"))
    return checker, pod


@pytest.fixture(scope="module")
def checker():
    with closing(Processes()) as processes:
        yield start_checker(processes)[0]


def changed(old, new, **files):
    assert GOOD.count(old) == 1
    return Config(GOOD.replace(old, new).encode(), {f"{name}.tmpl": text.encode() for name, text in files.items()})


@pytest.mark.parametrize(
    ("old", "new", "line", "field", "cause"),
    [
        ("group_wait", "group_wiat", 5, "route.group_wiat", "field group_wiat not found"),
        ("  group_wait", "   group_wait", 5, "", "mapping values are not allowed"),
        ("  group_wait", "\tgroup_wait", 5, "", "tab character"),
        ("30s", "30 sec", 5, "route.group_wait", "unknown unit"),
        ("30s", "[a]", 5, "route.group_wait[0]", "cannot unmarshal !!seq"),
        ("5m", "5", 2, "global.resolve_timeout", "not a valid duration"),
        ("receiver: mail", "receiver: mial", 7, "route.routes[0].receiver", 'undefined receiver "mial"'),
        ("  receiver: team\n  group", "  group", 3, "route", "root route must specify a default receiver"),
        ("name: mail", "name: team", 20, "receivers[1].name", '"team" is not unique'),
        ('namespace="shop"', 'namespace=~"("', 10, "route.routes[1].matchers[0]", "regexp"),
        ("to: c@example.com\n        from", "from", 25, MAIL, "missing to address"),
        ("        smarthost: mail.example:25\n", "", 25, MAIL, "no global SMTP smarthost set"),
        ("mail.example:25", "hunter2", 27, f"{MAIL}.smarthost", "missing port"),
        ("https://hooks.example/hunter2", "hunter2://hooks.example/", 14, f"{SLACK}.api_url", "unsupported scheme"),
        ("https://hooks.example/hunter2", "https://a:hunter2@b:c/", 14, f"{SLACK}.api_url", "parse"),
        ("hunter2{{", "*hunter2", 28, "", "unknown anchor"),
        (HTTP, "{basic_auth: hunter2}", 31, f"{HOOK}.http_config.basic_auth", "cannot unmarshal !!str"),
        (HTTP, '{basic_auth: "a`\\nhunter2"}', 31, f"{HOOK}.http_config.basic_auth", "cannot unmarshal !!str"),
        (HTTP, "{bearer_token:hunter2}", 31, f"{HOOK}.http_config.*", "not found in type"),
        (HTTP, "{tls_config: {ca_file: /no/ca.crt}}", 31, f"{HOOK}.http_config.tls_config.ca_file", "/no/ca.crt"),
        (HTTP, "{bearer_token_file: /no/token}", 31, f"{HOOK}.http_config.bearer_token_file", "no such file"),
        ("toUpper", "upper", 18, f"{SLACK}.text", 'function "upper" not defined'),
        ("          {{ end }}\n", "", 18, f"{SLACK}.text", "unexpected EOF"),
        (". }}'", ". }'", 15, f"{SLACK}.title", 'unexpected "}"'),
        ("slack.default.title", "my.title", 15, f"{SLACK}.title", 'defines the template "my.title"'),
    ],
)
def test_a_refusal_names_the_line_and_quotes_no_secret(checker, old, new, line, field, cause):
    refusal = checker.refusal(changed(old, new))

    assert (refusal.line, refusal.field, refusal.file) == (line, field, ""), refusal
    assert cause in refusal.cause
    assert "hunter" not in str(refusal)


def test_the_field_is_named_in_a_config_on_one_line(checker):
    config = json.dumps(yaml.safe_load(changed("to: c@example.com\n        from", "from").text), sort_keys=True)

    assert checker.refusal(Config(config.encode()))[1:3] == (1, MAIL)


def test_a_broken_file_of_templates_is_named(checker):
    refusal = checker.refusal(Config(GOOD.encode(), {"own.tmpl": b'{{ define "a" }}\n{{ nope }}{{ end }}'}))

    assert refusal == ('function "nope" not defined', 2, "", "own.tmpl")


@pytest.mark.parametrize("text", [b"", b"[a]", b"\xff\x00", b"a: &a [*a]", b"[" * 30000])
def test_what_is_no_config_is_refused(checker, text):
    assert checker.refusal(Config(text)).cause


@pytest.mark.parametrize(
    "config",
    [
        Config(GOOD.encode()),
        Config(b"\xef\xbb\xbf---\n" + GOOD.replace("\n", "\r\n").encode()),
        changed("slack.default.title", "my.title", own='{{- define "my.title" }}a{{ end }}'),
        changed(HTTP, '{bearer_token_file: "\\0"}'),  # Python cannot look this path up, and Alertmanager loads it.
        changed(HTTP, "{bearer_token_file: token.tmpl}", token="a"),
        changed(
            "    webhook_configs", "    opsgenie_configs: [{api_key: a, details: {key_file: b}}]\n    webhook_configs"
        ),
    ],
)
def test_a_good_config_passes(checker, config):
    assert checker.refusal(config) is None


def test_a_config_that_crashes_alertmanager_is_refused_and_the_checker_can_start_again(processes):
    checker, pod = start_checker(processes)

    assert checker.refusal(changed("  routes:\n", "  routes:\n    -\n")) == CRASH

    pod.running["checker"].wait()
    pod.run("checker")
    until(lambda: pod.checker.answers("/-/ready"))
