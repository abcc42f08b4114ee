"""What a component declares, and how the operator follows one. No code outside this folder names a component."""

from collections.abc import Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import aiohttp

from cluster.certificates.own import OperatorCertificate
from cluster.inputs import Inputs
from cluster.outputs.objects import OutputObjects
from cluster.workloads.annotator import PodAnnotator
from cluster.workloads.objects import ObservedPod, ObservedWorkload, Workload
from cluster.workloads.probe import Probe, probe
from cluster.workloads.scaling import scale
from cluster.workloads.watcher import PodCounts, WorkloadWatcher
from kube.client import Client
from kube.mutual_tls import Identity
from kube.resources import Json
from kube.watch import Watch
from monitoring.common.problems import Problem
from monitoring.outputs.base import Output
from monitoring.settings.options import Options
from pipeline.machine import PAUSED
from status.components.health import Health, pod_example, workload_health
from status.record import Record
from status.reporter import Reporter
from status.sections import Section


@dataclass(frozen=True)
class ComponentContext:
    """The parts of the operator, and the flags, that a component may use. `objects` is by output."""

    client: Client
    options: Options
    inputs: Inputs
    objects: Mapping[str, OutputObjects]
    reporter: Reporter
    certificate: OperatorCertificate
    collector_urls: Sequence[str]
    poll_seconds: float
    annotates_pods: bool


class Component:
    """A subclass sets the class attributes, and overrides `probe` unless its pods answer on `/-/ready`."""

    workload: Workload
    outputs: ClassVar[tuple[str, ...]] = ()
    """The outputs that its pods mount. A pod with a sidecar reports the hash of the first."""
    condition: ClassVar[str] = ""
    """The type of its condition on the OperatorConfig, if it has one. Components may share a condition."""
    fields: ClassVar[tuple[str, ...]] = ()
    """The names of the status fields that `status_fields` gives."""
    noun: ClassVar[str]
    """What messages call one of its pods."""
    when_missing: ClassVar[str]
    """What follows when the workload does not exist, and what to do about it."""
    may_run_outside: ClassVar[bool] = False
    """Whether it may run without its workload, at the addresses of `--collector-url`."""
    identity: ClassVar[Identity | None] = None
    """The name in the certificate of its pods, if they have one."""
    needs_certificate: ClassVar[bool] = False
    """Whether its pods do not start before the kubelet has delivered the certificate that the operator issues."""

    # These depend on the flags, so a subclass sets them before it calls `__init__`.
    sidecar = ""
    """The `--collector` of the promstage-sidecar that its pods need, or empty when they need none."""
    reports_loaded = False
    """Whether that sidecar can tell which config is loaded, and not only which one it has written."""
    scaled: tuple[Workload, ...] = ()
    """The workloads that get one replica while its output has any object, and none otherwise."""

    def __init__(self, context: ComponentContext) -> None:
        client, namespace = context.client, context.options.operator_namespace
        self.context, self.workload = context, self.workload_with(context.options)
        self.watcher = WorkloadWatcher(
            client,
            namespace,
            self.workload,
            self.probe,
            tls=context.certificate.client(self.identity) if self.identity else None,
            reports_loaded=self.reports_loaded,
            urls=context.collector_urls if self.may_run_outside else (),
            on_check=lambda: context.inputs.start_passes(self.outputs),
            on_health=context.reporter.writer.refresh,
        )
        self._annotator = PodAnnotator(client, self.watcher, namespace, needs_certificate=self.needs_certificate)
        self._has_content: dict[str, bool] = {}

    @classmethod
    def workload_with(cls, options: Options) -> Workload:
        """The workload that it has under these flags."""
        return cls.workload

    async def probe(self, session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
        """Reads one pod's health. It may raise one of `NO_ANSWER`."""
        return await probe(session, pod)

    def health(self, counts: PodCounts) -> Health:
        health = workload_health(self.watcher, self.workload, self.noun, counts)
        return self.pod_health(health, counts) if health.status == "True" else health

    def pod_health(self, ready: Health, counts: PodCounts) -> Health:
        """Judges the probes of a workload whose pods are ready and have their config. `ready` says so."""
        errors = {name: each.error for name, each in self.watcher.probes.items() if each.error}
        message = f"{len(errors)} of {counts.desired} {self.noun}s have an error{pod_example(errors)}"
        return Health("False", "ProbeFailed", message) if errors else ready

    def status_fields(self, in_use: Mapping["Component", PodCounts]) -> Json:
        """It is asked of the first component of a condition. `in_use` has those that share the condition."""
        return {}

    def sections(self, components: Sequence["Component"]) -> list[Section]:
        """Further parts of the OperatorConfig's status. It is called once, with every component."""
        return []

    def mismatches(self, workload: ObservedWorkload, output: Output) -> Iterator[str]:
        """Why the workload cannot use the output. Each text completes a sentence about the workload."""
        ours = self.sidecar or self.context.options.collector
        if workload.sidecar_for and workload.sidecar_for != ours:
            yield f"runs a collector for --collector={workload.sidecar_for}, not {ours}; change one of the two"
        if self.sidecar and not workload.sidecar_for:
            yield f"has no promstage-sidecar, which --collector={ours} needs; use the chart's, or --collector=google"
        names = output.objects
        for kind, name in (*(("ConfigMap", each) for each in names.config_maps), ("Secret", names.secret)):
            if (kind, name) not in workload.mounted:
                yield f"does not mount {kind} {name}, so its {self.noun}s cannot use this config; add the volume"

    def loops(self) -> list[Coroutine[Any, Any, None]]:
        """What the leader runs for it. None of them returns."""
        return [self.watcher.run(), *([self._annotator.run()] if self.context.annotates_pods else [])]

    def follow(self, record: Record) -> None:
        """It is called after each pass of one of its outputs."""
        objects = [self.context.objects[name] for name in self.outputs]
        self.watcher.expect(self.expected_config(objects[0]))
        self._annotator.announce(objects, paused=record.report.state == PAUSED)

    def expected_config(self, objects: OutputObjects) -> str:
        """What a sidecar reports as `written` once it has the latest content of these objects."""
        return objects.config_maps.hash

    def need(self, output: str, has_content: bool) -> None:
        """It is called before each pass of one of its outputs, and also while that output is not in use."""
        self._has_content[output] = has_content

    @property
    def watches(self) -> list[Watch[Any]]:
        return [*self.watcher.workload_watches, self.watcher.pod_watch]

    @property
    def is_in_use(self) -> bool:
        """True when an output has work for it, or when it is installed and what it reads has been written."""
        has_config = self.watcher.config_hash or not self.outputs
        return any(self._has_content.values()) or bool(self.watcher.workload_watch.one and has_config)

    @property
    def absence(self) -> str:
        """A message while the workload does not exist, and otherwise empty."""
        watch = self.watcher.workload_watch
        return "" if watch.one else f"{watch.subject} does not exist, so {self.when_missing}"

    def loaded_configs(self, output: str) -> set[str]:
        """The hash of the output's config on each pod, or "" where it is not known."""
        return {each if output == self.outputs[0] else "" for each in self.watcher.loaded_configs()}

    def accepted_candidates(self) -> set[str]:
        """The versions of its output's checked Secret that its pods have accepted, and that may now be published."""
        return set()

    async def scale(self, replicas: int) -> list[Problem]:
        client, namespace = self.context.client, self.context.options.operator_namespace
        return [warning for each in self.scaled for warning in await scale(client, namespace, each, replicas)]
