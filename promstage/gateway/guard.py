"""What every request passes before its handler: the check of its caller, and the limits of its namespace."""

import asyncio
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from promstage.gateway.access import Access, Permission
from promstage.gateway.call import Call
from promstage.gateway.errors import Refusal
from promstage.gateway.fairness import CpuShares, Slots

Serve = Callable[[Call], Awaitable[web.StreamResponse]]
_WAITING = 100
_CLUSTER_RUNNING, _CLUSTER_SECONDS = 20, 120


class Guard:
    """A namespace may run `concurrent` requests for each permission, so its queries cannot hold up its silences."""

    def __init__(self, access: Access, concurrent: int, timeout: float) -> None:
        self._access, self._timeout, self._cpu = access, timeout, CpuShares()
        cause = (
            f"the namespace runs {concurrent} such requests (gateway.limits.concurrentQueries), and more are waiting"
        )
        self._of_namespace = Slots(concurrent, _WAITING, timeout, f"{cause}; send fewer at once")
        cause = f"{_CLUSTER_RUNNING} such requests for all namespaces are running, and more are waiting"
        self._of_cluster = Slots(_CLUSTER_RUNNING, 2 * _WAITING, _CLUSTER_SECONDS, f"{cause}; send fewer at once")

    def handler(self, permission: Permission, serve: Serve) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            if request.method != "GET" and request.headers.get("Sec-Fetch-Site") == "cross-site":
                raise Refusal(403, "a page of another site may not use the password that the browser has saved")
            namespace = request.match_info.get("namespace", "")
            user = await self._access.require(request, permission, namespace)
            call = Call(request, namespace, user.name, self._cpu)
            async with (self._of_namespace if namespace else self._of_cluster).hold((namespace, permission)):
                return await (self._in_time(serve, call) if namespace else serve(call))

        return handle

    async def _in_time(self, serve: Serve, call: Call) -> web.StreamResponse:
        try:
            async with asyncio.timeout(self._timeout):
                return await serve(call)
        except TimeoutError:
            limit = f"{self._timeout:g} s (gateway.limits.timeout)"
            raise Refusal(422, f"it takes more than {limit}; select fewer series, or a shorter time") from None
