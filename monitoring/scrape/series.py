"""What is known of the series that a job gives, without a scrape. Rules are checked against this."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.node.meta_labels import NAMESPACE

DEFAULT_PATH = "/metrics"


class JobRule(dict[str, object]):
    """A relabel rule that sets `job` from discovery, where the operator knows every value that it can give."""

    def __init__(self, rule: Json, values: Sequence[str]) -> None:
        super().__init__(rule)
        self.jobs = values


class NameFilter(NamedTuple):
    """A metric rule whose `action` keeps or drops samples by their name alone."""

    action: str
    regex: str


class SeriesSource(NamedTuple):
    """The series with one `job` label. `namespace` is empty if they may have any, and `interval` is in seconds.

    With `is_open`, they may have another `job` too. `targets` has the labels of each target, if all are known.
    """

    job: str
    namespace: str
    interval: float
    is_open: bool = False
    name_filters: tuple[NameFilter, ...] = ()
    targets: tuple[Mapping[str, str], ...] = ()
    path: str = DEFAULT_PATH


def sources_of(job: Json, namespace: str, *, may_leave: bool) -> Iterator[SeriesSource]:
    """Its targets are in `namespace`. With `may_leave`, its rules and samples may set another."""
    rules, metric_rules = job.get("relabel_configs", ()), job.get("metric_relabel_configs", ())
    honors, jobs = bool(job.get("honor_labels")), _jobs([*rules, *metric_rules])
    if may_leave and (honors or any(map(_moves_namespace, (*rules, *metric_rules)))):
        namespace = ""
    interval = _seconds(job.get("scrape_interval", "1m"))
    filters, path = tuple(_name_filters(metric_rules)), intern(job.get("metrics_path") or DEFAULT_PATH)
    for name in [""] if jobs is None else jobs:
        yield SeriesSource(name, namespace, interval, honors or jobs is None, filters, path=path)


def sources_of_settings(jobs: Sequence[Json]) -> tuple[SeriesSource, ...]:
    """For the OperatorConfig's own jobs. Their targets seldom set `job`, and would make every job possible."""
    return tuple(each._replace(is_open=False) for job in jobs for each in sources_of(job, "", may_leave=True))


@lru_cache(maxsize=64)
def _seconds(duration: str) -> float:
    return milliseconds(duration) / 1000


def _jobs(rules: list[Json]) -> Sequence[str] | None:
    """None if the values depend on the targets."""
    for rule in reversed(rules):
        if isinstance(rule, JobRule):
            return rule.jobs
        if rule.get("target_label") == "job":
            value = rule.get("replacement", "$1")
            return None if "source_labels" in rule or "$" in value else [value]
    return None


def _moves_namespace(rule: Json) -> bool:
    return rule.get("target_label") == "namespace" and list(rule.get("source_labels", ())) != [NAMESPACE]


def _name_filters(rules: Sequence[Json]) -> Iterator[NameFilter]:
    if all(rule.get("target_label") != "__name__" for rule in rules):
        for rule in rules:
            if rule.get("action") in ("keep", "drop") and list(rule.get("source_labels", ())) == ["__name__"]:
                yield NameFilter(rule["action"], rule.get("regex", "(.*)"))
