"""The config of the evaluator beside a stock collector. Its sidecar sends alerts to the pods of Services."""

from monitoring.common.durations import milliseconds
from monitoring.common.problems import quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL
from monitoring.credentials.references import ObjectName
from monitoring.outputs.rules.alertmanagers import CheckedAlertmanager
from monitoring.outputs.rules.evaluator_config import AlertmanagerService, EvaluatorConfig
from monitoring.outputs.rules.settings import RuleSettings
from monitoring.scrape.notes import Notes
from monitoring.settings.exports import Services


def services(settings: RuleSettings) -> frozenset[ObjectName]:
    return frozenset(each.service for each in settings.alertmanagers if DNS_LABEL.fullmatch(each.spec.name))


def config_text(settings: RuleSettings, found: Services, notes: Notes) -> str:
    rules, context = settings.config.rules, settings.context
    for field, value in (("credentials", rules.credentials), ("queryProjectID", rules.query_project_id)):
        if value:
            notes.warn(("rules", field), "has an effect with --collector=google alone")
    config = EvaluatorConfig(
        external_labels=non_empty(**(context.extra_labels | context.identity)),
        generator_url=rules.generator_url.rstrip("/"),
        trusted_namespaces=tuple(sorted(settings.config.sources.trusted_namespaces)),
        alertmanagers=tuple(filter(None, (_service(each, found, notes) for each in settings.alertmanagers))),
    )
    return config.model_dump_json(indent=2, exclude_defaults=True) + "\n"


def _service(alertmanager: CheckedAlertmanager, found: Services, notes: Notes) -> AlertmanagerService | None:
    spec, authorization = alertmanager.spec, alertmanager.http.get("authorization", {})
    if spec.api_version == "v1":
        notes.warn((*alertmanager.at, "apiVersion"), "has no effect, as the evaluator speaks only v2; remove it")
    port = _port(alertmanager, found, notes)
    if not port:
        return None
    return AlertmanagerService(
        namespace=spec.namespace,
        name=spec.name,
        port=port[0],
        port_name=port[1],
        path="/".join(("", *filter(None, (spec.path_prefix.strip("/"), "api/v2/alerts")))),
        **non_empty(
            scheme=spec.scheme,
            timeout_seconds=milliseconds(spec.timeout or "0") / 1000,
            token_type=authorization.get("type", "").strip(),
            token_file=authorization.get("credentials_file"),
            tls=alertmanager.http.get("tls_config"),
        ),
    )


def _port(alertmanager: CheckedAlertmanager, found: Services, notes: Notes) -> tuple[int, str | None] | None:
    """The number to use with the Service's name, and the port's name in its EndpointSlices.

    A missing Service only warns, so that the rules and the other Alertmanagers still work.
    """
    name, wanted = alertmanager.service, alertmanager.spec.port
    spec = found.get(name)
    if name not in found and DNS_LABEL.fullmatch(name.name) and isinstance(wanted, int):  # Files may lack the Service.
        return wanted, None
    if spec is None:
        cause = f"Service {name} does not exist, so it gets no alerts; create it, or correct the name"
        notes.warn(alertmanager.at, cause)
        return None
    is_headless = spec.get("clusterIP") == "None"
    if isinstance(wanted, int) and wanted and (is_headless or spec.get("externalName")):
        return wanted, None
    ports = spec.get("ports", [])
    matching = (each for field in ("name", "targetPort", "port") for each in ports if each.get(field) == wanted)
    port = next(matching, None)
    if not port:
        notes.warn((*alertmanager.at, "port"), f"Service {name} has no port {quote(wanted)}, so it gets no alerts")
        return None
    target = port.get("targetPort")
    number = target if is_headless and isinstance(target, int) else int(port["port"])
    return number, None if spec.get("externalName") else port.get("name", "")
