"""The job of a Probe, which asks a prober such as the blackbox exporter about each target."""

import re
from collections.abc import Iterator

from monitoring.common.models import Json, Model
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL, check_keys
from monitoring.kinds.coreos.discovery import OWN_NAMESPACE, cluster_discovery, scope_rules
from monitoring.kinds.coreos.job import JobMaker, JobTemplate
from monitoring.kinds.coreos.models import NamespaceSelector, Proxy, Scrape, Spec
from monitoring.kinds.coreos.spec import choice, read_spec
from monitoring.kinds.coreos.static_targets import job_label_rule, static_config
from monitoring.kinds.coreos.tenancy import namespaces_of
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import constant, write
from monitoring.relabel.spec import RelabelConfig
from monitoring.scrape.models import Selector
from monitoring.scrape.notes import Notes

_HOST_AND_PORT = re.compile(r"(?:[-\w.]+|\[[0-9a-fA-F:.]+\])(?::[0-9]{1,5})?", re.ASCII)
_ADDRESS, _TARGET, _INGRESS = "__address__", "__param_target", "__meta_kubernetes_ingress_"


class Prober(Proxy):
    url: str
    scheme: str = ""
    path: str = ""


class Parameter(Model):
    name: str
    values: tuple[str, ...] = ()


class StaticTargets(Model):
    static: tuple[str, ...] = ()
    labels: dict[str, str] | None = None
    relabeling_configs: tuple[RelabelConfig, ...] = ()


class IngressTargets(Model):
    selector: Selector | None = None
    namespace_selector: NamespaceSelector | None = None
    relabeling_configs: tuple[RelabelConfig, ...] = ()


class Targets(Model):
    static_config: StaticTargets | None = None
    ingress: IngressTargets | None = None


class ProbeSpec(Spec, Scrape):
    prober: Prober
    targets: Targets
    job_name: str = ""
    module: str = ""
    params: tuple[Parameter, ...] = ()


def jobs(monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    spec = read_spec(ProbeSpec, monitor, notes)
    maker = JobMaker(monitor, spec, context, notes, may_be_elsewhere=True)
    static, ingress = spec.targets.static_config, spec.targets.ingress
    targets = static or ingress
    if not targets:
        raise Invalid(("spec", "targets"), "is empty; set staticConfig or ingress")
    if static and ingress:
        notes.warn(("spec", "targets", "ingress"), "is ignored beside staticConfig; give it a Probe of its own")
    at, name = ("spec", "targets", "staticConfig" if static else "ingress"), f"{monitor.key}/0"
    settings = _prober_settings(spec, maker)
    template = JobTemplate(maker, spec, ("spec",), settings, targets.relabeling_configs, (*at, "relabelingConfigs"))
    job_label = job_label_rule(maker, name, spec.job_name, [static.labels if static else None])
    to_prober = [write("instance", [_TARGET]), constant(_ADDRESS, spec.prober.url)]
    if isinstance(targets, StaticTargets):
        config = static_config(maker, targets.static, {"namespace": monitor.namespace, **(targets.labels or {})}, at)
        labels = [job_label, write(_TARGET, [_ADDRESS]), *to_prober]
        yield template.job(name, {"static_configs": [config]}, [], labels, has_any_labels=True)
    else:
        selector = (targets.selector or Selector()).checked((*at, "selector"))
        namespaces = namespaces_of(monitor, targets.namespace_selector, (*at, "namespaceSelector"), notes)
        filters, labels = scope_rules(namespaces, selector, "ingress"), [job_label, *_ingress_labels(), *to_prober]
        yield template.job(name, cluster_discovery("ingress", namespaces), filters, labels)


def _prober_settings(spec: ProbeSpec, maker: JobMaker) -> Json:
    prober, at = spec.prober, ("spec", "prober")
    if not _HOST_AND_PORT.fullmatch(prober.url):
        cause = f"{quote(prober.url)} is not of the form HOST[:PORT]; put the rest in scheme and path"
        raise Invalid((*at, "url"), cause)
    host, namespace = prober.url.partition(":")[0], maker.monitor.namespace
    if DNS_LABEL.fullmatch(host) and host != "localhost" and namespace != maker.context.options.operator_namespace:
        full = prober.url.replace(host, f"{host}.{namespace}.svc", 1)
        maker.notes.warn(
            (*at, "url"), f"the collector runs in another namespace, where {host} is looked up; write {full}"
        )
    params = {each.name: list(each.values) for each in spec.params} | non_empty(module=spec.module and [spec.module])
    check_keys(params, ("spec", "params"))
    return non_empty(
        scheme=choice(prober.scheme, ("http", "https"), (*at, "scheme")),
        metrics_path=prober.path or "/probe",
        params=params,
        **maker.http.proxy(prober, at),
    )


def _ingress_labels() -> list[Json]:
    url = [f"{_INGRESS}scheme", _ADDRESS, f"{_INGRESS}path"]
    return [
        write(_TARGET, url, regex="(.+);(.+);(.+)", replacement="$1://$2$3"),
        OWN_NAMESPACE,
        write("ingress", [f"{_INGRESS}name"]),
        write("__tmp_ingress_address", [_ADDRESS]),
    ]
