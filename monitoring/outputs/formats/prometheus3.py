"""What the scraper of Prometheus 3 does differently from version 2. The OpenTelemetry Collector embeds it too."""

import re

from monitoring.common.models import Json
from monitoring.common.problems import Path, Problem
from monitoring.scrape.discovery import LOCAL_PODS
from monitoring.settings.filters import selectors
from monitoring.settings.models import Filter

# Version 3 asks targets for UTF-8 names, so `http_server_active` would arrive as `http.server.active`.
LEGACY_NAMES = {"metric_name_validation_scheme": "legacy"}

_RESPELLED_LABELS = ("le", "quantile")
_WHOLE_NUMBER = re.compile(r"(?:^|[|(;:])(\d+)(?=$|[|);$])")
_ALLOWS_POINT_ZERO = re.compile(r"\.\]?0(?!\d)|\)\(?(?:\?:)?(?:\\\.)?\.[*+]")


def with_fallback_protocol(job: Json) -> Json:
    """Version 3 fails a target that sends no known Content-Type. Version 2 assumed the text format."""
    return job | {"fallback_scrape_protocol": job.get("fallback_scrape_protocol", "PrometheusText0.0.4")}


def without_compression(job: Json) -> Json:
    """A page from the same node crosses no network, so gzip would only cost both sides CPU."""
    return job | {"enable_compression": False} if job.get("kubernetes_sd_configs") == LOCAL_PODS else job


def respelling_warnings(job: Json, at: Path) -> list[Problem]:
    """Warn of each metric relabel rule that expects `le="1"` or `quantile="1"`, and so no longer matches."""
    return [
        Problem((*at, "metricRelabeling", index, "regex"), cause)
        for index, rule in enumerate(job.get("metric_relabel_configs", ()))
        for label in rule.get("source_labels", ())
        if (cause := _respelling_cause(label, rule.get("regex", "")))
    ]


def filter_respelling_warnings(filter: Filter) -> list[Problem]:
    return [
        Problem(("collection", "filter", "matchOneOf", index), cause)
        for index, matchers in enumerate(selectors(filter))
        for matcher in matchers
        if (cause := _respelling_cause(matcher.label, matcher.regex))
    ]


def _respelling_cause(label: str, regex: str) -> str | None:
    if label not in _RESPELLED_LABELS or _ALLOWS_POINT_ZERO.search(regex):
        return None
    match = _WHOLE_NUMBER.search(regex)
    if match is None:
        return None
    number = match[1]
    return f'this collector reads {label}="{number}" as {label}="{number}.0"; match both with the regex {number}([.]0)?'
