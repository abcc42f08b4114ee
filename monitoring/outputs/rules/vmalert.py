"""The notifier config of vmalert, the evaluator beside a stock collector. It sends to Services."""

import orjson

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL
from monitoring.credentials.references import ObjectName
from monitoring.outputs.rules.alertmanagers import CheckedAlertmanager
from monitoring.outputs.rules.settings import RuleSettings
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services


def services(settings: RuleSettings) -> frozenset[ObjectName]:
    return frozenset(each.service for each in settings.alertmanagers if DNS_LABEL.fullmatch(each.spec.name))


def config_text(settings: RuleSettings, found: Services, notes: Notes) -> str:
    """JSON, so that the sidecar can add the Alertmanager of its own pod without a YAML library."""
    rules = settings.config.rules
    for field, value in (("credentials", rules.credentials), ("queryProjectID", rules.query_project_id)):
        if value:
            notes.warn(("rules", field), "has an effect with --collector=google alone")
    entries = (_static_config(each, found, notes) for each in settings.alertmanagers)
    config: Json = {"static_configs": [entry for entry in entries if entry]}
    if timeout := max((milliseconds(each.spec.timeout or "10s") for each in settings.alertmanagers), default=0):
        config["timeout"] = f"{timeout}ms"  # vmalert has one timeout for all.
    return orjson.dumps(config, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()


def _static_config(alertmanager: CheckedAlertmanager, found: Services, notes: Notes) -> Json | None:
    """vmalert accepts `authorization` and TLS versions in this file, and then ignores them."""
    spec, tls = alertmanager.spec, alertmanager.http.get("tls_config", {})
    _warn_of_ignored_fields(alertmanager, notes)
    port = _port(alertmanager, found, notes)
    if not port:
        return None
    path = "/".join(filter(None, (spec.path_prefix.strip("/"), "api/v2/alerts")))
    return non_empty(
        targets=[f"{spec.scheme or 'http'}://{spec.name}.{spec.namespace}.svc:{port}/{path}"],
        bearer_token_file=alertmanager.http.get("authorization", {}).get("credentials_file"),
        tls_config={name: value for name, value in tls.items() if name not in ("min_version", "max_version")},
    )


def _warn_of_ignored_fields(alertmanager: CheckedAlertmanager, notes: Notes) -> None:
    spec, at = alertmanager.spec, alertmanager.at
    if spec.api_version == "v1":
        notes.warn((*at, "apiVersion"), "has no effect, as vmalert speaks only v2; remove it")
    if spec.authorization and spec.authorization.type.strip().lower() not in ("", "bearer"):
        notes.warn((*at, "authorization", "type"), "has no effect, as vmalert sends only Bearer tokens; remove it")
    if spec.tls and (spec.tls.min_version or spec.tls.max_version):
        notes.warn((*at, "tls"), "minVersion and maxVersion have no effect with vmalert; remove them")


def _port(alertmanager: CheckedAlertmanager, found: Services, notes: Notes) -> int | None:
    """A missing Service only warns, so that the rules and the other Alertmanagers still work."""
    name, wanted = alertmanager.service, alertmanager.spec.port
    spec = found.get(name)
    if name not in found and DNS_LABEL.fullmatch(name.name) and isinstance(wanted, int):  # Files may lack the Service.
        return wanted
    if spec is None:
        cause = f"Service {name} does not exist, so it gets no alerts; create it, or correct the name"
        notes.warn(alertmanager.at, cause)
        return None
    is_headless = spec.get("clusterIP") == "None"
    if isinstance(wanted, int) and wanted and (is_headless or spec.get("externalName")):
        return wanted
    ports = spec.get("ports", [])
    matching = (each for field in ("name", "targetPort", "port") for each in ports if each.get(field) == wanted)
    port = next(matching, None)
    if not port:
        notes.warn((*alertmanager.at, "port"), f"Service {name} has no port {quote(wanted)}, so it gets no alerts")
        return None
    target = port.get("targetPort")
    return target if is_headless and isinstance(target, int) else int(port["port"])
