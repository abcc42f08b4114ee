"""The gateway. Its pods also run the store's Thanos Query, so their probes say whether queries work."""

import re
from dataclasses import dataclass

import aiohttp
import orjson

from cluster.workloads.objects import ObservedPod, Workload
from cluster.workloads.probe import Probe, get_page, read_at_most
from cluster.workloads.watcher import PodCounts
from kube.mutual_tls import Identity
from status.components.base import Component
from status.components.health import Health, pod_example, probed_health

_MAX_BYTES = 4 * 2**20
_STORE_ADDRESS = re.compile(r"\b(promstage-[a-z0-9-]+)\.[a-z0-9-]+\.svc:")


@dataclass(frozen=True, slots=True)
class GatewayProbe(Probe):
    query_error: str = ""


class Gateway(Component):
    workload = Workload("Deployment", "promstage-gateway")
    condition = "GatewayReady"
    identity = Identity.GATEWAY
    noun = "gateway pod"
    when_missing = "nobody can query or silence; run helm upgrade to create it again"

    async def probe(self, session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
        status = orjson.loads(await get_page(session, f"{pod.sidecar_url}/status"))
        query_error = await _query_error(session, pod) if status["store"] else ""
        return GatewayProbe(True, error=str(status["error"]), query_error=query_error)

    def pod_health(self, ready: Health, counts: PodCounts) -> Health:
        return probed_health(self.watcher, self.noun, counts, "GatewayFailing") or Health(
            "True",
            "GatewayRunning",
            f"{counts.ready} of {counts.desired} gateway pods are ready, and check their callers",
        )

    def query_health(self) -> Health | None:
        """What keeps the store from answering queries, if anything."""
        if self.absence and not self.watcher.workload_watch.error:
            return Health("False", "DeploymentMissing", self.absence)
        probes = {name: each for name, each in self.watcher.probes.items() if isinstance(each, GatewayProbe)}
        if example := pod_example({name: each.query_error for name, each in probes.items()}):
            return Health("False", "QueriesFailing", example.removeprefix("; "))
        return None if probes else Health("Unknown", "NoReport", "no gateway pod has said whether queries work")


async def _query_error(session: aiohttp.ClientSession, pod: ObservedPod) -> str:
    """Asks for a series that does not exist, over a range that involves the store gateway too."""
    query = {"query": "promstage_store_probe[1d]"}
    async with session.get(f"{pod.sidecar_url}/api/v1/query", params=query, allow_redirects=False) as reply:
        answer = orjson.loads(await read_at_most(reply, _MAX_BYTES))
    if not isinstance(answer, dict):
        raise ValueError("its reply is not that of a query")
    texts = " ".join([answer.get("error", ""), *answer.get("warnings", [])])
    if services := sorted(set(_STORE_ADDRESS.findall(texts))):
        return f"queries do not reach {', '.join(services)}"
    return "" if answer["status"] == "success" else "queries fail; see the log of its container query"
