"""Kubernetes service discovery for the cluster collector, and the filters that all roles share."""

from monitoring.common.labels import LabelSelector
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import NODE_NAME
from monitoring.node.meta_labels import CONTAINER, NAMESPACE, POD_NAME, PORT_NAME, PORT_NUMBER
from monitoring.relabel.builders import keep, write
from monitoring.scrape.notes import Notes
from monitoring.scrape.selectors import selector_rules

OWN_NAMESPACE = write("namespace", [NAMESPACE])
POD_LABELS = [OWN_NAMESPACE, write("pod", [POD_NAME]), write("container", [CONTAINER])]


def cluster_discovery(role: str, namespaces: list[str] | None, *, with_nodes: bool = False) -> Json:
    config = non_empty(
        role=role, namespaces=namespaces and {"names": namespaces}, attach_metadata=with_nodes and {"node": True}
    )
    return {"kubernetes_sd_configs": [config]}


def scope_rules(namespaces: list[str] | None, selector: LabelSelector, role: str) -> list[Json]:
    in_scope = [keep([NAMESPACE], "|".join(namespaces))] if namespaces else []
    return [*in_scope, *selector_rules(selector, role)]


def container_port_filter(port: int | str, at: Path, notes: Notes) -> list[Json]:
    """No rule at all for an empty `port`. A name is a regex."""
    if isinstance(port, str):
        return [keep([PORT_NAME], port_regex(port, at, notes))] if port else []
    if not 0 <= port < 2**16:
        raise Invalid(at, f"{quote(port)} is not a port; use a number from 1 to 65535")
    return [keep([PORT_NUMBER], str(port))] if port else []


def is_plain_name(port: str) -> bool:
    return port.isascii() and port.replace("-", "").isalnum()


def port_regex(port: str, at: Path, notes: Notes) -> str:
    if NODE_NAME in port:
        raise Invalid(at, f"{quote(port)} is not a port; use a port's name")
    return port if is_plain_name(port) else notes.regex(port, at)
