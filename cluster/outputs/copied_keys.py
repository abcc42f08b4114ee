"""A Secret into which keys are copied. Several outputs may share one."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Collection, Iterable
from secrets import token_hex
from time import monotonic

from cluster.outputs.ownership import Owner, encoded
from kube.managed_object import ManagedObject
from kube.resources import Json
from monitoring.common.parts import SEALING_KEY
from monitoring.common.problems import Problem
from monitoring.common.text import non_empty
from monitoring.credentials.gather import Credentials
from monitoring.credentials.references import SecretUse, SecretUser, Source
from monitoring.credentials.retention import KeysInUse
from monitoring.credentials.space import SecretSpace, Values, refreshed
from monitoring.limits.fairness import Rejections
from monitoring.limits.sizes import STORED_LIMIT, nearly_full
from monitoring.outputs.rendered_config import RenderedConfig

_COMPONENT = {"components.gke.io/component-name": "managed_prometheus"}


class CopiedKeys:
    """A key is added before the config that reads it is written, and removed once no collector reads it.

    `start_passes` is called when one output has changed what the others must do.
    `has_changed` says whether this leader has changed the Secret's content.
    """

    def __init__(
        self,
        secret: ManagedObject,
        owner: Owner,
        outputs: Collection[str],
        start_passes: Callable[[], None],
        *,
        creates_empty: bool = True,
    ) -> None:
        self.secret, self._creates_empty = secret, creates_empty
        self._owner, self._outputs, self._start_passes, self._lock = owner, outputs, start_passes, asyncio.Lock()
        self._sealing_key = b""
        self.forget()

    def __str__(self) -> str:
        return str(self.secret)

    @property
    def warnings(self) -> list[Problem]:
        return nearly_full(str(self), self._space.used, STORED_LIMIT)

    @property
    def version(self) -> str:
        """It changes with the content, and unlike a hash it reveals nothing about the content."""
        return str(self.secret.metadata.get("resourceVersion", ""))

    def forget(self) -> None:
        """Call this on becoming the leader: another replica may have published configs that read other keys."""
        self.has_changed = False
        self._space = SecretSpace()
        self._in_use = {output: KeysInUse() for output in self._outputs}
        self._granted: dict[str, Values] = {}
        self._stored_keys: Collection[str] = ()
        self._released: set[str] = set()

    async def inherited(self, output: str, uses: Iterable[SecretUse]) -> set[Source]:
        """The sources of the keys that an earlier leader copied. Empty once the output has claimed its own."""
        if output in self._granted or not self.secret.metadata:
            return set()
        await self._update(lambda stored: stored)
        return {use.ref.source for use in uses if use.ref.copied_key in self._stored_keys}

    async def refresh(self, output: str, credentials: Credentials) -> None:
        """Updates the keys that are copied already, and adds the OperatorConfig's."""
        self._in_use[output].current |= credentials.own.keys()
        await self._update(lambda stored: refreshed(stored, credentials))

    def claim(self, output: str, credentials: Credentials, config: RenderedConfig) -> Rejections:
        """Reserves room for the keys of the monitors that have jobs in `config`, and rejects those that do not fit."""
        users = () if config.is_spread else config.cache.with_secrets.items()  # Parts hold their monitors' keys.
        rendered = (each for key, each in users if each.is_in_use and key not in config.left_out)
        self._space.is_tenant = config.cache.is_tenant
        self._released.discard(output)
        self._claim(output, credentials, (SecretUser(each.monitor, each.secrets) for each in rendered))
        return self._space.rejected(output)

    async def add(self, output: str, keys: set[str]) -> None:
        """Copies those of `keys` that the output has claimed."""
        wanted = {key: value for key, value in self._granted[output].items() if key in keys}
        self._in_use[output].current |= wanted.keys()

        def with_wanted(stored: Values) -> Values:
            read_by_others = (key for name, each in self._in_use.items() if name != output for key in each.current)
            return self._space.with_keys(stored, output, wanted, read_by_others)

        await self._update(with_wanted)

    async def sealing_key(self) -> bytes:
        """The key with which the keys in parts are sealed. It is made when it is first needed, and then stays."""
        self._sealing_key = self._sealing_key or token_hex(32).encode()
        await self._update(lambda stored: stored)
        return self._sealing_key

    async def remove_unused(self, output: str, keys: set[str], config_hash: str, loaded: set[str]) -> bool:
        """Says that the output's published config reads `keys`, and that its pods have the configs `loaded`.

        Returns whether old keys wait for those pods to load the new config.
        """
        in_use, everyone = self._in_use[output], self._in_use.values()
        in_use.published(keys & self._granted[output].keys(), config_hash, loaded, monotonic())
        await self._update(lambda stored: {k: v for k, v in stored.items() if any(k in each for each in everyone)})
        return any(key in in_use and not any(key in each.current for each in everyone) for key in self._stored_keys)

    def release(self, output: str) -> None:
        """Says that the output is not in use, and so reads no key."""
        if output not in self._released:
            self._released.add(output)
            self._claim(output, Credentials(), ())
            self._in_use[output].published(set(), "", (), monotonic())
            if any(all(key not in each for each in self._in_use.values()) for key in self._stored_keys):
                self._start_passes()

    def _claim(self, output: str, credentials: Credentials, users: Iterable[SecretUser]) -> None:
        others = [name for name in self._outputs if name != output]
        before = [self._space.rejected(name) for name in others]
        self._space.claim(output, credentials, users)
        self._granted[output] = self._space.granted(output)
        if before != [self._space.rejected(name) for name in others]:
            self._start_passes()

    def _sealing_entry(self, stored: bytes) -> Values:
        """The stored key wins. One that somebody has deleted comes back as it was, so that no part has to change."""
        self._sealing_key = stored or self._sealing_key
        return {SEALING_KEY: self._sealing_key} if self._sealing_key else {}

    async def _update(self, change: Callable[[Values], Values]) -> None:
        changed = False

        def with_keys(stored: Json | None) -> Json | None:
            nonlocal changed
            old = {key: b64decode(value or "") for key, value in ((stored or {}).get("data") or {}).items()}
            new = change({key: value for key, value in old.items() if key != SEALING_KEY})
            self._stored_keys = set(new)
            new = new | self._sealing_entry(old.get(SEALING_KEY, b""))
            changed = new != old
            if not (stored or new or self._creates_empty):
                return None
            return self._owner.with_content(self.secret, stored, non_empty(data=encoded(new)), _COMPONENT)

        async with self._lock:
            await self.secret.update(with_keys)
        self.has_changed |= changed
