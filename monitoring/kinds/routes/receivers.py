"""The integrations that a receiver may have, with their fields.

Alertmanager fills what an integration leaves out from the `global` section of the administrator's config. An
integration that chooses where or how its requests go gets none of those credentials, and no `http_config`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.kinds.coreos.tenancy import how_to_trust, require_trust
from monitoring.kinds.routes.addresses import host_and_port, templated_url, url
from monitoring.kinds.routes.fields import (
    Conversion,
    Converter,
    Section,
    each_of,
    flag,
    go_duration,
    list_of,
    map_of,
    number,
    one_of,
    pairs,
    pairs_of,
    template,
    template_or_empty,
    text,
    yaml_template,
)
from monitoring.kinds.routes.http import HTTP, TLS, secret, secret_url

_VICTOROPS_OWN_FIELDS = (
    *("routing_key", "message_type", "state_message", "entity_display_name"),
    *("monitoring_tool", "entity_id", "entity_state"),
)


@dataclass(frozen=True)
class _OverHttp:
    """`address` is the field that says where the requests go. `credentials` are the fields that `global` may fill."""

    fields: Mapping[str, Converter]
    address: str = ""
    credentials: str = ""
    required: str = ""
    names: Mapping[str, str] = field(default_factory=dict)
    check: Callable[[Json, Path, Conversion], None] = lambda converted, at, conversion: None

    def __call__(self, value: Any, at: Path, conversion: Conversion) -> Json:
        section = Section({"sendResolved": flag, **self.fields, "httpConfig": HTTP}, self.required, self.names)
        converted: Json = section(value, at, conversion)
        if chosen := next((each for each in (self.address, "httpConfig") if section.name_of(each) in converted), ""):
            converted.setdefault("http_config", {})
            for name in (each for each in self.credentials.split() if section.name_of(each) not in converted):
                cause = f"is required with {chosen}, which gets none of the cluster's credentials"
                raise Invalid((*at, name), f"{cause}; set it, or remove {chosen}", "Forbidden")
        self.check(converted, at, conversion)
        return converted


def _templates(names: str) -> dict[str, Converter]:
    return each_of(template, names)


def _check_pushover(pushover: Json, at: Path, _: Conversion) -> None:
    if pushover.get("html") and pushover.get("monospace"):
        raise Invalid(at, "set only one of html and monospace")


def _check_victorops(victorops: Json, at: Path, _: Conversion) -> None:
    for name in (each for each in victorops.get("custom_fields", ()) if each in _VICTOROPS_OWN_FIELDS):
        raise Invalid((*at, "customFields"), f"Alertmanager itself sets {quote(name)}; choose another key")


def _check_webex(webex: Json, at: Path, _: Conversion) -> None:
    if "authorization" not in webex["http_config"]:
        raise Invalid((*at, "httpConfig", "authorization"), "is required; name the Secret with the bot's token")


def _check_sns(sns: Json, at: Path, conversion: Conversion) -> None:
    """Without keys, or with a profile, AWS's library looks for the credentials of Alertmanager's pod."""
    if len(sns.keys() & {"topic_arn", "target_arn", "phone_number"}) != 1:
        raise Invalid(at, "set exactly one of topicARN, targetARN and phoneNumber")
    sigv4 = sns.get("sigv4", {})
    if "profile" in sigv4:
        require_trust(conversion.obj, (*at, "sigv4", "profile"))
    if ("access_key" in sigv4) != ("secret_key" in sigv4):
        raise Invalid((*at, "sigv4"), "accessKey and secretKey go together; set both")
    if "access_key" not in sigv4 and not conversion.obj.trusted:
        cause = "would use the cloud credentials of Alertmanager's pod, which needs a trusted namespace"
        fix = f"set accessKey and secretKey, or {how_to_trust(conversion.obj)}"
        raise Invalid((*at, "sigv4"), f"{cause}; {fix}", "Forbidden")


def _without_global_proxy(teams: Json, at: Path, _: Conversion) -> None:
    """This integration alone takes the proxy of `global` even when it has an `http_config`, unless that sets one."""
    teams["http_config"].setdefault("proxy_url", "")


_FIELD = {**_templates("title value"), "short": flag}
_SLACK_CONFIRM = Section(_templates("text title okText dismissText"), required="text")
_SLACK_ACTION = Section(
    {**_templates("type text url style name value"), "confirm": _SLACK_CONFIRM}, "type text url|name"
)
_RESPONDER = Section(
    {**_templates("id name username"), "type": one_of("team", "teams", "user", "escalation", "schedule")},
    required="type id|name|username",
)
_SIGV4 = Section(
    {**each_of(text, "region profile roleArn"), **each_of(secret, "accessKey secretKey"), "useFIPSSTSEndpoint": flag},
    names={"useFIPSSTSEndpoint": "use_fips_sts_endpoint"},
)

INTEGRATIONS: dict[str, Converter] = {
    "discordConfigs": _OverHttp(
        {"apiURL": secret_url, **_templates("title message content username avatarURL")},
        address="apiURL",
        required="apiURL",
        names={"apiURL": "webhook_url"},
    ),
    # What an email inherits depends on the administrator's smarthost, so the merge of the configs decides that.
    "emailConfigs": Section(
        {
            **each_of(flag, "sendResolved requireTLS"),
            **_templates("to from"),
            **each_of(template_or_empty, "html text"),
            "headers": pairs,
            "smarthost": host_and_port,
            **each_of(text, "hello authUsername authIdentity"),
            **each_of(secret, "authPassword authSecret"),
            "tlsConfig": TLS,
        },
        required="to",
    ),
    "msteamsConfigs": _OverHttp(
        {"webhookUrl": secret_url, **_templates("title summary text")}, address="webhookUrl", required="webhookUrl"
    ),
    "msteamsv2Configs": _OverHttp(
        {"webhookURL": secret_url, **_templates("title text")},
        address="webhookURL",
        required="webhookURL",
        check=_without_global_proxy,
    ),
    "opsgenieConfigs": _OverHttp(
        {
            "apiURL": url,
            "apiKey": secret,
            **_templates("message description source tags note priority entity actions"),
            "details": pairs,
            "responders": list_of(_RESPONDER),
            "updateAlerts": flag,
        },
        address="apiURL",
        credentials="apiKey",
    ),
    "pagerdutyConfigs": _OverHttp(
        {
            "url": url,
            **each_of(secret, "routingKey serviceKey"),
            **_templates("client clientURL description severity class group component source"),
            "details": pairs_of(yaml_template),
            "pagerDutyImageConfigs": list_of(Section(_templates("src href alt"))),
            "pagerDutyLinkConfigs": list_of(Section(_templates("href alt"), names={"alt": "text"})),
        },
        address="url",
        required="routingKey|serviceKey",
        names={"pagerDutyImageConfigs": "images", "pagerDutyLinkConfigs": "links"},
    ),
    "pushoverConfigs": _OverHttp(
        {
            **each_of(secret, "userKey token"),
            **_templates("title message url urlTitle device sound priority"),
            **each_of(go_duration, "retry expire ttl"),
            **each_of(flag, "html monospace"),
        },
        required="userKey token",
        check=_check_pushover,
    ),
    "rocketchatConfigs": _OverHttp(
        {
            "apiURL": url,
            **each_of(secret, "token tokenID"),
            **_templates("channel color emoji iconURL text title titleLink imageURL thumbURL"),
            **each_of(flag, "shortFields linkNames"),
            "fields": list_of(Section(_FIELD)),
            "actions": list_of(Section(_templates("text url msg"))),
        },
        address="apiURL",
        required="token tokenID",
    ),
    "slackConfigs": _OverHttp(
        {
            "apiURL": secret_url,
            **_templates("channel username color title titleLink pretext text footer fallback callbackId"),
            **_templates("iconEmoji iconURL imageURL thumbURL"),
            **each_of(flag, "shortFields linkNames"),
            "mrkdwnIn": list_of(text),
            "fields": list_of(Section(_FIELD, required="title value")),
            "actions": list_of(_SLACK_ACTION),
        },
        address="apiURL",
        credentials="apiURL",
    ),
    "snsConfigs": _OverHttp(
        {
            "apiURL": templated_url,
            "sigv4": _SIGV4,
            **_templates("topicARN targetARN phoneNumber subject message"),
            "attributes": map_of(template),
        },
        address="apiURL",
        check=_check_sns,
    ),
    "telegramConfigs": _OverHttp(
        {
            "apiURL": url,
            "botToken": secret,
            **each_of(number(), "chatID messageThreadID"),
            "message": template,
            "disableNotifications": flag,
            "parseMode": one_of("MarkdownV2", "Markdown", "HTML"),
        },
        address="apiURL",
        credentials="botToken",
        required="chatID",
    ),
    "victoropsConfigs": _OverHttp(
        {
            "apiUrl": url,
            "apiKey": secret,
            **_templates("routingKey messageType entityDisplayName stateMessage monitoringTool"),
            "customFields": pairs,
        },
        address="apiUrl",
        credentials="apiKey",
        required="routingKey",
        check=_check_victorops,
    ),
    "webexConfigs": _OverHttp(
        {"apiURL": url, **_templates("message roomID")},
        address="apiURL",
        required="roomID httpConfig",
        check=_check_webex,
    ),
    # With both, the Secret's URL wins, as in prometheus-operator.
    "webhookConfigs": _OverHttp(
        {"url": templated_url, "urlSecret": secret_url, "maxAlerts": number(0), "timeout": go_duration},
        address="url",
        required="url|urlSecret",
        names={"urlSecret": "url"},
    ),
    "wechatConfigs": _OverHttp(
        {
            "apiURL": url,
            "apiSecret": secret,
            **_templates("corpID agentID toUser toParty toTag message"),
            "messageType": one_of("text", "markdown"),
        },
        address="apiURL",
        credentials="apiSecret corpID",
    ),
}
