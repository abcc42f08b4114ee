"""A cache of one kind, or of one object, kept current by list and watch."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVar

from loguru import logger

from kube.client import METADATA, METADATA_LIST, Client
from kube.errors import ApiError
from kube.resources import Json, Resource
from kube.streams import SILENCE_SECONDS, STREAM_SECONDS, Streams
from kube.watch_health import OPERATOR_TIMING, WatchHealth

T = TypeVar("T")

restarts: Counter[str] = Counter()
"""How often a watch had to list again, by kind."""


class Watch(Generic[T]):
    """`items` always holds one whole list and the events since, and only what `keep` takes of each object.

    `synced` is set after the first list, and `tried` after the first list or failure.
    `on_change` gets the old and the new item. `on_sync` is called after each list, and when `error` changes.
    With `may_be_absent`, a kind whose CRD is not installed has no items and no error.
    """

    def __init__(
        self,
        client: Client,
        resource: Resource,
        keep: Callable[[Json], T],
        *,
        namespace: str = "",
        name: str = "",
        on_change: Callable[[T | None, T | None], None] = lambda old, new: None,
        on_sync: Callable[[], None] = lambda: None,
        metadata_only: bool = False,
        label_selector: str = "",
        may_be_absent: bool = False,
    ) -> None:
        self.items: dict[str, T] = {}
        self.synced, self.tried = asyncio.Event(), asyncio.Event()
        self.subject = f"{resource.kind} {namespace}/{name}" if name else resource.plural
        self._client, self._resource, self._keep = client, resource, keep
        self._on_change, self._on_sync = on_change, on_sync
        self._path, self._may_be_absent = resource.path(namespace), may_be_absent
        selectors = {"fieldSelector": name and f"metadata.name={name}", "labelSelector": label_selector}
        self._selector = {key: value for key, value in selectors.items() if value}
        self.is_absent = False
        self._accept = (METADATA_LIST, METADATA) if metadata_only else ("application/json",) * 2
        restarts[resource.kind] += 0
        self._health = WatchHealth(OPERATOR_TIMING)
        self._streams = Streams(
            self._path,
            self._selector,
            lambda path: client.stream(path, SILENCE_SECONDS, self._accept[1]),
            lambda: random.randint(*STREAM_SECONDS),
            self._health,
        )
        self._attempt: asyncio.Task[None] | None = None

    @property
    def one(self) -> T | None:
        """The object, for a watch by name."""
        return next(iter(self.items.values()), None)

    @property
    def error(self) -> ApiError | None:
        """Why `items` cannot be trusted."""
        return self._health.error and self._health.error.without_traceback()

    def restart(self) -> None:
        """Lists again now. `synced` and `tried` are set anew when that has happened."""
        self.synced.clear()
        self.tried.clear()
        self._health.restart()
        if self._attempt:
            self._attempt.cancel()

    async def run(self) -> None:
        while True:
            self._attempt = attempt = asyncio.create_task(self._try_once())
            try:
                await asyncio.wait([attempt])
            finally:
                attempt.cancel()
            if not attempt.cancelled():
                attempt.result()
            restarts[self._resource.kind] += 1

    async def _try_once(self) -> None:
        wait = 0.0
        try:
            await self._list_and_watch()
        except ApiError as error:
            wait = error.retry_after
            self._fail(error)
        await asyncio.sleep(self._health.retry_delay(wait))

    async def _list_and_watch(self) -> None:
        listed: dict[str, T] | None
        listed, version = await self._list()

        def use_list() -> None:
            """The list is used only once the watch is allowed, or it would go stale."""
            nonlocal listed
            if listed is not None:
                self.is_absent = False
                self._replace(listed, had_error=bool(self.error))
                listed = None

        await self._streams.follow(version, self._apply, on_open=use_list)

    async def _list(self) -> tuple[dict[str, T], str]:
        listed: dict[str, T] = {}
        async for page in self._client.pages(self._path, self._accept[0], **self._selector):
            listed.update((_key(obj), self._trim(obj)) for obj in page.pop("items") or ())
            version = page["metadata"]["resourceVersion"]
        return listed, version

    def _apply(self, change: str, obj: Json) -> None:
        self._set(_key(obj), None if change == "DELETED" else self._trim(obj))

    def _trim(self, obj: Json) -> T:
        obj["metadata"].pop("managedFields", None)
        obj["metadata"].get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
        return self._keep(obj)

    def _set(self, key: str, new: T | None) -> None:
        old = self.items.get(key)
        if old == new:
            return
        if new is None:
            del self.items[key]
        else:
            self.items[key] = new
        self._on_change(old, new)

    def _replace(self, listed: dict[str, T], *, had_error: bool) -> None:
        for key in self.items.keys() - listed.keys():
            self._set(key, None)
        for key, item in listed.items():
            self._set(key, item)
        if had_error:
            logger.info("watching {} again", self.subject)
        self._health.record_success()
        self.synced.set()
        self.tried.set()
        self._on_sync()

    def _fail(self, error: ApiError) -> None:
        if error.status == 404 and self._may_be_absent:
            self._mark_absent(error)
            return
        is_first = not self._health.last_failure and error.status != 410  # A version that expires is routine.
        cause = str(error)
        if error.status == 404:
            cause = "its CRD is not installed; run: promstage crds | kubectl apply --server-side -f -"
        message = f"cannot read {self.subject}: {cause}"
        is_reported = self._health.record_failure(ApiError(error.status, message))
        if is_first or is_reported:
            logger.warning("{}", message)
        if is_reported:
            self._on_sync()
        self.tried.set()

    def _mark_absent(self, error: ApiError) -> None:
        had_error = bool(self.error)
        if self.is_absent and self.synced.is_set() and not had_error:
            self._health.record_success()
        elif self._health.record_failure(error):
            self.is_absent = True
            self._replace({}, had_error=had_error)


def _key(obj: Json) -> str:
    return f"{obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"
