"""The operator's parts, wired together, and its turns as leader and standby."""

import asyncio
from functools import partial

from loguru import logger

from cluster.certificates.secrets import CertificateSecrets
from cluster.inputs import Inputs
from cluster.outputs.objects import watch_outputs
from kube.backoff import Backoff
from kube.client import Client
from kube.concurrently import until_one_ends
from kube.lease import Lease
from monitoring.outputs.registry import OUTPUTS
from monitoring.settings.options import Options
from pipeline.machine import Machine
from promstage import __version__
from promstage.operator.controller import Controller
from promstage.operator.live import LiveSettings
from promstage.operator.servers import check, exposition, serving
from promstage.operator.settings import RunSettings
from stages.order import STAGE_NAMES, STAGES
from status.accepted import AcceptedSection
from status.components.base import ComponentContext
from status.components.registry import COMPONENTS
from status.components.section import sections_of
from status.events import Events
from status.health_metrics import HealthMetrics
from status.metrics import Metrics
from status.reporter import Reporter
from status.rule_review import RuleReviewSection
from status.summary import LEASE, SUMMARY_ANNOTATION
from status.tracing import Tracing
from status.writer import StatusWriter


class Operator:
    def __init__(self, client: Client, options: Options, settings: RunSettings, tasks: asyncio.TaskGroup) -> None:
        self._client, self._settings, self._namespace = client, settings, options.operator_namespace
        self._options, self._is_leading = options, False
        self._machine = Machine(STAGES, Backoff(settings.requeue_delay, settings.max_requeue_delay))
        self._metrics = Metrics(STAGE_NAMES, __version__, options.max_config_bytes)
        writer = StatusWriter(client, STAGE_NAMES)
        self._reporter = Reporter(writer, Events(client), self._metrics, Tracing(__version__))
        self._inputs = Inputs(client, options, tasks)
        self._inputs.on_config, self._inputs.on_config_listed = writer.observe, writer.forget
        self._objects = watch_outputs(client, options, __version__, self._inputs, tasks)
        main = [name for name, output in OUTPUTS.items() if output.is_main]
        certificates = CertificateSecrets(client, self._namespace, tasks, partial(self._inputs.start_passes, main))
        context = ComponentContext(
            client,
            options,
            self._inputs,
            self._objects,
            self._reporter,
            certificate=certificates.own,
            collector_urls=settings.collector_urls,
            poll_seconds=settings.target_poll_seconds,
            annotates_pods=settings.annotate_collectors,
        )
        self._components = [component(context) for component in COMPONENTS]
        self._component_watches = [watch for each in self._components for watch in each.watches]
        self._controllers = [
            Controller(output, self._components, context, certificates, tasks) for output in OUTPUTS.values()
        ]
        accepted = AcceptedSection([each.verdicts for each in self._controllers], self._reporter.events)
        review = RuleReviewSection([each.builder for each in self._controllers], self._reporter.events, writer)
        writer.sections = [*sections_of(self._components), accepted, review]
        self._metrics.registry.register(HealthMetrics(writer))
        for watch in (*self._component_watches, LiveSettings(client, self._namespace, settings, self._reporter).watch):
            tasks.create_task(watch.run())

    async def run(self) -> None:
        probes = {"/healthz": check(self._stuck), "/readyz": check(self._not_synced)}
        metrics = {"/metrics": exposition(self._metrics.registry, self._refresh_metrics)}
        async with (
            serving("--probe-addr", self._settings.probe_address, probes),
            serving("--metrics-addr", self._settings.metrics_address, metrics),
        ):
            await (self._take_turns() if self._settings.leader_elect else self._lead())

    async def _take_turns(self) -> None:
        lease = Lease(self._client, self._namespace, LEASE, self._settings.lease_seconds)
        lease.annotations = lambda: {SUMMARY_ANNOTATION: self._reporter.writer.summary(self._options)}
        self._client.may_write = lease.is_held
        try:
            await lease.try_to_hold()
            while True:
                if not lease.is_held():
                    await until_one_ends(lease.acquire(), *(each.stand_by() for each in self._controllers))
                    self._list_again()  # Our cache may be older than the one that the last leader published from.
                logger.info("leading as {}", lease.identity)
                await until_one_ends(lease.keep(), self._lead())
                logger.warning("lost the lease; standing by")
        finally:
            await lease.release()

    def _list_again(self) -> None:
        for watch in (*self._inputs.watches, *self._component_watches):
            watch.restart()
        for objects in self._objects.values():
            objects.list_again()
        for controller in self._controllers:
            controller.referenced.list_again()

    async def _lead(self) -> None:
        writer = self._reporter.writer
        self._is_leading = True
        self._metrics.leader.set(1)
        try:
            await until_one_ends(
                *(each.lead(self._machine) for each in self._controllers),
                *(loop for each in self._components for loop in each.loops()),
                *(each.run() for each in writer.sections),
                writer.run(),
                self._reporter.events.run(),
            )
        finally:
            self._is_leading = False
            self._metrics.stand_down()

    def _stuck(self) -> str:
        return next(filter(None, (each.loop.stuck() for each in self._controllers)), "")

    def _not_synced(self) -> str:
        watches = [*(watch for each in self._objects.values() for watch in each.watches), *self._component_watches]
        untried = (f"still listing {each.subject}" for each in watches if not each.tried.is_set())
        return self._inputs.not_synced or next(untried, "")

    def _refresh_metrics(self) -> None:
        backlog = sum(each.verdicts.conditions.backlog for each in self._controllers)
        self._metrics.status_backlog.set(backlog if self._is_leading else 0)
