"""Runs the passes of one output. Each output has its own controller, so that a fault in one delays no other."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from time import monotonic

from cluster.certificates.secrets import CertificateSecrets
from cluster.damping import Damper
from cluster.referenced import ReferencedObjects
from kube.errors import ApiError
from monitoring.build.builder import Builder
from monitoring.outputs.base import Output
from pipeline.loop import PassLoop
from pipeline.machine import RESYNC_SECONDS, Machine, Progress
from pipeline.report import Report
from stages.current_pass import Pass
from status.components.base import Component, ComponentContext
from status.record import Record
from status.verdicts import Verdicts
from status.wording import timestamp


class Controller:
    def __init__(
        self,
        output: type[Output],
        components: Sequence[Component],
        context: ComponentContext,
        certificates: CertificateSecrets,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._inputs, self._objects = context.inputs.of_output[output.name], context.objects[output.name]
        self._certificates = certificates
        self._readers = [each for each in components if output.name in each.outputs]
        self.builder, self._damper, self._reporter = Builder(output, context.options), Damper(), context.reporter
        self.referenced = ReferencedObjects(context.client, tasks, self._inputs.trigger.fire)
        self.verdicts = Verdicts(context.client, self._inputs, context.reporter.events, output.name)
        self.loop = PassLoop(self._inputs.trigger)

    async def lead(self, machine: Machine[Pass]) -> None:
        try:
            await self._listed()
            with machine.progress() as progress:
                await self.loop.run(partial(self._one_pass, machine, progress))
        finally:
            self.verdicts.conditions.cancel()

    async def stand_by(self) -> None:
        """A standby renders and reads Secrets as the leader does, so that its first pass as the leader is quick."""
        while True:
            await self._new_pass()
            await self.loop.in_slices(self.builder.read_references())
            await self.loop.in_slices(self.builder.render_changed())
            with suppress(ApiError):
                await self.referenced.secrets(self.builder.references.request.names)
            self.builder.cache.forget_deleted()
            await self.loop.trigger.due(self._until_next_pass(RESYNC_SECONDS))

    async def _listed(self) -> None:
        """For a watch that has failed, a stage reports the cause. Only the OperatorConfig is waited for."""
        await self._inputs.listed()
        for watch in (*self._objects.watches, *(watch for each in self._readers for watch in each.watches)):
            await watch.tried.wait()

    async def _new_pass(self) -> Pass:
        await self.loop.thread_ended()
        await self._listed()
        snapshot, events = self._inputs.snapshot(), self._reporter.events
        self.builder.update(snapshot.settings, self._damper.admit(snapshot.changes, monotonic()))
        return Pass(
            snapshot,
            self.builder,
            self.referenced,
            self._objects,
            self._certificates,
            self._readers,
            self.verdicts,
            events,
            self.loop,
        )

    async def _one_pass(self, machine: Machine[Pass], progress: Progress, pass_id: str) -> float:
        run = await self._new_pass()
        for reader in run.readers:
            reader.need(run.output.name, run.builder.has_content)
        if not _is_in_use(run):
            run.objects.copied_keys.release(run.output.name)
            self._reporter.unused(run.output.name)
            return self._until_next_pass(RESYNC_SECONDS)
        if run.snapshot.config and run.snapshot.config.paused:
            report = machine.pause(progress)
        else:
            report = await machine.run(progress, run, lambda slow: self._reporter.slow(_record(run, slow)))
        record = _record(run, report)
        for reader in run.readers:
            reader.follow(record)
        self._reporter.ended(record, pass_id)
        return self._until_next_pass(report.delay)

    def _until_next_pass(self, delay: float) -> float:
        return min(delay, self._damper.seconds_until_due(monotonic()))


def _is_in_use(run: Pass) -> bool:
    """A ConfigMap that exists is kept up to date even when empty, since pods may be reading it."""
    config_maps = run.objects.config_maps
    exists = config_maps.hash if run.output.objects.takes_over else config_maps.first.metadata
    return run.builder.has_content or bool(exists)


def _record(run: Pass, report: Report) -> Record:
    rejected, services = run.verdicts.rejected_objects, run.verdicts.services_left_out.values()
    return Record(run.output, run.snapshot.config, report, rejected, timestamp(report.delay), services)
