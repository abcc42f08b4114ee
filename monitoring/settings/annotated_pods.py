"""The jobs of the pods that have `prometheus.io` annotations, with the labels of prometheus-community's chart.

The operator watches no pods, so these few jobs serve all of them, and a bad annotation can only drop its own pod.
"""

from collections.abc import Iterator, Mapping

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.text import non_empty
from monitoring.node.meta_labels import NAMESPACE, PHASE, POD, POD_IP, POD_NAME, POD_NODE
from monitoring.relabel.builders import constant, drop, keep, write
from monitoring.scrape.discovery import LOCAL_PODS
from monitoring.scrape.models import TenantLimits
from monitoring.settings.sources import EVERY_NAMESPACE, Sources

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


def annotated_pod_jobs(sources: Sources, identity: Mapping[str, str], limits: TenantLimits) -> Iterator[Json]:
    """Trusted namespaces have jobs of their own, since only their samples may keep labels such as `namespace`."""
    if not sources.annotations.enabled:
        return
    identity_rules = [constant(label, value) for label, value in identity.items()]
    for slow in ("", "-slow"):
        chosen = [keep([_SLOW], "true")] if slow else [keep([_SCRAPE], "true"), drop([_SLOW], "true")]
        interval, timeout = (SLOW_INTERVAL, SLOW_TIMEOUT) if slow else (DEFAULT_INTERVAL, DEFAULT_TIMEOUT)
        for is_trusted, scope in _scopes(sources.trusted_namespaces).items():
            filters = [*scope, *chosen, drop([PHASE], "Pending|Succeeded|Failed")]
            labels = [*identity_rules, *_LABELS] if is_trusted else [*_LABELS, *identity_rules]
            yield non_empty(
                job_name=f"{JOB_PREFIX}{slow}/trusted" if is_trusted else f"{JOB_PREFIX}{slow}",
                scrape_interval=max(interval, limits.min_interval or "0", key=lambda each: milliseconds(each)),
                scrape_timeout=timeout,
                honor_labels=is_trusted,
                sample_limit=limits.default_samples or limits.max_samples,
                kubernetes_sd_configs=LOCAL_PODS,
                relabel_configs=[*filters, *_REQUEST, constant("job", f"kubernetes-pods{slow}"), *labels],
            )


def _scopes(trusted: list[str]) -> dict[bool, list[Json]]:
    if not trusted or EVERY_NAMESPACE in trusted:
        return {bool(trusted): []}
    names = "|".join(sorted(set(trusted)))
    return {False: [drop([NAMESPACE], names)], True: [keep([NAMESPACE], names)]}
