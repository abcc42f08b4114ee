"""What a collector costs that loads every job: the memory and reload time of a real Prometheus 2.53 in agent mode.

The node has 30 pods. PROGRAMS_BIN can name another build of Prometheus: see e2e/programs/README.md.
"""

import argparse
import json
import re
import signal
import time
from statistics import median

import psutil
import yaml

from benchmarks.rig import OURS, monitor, rig_with, show, text_of
from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from promstage.sandbox.sample import create_pod
from tests.support.programs import PROMETHEUS_2
from tests.support.sample import SampleServer

PODS = 30


def local_config(rig, text):
    """What the reloader and a pod's service account would make of the config, less what Google's fork alone knows."""
    config = yaml.load(text.replace("$(NODE_NAME)", "node-1"), yaml.CSafeLoader)
    config.pop("google_cloud", None)
    for job in config["scrape_configs"]:
        job["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(rig.plane.kubeconfig())
    return yaml.dump(config, Dumper=yaml.CSafeDumper)


def measure(command, jobs, more_crds=None):
    with rig_with(jobs, more_crds) as rig, SampleServer() as sample:
        for number in range(PODS):
            meta = monitor(number * 4 % jobs + 1)["metadata"]
            labels = {"app": meta["name"], **{f"example.com/label-{n}": "value" for n in range(8)}}
            create_pod(
                rig.plane, sample.port, name=f"pod-{number}", namespace=meta["namespace"], node="node-1", labels=labels
            )
        arrivals, operator = rig.arrivals(), rig.start(command)
        arrivals.first(lambda stored: text_of(stored).count("PodMonitoring/") >= jobs)
        operator.child.kill()
        return run_prometheus(rig.plane, local_config(rig, text_of(rig.config())))


def run_prometheus(plane, config):
    file, address = plane.directory / "collector.yaml", f"127.0.0.1:{free_port()}"
    file.write_text(config)
    flags = [f"--config.file={file}", f"--web.listen-address={address}", f"--storage.agent.path={plane.directory}/wal"]
    program = PROMETHEUS_2.server
    child = plane.spawn("prometheus", [program, "--enable-feature=agent", "--log.format=json", *flags])
    api, process = Client(f"http://{address}"), psutil.Process(child.pid)
    plane.await_ready("prometheus", child, lambda: api.answers("/-/ready"))
    time.sleep(20)  # Discovery hands over its first targets after 5 s.
    targets = len(api.json("GET", "/api/v1/targets?state=active")["data"]["activeTargets"])
    resident, cpu = process.memory_info().rss / 2**20, sum(process.cpu_times()[:2])
    for _ in range(3):
        child.send_signal(signal.SIGHUP)
        time.sleep(12)
    return {
        "targets": targets,
        "resident_mib": resident,
        "after_reloads_mib": process.memory_info().rss / 2**20,
        "reload_s": median(list(load_seconds(plane.directory / "prometheus.log"))[1:]),
        "cpu_per_reload_s": (sum(process.cpu_times()[:2]) - cpu) / 3,
    }


def load_seconds(log):
    for line in map(json.loads, log.read_text().splitlines()):
        if "totalDuration" in line:
            number, unit = re.fullmatch(r"([\d.]+)(ms|s)", line["totalDuration"]).groups()
            yield float(number) / (1000 if unit == "ms" else 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[100, 1000, 5000])
    parser.add_argument("--peer", help="the command of another operator, whose config is measured too")
    parser.add_argument("--peer-crds", help="a file of further CRDs that it needs")
    options = parser.parse_args()
    for jobs in options.jobs:
        show(config="promstage", jobs=jobs, **measure(f"{OURS} --collector=prometheus --prometheus-version=2", jobs))
        if options.peer:
            show(config="peer", jobs=jobs, **measure(options.peer, jobs, options.peer_crds))


if __name__ == "__main__":
    main()
