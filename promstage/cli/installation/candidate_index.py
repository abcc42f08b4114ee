"""Finds the pods or nodes that a job selects, without trying the job on all of them."""

from collections.abc import Iterable, Iterator

from monitoring.common.containers import grouped
from monitoring.node.discovery import Candidate
from monitoring.node.index import literals
from monitoring.node.meta_labels import NAMESPACE
from monitoring.scrape.targets import ScrapeJob


class CandidateIndex:
    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self.all = list(candidates)
        self._by_label: dict[str, dict[str, list[Candidate]]] = {}

    def selected(self, job: ScrapeJob, role: str) -> list[Candidate]:
        narrowed = self._narrowed(job, "namespace", "selector")
        return [each for each in narrowed if each.role == role and job.selects(each)]

    def in_namespaces(self, job: ScrapeJob, role: str) -> Iterator[Candidate]:
        return (each for each in self._narrowed(job, "namespace") if each.role == role and job.covers(each.namespace))

    def in_namespace(self, namespace: str) -> list[Candidate]:
        return self._by_value(NAMESPACE).get(namespace, [])

    def with_labels(self, job: ScrapeJob, role: str) -> Iterator[Candidate]:
        """Those whose labels the job selects, in any namespace."""
        narrowed = self._narrowed(job, "selector")
        return (each for each in narrowed if each.role == role and not job.failed_filters(each, "selector"))

    def _narrowed(self, job: ScrapeJob, *topics: str) -> list[Candidate]:
        """The candidates that pass the job's narrowest filter, among those that keep a list of plain values."""
        rules = (rule for topic in topics for rule in job.filters(topic))
        fewest = [self.all]
        for rule in (rule for rule in rules if rule.action == "keep" and len(rule.source_labels) == 1):
            if (values := literals(rule.regex)) is not None:
                by_value = self._by_value(rule.source_labels[0])
                groups = [by_value[value] for value in sorted(values) if value in by_value]
                fewest = min(fewest, groups, key=lambda each: sum(map(len, each)))
        return fewest[0] if len(fewest) == 1 else [each for group in fewest for each in group]

    def _by_value(self, label: str) -> dict[str, list[Candidate]]:
        if label not in self._by_label:
            self._by_label[label] = grouped(self.all, lambda each: each.meta_labels.get(label, ""))
        return self._by_label[label]
