"""The one place where a pass's record becomes status, events, metrics, a trace and log lines."""

from dataclasses import dataclass

from loguru import logger

from monitoring.outputs.base import Output
from pipeline.machine import COMPLETE, PAUSED
from pipeline.outcomes import Failed, Outcome
from status.events import Events
from status.metrics import Metrics
from status.record import Record
from status.tracing import Tracing
from status.wording import safe
from status.writer import StatusWriter


@dataclass
class Reporter:
    writer: StatusWriter
    events: Events
    metrics: Metrics
    tracing: Tracing

    def __post_init__(self) -> None:
        self._failed_stages: dict[str, str] = {}
        self._logged: dict[tuple[str, str], Outcome] = {}
        self._reported: set[str] = set()

    def slow(self, record: Record) -> None:
        """The first pass renders every monitor, and may be slow. A status that is still true is kept meanwhile."""
        is_first = record.output.name not in self._reported
        if not (is_first and record.config and self.writer.says_ready(record.config)):
            self.writer.report(record)

    def ended(self, record: Record, pass_id: str) -> None:
        self._reported.add(record.output.name)
        self.writer.report(record)
        self.metrics.observe(record)
        self.tracing.observe(record, pass_id)
        self._log(record)
        if record.report.steps:
            self._raise_event(record)

    def unused(self, output: str) -> None:
        self._reported.add(output)
        self.writer.report_unused(output)
        self.metrics.reset_output(output)

    def _raise_event(self, record: Record) -> None:
        name, last = record.output.name, record.report.steps[-1]
        reason, about = last.effects.event, record.config and record.config.reference
        if isinstance(last.outcome, Failed):
            self._failed_stages[name] = last.stage
            stage = _qualified(record.output, last.stage)
            if about:
                self.events.warning(about, reason, f"{stage}: {last.outcome.message}", stage)
        elif reason and (failed := self._failed_stages.pop(name, None)):
            logger.bind(stage=failed).info("recovered")
            if about:
                self.events.normal(about, reason, f"{_qualified(record.output, failed)} succeeds again")

    def _log(self, record: Record) -> None:
        """Logs every failure, and a warning only when it is new."""
        name, report = record.output.name, record.report
        if report.state == PAUSED:
            logger.info("paused")
        for step in report.steps:
            message, level = safe(step.outcome.message), step.effects.log_level
            if isinstance(step.outcome, Failed):
                message += f" (attempt {report.attempts}, next at {record.next_retry_time})"
            elif step.outcome == self._logged.get((name, step.stage)):
                level = ""
            self._logged[name, step.stage] = step.outcome
            if level:
                logger.bind(stage=step.stage).log(level, "{}", message)
        seconds = sum(step.seconds for step in report.steps)
        logger.bind(stage=COMPLETE).debug("the pass took {:.1f} ms", seconds * 1000)


def _qualified(output: Output, stage: str) -> str:
    return stage if output.is_main else f"{stage} of the output {output.name}"
