"""Notices when the collector ends or hangs, and reads what only it knows about lost samples."""

import re
from contextlib import suppress
from pathlib import Path
from time import monotonic

from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.local_http import LocalServer, NotReadyError
from promstage.sidecar.process import Process, find_collector
from promstage.sidecar.spool.spool import Spool
from promstage.sidecar.writer import Writer

# A collector that writes is alive, so it is asked only after this long without a write.
_ASK_SECONDS, _ANSWER_SECONDS, _SILENT_SECONDS = 5, 4, 8
_POLL_SECONDS = 10
_OTEL_LOSSES = re.compile(rb"\notelcol_(?:receiver_refused|exporter_enqueue_failed)_metric_points.* (\S+)")


class CollectorWatch:
    """`is_silent` says that a collector which has answered before does not answer now."""

    def __init__(self, program: CollectorProgram, server: LocalServer, config: Path, writer: Writer, spool: Spool):
        self._program, self._server, self._config, self._writer, self._spool = program, server, config, writer, spool
        self._process: Process | None = None
        self._heard_at = self._polled_at = 0.0
        self._losses: float | None = None
        self.is_silent = False
        self.memory = self._memory_at_its_end = 0

    def heard(self) -> None:
        self._heard_at, self.is_silent = monotonic(), False

    def measure_memory(self) -> None:
        before, self.memory = self.memory, self._process.memory() if self._process else 0
        if before and not self.memory:
            self._memory_at_its_end = before

    def take_memory_at_its_end(self) -> int:
        """What a collector that has just ended last used, and otherwise 0."""
        memory, self._memory_at_its_end = self._memory_at_its_end, 0
        return memory

    def step(self) -> None:
        if not (self._process and self._process.is_running()):
            self._find()
        if self._process and monotonic() - self._heard_at > _ASK_SECONDS:
            self._ask()
        if self._writer.head.metrics_url and monotonic() - self._polled_at > _POLL_SECONDS:
            self._polled_at = monotonic()
            self._count_losses(LocalServer(self._writer.head.metrics_url))

    def _find(self) -> None:
        """The loss is counted when the next collector runs, since one that ends with its pod has sent everything."""
        with suppress(NotReadyError):
            earlier, self._process = self._process, find_collector(self._config)
            if earlier:
                self._spool.count_loss("a collector has restarted, and this count is an estimate")

    def _ask(self) -> None:
        try:
            self._server.check(self._program.health_path, _ANSWER_SECONDS)
            self.heard()
        except NotReadyError:
            self.is_silent = 0 < self._heard_at < monotonic() - _SILENT_SECONDS

    def _count_losses(self, telemetry: LocalServer) -> None:
        with suppress(NotReadyError), telemetry.get("/metrics", _ANSWER_SECONDS) as page:
            total = sum(map(float, _OTEL_LOSSES.findall(page.read())))
            before, self._losses = total if self._losses is None else self._losses, total
            if lost := total - before if total >= before else total:  # A reload starts the counters again.
                self._spool.count_loss("the OpenTelemetry Collector is at its memory limit", int(lost))
