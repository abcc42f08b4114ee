"""Tells a job which of its pods declare a port number. Relabeling cannot find that out: it sees one port at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from monitoring.node.index import PORT_CONTAINER, PORT_DECLARED
from monitoring.node.meta_labels import NAMESPACE, POD
from promstage.sidecar.pods import Json, Pod

_PLACEHOLDER = re.compile(
    rb'( *- )\{"target_label":"%b","replacement":"unknown:(\d{1,5})"\}\n' % PORT_DECLARED.encode()
)
_UNDECLARED = ("none", "")


def with_declared_ports(job: list[bytes], pods: list[Pod]) -> Iterator[bytes]:
    """Yield the job's lines, with each placeholder rule replaced by the rules that answer it for `pods`."""
    for line in job:
        if match := _PLACEHOLDER.fullmatch(line):
            for rule in _rules(int(match[2]), pods):
                yield match[1] + json.dumps(rule, separators=(",", ":")).encode() + b"\n"
        else:
            yield line


def _rules(port: int, pods: list[Pod]) -> Iterator[Json]:
    """Pods are named only when they differ, so that an ordinary rollout leaves the rules as they are."""
    names_by_answer = defaultdict(list)
    for name, pod in {f"{pod.namespace};{pod.name}": pod for pod in pods}.items():
        names_by_answer[_answer(port, pod)].append(name.replace(".", r"\."))
    default = next(iter(names_by_answer)) if len(names_by_answer) == 1 else _UNDECLARED
    yield from _set_labels(default, {})
    for answer, names in sorted(names_by_answer.items()):
        if answer != default:
            only_these = {"source_labels": [NAMESPACE, f"{POD}name"], "regex": "|".join(sorted(names))}
            yield from _set_labels(answer, only_these)


def _answer(number: int, pod: Pod) -> tuple[str, str]:
    ports = [port for port in pod.ports if port.number == number]
    if not ports:
        return _UNDECLARED
    return "init" if all(port.is_init for port in ports) else "container", ports[-1].container


def _set_labels(answer: tuple[str, str], condition: Json) -> Iterator[Json]:
    for label, value in zip((PORT_DECLARED, PORT_CONTAINER), answer, strict=True):
        # The collectors' YAML libraries do not keep these two texts. `$9` names no group, and so expands to nothing.
        yield {"target_label": label, **condition, "replacement": f"{value}$9" if value in ("", "null") else value}
