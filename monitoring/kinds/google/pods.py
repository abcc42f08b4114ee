"""The jobs of PodMonitorings and ClusterPodMonitorings.

Every collector runs each job's rules on each port of each local pod, so the filters come first.
"""

import re
from collections.abc import Iterator

from monitoring.common.models import LABEL_NAME, Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import NODE_NAME, check_one_of
from monitoring.kinds.google.models import ClusterPodEndpoint, ClusterPodSpec, LabelCopy, PodSpec
from monitoring.node import meta_labels
from monitoring.outputs.context import ScrapeContext
from monitoring.relabel.builders import constant, keep, write
from monitoring.relabel.google import check_target_label
from monitoring.scrape.discovery import LOCAL_PODS, NOT_FINISHED, address_rules
from monitoring.scrape.endpoint import endpoint_settings, limit_settings
from monitoring.scrape.http import HttpSettings
from monitoring.scrape.notes import Notes
from monitoring.scrape.selectors import google_selector_rules

_OWNER, _HASHED = f"{meta_labels.POD}controller_name", f"{meta_labels.POD}labelpresent_pod_template_hash"
_PLAIN_PORT_NAME = re.compile(r"[-a-z0-9]+")
_OF_DEPLOYMENT, _OF_CRON_JOB = "ReplicaSet;true;(.+)-[a-z0-9]+", r"Job;(?:true)?;(.+)-\d{8}"
_METADATA = {
    "namespace": [write("namespace", [meta_labels.NAMESPACE])],
    "pod": [write("pod", [meta_labels.POD_NAME])],
    "container": [write("container", [meta_labels.CONTAINER])],
    "node": [write("node", [meta_labels.POD_NODE])],
    "top_level_controller_name": [
        write(
            "top_level_controller_name",
            [meta_labels.CONTROLLER_KIND, _HASHED, _OWNER],
            regex=f"{_OF_DEPLOYMENT}|{_OF_CRON_JOB}|.*?;.*?;(.*)",
            replacement="$1$2$3",
        )
    ],
    "top_level_controller_type": [
        write("top_level_controller_type", [meta_labels.CONTROLLER_KIND]),
        write(
            "top_level_controller_type",
            [meta_labels.CONTROLLER_KIND, _HASHED, _OWNER],
            regex=_OF_DEPLOYMENT,
            replacement="Deployment",
        ),
        write(
            "top_level_controller_type",
            [meta_labels.CONTROLLER_KIND, _OWNER],
            regex=r"Job;.+-\d{8}",
            replacement="CronJob",
        ),
    ],
}


def pod_jobs(monitor: Monitor, spec: PodSpec | ClusterPodSpec, context: ScrapeContext, notes: Notes) -> Iterator[Json]:
    scope = [keep([meta_labels.NAMESPACE], monitor.namespace)] if monitor.namespace else []
    scope += google_selector_rules(spec.selector, "pod", notes)
    running = [NOT_FINISHED] if spec.filter_running else []
    constants = [constant(name, value) for name, value in {"job": monitor.name, **context.identity}.items()]
    metadata = _metadata(spec.target_labels.metadata, namespaced=bool(monitor.namespace))
    copies = [_copy_rule(copy, index) for index, copy in enumerate(spec.target_labels.from_pod)]
    bounds = context.limits.of(monitor.namespace)
    limits = limit_settings(spec.limits, bounds, notes)
    http = HttpSettings(monitor.namespace, context.collector.secret_field, notes)
    for index, endpoint in enumerate(spec.endpoints):
        at, port = ("spec", "endpoints", index), endpoint.port
        port_filter, address = _port_rules(port, (*at, "port"), notes)
        facts = [rule for name in metadata if name != "container" or isinstance(port, str) for rule in _METADATA[name]]
        yield {
            "job_name": f"{monitor.key}/{port}",
            **endpoint_settings(endpoint, bounds, at, notes, utf8_names=context.utf8_names),
            **limits,
            **http.of(endpoint, at),
            **non_empty(honor_labels=isinstance(endpoint, ClusterPodEndpoint) and endpoint.honor_labels),
            "honor_timestamps": False,
            "kubernetes_sd_configs": LOCAL_PODS,
            "relabel_configs": [*scope, *port_filter, *running, *constants, *facts, *address, *copies],
        }


def _metadata(asked: list[str], *, namespaced: bool) -> list[str]:
    allowed = [name for name in _METADATA if not (namespaced and name == "namespace")]
    for name in asked:
        check_one_of(name, allowed, ("spec", "targetLabels", "metadata"))
    return [name for name in _METADATA if name in asked or name not in allowed]


def _copy_rule(copy: LabelCopy, index: int) -> Json:
    at, name = ("spec", "targetLabels", "fromPod", index, "to"), copy.to or copy.source
    if not copy.to and not LABEL_NAME.fullmatch(name):
        raise Invalid(
            at, f"is required, as {quote(name)} is not a label name; try {quote(meta_labels.discovered_name(name))}"
        )
    if name.startswith("__"):
        raise Invalid(at, f"{quote(name)} is reserved, as are all names that begin with __; choose another name")
    return write(check_target_label(name, at), [meta_labels.meta_label("pod", copy.source)])


def _port_rules(port: int | str, at: Path, notes: Notes) -> tuple[list[Json], list[Json]]:
    """The rules that pick the port, and those that give the target its instance and address."""
    if isinstance(port, int):
        if not 0 < port < 2**16:
            raise Invalid(at, f"{quote(port)} is not a port; use a number from 1 to 65535, or a port's name")
        return [], [*_host_rules("instance", f":{port}"), *address_rules(port)]
    if not port or NODE_NAME in port:
        raise Invalid(at, f"{quote(port)} is not a port; use a number from 1 to 65535, or a port's name")
    if port.isdecimal():
        notes.warn(at, f"{quote(port)} in quotes is a name, and no port can have it; remove the quotes")
    if _PLAIN_PORT_NAME.fullmatch(port):
        return [keep([meta_labels.PORT_NAME], port)], _host_rules("instance", f":{port}")
    instance = write("instance", ["__tmp_host", meta_labels.PORT_NAME], regex="(.+);(.+)", replacement="$1:$2")
    return [keep([meta_labels.PORT_NAME], notes.regex(port, at))], [*_host_rules("__tmp_host", ""), instance]


def _host_rules(label: str, suffix: str) -> list[Json]:
    """The pod's name or, for a DaemonSet's pod, the node's, which outlives it."""
    return [
        write(label, [meta_labels.POD_NAME], replacement=f"$1{suffix}"),
        write(
            label,
            [meta_labels.CONTROLLER_KIND, meta_labels.POD_NODE],
            regex="DaemonSet;(.*)",
            replacement=f"$1{suffix}",
        ),
    ]
