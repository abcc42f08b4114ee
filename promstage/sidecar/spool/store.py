"""Sends one request to an export's store, and says what its answer means."""

import re
from http.client import responses
from time import monotonic
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from kube.errors import parse_retry_after
from promstage.sidecar.spool.batches import Batch
from promstage.sidecar.spool.connections import FAILED_REQUEST, Connections, describe
from promstage.sidecar.spool.credentials import NoCredentials, SignIn, sign_in_for
from promstage.sidecar.spool.exports import Export

TOO_LARGE, RATE_LIMITED = 413, 429
# These answers are about the export's address or credentials, and not about the samples. Someone can mend them.
_NOT_ABOUT_SAMPLES = (401, 402, 403, 404, 405, 407, 408, 410, 411, 415, 421, 426)
_CUT_OFF = ("timeout", "connection closed", "connection reset by peer", "broken pipe")
_HEADERS = {"User-Agent": "promstage-sidecar", "Content-Type": "application/x-protobuf"}
_LONGEST_WORDS = 400
_SIGN_IN_AGAIN_SECONDS = 60


class Answer(NamedTuple):
    """`status` is 0 when there was no answer. `summary` is a fixed text, and `words` are the store's own.

    With `is_refusal`, the same samples would never be taken. `rejected` counts those that an accepted request lost.
    """

    status: int
    summary: str
    words: str = ""
    is_refusal: bool = False
    retry_after: float = 0
    rejected: int = 0

    @property
    def is_accepted(self) -> bool:
        return 200 <= self.status < 300

    @property
    def may_depend_on_samples(self) -> bool:
        """Whether other samples might pass now."""
        return self.status >= 500 or self.status == RATE_LIMITED or self.is_refusal or self.summary in _CUT_OFF


class Store:
    def __init__(self, export: Export) -> None:
        self.export = export
        self._connections: Connections | None = None
        self._sign_in: SignIn | None = None
        self._signed_in_at = 0.0

    def send(self, batch: Batch) -> Answer:
        body = batch.body
        headers = _HEADERS | self.export.http.get("headers", {}) | batch.protocol.headers
        try:
            self._connections = self._connections or Connections(self.export.url, self.export.http)
            credentials = self._signed_in()(body, headers)
            reply, content = self._connections.post(body, headers | credentials)
        except NoCredentials as error:
            return Answer(0, str(error))
        except FAILED_REQUEST as error:
            return Answer(0, describe(error))
        status, summary = reply.status, f"{reply.status} {responses.get(reply.status, '')}".strip()
        if status < 300:
            rejected, words = batch.protocol.rejected(content)
            return Answer(status, summary, words and self._shown(words, credentials), rejected=rejected)
        if status == 401 and monotonic() - self._signed_in_at > _SIGN_IN_AGAIN_SECONDS:  # A token may be revoked.
            self._sign_in = None
        words = self._shown(content.decode(errors="replace"), credentials)
        wait = parse_retry_after(reply.headers.get("Retry-After")) or 0
        return Answer(status, summary, words, self._is_refusal(status), wait)

    def _signed_in(self) -> SignIn:
        sign_in = self._sign_in
        if not sign_in:
            sign_in = self._sign_in = sign_in_for(self.export.url, self.export.http)
            self._signed_in_at = monotonic()
        return sign_in

    def _is_refusal(self, status: int) -> bool:
        if status == RATE_LIMITED:
            return self.export.queue.get("retry_on_http_429") is False
        return 400 <= status < 500 and status not in _NOT_ABOUT_SAMPLES

    def _shown(self, words: str, credentials: dict[str, str]) -> str:
        """A tenant gets to read these words, and a store may repeat any part of the request in them."""
        url = urlsplit(self.export.url)
        sent = [value.rpartition(" ")[2] for value in credentials.values()]
        sent += [*self.export.http.get("headers", {}).values(), unquote(url.password or "")]
        sent += [url.query, *(value for _, value in parse_qsl(url.query))]
        for secret in sorted((each for each in sent if len(each) > 3), key=len, reverse=True):
            words = words.replace(secret, "(hidden)")
        return re.sub(r"[\s\x00-\x1f\ufffd]+", " ", words[: 4 * _LONGEST_WORDS]).strip()[:_LONGEST_WORDS]
