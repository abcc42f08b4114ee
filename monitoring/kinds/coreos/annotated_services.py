"""The jobs of a Service that has `prometheus.io` annotations, with the labels of prometheus-community's chart."""

from collections.abc import Iterator

from monitoring.common.models import LABEL_NAME, Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.service import Service
from monitoring.kinds.coreos import service_labels, service_ports
from monitoring.kinds.coreos.discovery import cluster_discovery
from monitoring.kinds.coreos.job import JobMaker
from monitoring.kinds.coreos.models import Request, Spec
from monitoring.kinds.coreos.service_ports import TargetSet
from monitoring.kinds.coreos.spec import choice
from monitoring.node.meta_labels import POD_NODE, SERVICE_NAME, discovered_name
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import constant, keep, write
from monitoring.scrape.discovery import LOCAL_PODS, address_rules
from monitoring.scrape.notes import Notes
from monitoring.settings.annotated_pods import PREFIX, SCRAPE_SLOW, SLOW_INTERVAL, SLOW_TIMEOUT

_JOB = "kubernetes-service-endpoints"
_LONGEST_VALUE = 1024


def jobs(monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    [service] = monitor.services
    is_slow, port = service.annotations.get(SCRAPE_SLOW) == "true", _port(service)
    template = JobMaker(monitor, Spec(), context, notes).of_request(_request(monitor, is_slow=is_slow), ("metadata",))
    copied = {k: v for k, v in service_labels.discovered(service.labels).items() if LABEL_NAME.fullmatch(k)}
    labels = [constant("job", f"{_JOB}-slow" if is_slow else _JOB)]
    labels += service_labels.constants(service, copied, context, notes)
    labels += [constant("namespace", service.namespace), constant("service", service.name), write("node", [POD_NODE])]
    if service.is_external_name or not service.ports:
        notes.warn(("spec",), "this Service has no endpoints, so its prometheus.io annotations have no effect")
    elif service.selector:
        for targets in _target_sets(service, port):
            filters = [*service_ports.pods_of(service), *targets.rules]
            name = targets.job_name(f"{monitor.key}/annotations")
            yield template.job(name, {"kubernetes_sd_configs": LOCAL_PODS}, filters, labels)
    else:
        moved = [write("__address__", ["__address__"], regex="(.+):[0-9]+", replacement=f"$1:{port}")] if port else []
        discovery = cluster_discovery(service_labels.ENDPOINT_SLICE, [service.namespace])
        yield template.job(
            f"{monitor.key}/annotations", discovery, [keep([SERVICE_NAME], service.name), *moved], labels
        )


def _target_sets(service: Service, port: int) -> list[TargetSet]:
    if port:
        return [TargetSet(None, address_rules(port))]
    return [
        *service_ports.of_ports(service.ports, address_rules, tells_apart=False),
        service_ports.of_other_ports(service.ports),
    ]


def _request(monitor: Monitor, *, is_slow: bool) -> Request:
    [service] = monitor.services
    keys = [key for key in sorted(service.annotations) if key.startswith(f"{PREFIX}param_")]
    fields = {
        "scheme": choice(_value(service, "scheme"), ("http", "https"), _at("scheme")),
        "path": _value(service, "path"),
        "params": {
            discovered_name(key.removeprefix(f"{PREFIX}param_")): [_value(service, key.removeprefix(PREFIX))]
            for key in keys
        },
        "honorLabels": monitor.trusted,
    }
    return Request.model_validate(
        fields | ({"interval": SLOW_INTERVAL, "scrapeTimeout": SLOW_TIMEOUT} if is_slow else {})
    )


def _port(service: Service) -> int:
    text = _value(service, "port")
    if text and not (text.isascii() and text.isdecimal() and 0 < int(text) < 2**16):
        raise Invalid(_at("port"), f"{quote(text)} is not a port; give the number on which the pods listen")
    return int(text or 0)


def _value(service: Service, name: str) -> str:
    value = service.annotations.get(PREFIX + name, "")
    if len(value) > _LONGEST_VALUE or not value.isprintable() or "$(" in value or "${" in value or value[:1] == "?":
        raise Invalid(_at(name), f"{quote(value)} is too long, or is not plain text; change it")
    return value


def _at(name: str) -> Path:
    return ("metadata", "annotations", PREFIX + name)
