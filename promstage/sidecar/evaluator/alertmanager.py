"""Copies Alertmanager's config from its volume, and reloads Alertmanager when the config changes."""

import time
from pathlib import Path

from promstage.sidecar.evaluator.files import replace
from promstage.sidecar.local_http import NotReadyError, RefusedError, call
from promstage.sidecar.log import LoopProblem, log

_RETRY_SECONDS = 30
# Alertmanager does not start without a config, and the operator writes none before there is a rule.
_IDLE = b"receivers:\n- name: noop\nroute:\n  receiver: noop\n"


class Alertmanager:
    def __init__(self, source: Path, output: Path, url: str) -> None:
        self._source, self._output, self._url = source, output, url
        self.problem = LoopProblem()
        self._loaded: bytes | None = None
        self._refused: tuple[bytes, float] | None = None

    def write(self) -> None:
        replace(self._output, self._wanted())

    def step(self) -> None:
        try:
            self._load(self._wanted())
        except NotReadyError as error:
            self.problem.set(str(error))
        except OSError as error:
            self.problem.set(f"cannot write {self._output} from {self._source}: {error}")

    def _wanted(self) -> bytes:
        return self._source.read_bytes() if self._source.exists() else _IDLE

    def _load(self, config: bytes) -> None:
        if self._refused and self._refused[0] == config and time.monotonic() < self._refused[1]:
            return
        if config != self._loaded:  # The file comes first, since a bad config may keep Alertmanager from starting.
            replace(self._output, config)
        call("Alertmanager", "GET", f"{self._url}/-/ready")
        if config == self._loaded or self._reload(config):
            self.problem.set(None)

    def _reload(self, config: bytes) -> bool:
        try:
            call("Alertmanager", "POST", f"{self._url}/-/reload")
        except RefusedError:
            self._refused = (config, time.monotonic() + _RETRY_SECONDS)
            if self._loaded:  # A restart must find a config that works.
                replace(self._output, self._loaded)
            self.problem.set("Alertmanager refused its new config, and keeps the last one; its log has the cause")
            return False
        self._loaded = config
        log("info", "Alertmanager reloaded")
        return True
