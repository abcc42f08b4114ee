"""The jobs and the Secret references of one of Google's monitors."""

from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import urlencode

import orjson

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid
from monitoring.common.values import NODE_NAME, has_variable, refuse_variables
from monitoring.credentials.references import SecretUse
from monitoring.kinds.google.models import ClusterPodSpec, MonitorSpec, PodSpec
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import constant
from monitoring.scrape.http import HttpSettings
from monitoring.scrape.notes import Notes
from monitoring.scrape.series import DEFAULT_PATH
from monitoring.settings.kubelet import REPLACED_MONITORS

S = TypeVar("S", bound=MonitorSpec)


def jobs_of(
    make_jobs: Callable[[Monitor, S, ScrapeContext, Notes], Iterator[Json]],
    model: type[S],
    monitor: Monitor,
    context: ScrapeContext,
    notes: Notes,
) -> Iterator[Json]:
    """One job for each endpoint, in their order. Every name begins with the monitor's key and a slash.

    They come one by one, so that a limit on size can stop thousands of endpoints that each repeat a long selector.
    """
    if context.scrapes_kubelet and monitor.key in REPLACED_MONITORS:
        notes.warn((), "left out, as the OperatorConfig's collection.kubeletScraping scrapes the same")
        return
    spec = parse(model, monitor.spec, ("spec",))
    if not spec.endpoints:
        raise Invalid(("spec", "endpoints"), "is empty; add an endpoint")
    if has_variable(monitor.spec.decode()):
        refuse_variables(orjson.loads(monitor.spec), ("spec",))
    yield from _with_unique_names(make_jobs(monitor, spec, context, notes))
    context.check_access(monitor, notes.secrets)


def secrets_of(model: type[PodSpec | ClusterPodSpec], monitor: Monitor, context: ScrapeContext) -> list[SecretUse]:
    if b'"secret"' not in monitor.spec:  # Most monitors name none, and need not be parsed.
        return []
    notes = Notes()
    http = HttpSettings(monitor.namespace, context.collector.secret_field, notes)
    for index, endpoint in enumerate(parse(model, monitor.spec, ("spec",)).endpoints):
        http.of(endpoint, ("spec", "endpoints", index))
    context.check_access(monitor, notes.secrets)
    return notes.secrets


def _with_unique_names(jobs: Iterator[Json]) -> Iterator[Json]:
    """Gives each further endpoint of a port its own job name, and a label that keeps its series apart."""
    seen: dict[tuple[str, str], int] = {}
    names: set[str] = set()
    for index, job in enumerate(jobs):
        # A name must be the same on every node.
        name, request = job["job_name"].replace(NODE_NAME, "NODE_NAME"), _request(job)
        if (earlier := seen.setdefault((name, request), index)) != index:
            cause = f"scrapes the same port, path and params as endpoints[{earlier}]; remove one of them"
            raise Invalid(("spec", "endpoints", index), cause)
        if name in names:
            job["relabel_configs"].append(constant("metrics_path", request))
            name += request.replace(NODE_NAME, "NODE_NAME")
        if name in names:
            raise Invalid(("spec", "endpoints", index), "would share a job name with an earlier endpoint; change one")
        names.add(name)
        yield {**job, "job_name": name}


def _request(job: Json) -> str:
    path = "/" + job.get("metrics_path", DEFAULT_PATH).removeprefix("/")
    return f"{path}?{urlencode(job['params'], doseq=True)}" if "params" in job else path
