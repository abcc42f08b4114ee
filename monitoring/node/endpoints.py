"""Keeps a job for a Service to the pods and containers that Kubernetes lists as the Service's endpoints.

The discovery of pods tells neither that a pod terminates, nor which of its containers is the first with a port's name.
So the operator writes a placeholder rule, and the sidecar replaces it by rules that drop the other targets.
"""

import re
from collections.abc import Collection, Iterator

from monitoring.node.meta_labels import CONTAINER, NAMESPACE, POD, POD_NAME
from monitoring.node.pods import Json, Pod

ENDPOINTS_LABEL = "__tmp_endpoints"
PLACEHOLDER = re.compile(
    rb'\{"target_label":"%b","replacement":"(all|running):([-a-z0-9]*)"\}\n?' % ENDPOINTS_LABEL.encode()
)


def endpoints_placeholder(port_name: str, *, has_terminating: bool) -> list[Json]:
    """With a `port_name`, only the first container that declares it is a target."""
    rule = {"target_label": ENDPOINTS_LABEL, "replacement": f"{'all' if has_terminating else 'running'}:{port_name}"}
    return [] if has_terminating and not port_name else [rule]


def endpoints_rules(placeholder: re.Match[bytes], pods: Collection[Pod]) -> Iterator[Json]:
    """For most pods there is no rule, so that their rollout causes no reload."""
    if placeholder[1] == b"running":
        yield from _drop([f"{POD}uid"], {pod.terminating_uid for pod in pods} - {""})
    if name := placeholder[2].decode():
        later = {f"{pod.namespace};{pod.name};{each}" for pod in pods for each in _later_containers(pod, name)}
        yield from _drop([NAMESPACE, POD_NAME, CONTAINER], later)


def _later_containers(pod: Pod, port_name: str) -> set[str]:
    declaring = [port for port in pod.ports if port.name == port_name]
    first = next((port.container for port in declaring if not port.is_init_only), None)
    return {port.container for port in declaring} - {first}


def _drop(sources: list[str], values: set[str]) -> list[Json]:
    regex = "|".join(sorted(values)).replace(".", r"\.")
    return [{"action": "drop", "source_labels": sources, "regex": regex}] if values else []
