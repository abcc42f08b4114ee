"""The collector's pod, as processes on loopback."""

import json
import re
import sys
from pathlib import Path

from monitoring.common.digest import hash_of_lines
from promstage.sandbox.client import Client, RequestError
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from tests.sandbox.waiting import until

SIDECAR = Path(sys.executable).with_name("promstage-sidecar")


def hash_of(config):
    return hash_of_lines(config.splitlines(keepends=True))


def peak_memory(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


class Pod:
    def __init__(self, processes):
        self.processes = processes
        self.source = processes.directory / "volume"
        self.output = processes.directory / "config.yaml"
        self.sidecar_port, self.collector_port, self.spool_port = free_port(), free_port(), free_port()
        self.sidecar = Client(f"http://127.0.0.1:{self.sidecar_port}")
        self.collector = Client(f"http://127.0.0.1:{self.collector_port}")
        project(self.source, {})

    def publish(self, config, key="config.yaml", **secrets):
        project(self.source, {key: config, **secrets})

    def spawn_sidecar(self, *flags, node="node-a"):
        argv = [
            SIDECAR,
            f"--source={self.source}",
            f"--output={self.output}",
            f"--listen=127.0.0.1:{self.sidecar_port}",
            f"--collector-url={self.collector.url}",
            f"--spool-listen=127.0.0.1:{self.spool_port}",
            "--min-reload-interval=0",
        ]
        return self.processes.spawn("sidecar", [*argv, *flags], {"NODE_NAME": node})

    def once(self, *flags, node="node-a"):
        return self.spawn_sidecar("--once", *flags, node=node).wait()

    def start_sidecar(self, *flags, node="node-a"):
        sidecar = self.spawn_sidecar(*flags, node=node)
        self.processes.await_ready(
            "sidecar", sidecar, lambda: self.sidecar.answers("/healthz") and self.output.exists()
        )
        return sidecar

    def status(self):
        return self.sidecar.json("GET", "/status")

    def await_status(self, **wanted):
        until(lambda: wanted.items() <= self.status().items())

    def await_error(self, text):
        until(lambda: text in (self.status()["error"] or ""))

    def log(self):
        return (self.processes.directory / "sidecar.log").read_text()

    def signals(self):
        return [line for line in map(json.loads, self.log().splitlines()) if line["message"] == "sent SIGHUP"]

    def running_config(self):
        try:
            return self.collector.json("GET", "/api/v1/status/config")["data"]["yaml"]
        except RequestError:
            return ""
