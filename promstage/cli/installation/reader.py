"""Reads objects from the API server. A forbidden read returns None, and is noted for the user."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cluster.observed import resource_of
from kube.client import KUBECTL_RETRIES, Client, connect
from kube.errors import ApiError
from kube.resources import EVENTS, SERVICES, Json, Resource
from monitoring.kinds.base import Kind
from monitoring.kinds.registry import KINDS
from promstage import __version__
from promstage.cli.terminal.errors import CommandError, exit_on_error

T = TypeVar("T")


@dataclass
class Reader:
    client: Client
    unseen: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.unseen:
            self.unseen.append(text)

    def quiet(self) -> "Reader":
        """A reader whose refusals are not shown to the user."""
        return Reader(self.client)

    async def get(self, resource: Resource, namespace: str, name: str) -> Json | None:
        """Returns an empty object when it does not exist."""
        try:
            return await self.client.get(resource.path(namespace, name)) or {}
        except ApiError as error:
            self._refused(error, f"{resource.kind} {namespace}{'/' if namespace else ''}{name}", "get")
            return None

    async def each(
        self, resource: Resource, namespace: str, keep: Callable[[Json], T], **selectors: str
    ) -> list[T] | None:
        """`keep` runs on each page as it comes, so that a large cluster's objects are never all in memory."""
        try:
            pages = self.client.pages(resource.path(namespace), **selectors)
            return [keep(item) async for page in pages for item in page["items"]]
        except ApiError as error:
            if error.status == 404 and resource.kind in KINDS and KINDS[resource.kind].may_be_absent:
                return []
            if error.status == 404:
                raise CommandError(f"the cluster has no {resource.kind}; is promstage installed there?") from None
            scope = f" in {namespace}" if namespace else " of all namespaces" if resource.namespaced else ""
            self._refused(error, f"{resource.kind}{resource.plural[len(resource.kind) :]}{scope}", "list")
            return None

    async def objects(self, kind: Kind, namespace: str) -> list[Json] | None:
        """Each object has its `kind`. `namespace` is ignored for a kind that has none."""
        resource = resource_of(kind)
        names = {"apiVersion": resource.api_version, "kind": kind.name}
        return await self.each(resource, namespace if kind.namespaced else "", lambda obj: names | obj)

    async def services(self, namespace: str) -> list[Json] | None:
        """An empty `namespace` stands for all."""
        return await self.each(SERVICES, namespace, lambda obj: {"apiVersion": "v1", "kind": SERVICES.kind, **obj})

    async def lasting_failure(self, obj: Json, failure: str, recovery: str) -> Json | None:
        """The object's Event with the reason `failure`, unless one with the reason `recovery` has followed it."""
        about = f"involvedObject.uid={obj['metadata']['uid']}"
        events = await self.each(EVENTS, obj["metadata"].get("namespace", ""), dict, fieldSelector=about) or []
        latest = max((each for each in events if each.get("reason") in (failure, recovery)), key=_order, default=None)
        return latest if latest and latest["reason"] == failure else None

    async def widest(self, resource: Resource, namespace: str, keep: Callable[[Json], T]) -> list[T] | None:
        """Lists in all namespaces or, when that is forbidden, in `namespace`."""
        found = await self.each(resource, "", keep)
        return await self.each(resource, namespace, keep) if found is None and resource.namespaced else found

    def _refused(self, error: ApiError, what: str, verb: str) -> None:
        if error.status != 403:
            raise error
        self.note(f"{what}: you may not {verb} {'it' if verb == 'get' else 'them'}")


def read_cluster(kubeconfig: Path | None, context: str | None, work: Callable[[Reader], Awaitable[T]]) -> T:
    """Connects, and returns the result of `work`. An error ends the command with exit code 2."""

    async def connected() -> T:
        async with connect(kubeconfig, f"promstage/{__version__}", context, KUBECTL_RETRIES) as client:
            return await work(Reader(client))

    with exit_on_error():
        return asyncio.run(connected())


def _order(event: Json) -> tuple[str, int]:
    """A timestamp has whole seconds. The resource version orders the Events of one second."""
    return event.get("lastTimestamp") or "", int(event["metadata"]["resourceVersion"])
