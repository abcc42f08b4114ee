"""Which copied keys the collectors of one output may still read."""

from collections.abc import Iterable
from math import inf

LONGEST_WAIT_SECONDS = 180
"""A kubelet delivers a change within about a minute, so a collector that takes this long is down or cannot report."""


class KeysInUse:
    """A key stays in use until every collector has loaded a config that was published after the key was dropped.

    A new leader does not know what older configs read. So until the collectors have loaded one that it published, every
    key counts as in use.
    """

    def __init__(self) -> None:
        self.current: set[str] = set()
        self._dropped_at: dict[str, float] = {}
        self._published_at: dict[str, float] = {}
        self._first_published_at = inf
        self._knows_all = False

    def __contains__(self, key: str) -> bool:
        return not self._knows_all or key in self.current or key in self._dropped_at

    def published(self, keys: set[str], config_hash: str, loaded: Iterable[str], now: float) -> None:
        """The config `config_hash` reads `keys`. `loaded` has each collector's hash, or "" where it is not known."""
        self._dropped_at |= dict.fromkeys(self.current - keys, now)
        self.current = keys
        self._first_published_at = min(self._first_published_at, now)
        too_old = now - LONGEST_WAIT_SECONDS
        self._published_at = {each: at for each, at in self._published_at.items() if at > too_old} | {config_hash: now}
        oldest_loaded = min((self._published_at.get(each, too_old) for each in loaded), default=now)
        self._dropped_at = {key: at for key, at in self._dropped_at.items() if at > oldest_loaded}
        self._knows_all |= self._first_published_at <= oldest_loaded
