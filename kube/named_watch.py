"""One object, listed and watched by its name, so that RBAC can grant it alone. Thousands of these may run."""

import asyncio
from collections.abc import Callable
from contextvars import Context
from time import monotonic
from typing import Generic, TypeVar

from loguru import logger

from kube.errors import ApiError
from kube.resources import Json, Resource
from kube.streams import Streams
from kube.watch import restarts
from kube.watch_health import OPERATOR_TIMING, WatchHealth
from kube.watch_pool import NoStream, WatchPool

T = TypeVar("T")
# These retries take longer than a refusal is ignored. After them, the object is polled until a watch stays open.
_QUICK_RETRIES = 5
BURST, SECONDS_PER_CHANGE = 10, 20
"""Each change makes every collector reload, so after BURST changes the object is read once in SECONDS_PER_CHANGE."""


class NamedWatch(Generic[T]):
    """`one` is what `keep` takes of the object, or None when it is absent. `tried` is set once there is an answer.

    Each listener is called when `one` or `error` changes, and is told whether that is the first answer.
    """

    def __init__(self, pool: WatchPool, resource: Resource, keep: Callable[[Json], T], name: tuple[str, str]) -> None:
        self.one: T | None = None
        self.tried = asyncio.Event()
        self.listeners: set[Callable[[bool], None]] = set()
        self._pool, self._resource, self._keep = pool, resource, keep
        self._namespace, self._name = name
        self._health = WatchHealth(OPERATOR_TIMING)
        self._burst_refilled_at = 0.0
        self._has_answered = self._was_read = False
        self._task = self._start()

    @property
    def error(self) -> ApiError | None:
        """Why `one` cannot be trusted."""
        return self._health.error and self._health.error.without_traceback()

    def stop(self) -> None:
        self._task.cancel()

    def restart(self) -> None:
        """Lists again now. `tried` is set anew when that has happened."""
        self.stop()
        self.tried.clear()
        self._health.restart()
        self._task = self._start()

    def retry_first_refusal(self) -> None:
        """Call this if an earlier process could read the object. A first 403 is then reported only if it lasts."""
        if not self._health.was_granted and self._health.is_forbidden:
            self._health.was_granted, self._health.error = True, None
            self.restart()

    def _start(self) -> asyncio.Task[None]:
        # The task outlives the pass that starts it. An empty context keeps that pass's name off its log lines.
        return self._pool.tasks.create_task(self._run(), context=Context())

    async def _run(self) -> None:
        version = await self._list()
        while True:
            has_stream, failure = True, self._health.last_failure
            wait = failure.retry_after if failure else 0
            try:
                if version and not self._pause:
                    await self._watch(version)
            except NoStream:
                has_stream = False
            except ApiError as error:  # The next list finds out what is wrong.
                wait = error.retry_after
            await asyncio.sleep(self._health.retry_delay(max(wait, self._pause)))
            version = await self._list_in_turn(has_stream)

    async def _list_in_turn(self, has_stream: bool) -> str:
        error = self._health.error
        if error and error.status != 403:  # A stage is failing on this object, so its list waits for no turn.
            return await self._list()
        if error or not has_stream or self._health.backoff.attempts > _QUICK_RETRIES:
            return await self._poll()
        restarts[self._resource.kind] += 1
        async with self._pool.turn_to_relist():
            # This watch keeps its turn during an outage, so that the other watches do not all try and fail too.
            while True:
                version = await self._list()
                failure = self._health.last_failure
                if not failure or failure.status == 403:
                    return version
                await asyncio.sleep(self._health.retry_delay(failure.retry_after))

    async def _poll(self) -> str:
        was_refused = bool(self._health.error)
        await self._pool.polls.turn(self._namespace)
        version = await self._list()
        if version and was_refused:  # Grants often come many at once, so the next refused object is asked for now.
            self._health.backoff.reset()
            self._pool.polls.next_turn()
        return version

    async def _list(self) -> str:
        """Returns the version to watch from, or "" after a failure."""
        path = self._resource.path(self._namespace)
        try:
            pages = [page async for page in self._pool.client.pages(path, fieldSelector=f"metadata.name={self._name}")]
        except ApiError as error:
            self._fail(error)
            return ""
        had_error = bool(self._health.error)
        if had_error:
            logger.info("watching {} again", self._subject)
        self._health.record_success()
        self._was_read = self._health.was_granted = True
        kept = (self._keep(item) for page in pages for item in page["items"] or ())
        self._set(next(kept, None), has_error_changed=had_error)
        self.tried.set()
        return str(pages[-1]["metadata"]["resourceVersion"])

    async def _watch(self, version: str) -> None:
        """Returns when the object changes too often, or when a stream ends early."""
        path, selector = self._resource.path(self._namespace), {"fieldSelector": f"metadata.name={self._name}"}
        streams = Streams(path, selector, self._pool.stream, self._pool.stream_seconds, self._health)
        await streams.follow(version, self._apply, must_stop=lambda: self._pause > 0)

    def _apply(self, change: str, obj: Json) -> None:
        self._set(None if change == "DELETED" else self._keep(obj))

    def _fail(self, error: ApiError) -> None:
        failure = ApiError(error.status, f"cannot read {self._subject}: {error}", error.retry_after)
        if self._health.record_failure(failure):
            logger.warning("{}", failure)
            self._set(self.one, has_error_changed=True)
        if self._health.error or self._was_read:
            self.tried.set()

    def _set(self, one: T | None, *, has_error_changed: bool = False) -> None:
        is_first, self._has_answered = not self._has_answered, True
        if is_first or has_error_changed or one != self.one:
            self.one = one
            self._burst_refilled_at = max(self._burst_refilled_at, monotonic()) + SECONDS_PER_CHANGE
            for listener in self.listeners:
                listener(is_first)

    @property
    def _pause(self) -> float:
        """Seconds until the next change may be read."""
        return max(self._burst_refilled_at - BURST * SECONDS_PER_CHANGE - monotonic(), 0)

    @property
    def _subject(self) -> str:
        return f"{self._resource.kind} {self._namespace}/{self._name}"
