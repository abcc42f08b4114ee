"""The relabel rules that a sidecar replaces, because they depend on the pods of its node."""

from collections.abc import Iterable

from monitoring.node.declared_ports import PORT_DECLARED, declared_port_rules, placeholder_number
from monitoring.node.endpoints import ENDPOINTS_LABEL, PLACEHOLDER, endpoints_rules
from monitoring.node.pods import Json, Pod

PLACEHOLDER_LABELS = (PORT_DECLARED, ENDPOINTS_LABEL)


def replacement_of(rule: bytes, pods: Iterable[Pod]) -> list[Json] | None:
    """None unless the rule, in compact JSON, is a placeholder. Of two pods with one name, the later counts."""
    if number := placeholder_number(rule):
        return list(declared_port_rules(number, {(pod.namespace, pod.name): pod.ports for pod in pods}))
    if match := PLACEHOLDER.fullmatch(rule):
        return list(endpoints_rules(match, {(pod.namespace, pod.name): pod for pod in pods}.values()))
    return None
