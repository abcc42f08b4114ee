"""What the endpoints of pods and nodes have in common: timing, path, limits and metric relabeling."""

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_one_of
from monitoring.relabel.google import metric_rules
from monitoring.scrape.limits import SAMPLES, Bounds
from monitoring.scrape.models import Endpoint, Limits
from monitoring.scrape.notes import Notes

_PROMETHEUS_DEFAULT_INTERVAL_MS = 60_000
_LIMITS = {
    SAMPLES: "samples",
    "label_limit": "labels",
    "label_name_length_limit": "labelNameLength",
    "label_value_length_limit": "labelValueLength",
}


def endpoint_settings(endpoint: Endpoint, bounds: Bounds, at: Path, notes: Notes, *, utf8_names: bool = False) -> Json:
    check_one_of(endpoint.scheme or "http", ("http", "https"), (*at, "scheme"))
    check_keys(endpoint.params, (*at, "params"))
    warn_about_path(endpoint.path, (*at, "path"), notes)
    return non_empty(
        **_timing(endpoint, bounds, at, notes),
        scheme=endpoint.scheme,
        metrics_path=endpoint.path,
        params=endpoint.params,
        metric_relabel_configs=metric_rules(
            endpoint.metric_relabeling, (*at, "metricRelabeling"), notes, utf8_names=utf8_names
        ),
    )


def warn_about_path(path: str, at: Path, notes: Notes) -> None:
    if path.lstrip("/").startswith(("http://", "https://")):
        notes.warn(at, "is a whole URL, which is sent as the path; keep the part after the port, such as /metrics")
    elif "?" in path:
        notes.warn(
            at, "has a query, and its ? is sent as %3F; move the query to params, as in params: {format: [text]}"
        )
    elif "#" in path or path != path.strip():
        notes.warn(at, f"{quote(path)} is sent with its # or space escaped; remove that character")


def limit_settings(limits: Limits, bounds: Bounds, notes: Notes) -> Json:
    values = limits.model_dump(by_alias=True)
    return bounds.settings({name: (values[key], ("spec", "limits", key)) for name, key in _LIMITS.items()}, notes)


def _timing(endpoint: Endpoint, bounds: Bounds, at: Path, notes: Notes) -> Json:
    interval, timeout, shortest = endpoint.interval, endpoint.timeout, bounds.min_interval
    interval_ms = milliseconds(interval, (*at, "interval"))
    if timeout and milliseconds(timeout, (*at, "timeout")) > interval_ms:
        cause = f"{timeout} is longer than the interval {interval}; lower it, or leave it out to use the interval"
        raise Invalid((*at, "timeout"), cause)
    if shortest and (interval_ms or _PROMETHEUS_DEFAULT_INTERVAL_MS) < milliseconds(shortest):
        notes.warn((*at, "interval"), bounds.raised_interval(interval))
        interval = shortest
    elif not interval_ms:
        notes.warn((*at, "interval"), f"{interval} does not stop the scrapes; Prometheus reads it as 1m")
    elif interval_ms < 1000:
        cause = f"{interval} is under a second, which multiplies the load on the target and the store; use 1s or more"
        notes.warn((*at, "interval"), cause)
    return {"scrape_interval": interval, "scrape_timeout": timeout or interval}
