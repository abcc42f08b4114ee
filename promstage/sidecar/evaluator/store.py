"""Sends queries to the store, and tells a complete answer from one that lacks a part of the store."""

import ssl
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import orjson
from multidict import MultiDict

from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from promstage.sidecar.evaluator.errors import LimitError, RuleError, UnavailableError
from promstage.sidecar.trust import trusting
from promstage.store.series import is_truncated, series_form
from promstage.web.relay import NO_ANSWER, cause_of

_MAX_REPLY_BYTES = 32 * 2**20
_STATUSES_OF_A_WRONG_QUERY = (400, 422)


@dataclass(frozen=True)
class Credentials:
    """Each but `username` names a file, which is read for each use, since its Secret may change."""

    bearer_token_file: str = ""
    username: str = ""
    password_file: str = ""
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""

    def headers(self) -> dict[str, str]:
        if self.bearer_token_file:
            return {"Authorization": f"Bearer {Path(self.bearer_token_file).read_text().strip()}"}
        if self.username:
            password = Path(self.password_file).read_text().strip() if self.password_file else ""
            return {"Authorization": aiohttp.encode_basic_auth(self.username, password)}
        return {}

    def tls_versions(self) -> list[int]:
        return [Path(name).stat().st_mtime_ns for name in (self.ca_file, self.cert_file, self.key_file) if name]

    def tls(self) -> ssl.SSLContext:
        context = trusting(self.ca_file)
        if self.cert_file:
            context.load_cert_chain(self.cert_file, self.key_file or None)
        return context


@dataclass(frozen=True)
class Endpoints:
    """The gRPC addresses behind the evaluator's own Query, which names one in a warning when it fails.

    Every sample is on at least two of several `stores`. Each row of `replicas` among `evaluators` has the same results.
    """

    stores: Sequence[str]
    evaluators: Sequence[str]
    gateway: str
    replicas: int = 1

    def missing(self, warnings: Sequence[str], *, needs_gateway: bool, shards: Iterable[int] = ()) -> str:
        """Why the answer is incomplete, or an empty text. The query reads results of the other `shards`."""
        for shard in shards:
            row = self.evaluators[shard * self.replicas : (shard + 1) * self.replicas]
            if row and all(any(f"Addr: {each} " in warning for warning in warnings) for each in row):
                return f"it reads results of the evaluators of shard {shard}, and none of those answers"
        optional = [*self.evaluators, *([] if needs_gateway or not self.gateway else [self.gateway])]
        failed: set[str] = set()
        for warning in (each for each in warnings if not each.startswith("PromQL ")):
            if any(f"Addr: {each} " in warning for each in optional):
                continue
            named = {each for each in self.stores if f"Addr: {each} " in warning}
            failed |= named
            if not named or len(failed) > 1 or len(self.stores) == 1:
                return warning
        return ""


class Store:
    """`endpoints` is None for a store of the user's own."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        url: str,
        credentials: Credentials,
        tenant: str,
        endpoints: Endpoints | None,
    ) -> None:
        self._session, self._url, self._credentials, self.endpoints = session, url, credentials, endpoints
        self._tenant_header = {"X-Scope-OrgID": tenant} if tenant else {}
        self._tls: tuple[list[int], ssl.SSLContext] | None = None

    async def ask(
        self, api: str, form: dict[str, str], *, needs_gateway: bool = False, shards: Iterable[int] = ()
    ) -> Json:
        """Returns the reply's `data`. Raises `RuleError`."""
        more = {"partial_response": "true", "stats": "true"} if self.endpoints else {"partial_response": "false"}
        body = bytearray()
        try:
            if self.endpoints:
                await self._require_ready()
            async with self._post(api, MultiDict(form | more)) as reply:
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        raise LimitError(f"its results take over {format_bytes(_MAX_REPLY_BYTES)}; aggregate them")
        except NO_ANSWER as error:
            raise UnavailableError(cause_of(error)) from None
        answer = _parsed(reply.status, body)
        if self.endpoints and (
            cause := self.endpoints.missing(answer.get("warnings", ()), needs_gateway=needs_gateway, shards=shards)
        ):
            raise UnavailableError(cause)
        return dict(answer["data"])

    async def has_more_series(self, selectors: Iterable[str], start: float, end: float, limit: int) -> bool:
        try:
            async with self._post("series", series_form(selectors, start, end, limit)) as reply:
                return await is_truncated(reply)
        except NO_ANSWER as error:
            raise UnavailableError(cause_of(error)) from None

    async def _require_ready(self) -> None:
        """A Query that has just started knows no store yet, and answers with no results and no warning."""
        async with self._session.get(f"{self._url}/-/ready") as reply:
            await reply.read()
        if not reply.ok:
            raise UnavailableError("the evaluator's Query is starting")

    def _post(self, api: str, form: MultiDict[str]) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        headers = self._tenant_header | self._credentials.headers()
        url = f"{self._url}/api/v1/{api}"
        return self._session.post(url, data=form, headers=headers, ssl=self._context(), allow_redirects=False)

    def _context(self) -> ssl.SSLContext:
        versions = self._credentials.tls_versions()
        if not self._tls or self._tls[0] != versions:
            self._tls = versions, self._credentials.tls()
        return self._tls[1]


def _parsed(status: int, body: bytearray) -> Json:
    try:
        answer = dict(orjson.loads(body))
    except (ValueError, TypeError):
        raise UnavailableError(f"it answers {status}, and not in the format of Prometheus's API") from None
    if status in _STATUSES_OF_A_WRONG_QUERY:
        raise RuleError(answer.get("error", f"the store answers {status}"))
    if status != 200 or "data" not in answer:
        raise UnavailableError(f"it answers {status}: {answer.get('error', '')}")
    return answer
