"""Lists the rules and their alerts for the gateway, as their authors wrote them and in Prometheus's format."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from math import inf
from pathlib import Path
from time import monotonic

import orjson
from aiohttp import web

from monitoring.common.models import Json
from monitoring.common.monitor import namespace_of
from promstage.sidecar.evaluator.errors import RuleError
from promstage.sidecar.evaluator.files import WrittenRules
from promstage.sidecar.evaluator.queries import QueryApi
from promstage.sidecar.evaluator.ruler import Ruler
from promstage.sidecar.evaluator.rules import PLACEHOLDER, RuleFile
from promstage.web.relay import NO_ANSWER, cause_of

_KEPT_SECONDS = 3
_TIMEOUT_SECONDS = 10
_OWN_LABELS = ("promstage_replica", "promstage_tenant")
_STATES = ("inactive", "pending", "firing")


class Listing:
    """A namespace has the rules of its objects, and the alerts with its label. The empty namespace has all."""

    def __init__(self, ruler: Ruler, queries: QueryApi) -> None:
        self._ruler, self._queries = ruler, queries
        self._lists: dict[tuple[str, str], bytes] = {}
        self._listed_at, self._one_at_a_time = -inf, asyncio.Lock()

    def route(self) -> web.RouteDef:
        return web.get("/api/{what:rules|alerts}", self._answer)

    async def _answer(self, request: web.Request) -> web.Response:
        if not (loaded := self._ruler.loaded):
            return web.Response(status=503, text="no rules are loaded")
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), self._one_at_a_time:
                if monotonic() - self._listed_at > _KEPT_SECONDS:
                    self._lists = _lists(await self._ruler.groups(), loaded, self._queries.errors)
                    self._listed_at = monotonic()
        except NO_ANSWER as error:
            return web.Response(status=503, text=cause_of(error))
        body = self._lists.get((request.match_info["what"], request.query.get("namespace", "")), b"[]")
        return web.Response(body=body, content_type="application/json")


def _lists(groups: list[Json], loaded: WrittenRules, errors: Mapping[str, RuleError]) -> dict[tuple[str, str], bytes]:
    lists: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for raw in groups:
        if not (file := loaded.files.get(Path(raw["file"]).name)):
            continue
        rules = [rule for each in raw["rules"] if (rule := _as_written(each, file, errors))]
        group = raw | {"file": file.key, "rules": rules}
        lists["rules", ""].append(group)
        if namespace := namespace_of(file.key):
            lists["rules", namespace].append(group | {"rules": [_held_to(each, namespace) for each in rules]})
        for alert in (each for rule in rules for each in rule.get("alerts", ())):
            for key in {"", alert["labels"].get("namespace", "")}:
                lists["alerts", key].append(alert)
    return {key: orjson.dumps(each) for key, each in lists.items()}


def _as_written(listed: Json, file: RuleFile, errors: Mapping[str, RuleError]) -> Json | None:
    """None for a rule that an edit has just replaced."""
    placeholder = PLACEHOLDER.fullmatch(listed["query"])
    if not (rule := placeholder and file.rules.get(placeholder[1])):
        return None
    written: Json = listed | {"query": rule.expr, "labels": _without_own(listed["labels"])}
    for (field, name), template in rule.adapted_templates.items():
        written[field] = written[field] | {name: template}
    if rule.id in errors:
        written |= {"health": "err", "lastError": str(errors[rule.id])}
    if listed["type"] == "alerting":
        written["alerts"] = [each | {"labels": _without_own(each["labels"])} for each in listed["alerts"] or ()]
    return written


def _held_to(rule: Json, namespace: str) -> Json:
    """A rule of a trusted namespace can have alerts about any other."""
    if "alerts" not in rule:
        return rule
    alerts = [each for each in rule["alerts"] if each["labels"].get("namespace") == namespace]
    state = max((each["state"] for each in alerts), key=_STATES.index, default="inactive")
    return rule | {"alerts": alerts, "state": state}


def _without_own(labels: Json) -> Json:
    return {name: value for name, value in labels.items() if name not in _OWN_LABELS}
