"""Tells a job which container of each pod declares a port number. Relabeling sees one port at a time, so it cannot.

The operator writes a placeholder rule, and the sidecar replaces it by rules that set the two labels below.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from monitoring.node.meta_labels import NAMESPACE, POD_NAME
from monitoring.node.pods import Json, Port

PORT_DECLARED = "__tmp_port_declared"
"""`container` if a running container declares the number, `init` if only one that has ended does, or `none`."""
PORT_CONTAINER = "__tmp_port_container"
"""The name of that container."""

_PLACEHOLDER = re.compile(rb'\{"target_label":"%b","replacement":"unknown:(\d{1,5})"\}\n?' % PORT_DECLARED.encode())
_UNDECLARED = ("none", "")


def port_placeholder(number: int) -> Json:
    """Where no sidecar replaces this rule, PORT_DECLARED keeps a value that is none of the three."""
    return {"target_label": PORT_DECLARED, "replacement": f"unknown:{number}"}


def placeholder_number(rule: bytes) -> int:
    """The port number that a rule in compact JSON asks about, or 0 if the rule is not a placeholder."""
    match = _PLACEHOLDER.fullmatch(rule)
    return int(match[1]) if match else 0


def declared_port_rules(number: int, pods: dict[tuple[str, str], tuple[Port, ...]]) -> Iterator[Json]:
    """Yield the rules that replace the placeholder. `pods` has the ports of each pod by its namespace and name.

    Pods are named only when they differ, so that an ordinary rollout leaves the rules as they are.
    """
    names_by_answer = defaultdict(list)
    for (namespace, name), ports in pods.items():
        names_by_answer[_answer(number, ports)].append(f"{namespace};{name}".replace(".", r"\."))
    default = next(iter(names_by_answer)) if len(names_by_answer) == 1 else _UNDECLARED
    yield from _set_labels(default, {})
    for answer, names in sorted(names_by_answer.items()):
        if answer != default:
            yield from _set_labels(answer, {"source_labels": [NAMESPACE, POD_NAME], "regex": "|".join(sorted(names))})


def _answer(number: int, ports: Iterable[Port]) -> tuple[str, str]:
    """Prometheus's discovery of endpoints takes the last container. One that has ended cannot be the one scraped."""
    declaring = [port for port in ports if port.number == number]
    if running := [port for port in declaring if not port.is_init_only]:
        return "container", running[-1].container
    return ("init", declaring[-1].container) if declaring else _UNDECLARED


def _set_labels(answer: tuple[str, str], condition: Json) -> Iterator[Json]:
    for label, value in zip((PORT_DECLARED, PORT_CONTAINER), answer, strict=True):
        # The collectors' YAML libraries do not keep these two texts. `$9` names no group, and so expands to nothing.
        yield {"target_label": label, **condition, "replacement": f"{value}$9" if value in ("", "null") else value}
