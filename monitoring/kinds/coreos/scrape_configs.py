"""The job of a ScrapeConfig."""

from collections.abc import Iterator

import orjson
from pydantic import Field

from monitoring.common.models import Json, Model
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.common.text import non_empty
from monitoring.kinds.coreos.job import JobMaker
from monitoring.kinds.coreos.models import Request, Spec
from monitoring.kinds.coreos.sd_configs import DnsSd, HttpSd, KubernetesSd, dns_sd, http_sd, kubernetes_sd
from monitoring.kinds.coreos.spec import choice, read_spec
from monitoring.kinds.coreos.spec_settings import require_version_3
from monitoring.kinds.coreos.static_targets import is_address, job_label_rule, static_config
from monitoring.outputs.context import ScrapeContext
from monitoring.scrape.notes import Notes
from monitoring.settings.options import CollectorName, Options

_SUPPORTED = ("httpSDConfigs", "dnsSDConfigs", "kubernetesSDConfigs")
_ESCAPING = {"AllowUTF8": "allow-utf-8", "Underscores": "underscores", "Dots": "dots", "Values": "values"}


class StaticConfig(Model):
    targets: tuple[str, ...] = ()
    labels: dict[str, str] | None = None


class ScrapeConfigSpec(Spec, Request):
    job_name: str = ""
    interval: str = Field("", alias="scrapeInterval")
    path: str = Field("", alias="metricsPath")
    enable_http2: bool | None = Field(None, alias="enableHTTP2")
    enable_compression: bool = True
    name_validation_scheme: str = ""
    name_escaping_scheme: str = ""
    static_configs: tuple[StaticConfig, ...] = ()
    http_sd_configs: tuple[HttpSd, ...] = Field((), alias="httpSDConfigs")
    dns_sd_configs: tuple[DnsSd, ...] = Field((), alias="dnsSDConfigs")
    kubernetes_sd_configs: tuple[KubernetesSd, ...] = Field((), alias="kubernetesSDConfigs")


def jobs(monitor: Monitor, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    spec = read_spec(ScrapeConfigSpec, monitor, notes)
    _refuse_other_discovery(orjson.loads(monitor.spec))
    maker, name = JobMaker(monitor, spec, context, notes, may_be_elsewhere=True), f"{monitor.key}/0"
    template = maker.of_request(spec, ("spec",))
    template.settings |= _name_schemes(spec, context.options)
    if not spec.enable_compression:
        template.settings["enable_compression"] = False
    if not template.changes_address:
        _check_addresses(spec)
    if discovery := _discovery(spec, maker):
        labels = [each.labels for each in spec.static_configs] if discovery.keys() == {"static_configs"} else []
        job_label = job_label_rule(maker, name, spec.job_name, labels)
        yield template.job(name, discovery, [], [job_label], has_any_labels=True)
    else:
        notes.warn(("spec",), f"has no targets; add staticConfigs, or one of {', '.join(_SUPPORTED)}")


def _check_addresses(spec: ScrapeConfigSpec) -> None:
    """A target may be a URL only if relabeling hands it to a prober. The message does not quote a URL's password."""
    for index, config in enumerate(spec.static_configs):
        for position, target in enumerate(config.targets):
            if not is_address(target):
                cause = "is not of the form host:port; put the rest into spec.scheme and spec.metricsPath"
                raise Invalid(("spec", "staticConfigs", index, "targets", position), cause)


def _refuse_other_discovery(spec: Json) -> None:
    if spec.get("fileSDConfigs"):
        cause = "no file may be named, as the collectors hold other tenants' credentials; use httpSDConfigs"
        raise Invalid(("spec", "fileSDConfigs"), cause, "Forbidden")
    for field, value in spec.items():
        if value and field.endswith("SDConfigs") and field not in _SUPPORTED:
            cause = f"promstage does not have this discovery; use staticConfigs, or one of {', '.join(_SUPPORTED)}"
            raise Invalid(("spec", field), cause, "Unsupported")


def _discovery(spec: ScrapeConfigSpec, maker: JobMaker) -> Json:
    return non_empty(
        static_configs=[
            static_config(maker, each.targets, each.labels or {}, ("spec", "staticConfigs", index))
            for index, each in enumerate(spec.static_configs)
        ],
        http_sd_configs=[
            http_sd(each, maker, ("spec", "httpSDConfigs", index)) for index, each in enumerate(spec.http_sd_configs)
        ],
        dns_sd_configs=[
            dns_sd(each, ("spec", "dnsSDConfigs", index)) for index, each in enumerate(spec.dns_sd_configs)
        ],
        kubernetes_sd_configs=[
            kubernetes_sd(each, maker, ("spec", "kubernetesSDConfigs", index))
            for index, each in enumerate(spec.kubernetes_sd_configs)
        ],
    )


def _name_schemes(spec: ScrapeConfigSpec, options: Options) -> Json:
    """Both are written together, since Prometheus refuses some pairs of one with the cluster's default of the other."""
    validation = choice(spec.name_validation_scheme, ("UTF8", "Legacy"), ("spec", "nameValidationScheme"))
    escaping = choice(spec.name_escaping_scheme, tuple(_ESCAPING), ("spec", "nameEscapingScheme"))
    if validation == "Legacy" and escaping == "AllowUTF8":
        raise Invalid(("spec", "nameEscapingScheme"), "AllowUTF8 contradicts nameValidationScheme; change one")
    is_utf8 = validation == "UTF8" or escaping == "AllowUTF8"
    field = "nameValidationScheme" if validation == "UTF8" else "nameEscapingScheme"
    if is_utf8 and options.collector == CollectorName.OTEL:
        cause = "with UTF-8 names a target could set its own job label in the OpenTelemetry Collector; remove it"
        raise Invalid(("spec", field), cause, "Unsupported")
    if is_utf8 or escaping in ("Dots", "Values"):
        require_version_3(options, field)
    elif not (validation or escaping) or not options.scrapes_as_version_3:
        return {}  # Prometheus 2 takes legacy names and asks for underscores.
    return {
        "metric_name_validation_scheme": "utf8" if is_utf8 else "legacy",
        "metric_name_escaping_scheme": _ESCAPING[escaping or ("AllowUTF8" if is_utf8 else "Underscores")],
    }
