"""Writes the volume's rules for vmalert, reloads it, and asks it which rules fail."""

import json
import time
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import urlencode

from promstage.sidecar.evaluator.files import MARKER, RULES, WrittenRules, write_files
from promstage.sidecar.local_http import NotReadyError, call
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.volume import View, current_view, is_settled

CHECK_SECONDS = 1
_REFUSED_AFTER_SECONDS = 10
_GROUPS_PER_PAGE = 100
_MAX_ERROR_LENGTH = 600
_NEVER = "0001-01-01T00:00:00Z"


class Vmalert:
    def __init__(self, source: Path, output: Path, url: str, alertmanager_url: str | None) -> None:
        self._source, self._output, self._url, self._alertmanager_url = source, output, url, alertmanager_url
        self.written: WrittenRules | None = None
        self.loaded: WrittenRules | None = None
        self.write_problem, self.load_problem = LoopProblem(), LoopProblem()
        self._view: View | None = None
        self._reloaded_at: float | None = None
        self._lock = Lock()
        self._results: tuple[float, dict[str, object]] = (-float("inf"), {})

    def step(self) -> None:
        self.write()
        try:
            if self.written and not self.write_problem.text:
                self._load(self.written)
        except NotReadyError as error:
            self.loaded = None
            self.load_problem.set(str(error))

    def write(self) -> None:
        try:
            view = current_view(self._source)
            if view != self._view and is_settled(self._source, view):
                self.written = write_files(view, self._output, self._alertmanager_url)
                self._view, self._reloaded_at = view, None
                log("info", "wrote the rules", hash=self.written.hash)
            self.write_problem.set(None)
        except (OSError, EOFError, ValueError, LookupError, TypeError, zlib.error) as error:
            self._view = None
            self.write_problem.set(f"cannot write {self._output} from {self._source}: {error}")

    def results(self) -> dict[str, object]:
        """The failing rules of each object that has run. Any pod may ask, so vmalert is asked at most once a second."""
        with self._lock:
            if time.monotonic() - self._results[0] > CHECK_SECONDS:
                loaded = self.loaded
                failures = self._failures(loaded)
                self._results = (time.monotonic(), {"loaded": loaded.hash if loaded else None, "objects": failures})
            return self._results[1]

    def _load(self, written: WrittenRules) -> None:
        """Every write is followed by a reload, since a reload under way may have read both old and new files."""
        if self._reloaded_at is None:
            call("vmalert", "GET", f"{self._url}/-/reload")
            self._reloaded_at = time.monotonic()
        markers = self._rules({"file[]": self._output / RULES / MARKER})["data"]["groups"]
        if any(group["name"] == written.version for group in markers):
            self.loaded = written
            self.load_problem.set(None)
        elif time.monotonic() - self._reloaded_at > _REFUSED_AFTER_SECONDS:
            self._reloaded_at = None
            self.load_problem.set("vmalert has not loaded the new rules; its log has the cause")

    def _failures(self, loaded: WrittenRules | None) -> dict[str, list[dict[str, str]]]:
        failures: dict[str, list[dict[str, str]]] = {}
        not_run = set()
        for group in self._all_groups():
            key = loaded and loaded.objects.get(Path(group["file"]).name)
            if not key:
                continue
            failing = (rule for rule in group["rules"] if rule["lastError"])
            failures.setdefault(key, []).extend(
                {"group": group["name"], "rule": rule["name"], "error": _shortened(rule["lastError"])}
                for rule in failing
            )
            if any(rule["lastEvaluation"] == _NEVER for rule in group["rules"]):
                not_run.add(key)
        return {key: failing for key, failing in failures.items() if failing or key not in not_run}

    def _all_groups(self) -> Iterator[dict[str, Any]]:
        for page in count(1):
            reply = self._rules({"page_num": page, "group_limit": _GROUPS_PER_PAGE})
            yield from reply["data"]["groups"]
            if page >= reply["total_pages"]:
                return

    def _rules(self, query: dict[str, object]) -> dict[str, Any]:
        url = f"{self._url}/api/v1/rules?{urlencode({**query, 'exclude_alerts': 'true'})}"
        return dict(json.loads(call("vmalert", "GET", url)))


def _shortened(error: str) -> str:
    """vmalert repeats the query first, and the store's reason comes last."""
    return error if len(error) <= _MAX_ERROR_LENGTH else f"...{error[-_MAX_ERROR_LENGTH:]}"
