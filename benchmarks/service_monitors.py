"""The first config and one edit with 1,000 ServiceMonitors, each with its Service, beside prometheus-operator."""

import argparse
import shlex
import time
from base64 import b64decode
from pathlib import Path
from statistics import median

from benchmarks.rig import OURS, rig_with, service, service_monitor, show, text_of
from benchmarks.scale import CHANGES
from monitoring.common.gzipped import unpacked
from promstage.sandbox.ports import free_port
from tests.support.objects import resource
from tests.support.world import path_of

SELECTORS = {"serviceMonitorSelector": {}, "serviceMonitorNamespaceSelector": {}}
PROMETHEUS = resource("monitoring.coreos.com/v1", "Prometheus", "gmp-system", "peer", spec=SELECTORS)


def peers_text(secret):
    return unpacked(b64decode(secret.get("data", {}).get("prometheus.yaml.gz", ""))).decode()


def measure(count, peer, peer_crds):
    def is_whole(stored):
        jobs[stored["metadata"]["name"]] = text(stored).lower().count("servicemonitor/team-")
        return sum(jobs.values()) >= count and (peer or "collector.version" in jobs)

    def one_change(number):
        edited, began = service_monitor(number * 41 % count, path=f"/change-{number}/"), time.perf_counter()
        rig.send("PATCH", path_of(edited), {"spec": edited["spec"]})
        seconds = arrivals.first(lambda stored: f"/change-{number}/" in text(stored)) - began
        operator.await_rest()
        return seconds

    jobs, text = {}, peers_text if peer else text_of
    with rig_with(0, in_parts=True) as rig:
        rig.read_coreos_kinds(peer_crds and Path(peer_crds).read_text())
        rig.create([PROMETHEUS] if peer else [])
        rig.create(make(number) for number in range(count) for make in (service, service_monitor))
        arrivals, began = rig.arrivals("prometheus-peer", "secrets") if peer else rig.arrivals(""), time.perf_counter()
        peers_flags = [f"--web.listen-address=127.0.0.1:{free_port()}"]
        operator = rig.spawn([*shlex.split(peer), *peers_flags]) if peer else rig.start(OURS, "--collector=prometheus")
        first_config = arrivals.first(is_whole) - began
        time.sleep(5)
        operator.await_rest()
        cpu = operator.cpu_seconds()
        change = median(map(one_change, range(CHANGES)))
        cpu = (operator.cpu_seconds() - cpu) / CHANGES
        return {
            "first_config_s": first_config,
            "change_ms": change * 1000,
            "cpu_ms": cpu * 1000,
            "peak_mib": operator.peak_mib(),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--monitors", type=int, default=1000)
    parser.add_argument("--peer", help="the command of prometheus-operator")
    parser.add_argument("--peer-crds", help="a file of all its CRDs")
    options = parser.parse_args()
    show(operator="promstage", **measure(options.monitors, None, options.peer_crds))
    if options.peer:
        show(operator="peer", **measure(options.monitors, options.peer, options.peer_crds))
