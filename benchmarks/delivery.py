"""How long it takes from `kubectl apply` of a PodMonitoring until a collector has loaded its job.

It changes the values of the release that the end-to-end tests leave installed:

    e2e/kind.sh up
    e2e/kind.sh test e2e/test_scraping.py -k prometheus3
    e2e/kind.sh exec .venv/bin/python -m benchmarks.delivery
"""

import argparse
import json
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from e2e.cluster import Cluster
from e2e.collector_reports import collector_reports
from e2e.release import Release
from e2e.shop import NAMESPACE, Shop
from e2e.waiting import eventually

POLL_SECONDS = 0.05
# Longer than the operator and the sidecar hold back one change after another, so that each sample stands alone.
QUIET_SECONDS = 10
# The kubelet refreshes volumes on a cycle of 60 to 90 s. A fixed pause would meet it at the same point each time.
KUBELET_CYCLE_SECONDS = 60
WAYS = {
    "watched": {},
    "annotated": {"daemonSet.ownJobsOnly": False},
    "plain": {"daemonSet.ownJobsOnly": False, "operator.annotateCollectors": False},
}


def deliver(cluster: Cluster, get: Callable[[str], bytes], name: str) -> float:
    """Seconds until Prometheus itself, not the sidecar or the operator, shows the job in its config."""

    def loaded() -> None:
        assert f"PodMonitoring/{NAMESPACE}/{name}/metrics".encode() in get("/api/v1/status/config")

    start = time.perf_counter()
    Shop(cluster).monitor(name, {"port": "metrics", "interval": "1m"}, app="agent")  # This app has a pod on every node.
    eventually(loaded, pause=POLL_SECONDS)
    return time.perf_counter() - start


def measure(release: Release, way: str, samples: int) -> None:
    release.await_rollout()
    release.await_loaded()
    seconds = []
    with collector_reports(release.cluster, "daemonset/collector") as get:
        for number in range(samples):
            time.sleep(random.uniform(0, KUBELET_CYCLE_SECONDS) if way == "plain" else QUIET_SECONDS)
            seconds.append(deliver(release.cluster, get, f"{way}-{number}"))
    Shop(release.cluster).delete_monitors()
    listed = " ".join(f"{each:.2f}" for each in sorted(seconds))
    print(f"{way}: median {statistics.median(seconds):.2f} s of {len(seconds)} samples: {listed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS), help="plain takes a minute a sample")
    parser.add_argument("--samples", type=int, default=5)
    options = parser.parse_args()
    release = Release(Cluster(Path(os.environ["KUBECONFIG"])), {})
    release.values = json.loads(
        release.cluster.run("helm", "get", "values", "promstage", "-n", "default", "-o", "json")
    )
    for way in options.ways:
        with release.changed(WAYS[way]):
            measure(release, way, options.samples)


if __name__ == "__main__":
    main()
