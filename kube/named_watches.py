"""Changing sets of objects that are watched by name. An object in several sets has one watch."""

from collections.abc import Callable, Collection
from typing import Generic, TypeVar

from kube.named_watch import NamedWatch
from kube.resources import Json, Resource
from kube.watch_pool import WatchPool

T = TypeVar("T")
Name = tuple[str, str]
_STARTED_AT_ONCE = 16


class SharedWatches(Generic[T]):
    def __init__(self, pool: WatchPool, resource: Resource, keep: Callable[[Json], T]) -> None:
        self._pool, self._resource, self._keep = pool, resource, keep
        self._watches: dict[Name, NamedWatch[T]] = {}

    def listen(self, name: Name, listener: Callable[[bool], None]) -> NamedWatch[T]:
        if name not in self._watches:
            self._watches[name] = NamedWatch(self._pool, self._resource, self._keep, name)
            self._pool.watch_count += 1
        self._watches[name].listeners.add(listener)
        return self._watches[name]

    def leave(self, name: Name, listener: Callable[[bool], None]) -> None:
        self._watches[name].listeners.remove(listener)
        if not self._watches[name].listeners:
            self._watches.pop(name).stop()
            self._pool.watch_count -= 1


class NamedWatches(Generic[T]):
    """The set of objects that one reader watches. `version` grows with each change to an object in it."""

    def __init__(self, shared: SharedWatches[T], on_change: Callable[[], None]) -> None:
        self.version = 0
        self.watches: dict[Name, NamedWatch[T]] = {}
        self._shared, self._on_change = shared, on_change
        self._to_list_again: set[Name] = set()

    async def follow(self, names: Collection[Name], granted_before: Collection[Name] = ()) -> None:
        """Watches these namespaces and names alone. Returns when each has an item, is absent, or is forbidden.

        It raises any other error at once, as waiting out a timeout for each of thousands would look like a hang.
        A 403 for one of `granted_before` counts only when it has lasted.
        """
        for name in self.watches.keys() - names:
            del self.watches[name]
            self._to_list_again.discard(name)
            self._shared.leave(name, self._changed)
        starting: list[NamedWatch[T]] = []
        for name in names:
            starting.append(self._watch(name))
            if len(starting) == _STARTED_AT_ONCE:
                await _answered(starting.pop(0))
        for watch in starting:
            await _answered(watch)
        for name in granted_before:
            self.watches[name].retry_first_refusal()
        for name in granted_before:
            await _answered(self.watches[name])

    def list_again(self) -> None:
        """The next `follow` reads every object anew."""
        self._to_list_again = set(self.watches)

    def _watch(self, name: Name) -> NamedWatch[T]:
        if name not in self.watches:
            self.watches[name] = self._shared.listen(name, self._changed)
        elif name in self._to_list_again:
            self._to_list_again.remove(name)
            self.watches[name].restart()
        return self.watches[name]

    def _changed(self, is_first: bool) -> None:
        self.version += 1
        if not is_first:  # The pass that asked for the object waits for the first answer anyway.
            self._on_change()


async def _answered(watch: NamedWatch[T]) -> None:
    await watch.tried.wait()
    if (error := watch.error) and error.status != 403:
        raise error
