"""Turns a rule file of the operator into one for Thanos Rule.

Rule gets a placeholder for each expression, and the sidecar sends the real one to the store. The sidecar then knows
whose rule each query is, and an expression that Rule cannot parse does not keep it from loading the other files.
"""

import re
from dataclasses import dataclass, field
from hashlib import sha256

import orjson
import yaml

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.monitor import namespace_of
from monitoring.common.text import inline
from monitoring.kinds.rules.templates.cost import result_bytes, result_seconds
from monitoring.outputs.rules.documents import key_of_file
from monitoring.outputs.rules.evaluator_config import EvaluatorConfig
from promstage.sidecar.evaluator.templates import adapted, changes_over_time

PLACEHOLDER = re.compile(r'promstage_rule\{id="(\w+)"\}')
_METRIC_NAME = re.compile(r"[a-zA-Z_:][\w:]*")
_RECORD, _ALERT = re.compile(rb'\n  [- ] record: (".*")'), re.compile(rb"\n  [- ] alert: ")


@dataclass(frozen=True, slots=True)
class Rule:
    """`tenant` is empty for a cluster-scoped object, and for one in a trusted namespace.

    `reads` has the ids of the earlier rules of its group whose results it reads, and `depth` is the length of the
    longest such chain. Two rules with one `series_key` turn equal results into the same series. `interval` is in
    seconds. `result_bytes` and `result_seconds` are the most that its labels and annotations cost Thanos Rule for one
    result of ordinary size. `adapted_templates` has the author's text of each template that Rule gets in another form.
    """

    id: str
    expr: str
    tenant: str
    interval: float
    reads: tuple[str, ...]
    depth: int
    series_key: int
    labels_change: bool
    result_bytes: int
    result_seconds: float
    adapted_templates: dict[tuple[str, str], str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class RuleFile:
    """`key` names the object that it came from."""

    key: str
    text: bytes
    rules: dict[str, Rule]


def metrics_named_in(expr: str) -> set[str]:
    """It also gives the other words of the expression."""
    return set(_METRIC_NAME.findall(expr))


def metrics_written_by(text: bytes) -> set[str]:
    """`text` is a rule file of the operator, in which each field of a rule has one line."""
    alerts = {"ALERTS", "ALERTS_FOR_STATE"} if _ALERT.search(text) else set()
    return {_longest_word(orjson.loads(name)) for name in _RECORD.findall(text)} | alerts


def _longest_word(metric: str) -> str:
    """A name such as `http.requests` stands in quotes in an expression, and is found there by one of its words."""
    return max(_METRIC_NAME.findall(metric), key=len, default="")


def translated(text: bytes, config: EvaluatorConfig) -> RuleFile:
    key = key_of_file(text)
    namespace = namespace_of(key)
    tenant = "" if {namespace, "*"} & set(config.trusted_namespaces) else namespace
    groups = yaml.load(text, yaml.CSafeLoader)["groups"]
    rules: dict[str, Rule] = {}
    for group in groups:
        interval, recorded = milliseconds(group.get("interval", "1m")) / 1000, dict[str, str]()
        for entry in group["rules"]:
            rule_id = sha256(inline([key, group["name"], entry]).encode()).hexdigest()[:24]
            reads = tuple(recorded[name] for name in metrics_named_in(entry["expr"]) & recorded.keys())
            labels_change = "alert" in entry and any(map(changes_over_time, entry.get("labels", {}).values()))
            depth = max((rules[each].depth + 1 for each in reads), default=0)
            series_key = hash(inline([entry.get("record"), entry.get("alert"), entry.get("labels")]))
            cost = result_bytes(entry), result_seconds(entry)
            rules[rule_id] = Rule(
                rule_id, entry["expr"], tenant, interval, reads, depth, series_key, labels_change, *cost
            )
            recorded[_longest_word(entry.get("record", "ALERTS"))] = rule_id
            _adapt(entry, rules[rule_id], config)
    return RuleFile(key, inline({"groups": groups}).encode(), rules)


def _adapt(entry: Json, rule: Rule, config: EvaluatorConfig) -> None:
    entry["expr"] = f'promstage_rule{{id="{rule.id}"}}'
    for part in ("labels", "annotations") if "alert" in entry else ():
        for name, template in entry.get(part, {}).items():
            entry[part][name] = adapted(template, rule.id, config.external_labels, config.generator_url)
            if entry[part][name] != template:
                rule.adapted_templates[part, name] = template
