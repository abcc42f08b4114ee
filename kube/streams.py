"""Reads one stream of watch events after another, until a new list is needed."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from time import monotonic
from urllib.parse import urlencode

from kube.errors import version_of_event
from kube.resources import Json
from kube.watch_health import WatchHealth

# The server ends each stream after about this long, so a silence only a little longer means a dead connection.
STREAM_SECONDS = (28, 34)
SILENCE_SECONDS = 38


@dataclass(frozen=True)
class Streams:
    """`open` takes a path with its query, and `seconds` chooses how long the next stream lasts."""

    path: str
    selectors: Mapping[str, str]
    open: Callable[[str], AbstractAsyncContextManager[AsyncIterator[Json]]]
    seconds: Callable[[], int]
    health: WatchHealth

    async def follow(
        self,
        version: str,
        on_event: Callable[[str, Json], None],
        *,
        on_open: Callable[[], None] = lambda: None,
        must_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        """Returns when a stream ends early. A new list must follow, since etcd may have been restored meanwhile.

        `on_event` gets the type of each change and its object. `must_stop` is asked after each event.
        """
        while True:
            seconds, began = self.seconds(), monotonic()
            query = {"watch": 1, "allowWatchBookmarks": 1, "resourceVersion": version, "timeoutSeconds": seconds}
            async with self.open(f"{self.path}?{urlencode({**query, **self.selectors})}") as events:
                on_open()
                try:
                    async for event in events:
                        version = version_of_event(event)
                        if event["type"] != "BOOKMARK":
                            on_event(event["type"], event["object"])
                        if must_stop():
                            return
                finally:
                    self.health.record_stream_end(monotonic() - began)
            if monotonic() - began < seconds - 3:
                return
