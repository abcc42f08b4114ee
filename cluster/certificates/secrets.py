"""Fills the Secrets of the CA and of the certificates. It creates none, so that none outlives the chart."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Mapping
from contextvars import Context
from datetime import UTC, datetime
from time import monotonic, time

from loguru import logger

from cluster.certificates.names import CA_SECRET, DNS_NAMES, SECRET_OF
from cluster.certificates.own import OperatorCertificate
from cluster.outputs.ownership import encoded
from kube.backoff import Backoff
from kube.client import Client
from kube.errors import ApiError
from kube.mutual_tls import Identity
from kube.repairs import Repairs
from kube.resources import SECRETS, Json
from kube.watch import Watch
from monitoring.common.problems import Problem
from pipeline.trigger import is_set_within

CHANGED_ANNOTATION = "promstage/changed"
# This is shorter than the resync, so every resync looks at the dates.
_CHECK_SECONDS = 300
# The watch of the CA's Secret never starts if the operator may not read it.
_FIRST_LIST_SECONDS = 2
_OWN_SECRET = SECRET_OF[Identity.OPERATOR]


class CertificateSecrets:
    """`start_pass` is called when `renew` has work. While the CA's Secret does not exist, only that one is watched."""

    def __init__(self, client: Client, namespace: str, tasks: asyncio.TaskGroup, start_pass: Callable[[], None]):
        self._client, self._namespace, self._tasks, self._start_pass = client, namespace, tasks, start_pass
        self._watches: dict[str, Watch[Json]] = {}
        self._next_check = 0.0
        self._lock, self._is_first_call = asyncio.Lock(), True
        self._backoff, self._repairs = Backoff(1, 60), Repairs()
        self._retry: asyncio.TimerHandle | None = None
        self._warnings: list[Problem] = []
        self.own = OperatorCertificate(self._own_files)
        self._watch(CA_SECRET)

    async def renew(self) -> list[Problem]:
        """Returns the warnings. A failure here must not hold up a config, and is tried again after a delay.

        The passes of several outputs may call it at once, and each then finds the Secrets filled.
        """
        async with self._lock:
            if self._is_first_call:
                self._is_first_call = False
                await is_set_within(self._watches[CA_SECRET].tried, _FIRST_LIST_SECONDS)
            return await self._renew_if_due()

    async def _renew_if_due(self) -> list[Problem]:
        if not self._watches[CA_SECRET].one:
            return []
        if monotonic() >= self._next_check:
            self._next_check = monotonic() + _CHECK_SECONDS
            try:
                await self._renew()
            except ApiError as error:
                self._warnings = [Problem((), f"cannot renew the certificates: {error}")]
                self._check_after(self._backoff.next(error.retry_after))
            except asyncio.CancelledError:
                self._next_check = 0
                raise
            else:
                self._warnings = []
                self._backoff.reset()
        return self._warnings

    async def _renew(self) -> None:
        from cluster.certificates.rotation import next_contents  # Its library takes 9 MiB, which only a CA needs.

        stored = {name: secret for name in (CA_SECRET, *DNS_NAMES) if (secret := await self._read(name))}
        if CA_SECRET not in stored:
            return
        now = datetime.fromtimestamp(int(time()), UTC)
        contents = {name: _files(secret) for name, secret in stored.items()}
        changed_at = {name: _changed_at(secret, now) for name, secret in stored.items()}
        wanted = next_contents(contents, max(each or now for each in changed_at.values()), now, self._namespace)
        changes = {name: files for name, files in wanted.items() if files != contents[name] or not changed_at[name]}
        if not changes:
            return
        if wait := self._repairs.wait():
            raise ApiError(0, self._repairs.describe(self._watches[next(iter(changes))].subject), wait)
        for name, files in changes.items():
            await self._write(stored[name], files, now)
        self._repairs.written(is_repair=True)

    async def _read(self, name: str) -> Json | None:
        self._watch(name)
        try:
            return await self._client.get(SECRETS.path(self._namespace, name))
        except ApiError as error:
            if error.status != 403 or self._watches[name].one:
                raise
            return None

    async def _write(self, secret: Json, files: Mapping[str, bytes], now: datetime) -> None:
        """The write names the version that it replaces, so two replicas cannot both make a CA."""
        name, annotations = secret["metadata"]["name"], secret["metadata"].get("annotations", {})
        metadata = {**secret["metadata"], "annotations": annotations | {CHANGED_ANNOTATION: now.isoformat()}}
        body = {**secret, "metadata": metadata, "data": encoded(files)}
        await self._client.write("PUT", SECRETS.path(self._namespace, name), body)
        logger.info("wrote the certificates in {}", self._watches[name].subject)

    def _watch(self, name: str) -> None:
        if name not in self._watches:
            self._watches[name] = Watch(
                self._client,
                SECRETS,
                lambda secret: {"version": secret["metadata"]["resourceVersion"], "data": secret.get("data")},
                namespace=self._namespace,
                name=name,
                on_change=self._check_now,
                metadata_only=name != _OWN_SECRET,
            )
            self._tasks.create_task(self._watch_once_allowed(name), context=Context())

    async def _watch_once_allowed(self, name: str) -> None:
        """A Role that does not name the Secret is no fault, and a watch would report it as one."""
        backoff = Backoff(1, _CHECK_SECONDS)
        while not await self._may_read(name):  # noqa: ASYNC110
            await asyncio.sleep(backoff.next())
        await self._watches[name].run()

    async def _may_read(self, name: str) -> bool:
        try:
            await self._client.get(SECRETS.path(self._namespace, name))
        except ApiError:
            return False
        return True

    def _own_files(self) -> dict[str, bytes]:
        watch = self._watches.get(_OWN_SECRET)
        return _files((watch and watch.one) or {})

    def _check_now(self, *_: object) -> None:
        self._watch(_OWN_SECRET)  # A paused operator runs no stage, and still asks its pods for their reports.
        self._next_check = 0
        self._start_pass()

    def _check_after(self, seconds: float) -> None:
        if self._retry:
            self._retry.cancel()
        self._retry = asyncio.get_running_loop().call_later(seconds, self._check_now)


def _files(secret: Json) -> dict[str, bytes]:
    return {key: b64decode(value or "") for key, value in (secret.get("data") or {}).items()}


def _changed_at(secret: Json, now: datetime) -> datetime | None:
    """None when the annotation is missing or damaged. A time far ahead would hold up a rotation until then."""
    try:
        changed_at = datetime.fromisoformat(secret["metadata"].get("annotations", {}).get(CHANGED_ANNOTATION, ""))
        return changed_at if (changed_at - now).days < 1 else None
    except (ValueError, TypeError):
        return None
