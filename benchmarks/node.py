"""What a large cluster costs one node that has 30 scraped pods: the real operator, sidecar and Prometheus agent.

PROGRAMS_BIN can name other builds of Prometheus: see e2e/programs/README.md. It runs on Linux only, because Prometheus
gets its service account in a mount namespace, by `unshare`.
"""

import argparse
import re
import sys
import time
from pathlib import Path

import yaml

from benchmarks.rig import OURS, Operator, monitor, rig_with, service, service_monitor, show
from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.support.objects import OPERATOR_CONFIG, resource
from tests.support.programs import RELEASES
from tests.support.sample import SampleServer
from tests.support.world import path_of, until

PODS, EDITS, NODE = 30, 8, "node-1"
# Discovery hands over new targets every 5 s, so the work of an edit is done after this long.
SETTLE_SECONDS = 6
WITH_ACCOUNT = """mount -t tmpfs none /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@" """
# Every fourth monitor names a port by number, where the sample server does not listen.
LOCAL = [number for number in range(2 * PODS) if number % 4][:PODS]


class Node:
    def __init__(self, rig, release, sample):
        self._rig, self._release, self._sample = rig, release, sample
        folder = rig.plane.directory
        self.output, self._account, self._volume = folder / "config.yaml", folder / "account", folder / "volume"
        self._account.mkdir()
        self._volume.mkdir()
        (self._account / "token").write_text(rig.plane.token("admin"))
        (self._account / "ca.crt").write_bytes(rig.plane.ca_file.read_bytes())
        host, port = rig.plane.url.removeprefix("https://").split(":")
        self._env = {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port, "NODE_NAME": NODE}

    def add_pod(self, number):
        meta = monitor(number)["metadata"]
        container = {"name": "app", "image": "app", "ports": [{"name": "metrics", "containerPort": self._sample.port}]}
        pod = resource("v1", "Pod", meta["namespace"], meta["name"], spec={"nodeName": NODE, "containers": [container]})
        pod["metadata"]["labels"] = {"app": meta["name"], **{f"example.com/label-{n}": "value" for n in range(8)}}
        self._rig.create([pod])
        self._rig.send("PATCH", path_of(pod, "status"), {"status": {"phase": "Running", "podIP": "127.0.0.1"}})

    def start_sidecar(self, prometheus_port):
        flags = [f"--source={self._volume}", f"--output={self.output}", f"--listen=127.0.0.1:{free_port()}"]
        flags += [f"--collector-url=http://127.0.0.1:{prometheus_port}", f"--spool-listen=127.0.0.1:{free_port()}"]
        flags += ["--watch=gmp-system/collector", f"--service-account={self._account}"]
        flags += ["--parts=gmp-system/collector", f"--keys={self._volume.with_name('keys')}"]
        child = self._rig.plane.spawn(
            "sidecar", [Path(sys.executable).with_name("promstage-sidecar"), *flags], self._env
        )
        self._rig.plane.await_ready("sidecar", child, self.output.exists)
        return Operator(child)

    def start_prometheus(self, config, port):
        flags = [f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}"]
        flags += [self._release.agent_flag, f"--storage.agent.path={self._rig.plane.directory}/wal-{port}"]
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", WITH_ACCOUNT, self._account]
        child = self._rig.plane.spawn("prometheus", [*wrapper, self._release.server, *flags], self._env)
        self._rig.plane.await_ready("prometheus", child, lambda: Client(f"http://127.0.0.1:{port}").answers("/-/ready"))
        until(lambda: len(target_urls(port)) == PODS)
        time.sleep(3 * SETTLE_SECONDS)
        return Operator(child)

    def reloads(self):
        return (self._rig.plane.directory / "prometheus.log").read_text().count("Completed loading of configuration")


def target_urls(port):
    targets = Client(f"http://127.0.0.1:{port}").json("GET", "/api/v1/targets?state=active")["data"]["activeTargets"]
    return [target["scrapePool"] + target["scrapeUrl"] for target in targets]


def seconds_until_target(port, text, action):
    began = time.monotonic()
    action()
    while not any(text in url for url in target_urls(port)):
        time.sleep(0.25)
    return time.monotonic() - began


def floor_mib(node):
    """The peak of a Prometheus that is given the jobs of the 30 pods alone, and is never reloaded."""
    config, file = yaml.safe_load(node.output.read_text()), node.output.with_name("floor.yaml")
    jobs = config["scrape_configs"]
    config["scrape_configs"] = [job for job in jobs if int(re.search(r"service-(\d+)", job["job_name"])[1]) in LOCAL]
    file.write_text(yaml.safe_dump(config))
    prometheus = node.start_prometheus(file, free_port())
    peak = prometheus.peak_mib()
    end(prometheus.child)
    return peak


def measure(release, monitors, kind):
    def edit(number, path):
        edited = (monitor if kind == "PodMonitoring" else service_monitor)(number, path=path)
        rig.send("PATCH", path_of(edited), {"spec": edited["spec"]})

    def has_all_jobs():
        status = rig.send("GET", path_of(OPERATOR_CONFIG)).json().get("status", {})
        return status.get("monitors", {}).get("jobs") == monitors

    with rig_with(monitors if kind == "PodMonitoring" else 0, in_parts=True) as rig, SampleServer() as sample:
        if kind == "ServiceMonitor":
            rig.read_coreos_kinds()
            rig.create(make(number) for number in range(monitors) for make in (service, service_monitor))
        node, port = Node(rig, release, sample), free_port()
        for number in LOCAL:
            node.add_pod(number)
        rig.start(OURS, "--collector=prometheus", f"--prometheus-version={release.major}")
        until(has_all_jobs, 600)
        sidecar = node.start_sidecar(port)
        floor, prometheus = floor_mib(node), node.start_prometheus(node.output, port)

        reloads, cpu = node.reloads(), sidecar.cpu_seconds() + prometheus.cpu_seconds()
        for number in range(monitors - EDITS, monitors):
            edit(number, "/elsewhere")
            time.sleep(SETTLE_SECONDS)
        reloads, cpu = node.reloads() - reloads, sidecar.cpu_seconds() + prometheus.cpu_seconds() - cpu
        own_edit = seconds_until_target(port, "/own", lambda: edit(LOCAL[0], "/own"))
        time.sleep(SETTLE_SECONDS)
        new_pod = seconds_until_target(port, "/service-99/", lambda: node.add_pod(99))
        return {
            "prometheus_mib": prometheus.peak_mib(),
            "over_floor": prometheus.peak_mib() / floor,
            "sidecar_mib": sidecar.peak_mib(),
            "reloads_per_foreign_edit": reloads / EDITS,
            "cpu_per_foreign_edit_ms": 1000 * cpu / EDITS,
            "own_edit_to_target_s": own_edit,
            "new_pod_to_target_s": new_pod,
        }


def main():
    releases = {release.name: release for release in RELEASES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--monitors", type=int, nargs="+", default=[5000], help="each at least 200")
    parser.add_argument("--prometheus", nargs="+", choices=releases, default=list(releases))
    parser.add_argument("--kind", choices=["PodMonitoring", "ServiceMonitor"], default="PodMonitoring")
    options = parser.parse_args()
    for name in options.prometheus:
        for monitors in options.monitors:
            show(prometheus=name, monitors=monitors, **measure(releases[name], monitors, options.kind))


if __name__ == "__main__":
    main()
