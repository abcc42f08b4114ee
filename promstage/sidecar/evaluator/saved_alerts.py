"""The firing alerts on the evaluator's volume, for a restart while the store is down."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from time import monotonic

from pydantic import TypeAdapter, ValidationError

from monitoring.common.models import Json
from promstage.sidecar.files import replace_bytes
from promstage.sidecar.log import LoopProblem, log

_BYTES_PER_SECOND = 256 * 2**10


@dataclass(slots=True)
class Firing:
    """`lifetime` is how long Rule wants it to last after each sending."""

    alert: Json
    rule_id: str
    lifetime: timedelta
    ends: datetime


_LIST = TypeAdapter(list[Firing])


class SavedAlerts:
    """The larger the file is, the less often it is written."""

    def __init__(self, folder: Path) -> None:
        self._file, self._problem = folder / "firing-alerts.json", LoopProblem()
        self.is_stale, self._next_write_at = False, 0.0

    def read(self) -> list[Firing]:
        try:
            return _LIST.validate_json(self._file.read_bytes()) if self._file.exists() else []
        except (OSError, ValidationError):
            log("warning", f"cannot read {self._file}, so the alerts from before this start may end early")
            return []

    async def update(self, alerts: Iterable[Firing]) -> None:
        if not self.is_stale or monotonic() < self._next_write_at:
            return
        content, self.is_stale = _LIST.dump_json(list(alerts)), False
        self._next_write_at = monotonic() + len(content) / _BYTES_PER_SECOND
        try:
            await asyncio.to_thread(replace_bytes, self._file, content)
            self._problem.set(None)
        except OSError as error:
            self._problem.set(f"cannot save the firing alerts: {error}")
