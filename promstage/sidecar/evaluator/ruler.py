"""Writes the volume's rules for Thanos Rule, reloads it, and asks it which rules fail."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

import aiohttp
import orjson
import yaml

from monitoring.common.gzipped import BadGzip
from monitoring.common.models import Json
from monitoring.common.parts import FORMAT_KEY, IncompleteError
from promstage.sidecar.evaluator.errors import RuleError, UnavailableError
from promstage.sidecar.evaluator.files import RuleFolder, WrittenRules
from promstage.sidecar.evaluator.rules import PLACEHOLDER
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.parts import NotListedError, PartsReader, Spread, read_if_spread
from promstage.sidecar.volume import View, current_view, is_settled
from promstage.web.relay import NO_ANSWER, cause_of

_CHECK_SECONDS = 0.5
_RETRY_SECONDS = 5
_ERROR_LENGTH = 600
_UNREADABLE = (OSError, BadGzip, ValueError, LookupError, yaml.YAMLError)


class Ruler:
    def __init__(
        self, session: aiohttp.ClientSession, url: str, source: Path, folder: RuleFolder, parts: PartsReader | None
    ) -> None:
        self._session, self._url, self._source, self._folder, self._parts = session, url, source, folder, parts
        self.write_problem, self.load_problem = LoopProblem(), LoopProblem()
        self._inputs: tuple[View, Spread | None] | None = None

    @property
    def written(self) -> WrittenRules:
        return self._folder.written

    @property
    def loaded(self) -> WrittenRules | None:
        return self._folder.loaded

    @property
    def parts_outage(self) -> str | None:
        return self._parts.outage if self._parts else None

    async def first_write(self) -> None:
        while not (self._inputs or self.write_problem.text):
            await self._write()
            await asyncio.sleep(0.05)

    async def _write(self) -> None:
        try:
            view = current_view(self._source)
            inputs = view, read_if_spread(self._parts, is_spread=(view.folder / FORMAT_KEY).exists())
            if inputs != self._inputs and is_settled(self._source, view):
                await asyncio.to_thread(self._folder.write, *inputs)
                self._inputs = inputs
                log("info", "wrote the rules", hash=self.written.hash)
            self.write_problem.set(None)
        except NotListedError:
            return
        except IncompleteError as error:
            self.write_problem.set(f"the ConfigMap of the rules {error}; the rules stay as they are")
        except _UNREADABLE as error:
            self._inputs = None
            self.write_problem.set(f"cannot write {self._folder.path} from {self._source}: {error}")

    async def run(self) -> None:
        while True:
            await self._write()
            try:
                await self._load(self.written)
            except NO_ANSWER as error:
                self._folder.loaded = None
                self.load_problem.set(f"Thanos Rule is not ready: {cause_of(error)}")
            await asyncio.sleep(_CHECK_SECONDS)

    async def groups(self) -> list[Json]:
        """As Thanos Rule lists them, with a placeholder for each expression."""
        async with self._session.get(f"{self._url}/api/v1/rules", raise_for_status=True) as reply:
            return list(orjson.loads(await reply.read())["data"]["groups"] or ())

    async def failures(self, loaded: WrittenRules, errors: Mapping[str, RuleError]) -> dict[str, list[Json]]:
        """The failing rules of each object that has run. Rule reports no cause for a query, so `errors` has those."""
        files = loaded.files
        failures: dict[str, list[Json]] = {}
        not_run = set()
        for group in (each for each in await self.groups() if Path(each["file"]).name in files):
            key = files[Path(group["file"]).name].key
            failing = failures.setdefault(key, [])
            for rule in group["rules"]:
                placeholder = PLACEHOLDER.fullmatch(rule["query"])
                error = errors.get(placeholder[1]) if placeholder else None
                is_in_outage = isinstance(error, UnavailableError) and error.in_a_row < 2
                if rule["health"] == "unknown" or is_in_outage:
                    not_run.add(key)
                elif cause := error or rule.get("lastError"):
                    failing.append({"group": group["name"], "rule": rule["name"], "error": str(cause)[:_ERROR_LENGTH]})
        return {key: failing for key, failing in failures.items() if failing or key not in not_run}

    async def _load(self, written: WrittenRules) -> None:
        async with self._session.get(f"{self._url}/-/ready", raise_for_status=True):
            if self.loaded and (written is self.loaded or written.files == self.loaded.files):
                self._folder.loaded = written
                return
        async with self._session.post(f"{self._url}/-/reload") as reply:
            is_loaded = reply.ok
        if is_loaded:
            self._folder.loaded = written
            self.load_problem.set(None)
        else:
            self.load_problem.set("Thanos Rule has not loaded the new rules; its log has the cause")
            await asyncio.sleep(_RETRY_SECONDS)
