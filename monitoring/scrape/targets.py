"""A scrape job, and the targets that Prometheus makes with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote, urlencode

import orjson

from monitoring.common.models import Json
from monitoring.common.values import DNS_LABEL, NODE_NAME
from monitoring.node.discovery import Candidate
from monitoring.node.meta_labels import ADDRESS, META, NAMESPACE, PHASE, PORT_NAME, PORT_NUMBER, Labels
from monitoring.node.placeholders import PLACEHOLDER_LABELS, replacement_of
from monitoring.node.pods import Pod
from monitoring.relabel.rule import FILTERING, RelabelRule
from monitoring.scrape.series import DEFAULT_PATH

_PARAM = "__param_"
_WITHOUT_PORT = re.compile(r"[^:]*|\[.*\]")
_PORT_OF_URL = re.compile(r"[^/]*//[^/]*:(\d+)/")
_FILTER_TOPICS = {NAMESPACE: "namespace", PORT_NAME: "port", PORT_NUMBER: "port", PHASE: "phase"}


@dataclass(frozen=True)
class Target:
    job: str
    candidate: Candidate
    url: str
    labels: Labels

    @property
    def key(self) -> tuple[str, str, str]:
        """The values that identify this target in a collector's list of targets."""
        return self.job, self.url, self.labels["instance"]

    @property
    def port(self) -> int:
        match = _PORT_OF_URL.match(self.url)
        return int(match[1]) if match else 443 if self.url.startswith("https:") else 80


@dataclass(frozen=True, eq=False)
class ScrapeJob:
    """With `has_sidecar`, placeholders are replaced as the sidecar replaces them."""

    fields: Json
    has_sidecar: bool = False
    _made: dict[Candidate, list[Target]] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return str(self.fields["job_name"])

    @cached_property
    def rules(self) -> list[RelabelRule]:
        return [RelabelRule.read(rule) for rule in self.fields.get("relabel_configs") or []]

    @cached_property
    def metric_rules(self) -> list[RelabelRule]:
        return [RelabelRule.read(rule) for rule in self.fields.get("metric_relabel_configs") or []]

    @property
    def role(self) -> str:
        return next((str(each["role"]) for each in self.fields.get("kubernetes_sd_configs") or []), "")

    @property
    def only_namespace(self) -> str:
        """The namespace that the job is confined to. Empty when it may have targets in several."""
        kept = (rule for rule in self.filters("namespace") if rule.action == "keep" and len(rule.source_labels) == 1)
        return next((rule.regex for rule in kept if DNS_LABEL.fullmatch(rule.regex)), "")

    def check(self) -> None:
        """Raise an error now if a field is malformed, so that no later use of the job raises one."""
        _ = self.role, self.metric_rules, _url({"__scheme__": "", ADDRESS: ""}, self.fields.get("params") or {})
        for rule in self.rules:
            rule.apply({})

    def filters(self, topic: str) -> list[RelabelRule]:
        """The rules that can drop a target for its `namespace`, `selector`, `annotation`, `port` or `phase`."""
        return self._filters.get(topic, [])

    def covers(self, namespace: str) -> bool:
        return all(rule.apply({NAMESPACE: namespace}) for rule in self.filters("namespace"))

    def failed_filters(self, candidate: Candidate, topic: str) -> list[RelabelRule]:
        """The filters on one topic that drop `candidate`. Of its ports, the one that fails the fewest counts."""
        filters = self._on(candidate.node).filters(topic)
        if not filters:
            return []
        label_sets = candidate.label_sets() if topic == "port" else [candidate.meta_labels]
        return min(([rule for rule in filters if not rule.apply(labels)] for labels in label_sets), key=len)

    def selects(self, candidate: Candidate) -> bool:
        is_refused = (self.failed_filters(candidate, topic) for topic in ("selector", "annotation"))
        return self.covers(candidate.namespace) and not any(is_refused)

    def targets(self, candidate: Candidate) -> list[Target]:
        if not candidate.has_address or candidate.role != self.role:
            return []
        if candidate in self._made:
            return self._made[candidate]
        made = self._on(candidate.node)._targets(candidate)
        if made:
            self._made[candidate] = made
        return made

    def stored_labels(self, target: Target, sample: Labels) -> Labels | None:
        """A scraped sample's labels after the target's labels and the metric rules, or None when it is dropped."""
        if self.fields.get("honor_labels"):
            labels = target.labels | sample
        else:
            renamed = {f"exported_{name}": sample[name] for name in sample.keys() & target.labels.keys()}
            labels = sample | renamed | target.labels
        return labels if all(rule.apply(labels) for rule in self._applied_metric_rules) else None

    @cached_property
    def _filters(self) -> dict[str, list[RelabelRule]]:
        """A rule counts only if it reads labels that discovery gave, and that no earlier rule has written."""
        filters: dict[str, list[RelabelRule]] = {}
        written = set[str]()
        for rule in self.rules:
            if written.isdisjoint(rule.source_labels):
                filters.setdefault(_topic(rule), []).append(rule)
            written.add(rule.target_label)
        return filters

    @cached_property
    def _depends_on_node(self) -> bool:
        return NODE_NAME in repr([self.fields.get(name) for name in ("relabel_configs", "metrics_path", "params")])

    def _on(self, node: str) -> "ScrapeJob":
        if not self._depends_on_node:
            return self
        text = orjson.dumps(self.fields).replace(NODE_NAME.encode(), orjson.dumps(node)[1:-1])
        return ScrapeJob(orjson.loads(text), self.has_sidecar)

    @property
    def _is_version_3(self) -> bool:
        """promstage gives a fallback protocol to every job for the scraper of Prometheus 3, and to no other."""
        return "fallback_scrape_protocol" in self.fields

    def _as_applied(self, rules: list[RelabelRule]) -> list[RelabelRule]:
        """In Prometheus 3, a dot also matches a newline."""
        return [rule._replace(regex=f"(?s){rule.regex}") for rule in rules] if self._is_version_3 else rules

    @cached_property
    def _applied_rules(self) -> list[RelabelRule]:
        return self._as_applied(self.rules)

    @cached_property
    def _applied_metric_rules(self) -> list[RelabelRule]:
        return self._as_applied(self.metric_rules)

    def _targets(self, candidate: Candidate) -> list[Target]:
        """Prometheus merges targets whose labels are equal. It compares all but those that begin with `__meta_`."""
        params = self.fields.get("params") or {}
        start = {"job": self.name, "__scheme__": self.fields.get("scheme") or "http"}
        start["__metrics_path__"] = self.fields.get("metrics_path") or DEFAULT_PATH
        start |= {_PARAM + name: values[0] for name, values in params.items() if values and values[0]}
        rules, targets = list(self._rules_for(candidate)), {}
        for discovered in candidate.label_sets():
            labels = start | discovered
            if all(rule.apply(labels) for rule in rules) and (address := self._address(labels)):
                labels = {"instance": address, **labels, ADDRESS: address}
                kept = sorted(each for each in labels.items() if not each[0].startswith("__meta_"))
                shown = {name: value for name, value in kept if not name.startswith("__")}
                targets[tuple(kept)] = Target(self.name, candidate, _url(labels, params), shown)
        return list(targets.values())

    def _rules_for(self, candidate: Candidate) -> Iterator[RelabelRule]:
        pod = Pod(candidate.namespace, candidate.name, None, candidate.ports)
        for rule, fields in zip(self._applied_rules, self.fields.get("relabel_configs") or [], strict=True):
            may_be_placeholder = self.has_sidecar and rule.target_label in PLACEHOLDER_LABELS
            if may_be_placeholder and (rules := replacement_of(orjson.dumps(fields), [pod])) is not None:
                yield from map(RelabelRule.read, rules)
            else:
                yield rule

    def _address(self, labels: Labels) -> str:
        """Prometheus 2 adds the scheme's port, and Prometheus 3 does not."""
        address = labels.get(ADDRESS, "")
        if address and _WITHOUT_PORT.fullmatch(address) and not self._is_version_3:
            return f"{address}:{443 if labels['__scheme__'] == 'https' else 80}"
        return address


def _topic(rule: RelabelRule) -> str:
    topics = set(map(_topic_of_label, rule.source_labels))
    return topics.pop() if rule.action in FILTERING and len(topics) == 1 else ""


def _topic_of_label(name: str) -> str:
    if name.startswith((f"{META}pod_label", f"{META}node_label")):
        return "selector"
    return (
        "annotation" if name.startswith(f"{META}pod_annotation_prometheus_io_scrape") else _FILTER_TOPICS.get(name, "")
    )


def _url(labels: Labels, params: dict[str, list[str]]) -> str:
    query = dict(params)
    for name in (label.removeprefix(_PARAM) for label in labels if label.startswith(_PARAM)):
        query[name] = [labels[_PARAM + name], *(query.get(name) or [])[1:]]
    path = quote("/" + labels.get("__metrics_path__", "").removeprefix("/"), safe="$&+,/:;=@")
    encoded = urlencode(sorted((name, values or []) for name, values in query.items()), doseq=True)
    return f"{labels['__scheme__']}://{labels[ADDRESS]}{path}{'?' if encoded else ''}{encoded}"
