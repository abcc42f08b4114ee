"""What the condition of any component says about its workload, and about the config that its pods have."""

from collections.abc import Mapping
from typing import NamedTuple

from cluster.workloads.objects import Workload
from cluster.workloads.watcher import PodCounts, WorkloadWatcher


class Health(NamedTuple):
    """With `is_passing`, it is False only because pods are starting or getting a new config, and they are in time."""

    status: str
    reason: str
    message: str
    is_passing: bool = False


def workload_health(watcher: WorkloadWatcher, workload: Workload, noun: str, counts: PodCounts) -> Health:
    (desired, ready, loaded), subject = counts, watcher.workload_watch.subject
    pods, title = f"{desired} {noun}s", f"{noun.title().replace(' ', '')}s"
    if not watcher.outside and not watcher.workload_watch.one:
        return Health("False", f"{workload.kind}Missing", f"{subject} does not exist")
    if not desired:
        return Health("False", f"No{title}", f"{subject} is scheduled on no node")
    error = pod_example({name: each.error for name, each in watcher.probes.items()})
    if ready < desired:
        return Health("False", f"{title}NotReady", f"{ready} of {pods} are ready{error}")
    if watcher.pod_watch.error and not watcher.outside:
        return Health("Unknown", "PodsUnreadable", str(watcher.pod_watch.error))
    if loaded is not None and loaded < desired:
        return Health("False", "ConfigNotLoaded", f"{loaded} of {pods} have loaded this config{error}")
    if behind := sum(map(watcher.is_behind, watcher.pods)):
        return Health("False", "ConfigNotDelivered", f"{behind} of {pods} have yet to get this config{error}")
    if loaded is not None:
        return Health("True", "ConfigLoaded", f"{desired} of {pods} are ready and have loaded this config")
    unknown = "; they do not report which config they have loaded" if watcher.config_hash else ""
    return Health("True", f"{title}Running", f"{ready} of {pods} are ready{unknown}")


def probed_health(watcher: WorkloadWatcher, noun: str, counts: PodCounts, reason: str) -> Health | None:
    """The fault that the probes of its pods show, if any."""
    probes = watcher.probes
    if errors := {name: each.error for name, each in probes.items() if each.answers and each.error}:
        return Health("False", reason, pod_example(errors).removeprefix("; "))
    if (silent := counts.desired - sum(each.answers for each in probes.values())) > 0:
        example = pod_example({name: each.error for name, each in probes.items()})
        return Health("Unknown", "NoReport", f"{silent} of {counts.desired} {noun}s sent no report{example}")
    return None


def pod_example(texts: Mapping[str, str]) -> str:
    """The text of the first pod that has one, to append to a message."""
    return next((f"; {name}: {text}" for name, text in sorted(texts.items()) if text), "")
