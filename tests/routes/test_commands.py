"""`render` and `explain -f` with AlertmanagerConfigs."""

import yaml

from tests.alertmanager.objects import source
from tests.coreos.cluster_files import config
from tests.explain.commands import answer, links, run
from tests.routes.objects import key, routes, webhook_receiver, with_integration
from tests.rules.objects import alert, rules
from tests.support.objects import secret

ADMIN = """
global: {smtp_auth_password: &password hunter2, slack_api_url: "https://slack.example/hunter2"}
route:
  receiver: default
  routes:
    - {receiver: oncall, matchers: ['{severity = page, team!~"db|web"}']}
receivers:
  - name: default
  - name: oncall
    pagerduty_configs: [{routing_key: hunter2, description: *password}]
    webhook_configs: [{url_file: /etc/url, http_config: {http_headers: {X-Auth: {values: [hunter2]}}}}]
"""
FLAGS = "--collector=prometheus", "--cluster=clu"
PAGER = {"receiver": "pager", "matchers": [{"name": "severity", "value": "page"}]}
TEAM = routes(route={"receiver": "hook", "routes": [PAGER]}, receivers=[webhook_receiver(), {"name": "pager"}])
RULES = rules(
    alert(name="Down", labels={"severity": "page"}), alert(name="Slow", labels={"severity": "{{ $labels.level }}"})
)


def render(*objects):
    return run("render", "-", "--for=alertmanager", *FLAGS, objects=[config(), *objects])


def explain(subject, *objects):
    return answer("explain", subject, "-n", "shop", "-f", "-", *FLAGS, objects=[config(), *objects])


def test_render_prints_the_merged_config_with_no_secret_value():
    slack = with_integration("slack", {"apiURL": key("url")})

    result = render(source(ADMIN), slack, secret("keys", url="https://slack.example/hunter2"))

    merged = yaml.safe_load(result.stdout)
    assert (result.exit_code, "hunter2" in result.output) == (0, False)
    assert [each.get("receiver") for each in merged["route"]["routes"]] == ["shop/team/hook", "oncall", None]
    assert merged["receivers"][0]["slack_configs"] == [{"api_url": "<secret>", "http_config": {}}]
    assert merged["receivers"][2]["webhook_configs"][0]["url_file"] == "/etc/url"


def test_render_says_when_the_administrators_config_is_missing_or_broken():
    without, broken = render(TEAM, routes("bad", route={"receiver": "none"})), render(TEAM, source("route: ["))

    assert without.stdout.startswith("# The files have no Secret gmp-public/alertmanager")
    assert (without.exit_code, yaml.safe_load(without.stdout)["route"]["routes"][0]["receiver"]) == (
        1,
        "shop/team/hook",
    )
    assert (broken.exit_code, "not standard YAML" in broken.stderr) == (2, True)


def test_explain_names_the_receivers_of_a_rules_alerts():
    found = links(explain("rules/web", RULES, TEAM, routes(namespace="other"), source(ADMIN)))["routing"]

    assert (found["result"], found["message"]) == ("ok", "2 of 2 alerts can reach a receiver")
    assert found["details"] == [
        'Down -> oncall if team!~"db|web"; default otherwise; shop/team/pager',
        'Slow -> oncall if severity="page" and team!~"db|web"; default otherwise;'
        ' shop/team/pager if severity="page"; shop/team/hook otherwise',
    ]


def test_explain_names_the_alerts_that_reach_an_objects_receivers():
    elsewhere = rules(namespace="other")

    assert links(explain("amcfg/team", RULES, TEAM, elsewhere))["routing"]["details"][0] == "Down -> shop/team/pager"
    unused = links(explain("amcfg/team", TEAM, elsewhere))["routing"]
    assert (unused["result"], 'namespace="shop"' in unused["fix"]) == ("warning", True)


def test_explain_fails_for_a_rejected_object():
    found = explain("alertmanagerconfig/team", routes(route={"receiver": "none"}))

    assert (found["exit"], found["verdict"], found["monitors"][0]["brokenLink"]) == (1, "not routed", "monitor")
