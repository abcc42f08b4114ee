"""A collector and its sidecar as the chart runs them, but as processes on loopback, and a store to export to."""

import json
import re
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from monitoring.settings.options import Options
from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from tests.monitoring.build import text
from tests.sandbox.waiting import until
from tests.sidecar.pod import Pod, hash_of
from tests.support.programs import PROMETHEUS_2, PROMETHEUS_3, otelcol

NODE = "010"  # YAML would read this name as a number.
_DISCOVERY = re.compile(rb"^( +kubernetes_sd_configs: \[\{)", re.MULTILINE)
# The sidecar, not the collector, reads a client ID and a proxy's headers, and it knows where the volume is.
_FILE_OF_COLLECTOR = re.compile(rb'(?<!"client_id":")(?<!":\[")/etc/secrets/')


class Store:
    """A Prometheus that takes remote write and OTLP."""

    def __init__(self, processes):
        address, config = f"127.0.0.1:{free_port()}", processes.directory / "store.yaml"
        config.write_text("")
        argv = [
            PROMETHEUS_3.server,
            f"--config.file={config}",
            f"--web.listen-address={address}",
            f"--storage.tsdb.path={processes.directory / 'store'}",
            "--web.enable-remote-write-receiver",
            "--web.enable-otlp-receiver",
        ]
        self._api = Client(f"http://{address}")
        processes.await_ready("store", processes.spawn("store", argv, {}), lambda: self._api.answers("/-/ready"))
        self.address = address
        self.remote_write = {"url": f"{self._api.url}/api/v1/write"}
        self.otlp = {"url": f"{self._api.url}/api/v1/otlp/v1/metrics", "protocol": "otlp"}

    def query(self, promql):
        return self._api.json("GET", f"/api/v1/query?{urlencode({'query': promql})}")["data"]["result"]

    def samples(self, selector):
        """The values of the one series that matches, oldest first."""
        found = self.query(f"{selector}[1h]")
        assert len(found) <= 1, found
        return [float(value) for series in found for _, value in series["values"]]

    def await_scrapes(self, matchers, count=2):
        """Waits until the latest scrapes have succeeded. Once the second has arrived, all series of the first have."""
        until(lambda: self.samples(f"up{{{matchers}}}")[-count:] == [1] * count)


@dataclass(frozen=True)
class Program:
    name: str
    options: Options

    def __str__(self):
        return self.name

    def argv(self, pod):
        if self.options.collector == "otel":
            return [otelcol(), f"--config={pod.output}"]
        release = PROMETHEUS_3 if self.options.prometheus_version == 3 else PROMETHEUS_2
        return [
            release.server,
            release.agent_flag,
            f"--config.file={pod.output}",
            f"--storage.agent.path={pod.processes.directory / 'data'}",
            f"--web.listen-address=127.0.0.1:{pod.collector_port}",
            "--scrape.discovery-reload-interval=100ms",
        ]


PROM2 = Program("prometheus2", PROMETHEUS_2.options)
PROM3 = Program("prometheus3", PROMETHEUS_3.options)
OTEL = Program("otel", Options(collector="otel", cluster="prod"))


class Node:
    """Runs one program on the config that promstage renders. The label `cluster` tells its series from others."""

    def __init__(self, processes, plane, program, cluster):
        self.pod = Pod(processes)
        self.cluster = cluster
        self.options = replace(program.options, cluster=cluster)
        self.process = self.sidecar = None
        self.flags = []
        self._kubeconfig = plane.kubeconfig()
        self._program = program
        self._metrics_port = free_port()

    def publish(self, monitors, config, **secrets):
        """Start the collector on this config, or have the sidecar reload it."""
        self.publish_text(text(monitors, config, self.options), **secrets)

    def publish_text(self, config, **secrets):
        adapted = self._for_loopback(config)
        self.pod.publish(adapted, "collector.yaml" if self.options.collector == "otel" else "config.yaml", **secrets)
        if not self.process:
            self._start()
        self.pod.processes.await_ready("collector", self.process, lambda: self._was_signalled_for(adapted))

    def start_idle(self):
        """Start the OpenTelemetry Collector before any config is published."""
        assert self.pod.once("--collector=otel") == 0
        self.pod.output.write_bytes(self._for_loopback(self.pod.output.read_bytes()))
        self._start()
        self.pod.processes.await_ready("collector", self.process, lambda: self.pod.collector.answers("/"))

    def start_sidecar(self):
        self.sidecar = self.pod.start_sidecar(f"--collector={self._program.options.collector}", *self.flags, node=NODE)

    def _start(self):
        self.start_sidecar()
        self.process = self.pod.processes.spawn("collector", self._program.argv(self.pod), {"NODE_NAME": NODE})

    def _was_signalled_for(self, config):
        return hash_of(config) in [line["hash"] for line in self.pod.signals()]

    def _for_loopback(self, config):
        return for_loopback(config, self._kubeconfig, self.pod.source, self.pod.collector_port, self._metrics_port)


def for_loopback(config, kubeconfig, volume, health_port, metrics_port, *, is_quick=True):
    """Change what only a pod has: the service account, the volume's path, and fixed ports."""
    credentials = f'"kubeconfig_file":{json.dumps(str(kubeconfig))},'.encode()
    config = _DISCOVERY.sub(lambda match: match[1] + credentials, config)
    config = _FILE_OF_COLLECTOR.sub(bytes(volume) + b"/", config)
    config = config.replace(b'":13133"', b'"127.0.0.1:%d"' % health_port)
    config = config.replace(b'"port":8888', b'"port":%d' % metrics_port)
    if b"telemetry:" not in config:  # The idle config would take port 8888.
        config = config.replace(b"\nservice:\n", b"\nservice:\n  telemetry: {metrics: {level: none}}\n")
    if not is_quick:
        return config
    # Prometheus otherwise holds samples back for three seconds.
    return config.replace(b"  queue_config: {", b'  queue_config: {"batch_send_deadline":"200ms",')


def copied_certificate(files):
    """The collectors' certificate, as the operator copies it for an export to the built-in store."""
    return {f"secret_gmp-system_promstage-tls-collector_{key}": content for key, content in files.items()}
