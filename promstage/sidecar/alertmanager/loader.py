"""Keeps Alertmanager on the best config of the operator's Secret: the candidate, or else the published one."""

from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

from monitoring.outputs.alertmanager.keys import DISCARD_ALL
from monitoring.outputs.candidates import CheckedContent, Content
from promstage.sidecar.alertmanager.api import AlertmanagerApi, UnreachableError
from promstage.sidecar.alertmanager.checker import CRASH, Checker
from promstage.sidecar.alertmanager.files import CONFIG_FILE, Config, read_secret
from promstage.sidecar.alertmanager.refusal import Refusal
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.volume import View, current_view

# A file that the config names may appear or vanish, so a refusal is checked again, and so is a pod that is down.
_RECHECK_SECONDS = 30
# The kubelet waits ever longer to restart a container that keeps crashing, and that would delay the next edit.
_RECHECK_CRASH_SECONDS = 900


class Verdict(NamedTuple):
    version: str
    refusal: Refusal | None


class Loader:
    """`verdict` is about the latest candidate. It is None until Alertmanager has been given its first config."""

    def __init__(self, source: Path, folder: Path, api: AlertmanagerApi, checker: Checker) -> None:
        self.verdict: Verdict | None = None
        self.discards = True
        self.problem = LoopProblem()
        self._source, self._folder, self._api, self._checker = source, folder, api, checker
        self._view: View | None = None
        self._loaded: Config | None = None
        self._crashing: Content | None = None
        self._checked_at = self._crashed_at = 0.0

    def step(self) -> None:
        try:
            view = current_view(self._source)
            if view != self._view or self._is_recheck_due():
                self._update(view)
            self.problem.set(None)
        except (UnreachableError, OSError) as error:
            self.problem.set(f"cannot load the config: {error}")
            sleep(1)

    def _is_recheck_due(self) -> bool:
        if monotonic() - self._checked_at < _RECHECK_SECONDS:
            return False
        self._checked_at = monotonic()
        return bool(self.verdict and self.verdict.refusal) or not self._api.is_up()

    def _update(self, view: View) -> None:
        content = read_secret(view)
        if current_view(self._source) != view:
            return
        self._view = None
        verdict = Verdict(content.candidate.version, self._refusal(content.candidate))
        if config := self._best(content, verdict):
            self._load(config)
        if verdict.refusal and verdict != self.verdict:
            log("warning", "the new config is refused", **verdict.refusal._asdict())
        self.discards = (self._folder / CONFIG_FILE).read_bytes() == DISCARD_ALL
        self.verdict, self._view, self._checked_at = verdict, view, monotonic()

    def _refusal(self, candidate: Content) -> Refusal | None:
        if candidate == self._crashing and monotonic() - self._crashed_at < _RECHECK_CRASH_SECONDS:
            return CRASH
        refusal = self._checker.refusal(Config.of(candidate))
        if refusal is CRASH:
            self._crashing, self._crashed_at = candidate, monotonic()
        return refusal

    def _best(self, content: CheckedContent, verdict: Verdict) -> Config | None:
        """None to leave Alertmanager with what it runs."""
        if verdict.version and not verdict.refusal:
            return Config.of(content.candidate)
        published = Config.of(content.published)
        is_running = self._api.is_up()
        if published == self._loaded and is_running:
            return None
        # A config of an earlier release was never checked. If it loads at all, it is better than none.
        is_known_to_crash = self._crashing and content.published.data == self._crashing.data
        if not is_known_to_crash and self._checker.loads(published):
            return published
        return None if is_running else Config()

    def _load(self, config: Config) -> None:
        if config == self._loaded:
            return
        self._loaded = None
        config.write(self._folder)
        if self._api.reload():
            raise UnreachableError(
                f"the container {self._api.name} refuses a config that passed the check; see its log"
            )
        self._loaded = config
        log("info", "Alertmanager reloaded")
