"""What one edit costs the API server with 1,000 simulated nodes, with the config in one ConfigMap and in parts.

Each node has a collector's Pod, the sidecar's real watches, and a /status that reports the last config it received.
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from random import Random
from resource import RLIMIT_NOFILE, getrlimit, setrlimit
from statistics import mean
from urllib.parse import urlencode

import aiohttp
import psutil
from aiohttp import web

from benchmarks.rig import NAMESPACES, OURS, rig_with, show
from tests.support.invariants import condition
from tests.support.objects import OPERATOR_CONFIG, daemonset, resource
from tests.support.world import path_of, until

EDITS, NAMESPACES_OF_A_NODE = 5, 5
WATCH = "/api/v1/namespaces/gmp-system/configmaps?watch=1&resourceVersion=0&"
HASH = re.compile(rb'"(?:promstage/config-)?hash":"(\w+)"')


class SimulatedNode:
    def __init__(self, number):
        self.hash, self.received = None, 0
        self.namespaces = [f"team-{each}" for each in Random(number).sample(range(NAMESPACES), NAMESPACES_OF_A_NODE)]

    def queries(self, in_parts):
        """The last is the watch that names the config."""
        parts = f"promstage/output=collector,promstage/namespace in (ALL,{','.join(self.namespaces)})"
        return [{"fieldSelector": "metadata.name=collector"}, *[{"labelSelector": parts}] * in_parts]

    async def serve(self):
        async def status(_):
            answer = {"written": self.hash, "loaded": self.hash, "version": "3", "error": None, "watching": True}
            return web.json_response(answer)

        return await asyncio.get_running_loop().create_server(web.Server(status, access_log=None), "127.0.0.1")

    async def watch(self, session, url, names_config):
        async with session.get(url) as reply:
            arriving, tail = None, b""
            async for chunk in reply.content.iter_any():
                self.received += len(chunk)
                arriving, tail = [arriving, *map(bytes.decode, HASH.findall(tail + chunk))][-1], chunk[-100:]
                if names_config and chunk.endswith(b"\n"):
                    self.hash = arriving


def create_pods(rig, ports):
    owner = rig.send("GET", path_of(daemonset())).json()["metadata"]["uid"]
    counts = {"desiredNumberScheduled": len(ports), "numberReady": len(ports)}
    rig.send("PATCH", path_of(daemonset(), "status"), {"status": counts})
    for port in ports:
        container = {"name": "sidecar", "image": "promstage", "ports": [{"name": "sidecar", "containerPort": port}]}
        container["command"] = ["promstage-sidecar", "--parts=gmp-system/collector"]
        pod = resource("v1", "Pod", "gmp-system", f"collector-{port}", spec={"containers": [container]})
        pod["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "collector", "uid": owner}
        ]
        rig.create([pod])
        status = {"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}
        rig.send("PATCH", path_of(pod, "status"), {"status": status})


def await_loaded(rig, other_than=None):
    def loaded():
        status = rig.send("GET", path_of(OPERATOR_CONFIG)).json().get("status", {})
        is_loaded = (condition(status, "CollectorsReady") or {}).get("reason") == "ConfigLoaded"
        return is_loaded and status["config"]["hash"] != other_than and status["config"]["hash"]

    return until(loaded, 600)


def requests(rig):
    """The operator's requests so far, by resource, without those for its Lease."""
    entries = map(json.loads, rig.plane.audit_log.read_text().split("\n")[:-1])
    names = (each.get("objectRef", {}).get("resource") for each in entries if each["verb"] != "watch")
    return Counter(name for name in names if name != "leases")


def run_edits(rig, nodes, monitors, in_parts):
    operator = rig.start(OURS, "--collector=prometheus")
    rig.await_statuses(monitors)
    config_hash = await_loaded(rig)
    # The first pass has created the Secret, so each pod is annotated once.
    until(lambda: rig.writes("pods") >= len(nodes), 600)
    before, cpu, idle, received = requests(rig), 0.0, 0.0, {True: [], False: []}
    for edit in range(EDITS):
        had, began, used = [node.received for node in nodes], time.monotonic(), api_server_seconds(rig)
        rig.edit(edit, f"/edit-{edit}")
        until(lambda old=config_hash: all(node.hash != old for node in nodes), 600)
        cpu += api_server_seconds(rig) - used
        seconds, config_hash = time.monotonic() - began, await_loaded(rig, config_hash)
        for node, old in zip(nodes, had, strict=True):
            received[f"team-{edit}" in node.namespaces].append(node.received - old)
        used = api_server_seconds(rig)
        time.sleep(seconds)
        idle += api_server_seconds(rig) - used
    operator.child.kill()
    show(
        in_parts=in_parts,
        requests_per_edit={name: count / EDITS for name, count in sorted((requests(rig) - before).items())},
        mib_per_edit=sum(received[True] + received[False]) / EDITS / 2**20,
        kib_for_a_node_with_its_pods=mean(received[True]) / 1024,
        kib_for_another_node=mean(received[False]) / 1024,
        api_server_cpu_ms=(cpu - idle) / EDITS * 1000,
    )


def api_server_seconds(rig):
    [process] = (each for each in psutil.Process().children() if "kube-apiserver" in each.name())
    return sum(process.cpu_times()[:2])


async def measure(rig, count, monitors, in_parts):
    nodes = [SimulatedNode(number) for number in range(count)]
    servers = [await node.serve() for node in nodes]
    await asyncio.to_thread(create_pods, rig, [server.sockets[0].getsockname()[1] for server in servers])
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=rig.plane.api.tls, limit=0),
        headers={"Authorization": f"Bearer {rig.plane.token('admin')}"},
        timeout=aiohttp.ClientTimeout(),
    ) as session:
        watches = []
        for node in nodes:
            for query in (queries := node.queries(in_parts)):
                url = rig.plane.url + WATCH + urlencode(query)
                watches.append(asyncio.create_task(node.watch(session, url, query is queries[-1])))
            await asyncio.sleep(0.01)
        await asyncio.to_thread(run_edits, rig, nodes, monitors, in_parts)
        for watch in watches:
            watch.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--monitors", type=int, default=10_000)
    options = parser.parse_args()
    most_files = getrlimit(RLIMIT_NOFILE)[1]
    setrlimit(RLIMIT_NOFILE, (most_files, most_files))
    for in_parts in (False, True):
        with rig_with(options.monitors, in_parts=in_parts) as rig:
            asyncio.run(measure(rig, options.nodes, options.monitors, in_parts))


if __name__ == "__main__":
    main()
