"""Kubernetes Events. They go out in the background and may be lost: only the status is reliable."""

import asyncio
from dataclasses import dataclass
from hashlib import sha256

from loguru import logger

from kube.client import MERGE_PATCH, Client
from kube.errors import ApiError
from kube.resources import EVENTS, Json, ObjectReference
from monitoring.common.monitor import key_of
from status.wording import safe, timestamp

_MOST_KEPT = 1000
_PER_SECOND = 20


@dataclass
class _QueuedEvent:
    subject: ObjectReference
    type: str
    reason: str
    message: str
    times: int


class Events:
    """An Event's name comes from its subject and topic, so that a repeat raises its count, even after a restart."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._waiting: dict[str, _QueuedEvent] = {}
        self._counts: dict[str, int] = {}
        self._any = asyncio.Event()

    def normal(self, subject: ObjectReference, reason: str, message: str) -> None:
        self._add(_QueuedEvent(subject, "Normal", reason, message, 1), "")

    def warning(self, subject: ObjectReference, reason: str, message: str, topic: str = "") -> None:
        self._add(_QueuedEvent(subject, "Warning", reason, message, 1), topic)

    async def lasting(self, failure: str, recovery: str) -> set[str]:
        """The keys of the objects whose latest Event with one of these reasons is a failure."""
        try:
            failed, recovered = [await self._latest(reason) for reason in (failure, recovery)]
        except ApiError as error:
            logger.warning("cannot list the Events with the reason {}: {}", failure, error)
            return set()
        return {key for key, time in failed.items() if time > recovered.get(key, "")}

    async def _latest(self, reason: str) -> dict[str, str]:
        latest: dict[str, str] = {}
        async for page in self._client.pages(EVENTS.path(), fieldSelector=f"reason={reason},source=promstage"):
            for event in page["items"]:
                about = event["involvedObject"]
                key = key_of(about.get("kind", ""), about.get("namespace", ""), about.get("name", ""))
                latest[key] = max(latest.get(key, ""), event.get("lastTimestamp") or "")
        return latest

    async def run(self) -> None:
        while True:
            await self._any.wait()
            self._any.clear()
            while self._waiting:
                await asyncio.sleep(1 / _PER_SECOND)
                name = next(iter(self._waiting))
                try:
                    await self._send(name, self._waiting.pop(name))
                except ApiError as error:
                    logger.warning("cannot record an event: {}", error)
                    await asyncio.sleep(max(1, error.retry_after))

    def _add(self, event: _QueuedEvent, topic: str) -> None:
        digest = sha256(f"{event.subject.uid}/{event.reason}/{topic}".encode()).hexdigest()
        name = f"{event.subject.name[:200].rstrip('.-')}.{digest[:16]}"
        if name in self._waiting:
            event.times += self._waiting.pop(name).times  # The order shows whether a failure or its end is the later.
        elif len(self._waiting) >= _MOST_KEPT:
            del self._waiting[next(iter(self._waiting))]
        self._waiting[name] = event
        self._any.set()

    async def _send(self, name: str, event: _QueuedEvent) -> None:
        namespace = event.subject.namespace or "default"
        path = EVENTS.path(namespace, name)
        earlier = self._counts.pop(name, None) or ((await self._client.get(path)) or {}).get("count", 0)
        latest: Json = {"message": safe(event.message), "lastTimestamp": timestamp(), "count": earlier + event.times}
        if not earlier or not await self._raise_count(path, latest):
            latest["count"] = event.times
            await self._client.write("POST", EVENTS.path(namespace), {**_new(name, event), **latest})
        self._counts[name] = latest["count"]
        if len(self._counts) > _MOST_KEPT:
            del self._counts[next(iter(self._counts))]

    async def _raise_count(self, path: str, latest: Json) -> bool:
        try:
            await self._client.write("PATCH", path, latest, MERGE_PATCH)
        except ApiError as error:
            if error.status != 404:  # Events expire, by default after an hour.
                raise
            return False
        return True


def _new(name: str, event: _QueuedEvent) -> Json:
    subject = event.subject
    about = {"apiVersion": subject.resource.api_version, "kind": subject.resource.kind, "uid": subject.uid}
    return {
        "metadata": {"name": name},
        "involvedObject": {**about, "namespace": subject.namespace, "name": subject.name},
        "type": event.type,
        "reason": event.reason,
        "source": {"component": "promstage"},
        "firstTimestamp": timestamp(),
    }
