"""The flags and the OperatorConfig, as the scrape config needs them."""

from dataclasses import dataclass

import orjson

from monitoring.common.models import Json
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid, Problem
from monitoring.common.text import non_empty
from monitoring.common.values import refuse_variables
from monitoring.credentials.references import ObjectName, SecretUse
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.formats.base import GlobalSettings
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.scrape.http import HttpSettings
from monitoring.scrape.limits import ScrapeLimits
from monitoring.scrape.models import TenantLimits
from monitoring.scrape.notes import Notes
from monitoring.settings.annotated_pods import annotated_pod_jobs
from monitoring.settings.built_in_store import certificate_uses, is_built_in_store, with_mutual_tls
from monitoring.settings.collection import check_collection, check_identity, identity_labels, reserved_secrets
from monitoring.settings.exports import Destination, Services, destination, refuse_duplicates, resolve, service_name
from monitoring.settings.kubelet import kubelet_jobs
from monitoring.settings.models import OperatorConfig
from monitoring.settings.options import Options
from monitoring.settings.scrape_classes import check_classes

NODES = "nodes"


@dataclass(frozen=True)
class ScrapeSettings:
    """An invalid OperatorConfig has a `problem`, and still names the Secrets that the live config may use."""

    config: OperatorConfig
    context: ScrapeContext
    secrets: tuple[SecretUse, ...]
    destinations: tuple[Destination, ...]
    problem: Problem | None

    @property
    def services(self) -> dict[int, ObjectName]:
        """The Service of each export that names one, by the export's index."""
        namespace, exports = self.context.options.public_namespace, self.config.exports
        refs = {to.index: exports[to.index].service_ref for to in self.destinations}
        return {index: service_name(ref, namespace) for index, ref in refs.items() if ref}

    def resolved(self, services: Services) -> GlobalSettings:
        if self.problem:
            raise Invalid(self.problem.path, self.problem.cause, self.problem.reason)
        collection, destinations = self.config.collection, list(self.destinations)
        for index, name in self.services.items():
            if ref := self.config.exports[index].service_ref:
                destinations[index] = resolve(destinations[index], ref, name, services)
        for index in _exports_to_the_store(self.config, self.context.options):
            destinations[index] = with_mutual_tls(destinations[index], self.context.options)
        refuse_duplicates(destinations)
        labels = non_empty(**{**collection.external_labels, **self.context.identity})
        return GlobalSettings(self.config, dict(sorted(labels.items())), destinations, self.own_jobs())

    def own_jobs(self) -> list[Json]:
        """Raises `Invalid`."""
        kubelet = self.config.collection.kubelet_scraping
        annotated = annotated_pod_jobs(self.config.sources, self.context.identity, self.context.limits)
        return [*(kubelet_jobs(kubelet) if kubelet else ()), *annotated]


def read_settings(options: Options, data: bytes = b"{}") -> ScrapeSettings:
    """`data` is the OperatorConfig's JSON. An empty object gives the defaults."""
    config, notes, problem = OperatorConfig(), Notes(), None
    collector, destinations = COLLECTORS[options.collector](options), []
    try:
        config = parse(OperatorConfig, data)
        notes.secrets += collector.own_secrets(config)
        http = HttpSettings(options.public_namespace, lambda name, ref: {f"{name}_file": ref.file}, notes)
        destinations = [destination(export, index, http) for index, export in enumerate(config.exports)]
        for index in _exports_to_the_store(config, options):
            notes.secrets += certificate_uses(index, options)
        check_collection(config.collection)
        check_classes(config.sources.prometheus_operator.scrape_classes)
        check_identity(identity_labels(options, config), collector.required_labels)
        refuse_variables({name: orjson.loads(data).get(name) for name in ("collection", "exports", "features")}, ())
    except Invalid as invalid:
        problem = invalid.problem
    trusted = frozenset(config.sources.trusted_namespaces)
    context = ScrapeContext(
        NODES,
        options,
        collector.configured(config),
        identity_labels(options, config),
        ScrapeLimits(
            TenantLimits() if problem else config.collection.limits,
            options.collector_memory if collector.has_sidecar else 0,
            trusted,
        ),
        scrapes_kubelet=config.collection.kubelet_scraping is not None,
        utf8_names=config.collection.utf8_names,
        reserved_secrets=reserved_secrets(options, config, notes),
        trusted=trusted,
        scrape_classes=tuple(config.sources.prometheus_operator.scrape_classes),
    )
    secrets = tuple(map(collector.export_secret, notes.secrets))
    return ScrapeSettings(config, context, secrets, tuple(destinations), problem)


def _exports_to_the_store(config: OperatorConfig, options: Options) -> list[int]:
    return [index for index, export in enumerate(config.exports) if is_built_in_store(export, options)]
