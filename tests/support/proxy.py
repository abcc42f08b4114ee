"""A loopback proxy that puts faults between a client and the real API server.

    with FaultProxy(plane) as proxy:
        kubeconfig = plane.kubeconfig("operator", server=proxy.url)
        with proxy.answer("PUT|PATCH", "/configmaps/collector", 429, retry_after=1):
            ...

A method is a regex for the whole method, and a path is one searched for in the path with its query. The oldest rule
that matches wins. A rule lasts for `times` requests, or until `remove()` or the end of its `with` block.
"""

import asyncio
import json
import re
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

from promstage.sandbox.ports import free_port

REASONS = {410: "Expired", 422: "Invalid", 500: "InternalError", 504: "Timeout"}


@dataclass
class Request:
    """`time` is of time.monotonic(). `status` is None until a reply has begun."""

    time: float
    method: str
    path: str
    body: bytes
    status: int | None = None
    fault: str | None = None


class Removable:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()


class Rule(Removable):
    """`hits` has the requests that it caught."""

    def __init__(self, fault, method, path, times, reply=None):
        self.fault, self.method, self.path, self.times, self.reply = fault, method, path, times, reply
        self.hits = []
        self.removed = False
        self._hit = threading.Condition()

    def remove(self):
        self.removed = True

    release = remove

    def wait(self, hits=1, timeout=60):
        """Return the request that is hit number `hits`, once it has come."""
        with self._hit:
            if not self._hit.wait_for(lambda: len(self.hits) >= hits, timeout):
                raise TimeoutError(f"{len(self.hits)} of {hits} requests matched {self.method} {self.path}")
        return self.hits[hits - 1]

    async def released(self):
        while not self.removed:  # noqa: ASYNC110 (another thread sets it)
            await asyncio.sleep(0.01)

    def catches(self, request):
        spent = self.removed or (self.times is not None and len(self.hits) >= self.times)
        if spent or not (re.fullmatch(self.method, request.method) and re.search(self.path, request.path)):
            return False
        request.fault = self.fault
        with self._hit:
            self.hits.append(request)
            self._hit.notify_all()
        return True


class Refusal(Removable):
    def __init__(self, remove):
        self.remove = remove


class FaultProxy:
    """Serves TLS with the plane's own certificate. `requests` logs every request, in order."""

    def __init__(self, plane):
        self._port = free_port()
        self.url = f"https://127.0.0.1:{self._port}"
        self.requests = []
        self.upstream = {"host": "127.0.0.1", "port": urlsplit(plane.url).port, "ssl": plane.api.tls}
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._tls.load_cert_chain(plane.directory / "server.crt", plane.directory / "server.key")
        self._rules = []
        self._connections = {}
        self._server = None

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._listen())
        return self

    def __exit__(self, *_):
        self._call(self._hang_up())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def answer(self, method, path, status, *, times=None, retry_after=None):
        """Reply with this status in the API server's place."""
        return self._add(Rule("answer", method, path, times, status_reply(status, retry_after)))

    def hold(self, method, path, *, times=None):
        """Keep requests back until `release()`. They then go on, even if their sender has died meanwhile."""
        return self._add(Rule("hold", method, path, times))

    def delay(self, method, path, *, times=None, after_head=False):
        """Pass the request on, and keep its reply back until `release()`; with `after_head`, only the body."""
        return self._add(Rule("delay body" if after_head else "delay", method, path, times))

    def cut(self, method, path, *, times=1):
        """Pass the request on, and drop the connection halfway through the first part of the reply's body."""
        return self._add(Rule("cut", method, path, times))

    def silence(self):
        """No connection that is open now ever carries another byte, or is closed. New ones work."""
        self._call(self._silence())

    def refuse(self):
        """Drop the open connections, and refuse new ones until `remove()`."""
        self._call(self._hang_up())
        return Refusal(lambda: self._call(self._listen()))

    def drop(self):
        """Drop the open connections. New ones work."""
        self.refuse().remove()

    def seen(self, method=".*", path=""):
        return [r for r in list(self.requests) if re.fullmatch(method, r.method) and re.search(path, r.path)]

    def rule_for(self, request):
        self.requests.append(request)
        return next((rule for rule in self._rules if rule.catches(request)), None)

    def _add(self, rule):
        self._rules.append(rule)
        return rule

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self):
        self._server = self._server or await asyncio.start_server(self._serve, "127.0.0.1", self._port, ssl=self._tls)

    async def _silence(self):
        for connection in self._connections:
            connection.silent = True

    async def _hang_up(self):
        if self._server:
            self._server.close()
            self._server = None
        tasks = list(self._connections.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)

    async def _serve(self, reader, writer):
        connection = Connection(self, reader, writer)
        self._connections[connection] = asyncio.current_task()
        try:
            with suppress(OSError, EOFError, asyncio.CancelledError):
                if self._server:  # A handshake that began before refuse() can end after it.
                    await connection.serve()
        finally:
            del self._connections[connection]
            connection.abort()


class Connection:
    """One client's connection and its own to the API server. Replies pass as raw bytes, so watches stream."""

    def __init__(self, proxy, reader, writer):
        self._proxy, self._reader, self._writer = proxy, reader, writer
        self._upstream = self._pump = self._request = self._rule = None
        self._replied = asyncio.Event()
        self.silent = False

    async def serve(self):
        while True:
            head = await self._reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?im)^content-length: *(\d+)", head)
            body = await self._reader.readexactly(int(length[1]) if length else 0)
            method, path, _ = head.decode().split(" ", 2)
            if not self.silent:
                await self._handle(Request(time.monotonic(), method, path, body), head)

    def abort(self):
        self._writer.transport.abort()
        if self._upstream:
            self._pump.cancel()
            self._upstream.transport.abort()

    async def _handle(self, request, head):
        rule = self._proxy.rule_for(request)
        if request.fault == "answer":
            request.status = status_of(rule.reply)
            self._send(rule.reply)
            return
        if request.fault == "hold":
            await rule.released()
        self._rule = rule
        await self._forward(request, head)

    async def _forward(self, request, head):
        if not self._upstream:
            replies, self._upstream = await asyncio.open_connection(**self._proxy.upstream)
            self._pump = asyncio.create_task(self._pass_replies(replies))
        if self._pump.done():
            raise EOFError
        self._request = request
        self._replied.clear()
        self._upstream.write(head + request.body)
        await self._replied.wait()  # Hanging up any sooner would make the API server abandon the request.

    async def _pass_replies(self, replies):
        with suppress(OSError, EOFError):
            while data := await replies.read(65536):
                if is_head := self._request.status is None:
                    self._request.status = status_of(data)
                    self._replied.set()
                if self._request.fault == "cut":
                    self._send(await first_half(data, replies))
                    break
                if self._request.fault == "delay" or (self._request.fault == "delay body" and not is_head):
                    await self._rule.released()
                self._send(data)
                await self._writer.drain()
        self._replied.set()
        if not self.silent:
            self._writer.close()

    def _send(self, data):
        if not self.silent:
            self._writer.write(data)


async def first_half(data, replies):
    while not (body := data.partition(b"\r\n\r\n")[2]):
        data += await replies.readexactly(1) + await replies.read(65536)
    return data[: len(data) - len(body) + len(body) // 2]


def status_of(reply):
    return int(reply.split(b" ", 2)[1])


def status_reply(code, retry_after):
    phrase = HTTPStatus(code).phrase
    status = {
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": f"{phrase.lower()}, says the fault proxy",
        "reason": REASONS.get(code, phrase.replace(" ", "")),
        "code": code,
    }
    head = [f"HTTP/1.1 {code} {phrase}", "Content-Type: application/json"]
    if retry_after is not None:
        status["details"] = {"retryAfterSeconds": retry_after}
        head.append(f"Retry-After: {retry_after}")
    body = json.dumps(status)
    return "\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode()
