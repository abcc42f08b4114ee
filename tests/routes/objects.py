"""AlertmanagerConfigs in few words, and what the operator's own steps make of them."""

from monitoring.outputs.alertmanager.entries import read_entries
from tests.coreos.cluster_files import config, render
from tests.support.objects import resource

HOOK = "https://hooks.example/alerts"


def routes(name="team", namespace="shop", version="v1alpha1", **spec):
    """By default it sends every alert to the receiver `hook`."""
    spec = {"route": {"receiver": "hook"}, "receivers": [webhook_receiver()], **spec}
    return resource(f"monitoring.coreos.com/{version}", "AlertmanagerConfig", namespace, name, spec=spec)


def webhook_receiver(url=HOOK, name="hook", **fields):
    return {"name": name, "webhookConfigs": [{"url": url, **fields}]}


def with_integration(kind, fields, **more):
    return routes(receivers=[{"name": "hook", f"{kind}Configs": [fields]}], **more)


def key(name, secret="keys"):
    return {"name": secret, "key": name}


def rendered(*objects, trusted=()):
    return render(config(trusted), *objects, output="alertmanager")


def part(obj, trusted=()):
    result = rendered(obj, trusted=trusted)
    assert result.errors == []
    [only] = read_entries(result.text.encode())
    return only


def rejection(obj, trusted=()):
    """Also checks that a good object beside it is published."""
    result = rendered(obj, routes("good", "other"), trusted=trusted)
    assert [each.key for each in read_entries(result.text.encode())] == ["AlertmanagerConfig/other/good"]
    [error] = result.errors
    return error.partition(": ")[2]


def pairs(**values):
    return [{"key": name, "value": value} for name, value in values.items()]


def _texts(names):
    return {name: f"{name} of {{{{ .Status }}}}" for name in names.split()}


def every_integration(url, smarthost):
    """One of each kind, with all its fields. The key `url-KIND` of the Secret holds `url` and then the kind."""
    field = {"title": "t", "value": "v", "short": True}
    confirm = _texts("text title okText dismissText")
    return {
        "discord": {"apiURL": key("url-discord"), "avatarURL": url, **_texts("title message content username")},
        "email": {
            "to": "team@shop.example",
            "from": "alerts@shop.example",
            "hello": "shop.example",
            "smarthost": smarthost,
            "requireTLS": False,
            "html": "",
            "text": "{{ .Status }}",
            "headers": pairs(Subject="{{ .Status }} \N{FIRE}"),
            "tlsConfig": {"insecureSkipVerify": True},
        },
        "msteams": {"webhookUrl": key("url-msteams"), **_texts("title summary text")},
        "msteamsv2": {"webhookURL": key("url-msteamsv2"), **_texts("title text")},
        "opsgenie": {
            "apiURL": f"{url}opsgenie/",
            "apiKey": key("token"),
            "updateAlerts": False,
            "details": pairs(a="b"),
            "responders": [{"type": "team", "id": "1", "name": "n", "username": "u"}],
            **_texts("message description source tags note priority entity actions"),
        },
        "pagerduty": {
            "url": f"{url}pagerduty",
            "routingKey": key("token"),
            "details": pairs(a="{{ .Alerts | toJson }}"),
            "pagerDutyImageConfigs": [_texts("src href alt")],
            "pagerDutyLinkConfigs": [_texts("href alt")],
            **_texts("client clientURL description severity class group component source"),
        },
        "pushover": {
            "userKey": key("token"),
            "token": key("token"),
            "retry": "30s",
            "expire": "1d",
            "ttl": "1w",
            "html": True,
            "monospace": False,
            **_texts("title message url urlTitle device sound priority"),
        },
        "rocketchat": {
            "apiURL": f"{url}rocketchat/",
            "token": key("token"),
            "tokenID": key("token"),
            "fields": [field],
            "shortFields": True,
            "linkNames": True,
            "actions": [_texts("text url msg")],
            **_texts("channel color emoji iconURL text title titleLink imageURL thumbURL"),
        },
        "slack": {
            "apiURL": key("url-slack"),
            "shortFields": True,
            "linkNames": True,
            "mrkdwnIn": ["text"],
            "fields": [field],
            "actions": [_texts("type text url style"), {"confirm": confirm, **_texts("type text name value")}],
            **_texts("channel username color title titleLink pretext text footer fallback callbackId"),
            **_texts("iconEmoji iconURL imageURL thumbURL"),
        },
        "sns": {
            "apiURL": f"{url}sns",
            "topicARN": "arn:aws:sns:eu-west-1:1:alerts",
            "attributes": {"a": "b"},
            "sigv4": {"region": "eu-west-1", "accessKey": key("token"), "secretKey": key("token")},
            **_texts("subject message"),
        },
        "telegram": {
            "apiURL": f"{url}telegram",
            "botToken": key("token"),
            "chatID": -100,
            "messageThreadID": 7,
            "disableNotifications": True,
            "parseMode": "HTML",
            **_texts("message"),
        },
        "victorops": {
            "apiUrl": f"{url}victorops/",
            "apiKey": key("token"),
            "routingKey": "r",
            "customFields": pairs(a="b"),
            **_texts("messageType entityDisplayName stateMessage monitoringTool"),
        },
        "webex": {
            "apiURL": f"{url}webex",
            "httpConfig": {"authorization": {"type": "Bearer", "credentials": key("token")}},
            **_texts("roomID message"),
        },
        "webhook": {"url": url + "webhook/{{ .Status }}", "maxAlerts": 5, "timeout": "1m", "sendResolved": False},
        "wechat": {
            "apiURL": f"{url}wechat/",
            "apiSecret": key("token"),
            "messageType": "markdown",
            **_texts("corpID agentID toUser toParty toTag message"),
        },
    }
