"""Answers Thanos Rule's queries."""

import asyncio
from datetime import datetime
from time import monotonic

import orjson
from aiohttp import web
from prometheus_client import CollectorRegistry, Counter

from monitoring.common.models import Json
from promstage.sidecar.evaluator.budgets import Budget
from promstage.sidecar.evaluator.errors import LimitError, RuleError, UnavailableError
from promstage.sidecar.evaluator.files import HEARTBEAT, OUTAGE_QUERY, RuleFolder
from promstage.sidecar.evaluator.grpc_api import HistogramResults
from promstage.sidecar.evaluator.limits import LimitedQueries, Limits
from promstage.sidecar.evaluator.outage import Outages
from promstage.sidecar.evaluator.results import check_of_rule, check_of_template
from promstage.sidecar.evaluator.rules import PLACEHOLDER, Rule
from promstage.sidecar.evaluator.store import Store
from promstage.sidecar.evaluator.templates import EXTERNAL_LABELS_QUERY, RULE_TAG

# Rule's remote write reads new results only every 15 seconds.
_REMOTE_WRITE_SECONDS = 17


class QueryApi:
    def __init__(
        self,
        folder: RuleFolder,
        store: Store,
        outages: Outages,
        queries: LimitedQueries,
        limits: Limits,
        registry: CollectorRegistry,
        *,
        keeps_results: bool,
    ) -> None:
        self._keeps_results = keeps_results
        self._folder, self._store, self._outages, self._queries, self._limits = folder, store, outages, queries, limits
        self.histograms = HistogramResults()
        self.errors: dict[str, RuleError] = {}
        """By rule id, why the latest query failed."""
        self._budgets: dict[str, Budget] = {}
        self._answered_at: dict[str, float] = {}
        self._count = Counter("promstage_evaluator_queries", "Queries of rules.", ["result"], registry=registry)
        for result in "ok", RuleError.result, LimitError.result, UnavailableError.result:
            self._count.labels(result)

    async def instant(self, request: web.Request) -> web.Response:
        form = await request.post()
        query, time = str(form["query"]), str(form["time"])
        if query in (OUTAGE_QUERY, HEARTBEAT, EXTERNAL_LABELS_QUERY):
            return _reply(self._own_result(query, time))
        # Rule restores `for` only after its first two evaluations, so those wait for the store and do not fail.
        await self._outages.has_been_usable.wait()
        try:
            placeholder = PLACEHOLDER.fullmatch(query)
            data = await (self._of_rule(placeholder[1], time) if placeholder else self._of_template(query, time))
        except RuleError as error:
            self._count.labels(error.result).inc()
            return web.Response(status=422, text=str(error))
        self._count.labels("ok").inc()
        if data["resultType"] == "vector" and any("histogram" in each for each in data["result"]):
            self.histograms.offer(query, datetime.fromisoformat(time), data["result"])
            return web.Response(status=422, text="not an error: a result with native histograms follows over gRPC")
        return _reply(data)

    async def range(self, request: web.Request) -> web.Response:
        """With a store of the user's own, Rule reads the state of its alerts from there when it starts."""
        try:
            return _reply(await self._store.ask("query_range", dict(request.query)))
        except RuleError as error:
            return web.Response(status=422, text=str(error))

    def lacks_store(self, rule_id: str) -> bool:
        """Whether the store failed to answer the rule's latest query, or has yet to be usable for its first."""
        if not self._outages.has_been_usable.is_set():
            return bool(self._folder.rule(rule_id))
        return isinstance(self.errors.get(rule_id), UnavailableError)

    async def run(self) -> None:
        """Forgets the rules and the namespaces that are gone."""
        rules: dict[str, Rule] = {}
        while True:
            await asyncio.sleep(1)
            if rules is self._folder.written.rules:
                continue
            rules = self._folder.written.rules
            for budget in self._budgets.values():
                budget.keep_only(rules)
            tenants = {each.tenant for each in rules.values()}
            self.errors = {key: each for key, each in self.errors.items() if key in rules}
            self._answered_at = {key: each for key, each in self._answered_at.items() if key in rules}
            self._budgets = {key: each for key, each in self._budgets.items() if key in tenants or each.has_series()}

    def _own_result(self, query: str, time: str) -> Json:
        sample = {
            "metric": self._folder.written.config.external_labels,
            "value": [datetime.fromisoformat(time).timestamp(), "1"],
        }
        has_result = query != OUTAGE_QUERY or self._outages.is_down
        return {"resultType": "vector", "result": [sample] if has_result else []}

    async def _of_rule(self, rule_id: str, time: str) -> Json:
        rule = self._folder.rule(rule_id)
        if not rule:
            raise UnavailableError("the rule has just been changed")
        try:
            await self._await_written(rule)
            data = await self._within_budget(rule.tenant, rule.expr, time)
            check_of_rule(rule, data, time, self._limits.results, self._budget(rule.tenant))
        except RuleError as error:
            if isinstance(error, UnavailableError) and self._outages.is_usable:
                error.in_a_row = getattr(self.errors.get(rule_id), "in_a_row", 0) + 1
            self.errors[rule_id] = error
            raise
        self.errors.pop(rule_id, None)
        self._answered_at[rule_id] = monotonic()
        return data

    async def _of_template(self, query: str, time: str) -> Json:
        """Only a cluster-scoped or trusted rule can have a query with no tag, which is one that it could not scope."""
        expr, tag, rule_id = query.rpartition(RULE_TAG)
        rule = self._folder.rule(rule_id)
        if tag and not rule:
            raise UnavailableError("the rule has just been changed")
        data = await self._within_budget(rule.tenant if rule else "", expr if rule else query, time)
        if rule:
            check_of_template(rule, data, self._budget(rule.tenant))
        return data

    async def _await_written(self, rule: Rule) -> None:
        """Another store gets results late. A rule that reads one waits for it, if its group's interval allows."""
        if self._keeps_results:
            return
        written_at = max((self._answered_at.get(each, 0) for each in rule.reads), default=0) + _REMOTE_WRITE_SECONDS
        if rule.depth * _REMOTE_WRITE_SECONDS < rule.interval:
            await asyncio.sleep(max(0, written_at - monotonic()))

    async def _within_budget(self, tenant: str, expr: str, time: str) -> Json:
        budget = self._budget(tenant)
        async with budget.slots:
            if not self._outages.is_usable:
                raise UnavailableError(self._outages.problem.text)
            budget.reserve()
            start = monotonic()
            try:
                return await self._queries.run(expr, time, self._folder.written.shards_read_by(expr))
            finally:
                if not self._outages.is_down:
                    budget.spend(max(0, monotonic() - start - self._outages.latency))

    def _budget(self, tenant: str) -> Budget:
        if tenant not in self._budgets:
            self._budgets[tenant] = Budget(tenant, self._limits.namespace_share, self._limits.namespace_series)
        return self._budgets[tenant]


def _reply(data: Json) -> web.Response:
    return web.Response(body=orjson.dumps({"status": "success", "data": data}), content_type="application/json")
