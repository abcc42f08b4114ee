"""Keeps the user's credential current."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic, time
from urllib.parse import quote

from kube.connection import load
from kube.credential import Credential
from kube.errors import NoCluster
from kube.exec_plugin import run_plugin
from kube.kubeconfig import Access
from kube.oidc import oidc_credential

# A plugin that fails, or whose credential is refused, is run no more often than this.
_PAUSE_SECONDS = 1


class Authenticator:
    """Concurrent requests share one run of a plugin, so that a person is prompted once."""

    def __init__(self, access: Access, reload: Callable[[], Access]) -> None:
        self.impersonation = _impersonation(access)
        self._access, self._reload = access, reload
        self._fetch: asyncio.Task[Credential | Exception] | None = None
        self._fetched_at = self._renewed_at = float("-inf")

    async def current(self) -> Credential:
        """Raises `NoCredentials`."""
        if self._fetch is None or (self._fetch.done() and self._is_stale(self._fetch.result())):
            self._fetch = asyncio.create_task(self._try_to_fetch())
        # A request that is cancelled must not end a login that others wait for.
        result = self._fetch.result() if self._fetch.done() else await asyncio.shield(self._fetch)
        if isinstance(result, Exception):
            raise result.with_traceback(None)
        return result

    async def renew(self, refused: Credential) -> bool:
        """Call this after a 401. Returns whether there is now another credential to try."""
        is_latest = self._fetch and self._fetch.done() and self._fetch.result() == refused
        if is_latest and monotonic() - self._renewed_at >= _PAUSE_SECONDS:
            self._fetch, self._renewed_at = None, monotonic()
            with suppress(NoCluster):
                reloaded = self._reload()
                if reloaded.cluster.server == self._access.cluster.server:  # Another server's token is never sent.
                    self._access = reloaded
        return await self.current() != refused

    def close(self) -> None:
        if self._fetch:
            self._fetch.cancel()

    def _is_stale(self, result: Credential | Exception) -> bool:
        if isinstance(result, Exception):
            return monotonic() - self._fetched_at >= _PAUSE_SECONDS
        return time() > result.expires

    async def _try_to_fetch(self) -> Credential | Exception:
        try:
            return await self._fetch_credential()
        except Exception as error:
            return error
        finally:
            self._fetched_at = monotonic()

    async def _fetch_credential(self) -> Credential:
        """As in kubectl, a token, password or certificate in the kubeconfig keeps its plugin from being run."""
        user = self._access.user
        _, stored = await load(self._access.cluster, user)
        if user.auth_provider and not stored.authorization:
            return replace(await oidc_credential(user.auth_provider.config), certificate=stored.certificate)
        if user.exec and stored == Credential():
            return await run_plugin(user.exec, self._access.cluster)
        return stored


def _impersonation(access: Access) -> list[tuple[str, str]]:
    user = access.user
    headers = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    headers += (("Impersonate-Group", group) for group in user.as_groups)
    for key, values in user.as_user_extra.items():
        headers += ((f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values)
    return [(name, value) for name, value in headers if value]
