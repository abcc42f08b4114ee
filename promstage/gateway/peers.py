"""The pods of the other components, which the gateway asks with its certificate."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from cluster.workloads.objects import REPORTS_PORT, sidecar_flags
from kube.client import Client
from kube.mutual_tls import Identity
from kube.resources import PODS, Json
from kube.watch import Watch
from monitoring.common.shards import ONLY_SHARD, Shard
from promstage.gateway.errors import Refusal
from promstage.sidecar.tls import PodCertificate
from promstage.web.relay import NO_ANSWER, cause_of

_NAME_LABEL = "app.kubernetes.io/name"
_BY_NAME_LABEL = {
    "collector": (Identity.COLLECTOR, REPORTS_PORT),
    "collector-cluster": (Identity.COLLECTOR, REPORTS_PORT),
    "rule-evaluator": (Identity.EVALUATOR, REPORTS_PORT),
    "promstage-alertmanager": (Identity.ALERTMANAGER, "alerts"),
}


class Peer(NamedTuple):
    identity: Identity
    name: str
    url: str
    is_ready: bool
    shard: Shard = ONLY_SHARD


class Peers:
    def __init__(self, client: Client, namespace: str, session: aiohttp.ClientSession, certificate: PodCertificate):
        selector = f"{_NAME_LABEL} in ({','.join(_BY_NAME_LABEL)})"
        self.watch = Watch(client, PODS, _peer, namespace=namespace, label_selector=selector)
        self._session, self._tls = session, {each: certificate.client(each) for each in Identity}

    def of(self, identity: Identity) -> list[Peer]:
        """The ready ones come first. Every gateway has the same order, so a caller reads what it has just written."""
        if not self.watch.synced.is_set():
            raise Refusal(503, "the gateway has yet to list the pods of promstage; try again")
        peers = (each for each in self.watch.items.values() if each and each.identity == identity)
        return sorted(peers, key=lambda each: (not each.is_ready, each.name))

    async def send(self, peer: Peer, method: str, path: str, **more: Any) -> aiohttp.ClientResponse:
        """`path` is already encoded. Raises one of `NO_ANSWER`."""
        url, tls = URL(peer.url + path, encoded=True), self._tls[peer.identity]
        return await self._session.request(method, url, ssl=tls, allow_redirects=False, **more)

    @asynccontextmanager
    async def ask_any(
        self, identity: Identity, method: str, path: str, shard: int = 0, /, **more: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """The reply of the first replica that works. A write goes to another only if the first cannot have got it."""
        cause = "it has no pod"
        for peer in (each for each in self.of(identity) if each.shard.number == shard):
            try:
                reply = await self.send(peer, method, path, **more)
            except NO_ANSWER as error:
                cause = cause_of(error)
                if method == "GET" or isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                    continue
                break
            async with reply:
                if reply.status == 503:
                    cause = "it is not ready"
                    continue
                try:
                    yield reply
                    return
                except NO_ANSWER as error:
                    cause = cause_of(error)
                    break
        raise Refusal(503, f"{identity} does not answer: {cause}; try again, or run promstage status")


def _peer(pod: Json) -> Peer | None:
    meta, spec, status = pod["metadata"], pod["spec"], pod.get("status", {})
    identity, port_name = _BY_NAME_LABEL[meta["labels"][_NAME_LABEL]]
    ports = (port for each in spec["containers"] + spec.get("initContainers", []) for port in each.get("ports", []))
    port = next((each["containerPort"] for each in ports if each.get("name") == port_name), None)
    if not (port and status.get("podIP")) or status.get("phase") in ("Failed", "Succeeded"):
        return None
    is_ready = any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", []))
    url = str(URL.build(scheme="https", host=status["podIP"], port=port))
    shard = Shard.of_pod(meta["name"], sidecar_flags(spec))
    return Peer(identity, meta["name"], url, is_ready and "deletionTimestamp" not in meta, shard)
