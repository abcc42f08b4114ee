"""What the built-in store costs for a sample and for a series, beside plain Prometheus as the receiver."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import urllib3

from benchmarks.rig import show
from promstage.sandbox.processes import Processes
from tests.store.api import MINUTE, SECOND, WRITE_HEADERS, now, value_field, write_request
from tests.store.pods import PROXY, RECEIVES, StorePods
from tests.store.prometheus import start_prometheus
from tests.support.waiting import until

BATCH, SENDERS, ROUNDS = 2000, 4, 10
START = now() - 30 * MINUTE


def labels(number):
    """A pod has 1,000 series, of 50 metrics."""
    pod = number // 1000
    target = {"cluster": "prod", "namespace": f"team-{pod % 50}", "job": f"app-{pod % 200}", "container": "server"}
    target |= {
        "pod": f"app-{pod % 200}-7d9fdcdc45-{pod:05}",
        "instance": f"app-{pod % 200}-7d9fdcdc45-{pod:05}:metrics",
    }
    return target | {"__name__": f"http_metric_{number % 50}_total", "handler": f"/api/v1/path-{number // 50 % 20}"}


def send_round(api, bodies, number):
    """Each body is built once, and gets the round's time and value by a replacement of the same length."""
    first, current = value_field(START, 0), value_field(START + number * 15 * SECOND, number)

    def send(body):
        reply = pool.request("POST", f"{api.url}/api/v1/write", body.replace(first, current), headers=WRITE_HEADERS)
        assert reply.status < 300, reply.data

    with urllib3.PoolManager(maxsize=SENDERS, ssl_context=api.tls) as pool, ThreadPoolExecutor(SENDERS) as senders:
        list(senders.map(send, bodies))


def cpu_seconds(processes):
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def resident(processes):
    return sum(each.memory_info().rss for each in processes)


def measure(api, children, bodies):
    processes, series = [psutil.Process(child.pid) for child in children], len(bodies) * BATCH
    idle = peak = resident(processes)
    send_round(api, bodies, 0)
    cpu, started = cpu_seconds(processes), time.monotonic()
    for number in range(1, ROUNDS + 1):
        send_round(api, bodies, number)
        peak = max(peak, resident(processes))
    seconds, cpu = time.monotonic() - started, cpu_seconds(processes) - cpu
    until(lambda: api.query(f"sum(count_over_time(http_metric_0_total[1h])) == {series // 50 * (ROUNDS + 1)}"))
    return {
        "samples_per_s": series * ROUNDS / seconds,
        "cpu_s_per_million": cpu / (series * ROUNDS) * 1e6,
        "idle_mib": idle / 2**20,
        "peak_mib": peak / 2**20,
        "bytes_per_series": (peak - idle) / series,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    for series in options.series:
        batches = (range(first, first + BATCH) for first in range(0, series, BATCH))
        bodies = [write_request((labels(number), START, 0) for number in batch) for batch in batches]
        with closing(Processes()) as processes:
            child, api = start_prometheus(processes, processes.directory / "data")
            show(receiver="Prometheus", series=series, **measure(api, [child], bodies))
        # Three replicas on one machine take long, so they get only the smallest size.
        for replicas in (1, 3) if series == min(options.series) else (1,):
            with closing(Processes()) as processes:
                pods = StorePods(processes)
                pods.install(replicas=replicas)
                children = [child for pod in (PROXY, *RECEIVES[:replicas]) for child in pods.children(pod)]
                show(receiver=f"store, replicas={replicas}", series=series, **measure(pods.api, children, bodies))


if __name__ == "__main__":
    main()
