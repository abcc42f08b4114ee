"""The rules of an object as the evaluator runs them, and the store's answers about their parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from monitoring.common.models import Json
from monitoring.promql.parser import parse
from monitoring.promql.tree import Node
from promstage.cli.installation.gateway import Gateway, GatewayError


class LiveRule(NamedTuple):
    """`listed` is its entry in Prometheus's list of rules, and `root` the tree of the expression there."""

    listed: Json
    root: Node

    @classmethod
    def of(cls, listed: Json) -> Self:
        return cls(listed, parse(listed["query"]).root)

    @property
    def name(self) -> str:
        return str(self.listed["name"])

    @property
    def is_alert(self) -> bool:
        return bool(self.listed["type"] == "alerting")

    def alerts(self, state: str) -> list[Json]:
        return [each for each in self.listed.get("alerts") or () if each["state"] == state]

    def text_of(self, node: Node) -> str:
        return str(self.listed["query"][node.first.start : node.last.end])


class Sample(NamedTuple):
    labels: dict[str, str]
    value: float


@dataclass
class Queries:
    """Each query is sent once. Every method may raise `GatewayError`."""

    gateway: Gateway
    _answers: dict[str, list[Sample]] = field(default_factory=dict)

    async def samples(self, query: str) -> list[Sample]:
        if query not in self._answers:
            reply = await self.gateway.call("POST", "/api/v1/query", form={"query": query})
            if reply.get("warnings") and not reply["data"]["result"]:  # A part of the store is away.
                raise GatewayError(reply["warnings"][0])
            results: Iterable[Json] = reply["data"]["result"]
            self._answers[query] = [
                Sample(each["metric"], float(each["value"][1])) for each in results if "value" in each
            ]
        return self._answers[query]

    async def count(self, expression: str) -> int:
        return sum(int(each.value) for each in await self.samples(f"count({expression})"))
