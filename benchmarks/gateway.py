"""What the gateway adds to a query, beside Thanos Query alone and beside another proxy in front of the same Query."""

import argparse
import json
import shlex
import statistics
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import psutil

from benchmarks.rig import show
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.gateway.pod import FORM, Gateway
from tests.store.api import SECOND, now, page
from tests.store.pods import QUERY
from tests.support.plane import AuditedPlane
from tests.support.waiting import until
from tests.support.world import World, install_crds

END = now() // SECOND
RANGE = {"start": END - 1800, "end": END, "step": 15}
# A number in place of NEW makes a selector that the gateway has not seen, and whose series it must count.
CASES = {
    "instant": ("query", 'sum by (pod) (rate(requests_total{SCOPE,code!="0"}[5m]))', {"time": END}),
    "instant, new selector": ("query", 'sum by (pod) (rate(requests_total{SCOPE,code!="NEW"}[5m]))', {"time": END}),
    "range": ("query_range", 'rate(requests_total{SCOPE,code!="0"}[5m])', RANGE),
}


def fill(api):
    """Twenty namespaces have 100 series each, with half an hour of samples."""
    series = [
        {
            "__name__": "requests_total",
            "namespace": f"team-{n // 100}",
            "pod": f"web-{n // 5 % 20}",
            "code": f"20{n % 5}",
        }
        for n in range(2000)
    ]
    for age in range(1800, -1, -30):
        assert api.write([(each, (END - age) * SECOND, 1800 - age) for each in series]) == 200
    until(lambda: api.query("requests_total"))


class Way:
    """One way to the store, on one connection. `scope` is the matcher that it needs in each selector."""

    def __init__(self, port, prefix="", suffix="", token="", scope='pod!=""', process=None):
        self._connection, self._path = HTTPConnection("127.0.0.1", port), f"{prefix}/api/v1/{{}}{suffix}"
        self._headers, self._scope = FORM | {"Authorization": f"Bearer {token}"}, scope
        self.process = process and psutil.Process(process.pid)

    def ask(self, api, query, times, number):
        body = urlencode({"query": query.replace("SCOPE", self._scope).replace("NEW", f"new-{number}"), **times})
        start = time.perf_counter()
        self._connection.request("POST", self._path.format(api), body, self._headers)
        answer = self._connection.getresponse().read()
        return time.perf_counter() - start, answer

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2]) if self.process else 0


def measure(ways, case, rounds):
    """The ways take turns, so that each sees the same load."""
    seconds, cpu = {name: [] for name in ways}, {name: way.cpu_seconds() for name, way in ways.items()}
    for number in range(rounds):
        answers = []
        for name, way in ways.items():
            taken, answer = way.ask(*CASES[case], number)
            seconds[name].append(taken)
            answers.append(answer)
        if not number:
            results = [sorted(map(json.dumps, json.loads(each)["data"]["result"])) for each in answers]
            assert results[0] and all(each == results[0] for each in results)
    for name, way in ways.items():
        show(
            case=case,
            way=name,
            answer_kib=len(answers[0]) / 1024,
            median_ms=statistics.median(seconds[name]) * 1000,
            added_ms=(statistics.median(seconds[name]) - statistics.median(seconds["Query alone"])) * 1000,
            p99_ms=statistics.quantiles(seconds[name], n=100)[-1] * 1000,
            cpu_ms=(way.cpu_seconds() - cpu[name]) / rounds * 1000,
            memory_mib=way.process.memory_info().rss / 2**20 if way.process else 0,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500)
    peer_help = (
        "a proxy that takes the parameter namespace; {upstream} stands for Query's URL, and {listen} for its own"
    )
    parser.add_argument("--peer", metavar="COMMAND", help=peer_help)
    options = parser.parse_args()
    with AuditedPlane() as plane, closing(Processes()) as processes:
        install_crds(plane)
        with Gateway(World(plane), processes) as gateway:
            pods, token = gateway.pods, gateway.member("team-0", "view").token
            fill(pods.api)
            ways = {
                "Query alone": Way(pods.port(QUERY, 10902), scope='pod!="",namespace="team-0"'),
                "gateway": Way(
                    pods.port(QUERY, 9090), "/namespaces/team-0", token=token, process=pods.children(QUERY)[0]
                ),
            }
            if options.peer:
                port = free_port()
                command = options.peer.format(upstream=pods.url(QUERY, 10902), listen=f"127.0.0.1:{port}")
                ways["peer"] = Way(
                    port, suffix="?namespace=team-0", process=processes.spawn("peer", shlex.split(command))
                )
                until(lambda: page(f"http://127.0.0.1:{port}/")[0])
            for case in CASES:
                measure(ways, case, options.rounds)


if __name__ == "__main__":
    main()
