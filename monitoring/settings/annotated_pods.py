"""The jobs of the pods that have `prometheus.io` annotations, with the labels of prometheus-community's chart.

The operator watches no pods, so these few jobs serve all of them, and a bad annotation can only drop its own pod.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.text import non_empty
from monitoring.node.budgets import EVERY_NAMESPACE, is_tenant
from monitoring.node.meta_labels import NAMESPACE, PHASE, POD, POD_IP, POD_NAME, POD_NODE
from monitoring.relabel.builders import constant, drop, keep, write
from monitoring.relabel.own_labels import set_aside
from monitoring.scrape.discovery import LOCAL_PODS
from monitoring.scrape.limits import TARGETS, Bounds, ScrapeLimits
from monitoring.scrape.notes import Notes
from monitoring.settings.sources import Sources

PREFIX = "prometheus.io/"
SCRAPE, SCRAPE_SLOW = f"{PREFIX}scrape", f"{PREFIX}scrape-slow"
DEFAULT_INTERVAL, DEFAULT_TIMEOUT = "30s", "10s"
SLOW_INTERVAL, SLOW_TIMEOUT = "5m", "30s"
JOB_PREFIX = "Annotations/pods"

_SCRAPE, _SLOW, _PORT, _PATH, _SCHEME, _PARAMS = (
    f"{POD}annotation_prometheus_io_{name}" for name in ("scrape", "scrape_slow", "port", "path", "scheme", "param_")
)
_REQUEST = [
    keep([_PORT], "|[1-9][0-9]{0,4}"),
    keep([_SCHEME], "(?i)|https?"),
    write("__scheme__", [_SCHEME], regex="(?i)https", replacement="https"),
    write("__metrics_path__", [_PATH], regex="(.+)"),
    write("__address__", [POD_IP, _PORT], regex="([^:]+);(.+)", replacement="$1:$2"),
    write("__address__", [POD_IP, _PORT], regex="(.*:.*);(.+)", replacement="[$1]:$2"),
    {"action": "labelmap", "regex": f"{_PARAMS}(.+)", "replacement": "__param_$1"},
]
_LABELS = [
    {"action": "labelmap", "regex": f"{POD}label_([a-zA-Z].*)"},
    write("namespace", [NAMESPACE]),
    write("pod", [POD_NAME]),
    write("node", [POD_NODE]),
]


class _Scope(NamedTuple):
    """The pods of one job. `suffix` ends the job's name."""

    suffix: str
    filters: list[Json]
    bounds: Bounds
    is_trusted: bool


def annotated_pod_jobs(sources: Sources, identity: Mapping[str, str], limits: ScrapeLimits) -> Iterator[Json]:
    if not sources.annotations.enabled:
        return
    set_back = [rule for each in identity.items() for rule in set_aside(*each)]
    for slow in ("", "-slow"):
        chosen = [keep([_SLOW], "true")] if slow else [keep([_SCRAPE], "true"), drop([_SLOW], "true")]
        interval, timeout = (SLOW_INTERVAL, SLOW_TIMEOUT) if slow else (DEFAULT_INTERVAL, DEFAULT_TIMEOUT)
        for scope in _scopes(sources.trusted_namespaces, limits):
            filters = [*scope.filters, *chosen, drop([PHASE], "Pending|Succeeded|Failed")]
            yield non_empty(
                job_name=f"{JOB_PREFIX}{slow}{scope.suffix}",
                scrape_interval=max(interval, scope.bounds.min_interval or "0", key=lambda each: milliseconds(each)),
                scrape_timeout=timeout,
                honor_labels=scope.is_trusted,
                # Past a limit on targets the whole job fails, and one namespace could so stop all others.
                **scope.bounds.settings({}, Notes()) | {TARGETS: 0},
                kubernetes_sd_configs=LOCAL_PODS,
                relabel_configs=[*filters, *_REQUEST, constant("job", f"kubernetes-pods{slow}"), *_LABELS, *set_back],
                metric_relabel_configs=scope.is_trusted and set_back,
            )


def _scopes(trusted: list[str], limits: ScrapeLimits) -> Iterator[_Scope]:
    """Only the samples of trusted namespaces may keep labels such as `namespace`, so those have a job of their own.

    So has each namespace with limits of its own.
    """
    own, trusts_all = sorted(limits.configured.namespaces), EVERY_NAMESPACE in trusted
    if not trusts_all:
        bounds = limits.bounds("", is_tenant=bool(limits.memory))
        yield _Scope("", _without({*trusted, *own}), bounds, is_trusted=False)
    if trusted:
        filters = [] if trusts_all else [keep([NAMESPACE], "|".join(sorted(set(trusted))))]
        yield _Scope("/trusted", filters + _without(own), limits.of(""), is_trusted=True)
    for name in own:
        yield _Scope(f"/namespace-{name}", [keep([NAMESPACE], name)], limits.of(name), not is_tenant(name, trusted))


def _without(namespaces: Collection[str]) -> list[Json]:
    return [drop([NAMESPACE], "|".join(sorted(namespaces)))] if namespaces else []
