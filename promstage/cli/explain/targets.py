"""The link `targets`. It only warns, of targets that are scraped in a way that is probably not intended."""

import re
from collections.abc import Iterator

from monitoring.common.containers import grouped
from monitoring.common.problems import quote
from monitoring.node.meta_labels import CONTROLLER_KIND, META, meta_label
from monitoring.node.pods import FINISHED
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.explain.links import Finding, Link, warning_of
from promstage.cli.explain.observations import Observations
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.parsed_config import monitor_of

_JOB_KINDS = ("Job", "CronJob")
# Exporters whose series are about objects in other namespaces, and say so in a label `namespace`.
_CLUSTER_WIDE_EXPORTER = re.compile(
    r"kube-state-metrics|dcgm-exporter|ingress-nginx|cert-manager|external-secrets|opencost|trivy-operator"
)
# kube-state-metrics serves the metrics of its own process on a second port.
_OWN_METRICS_PORT, _TELEMETRY_PORT = re.compile("self|telemetry"), 8081


def check_targets(targets: list[Target], monitor: MonitorState, seen: Observations) -> Link | None:
    jobs = {job.name: job for job in monitor.jobs}
    findings = [
        *_collisions(targets),
        *_repeats(targets, monitor, seen),
        *_one_off_jobs(targets),
        *_missing_job_label(targets, monitor),
    ]
    for target in targets:
        findings += _absences(target)
        findings += _renamed_namespace(target, jobs[target.job], monitor, seen)
    return warning_of("targets", findings)


def _place(target: Target) -> str:
    return f"{target.candidate} port {target.port}"


def _collisions(targets: list[Target]) -> Iterator[Finding]:
    first: dict[tuple[tuple[str, str], ...], Target] = {}
    for target in targets:
        other = first.setdefault(tuple(target.labels.items()), target)
        if (other.candidate, other.url) != (target.candidate, target.url):
            message = "two targets have the same labels, so their samples mix in one series"
            yield Finding(message, f"{_place(other)} and {_place(target)}", _tell_apart(other, target))


def _tell_apart(one: Target, other: Target) -> str:
    if one.candidate.namespace != other.candidate.namespace:
        label = "namespace"
    else:
        label = "container" if one.candidate is other.candidate else "pod"
    if label in one.labels:
        return "give the ports different names, or add a label that tells the two apart"
    return f"let the targets have the label {label} (targetLabels.metadata), or give the ports different names"


def _repeats(targets: list[Target], monitor: MonitorState, seen: Observations) -> Iterator[Finding]:
    """Finds a page that two targets read, and a target of another monitor with the same labels."""
    for candidate, of_candidate in grouped(targets, lambda each: each.candidate).items():
        foreign = [each for each in seen.all_targets.get(candidate, []) if monitor_of(each.job) != monitor.key]
        for index, target in enumerate(of_candidate):
            for other in [*of_candidate[:index], *foreign]:
                if other.url == target.url:
                    yield _scraped_twice(target, other)
                elif other.labels == target.labels and other in foreign:
                    message = "a target of another monitor has the same labels, so their samples mix in one series"
                    yield Finding(message, f"{_place(target)}, and {other.job}", "rename one of the monitors")


def _scraped_twice(target: Target, other: Target) -> Finding:
    message = "a page is scraped twice, which doubles its cost and its sums"
    if other.job == target.job:
        fix = "let one container alone declare that port, or give the port as a number"
        return Finding(message, f"{_place(target)} is declared more than once", fix)
    fix = "unless their metric rules keep different series, remove one of the two"
    return Finding(message, f"{_place(target)}, by {target.job} and by {other.job}", fix)


def _one_off_jobs(targets: list[Target]) -> Iterator[Finding]:
    """A monitor that selects only Jobs is intended. A Job selected beside a server usually just shares its labels."""
    pods = dict.fromkeys(target.candidate for target in targets)
    jobs = [pod for pod in pods if pod.meta_labels.get(CONTROLLER_KIND) in _JOB_KINDS and not pod.absence]
    for pod in jobs if len(jobs) < len(pods) else ():
        fix = "if the Job serves no metrics, give it other labels, or narrow spec.selector"
        yield Finding("the pod of a Job is selected too, and it will end", str(pod), fix)


def _missing_job_label(targets: list[Target], monitor: MonitorState) -> Iterator[Finding]:
    """The operator sees no pods, so it cannot warn of this for a PodMonitor."""
    label = "" if monitor.uses_services else monitor.obj.get("spec", {}).get("jobLabel")
    if label and not any(meta_label("pod", label) in each.candidate.meta_labels for each in targets):
        message = f"jobLabel names a label of the pod, and none has one called {quote(label)}"
        yield Finding(
            message, f"job is {quote(targets[0].labels['job'])}", "name one of their labels, or remove jobLabel"
        )


def _absences(target: Target) -> Iterator[Finding]:
    pod = target.candidate
    ports = [port for port in pod.ports if port.number == target.port]
    if ports and all(port.is_init_only for port in ports):
        fix = "declare the port on the container that serves the metrics, or give this one restartPolicy: Always"
        detail = f"{_place(target)} belongs to the init container {ports[0].container}"
        yield Finding("the port belongs to an init container, which ends before the pod runs", detail, fix)
    elif ports and all(port.protocol != "TCP" for port in ports):
        detail = f"{_place(target)} is {ports[0].protocol}"
        yield Finding("the port is not a TCP port", detail, "name the TCP port that serves the metrics")
    if pod.phase in FINISHED:
        fix = "remove filterRunning: false"
        yield Finding("a pod has ended, and another may have its address now", f"{pod} is {pod.phase}", fix)
    elif pod.absence:
        fix = "expect no lasting series from it; if it serves no metrics, narrow spec.selector"
        yield Finding("a selected pod will not be there to be scraped", f"{pod} {pod.absence}", fix)


def _renamed_namespace(target: Target, job: ScrapeJob, monitor: MonitorState, seen: Observations) -> Iterator[Finding]:
    pod, counts = target.candidate, seen.samples.get(target.key)
    if job.fields.get("honor_labels") or not monitor.kind or "namespace" not in target.labels:
        return
    if any("exported_namespace" in rule.source_labels for rule in job.metric_rules):
        return
    images = (variant.get(f"{META}pod_container_image", "") for variant in pod.variants)
    names = " ".join([pod.labels.get("app.kubernetes.io/name", ""), pod.labels.get("app", ""), *images])
    is_about_itself = any(_OWN_METRICS_PORT.search(each.name) for each in pod.ports if each.number == target.port)
    is_about_itself |= "kube-state-metrics" in names and target.port == _TELEMETRY_PORT
    if "namespace" in counts.renamed if counts else _CLUSTER_WIDE_EXPORTER.search(names) and not is_about_itself:
        message = "the target's own label namespace is renamed to exported_namespace"
        yield Finding(message, f'the series of {pod} all get namespace="{target.labels["namespace"]}"', _keep(monitor))


def _keep(monitor: MonitorState) -> str:
    if monitor.kind and monitor.kind.source:
        return "to keep it, set honorLabels: true, which needs the monitor's namespace in sources.trustedNamespaces"
    if monitor.namespace:
        return "to keep it, use a ClusterPodMonitoring with honorLabels: true on the endpoint"
    return "to keep it, set honorLabels: true on the endpoint"
