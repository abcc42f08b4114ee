"""Keeps Alertmanager on the administrator's best config, the candidate or else the published one, with the objects."""

from collections import deque
from pathlib import Path
from time import monotonic, sleep, time
from typing import NamedTuple

from monitoring.outputs.alertmanager.entries import read_entries
from monitoring.outputs.alertmanager.keys import DISCARD_ALL, ROUTES_KEY
from monitoring.outputs.candidates import CheckedContent, Content
from promstage.sidecar.alertmanager.api import AlertmanagerApi, UnreachableError
from promstage.sidecar.alertmanager.checker import CRASH, Checker
from promstage.sidecar.alertmanager.files import CONFIG_FILE, Config, read_volume
from promstage.sidecar.alertmanager.groups import ALL_LABELS
from promstage.sidecar.alertmanager.memory import AlertMemory
from promstage.sidecar.alertmanager.objects import RouteObjects
from promstage.sidecar.alertmanager.refusal import Refusal
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.volume import View, current_view

# A file that the config names may appear or vanish, so a refusal is checked again, and so is a pod that is down.
_RECHECK_SECONDS = 30
# The kubelet waits ever longer to restart a container that keeps crashing, and that would delay the next edit.
_RECHECK_CRASH_SECONDS = 900
# A reload cancels everyone's notifications that are under way. After this many reloads in that time, the objects'
# changes are loaded only with a pause between them.
_QUICK_RELOADS, _QUICK_SECONDS, _PAUSE_SECONDS = 10, 300, 20


class Verdict(NamedTuple):
    version: str
    refusal: Refusal | None


class Loader:
    """`verdict` is about the latest candidate. It is None until Alertmanager has been given its first config."""

    def __init__(self, source: Path, folder: Path, api: AlertmanagerApi, checker: Checker, memory: AlertMemory) -> None:
        self.verdict: Verdict | None = None
        self.discards = True
        self.problem = LoopProblem()
        self.memory, self.objects = memory, RouteObjects(checker, memory)
        self._source, self._folder, self._api, self._checker = source, folder, api, checker
        self._view: View | None = None
        self._content: CheckedContent | None = None
        self._base: Config | None = None
        self._loaded: Config | None = None
        self._reloads = deque[float](maxlen=_QUICK_RELOADS)
        self._crashing: Content | None = None
        self._checked_at = self._crashed_at = 0.0

    def step(self) -> None:
        try:
            view = current_view(self._source)
            if view != self._view or self._is_recheck_due():
                self._update(view)
            self.problem.set(self.objects.problem)
        except (UnreachableError, OSError) as error:
            self.problem.set(f"cannot load the config: {error}")
            sleep(1)

    def _is_recheck_due(self) -> bool:
        if monotonic() - self._checked_at < _RECHECK_SECONDS:
            return False
        self._checked_at = monotonic()
        if self.memory.needs_reload(time()):
            self._loaded = None
            return True
        return bool(self.verdict and self.verdict.refusal) or self.objects.waits_for_memory or not self._api.is_up()

    def _update(self, view: View) -> None:
        content, of_objects = read_volume(view)
        if current_view(self._source) != view or (self._view and content == self._content and self._must_pause()):
            return
        self._view = None
        if not self._content:  # Alerts arrive during the first check, and must leave room for the routes.
            self.memory.take_routes(read_entries(of_objects.get(ROUTES_KEY, b"")), ALL_LABELS)
        verdict = Verdict(content.candidate.version, self._refusal(content.candidate))
        if base := self._best(content, verdict) or self._base:
            self._load(self.objects.added_to(base, of_objects))
            self.objects.loaded()
        if verdict.refusal and verdict != self.verdict:
            log("warning", "the new config is refused", **verdict.refusal._asdict())
        self.discards = (base.text if base else (self._folder / CONFIG_FILE).read_bytes()) == DISCARD_ALL
        self.verdict, self._view, self._checked_at = verdict, view, monotonic()
        self._content, self._base = content, base

    def _must_pause(self) -> bool:
        are_frequent = len(self._reloads) == _QUICK_RELOADS and monotonic() - self._reloads[0] < _QUICK_SECONDS
        return are_frequent and monotonic() - self._reloads[-1] < _PAUSE_SECONDS

    def _refusal(self, candidate: Content) -> Refusal | None:
        if candidate == self._crashing and monotonic() - self._crashed_at < _RECHECK_CRASH_SECONDS:
            return CRASH
        refusal = self._checker.refusal(Config.of(candidate))
        if refusal is CRASH:
            self._crashing, self._crashed_at = candidate, monotonic()
        return refusal

    def _best(self, content: CheckedContent, verdict: Verdict) -> Config | None:
        """The administrator's config, or None to keep the one that Alertmanager runs."""
        if verdict.version and not verdict.refusal:
            return Config.of(content.candidate)
        published = Config.of(content.published)
        is_running = self._api.is_up()
        if published == self._base and is_running:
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
        self.memory.reloaded(time())
        self._reloads.append(monotonic())
        log("info", "Alertmanager reloaded")
