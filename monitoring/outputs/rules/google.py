"""The config of Google's rule evaluator, which queries Cloud Monitoring and finds Alertmanagers by their endpoints."""

from monitoring.common.models import Json
from monitoring.common.text import mapping, non_empty
from monitoring.credentials.references import ObjectName
from monitoring.outputs.rules.alertmanagers import CheckedAlertmanager
from monitoring.outputs.rules.settings import RuleSettings
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services


def services(settings: RuleSettings) -> frozenset[ObjectName]:
    return frozenset({_managed_alertmanager(settings)})


def config_text(settings: RuleSettings, found: Services, notes: Notes) -> str:
    rules, identity = settings.config.rules, settings.context.identity
    alertmanagers = [*_managed(settings, found), *(_discovered(each, notes) for each in settings.alertmanagers)]
    credentials = non_empty(credentials=settings.credentials and settings.credentials.file)
    query = non_empty(project_id=rules.query_project_id or identity["project_id"], generator_url=rules.generator_url)
    sections = {
        "global": {"external_labels": dict(sorted((rules.external_labels | identity).items()))},
        "alerting": non_empty(alertmanagers=alertmanagers),
        "rule_files": ["/etc/rules/*.yaml"],
        "google_cloud": non_empty(export=credentials, query=query | credentials),
    }
    return mapping(non_empty(**sections))


def _managed_alertmanager(settings: RuleSettings) -> ObjectName:
    return ObjectName(settings.context.options.operator_namespace, "alertmanager")


def _managed(settings: RuleSettings, found: Services) -> list[Json]:
    name = _managed_alertmanager(settings)
    ports = (found.get(name) or {}).get("ports", [])
    return [{"static_configs": [{"targets": [f"{name.name}.{name.namespace}:{each['port']}"]}]} for each in ports[:1]]


def _discovered(alertmanager: CheckedAlertmanager, notes: Notes) -> Json:
    spec = alertmanager.spec
    rules = [_keep("__meta_kubernetes_endpoints_name", notes.regex(spec.name, (*alertmanager.at, "name")))]
    if spec.port and isinstance(spec.port, str):
        rules.append(_keep("__meta_kubernetes_endpoint_port_name", notes.regex(spec.port, (*alertmanager.at, "port"))))
    elif spec.port:
        address = {"source_labels": ["__address__"], "regex": r"(.+):\d+", "target_label": "__address__"}
        rules.append({**address, "replacement": f"$1:{spec.port}", "action": "replace"})
    return non_empty(
        **alertmanager.http,
        scheme=spec.scheme,
        path_prefix=spec.path_prefix,
        timeout=spec.timeout,
        api_version=spec.api_version,
        relabel_configs=rules,
        kubernetes_sd_configs=[{"role": "endpoints", "namespaces": {"names": [spec.namespace]}}],
    )


def _keep(label: str, regex: str) -> Json:
    return {"source_labels": [label], "regex": regex, "action": "keep"}
