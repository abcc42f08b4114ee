"""What a node's whole pod costs, beside a Prometheus agent with its default settings and, with --vmagent, vmagent.

All run at the same time, scrape the same targets, and write to a receiver that only counts. PROGRAMS_BIN should name a
build of Prometheus with every package optimized: see e2e/programs/README.md.
"""

import argparse
import gzip
import json
import random
import time
from collections import Counter
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psutil
from cramjam import snappy

from benchmarks.rig import show
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from promstage.sandbox.sample import create_pod
from tests.collectors.chart_pod import NODES, ChartPod, collectors_access
from tests.collectors.node import NODE, PROM3
from tests.monitoring.build import pods, text
from tests.support.plane import AuditedPlane
from tests.support.programs import PROMETHEUS_3

TARGETS, INTERVAL, WARM_UP = 30, 5, 40
NAMES = [f"app-{number}" for number in range(TARGETS)]


def page(series, step):
    """Half of the series are counters that move, and the others stay as they are."""
    chance, lines = random.Random(step), []
    for number in range(series):
        name, rest = f"http_server_metric_{number // 200}_total", number % 200
        lines += [f"# HELP {name} A metric of the benchmark.\n# TYPE {name} counter\n"] * (not rest)
        value = number * 1000 + (step * 100 + chance.randrange(100)) * (number % 2)
        lines.append(f'{name}{{code="{200 + rest % 5}",handler="/api/v1/path-{rest // 5}",method="GET"}} {value}\n')
    return "".join(lines).encode()


def serve(series, received):
    """One server is every target, and the receiver. The path of a write names its sender."""
    pages = [(plain, gzip.compress(plain)) for step in range(4) for plain in [page(series // TARGETS, step)]]

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            is_gzip = "gzip" in self.headers.get("Accept-Encoding", "")
            headers = {"Content-Type": "text/plain; version=0.0.4"} | ({"Content-Encoding": "gzip"} if is_gzip else {})
            self.reply(200, headers, pages[int(time.time()) // INTERVAL % len(pages)][is_gzip])

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received[self.path[1:]] += bytes(snappy.decompress_raw(body)).count(b"\x08__name__")
            received[self.path[1:], "bytes"] += len(body)
            self.reply(204, {}, b"")

        def reply(self, status, headers, body):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # The senders are killed at the end.
    Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def config(url):
    endpoint = {"interval": f"{INTERVAL}s"}
    monitors = [pods(endpoint, name=app, namespace="default", selector={"matchLabels": {"app": app}}) for app in NAMES]
    return text(monitors, {"exports": [{"url": url}]}, PROM3.options)


def static_config(port):
    """The same targets with the same labels, for the programs that run without promstage."""

    def job(name):
        labels = {"cluster": "prod", "namespace": "default", "pod": name, "container": "app"}
        targets = [{"targets": [f"127.0.0.1:{port}"], "labels": labels | {"instance": f"{name}:metrics"}}]
        return {"job_name": name, "scrape_interval": f"{INTERVAL}s", "static_configs": targets}

    return {"scrape_configs": list(map(job, NAMES))}


def start_prometheus(processes, port):
    file = processes.directory / "alone.json"
    file.write_text(json.dumps(static_config(port) | {"remote_write": [{"url": f"http://127.0.0.1:{port}/alone"}]}))
    flags = [f"--config.file={file}", f"--storage.agent.path={processes.directory}/alone"]
    flags.append(f"--web.listen-address=127.0.0.1:{free_port()}")
    return processes.spawn("alone", [PROMETHEUS_3.server, "--agent", *flags])


def start_vmagent(processes, program, port):
    file = processes.directory / "vmagent.json"
    file.write_text(json.dumps(static_config(port)))
    flags = [f"-promscrape.config={file}", f"-remoteWrite.tmpDataPath={processes.directory}/vmagent"]
    flags += [f"-remoteWrite.url=http://127.0.0.1:{port}/vmagent", "-remoteWrite.forcePromProto"]
    return processes.spawn("vmagent", [program, *flags, f"-httpListenAddr=127.0.0.1:{free_port()}"])


def start_pod(stack, plane, port):
    pod = ChartPod(stack.enter_context(closing(Processes())), plane, PROM3, NODES, is_quick=False)
    pod.publish(config(f"http://127.0.0.1:{port}/pod"))
    return pod.start()


def probe(pod, second):
    """What the kubelet and the operator ask of the pod."""
    for container in pod.running:
        for kind, period in (("readinessProbe", 5), ("livenessProbe", 10)):
            assert second % period or pod.passes(container, kind)
    for path, period in (("/status", 15), ("/api/v1/targets?state=active", 10)):
        assert second % period or pod.report(path)[0] == 200


def measure(groups, pod, received, seconds):
    """`groups` has the processes of each sender."""
    time.sleep(WARM_UP)
    watched = {name: [psutil.Process(each.pid) for each in group] for name, group in groups.items()}
    every = [each for group in watched.values() for each in group]
    before, samples, started = {each: sum(each.cpu_times()[:2]) for each in every}, received.copy(), time.monotonic()
    memory = {each: [] for each in every}
    for second in range(seconds):
        probe(pod, second)
        for each in every:
            memory[each].append(each.memory_info().rss / 2**20)
        time.sleep(max(started + second + 1 - time.monotonic(), 0))
    for name, group in watched.items():
        cpu = [round((sum(each.cpu_times()[:2]) - before[each]) / seconds * 1000, 1) for each in group]
        mean = [round(sum(memory[each]) / seconds) for each in group]
        peak = max(map(sum, zip(*(memory[each] for each in group), strict=True)))
        rate = (received[name] - samples[name]) / seconds
        size = received[name, "bytes"] / received[name]
        show(
            sender=name,
            samples_a_second=round(rate),
            bytes_a_sample=size,
            millicores=cpu,
            mean_mib=mean,
            peak_mib=round(peak),
        )


def run(series, seconds, vmagent):
    received = Counter()
    port = serve(series, received)
    with ExitStack() as stack:
        plane = stack.enter_context(AuditedPlane())
        plane.api.json("POST", "/api/v1/namespaces", {"metadata": {"name": "gmp-system"}})
        stack.enter_context(collectors_access(plane, PROM3))
        for name in NAMES:
            create_pod(plane, port, name=name, node=NODE, labels={"app": name})
        pod = start_pod(stack, plane, port)
        groups = {"pod": list(pod.running.values()), "alone": [start_prometheus(plane, port)]}
        groups |= {"vmagent": [start_vmagent(plane, vmagent, port)]} if vmagent else {}
        show(series=series)
        measure(groups, pod, received, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, nargs="+", default=[60_000, 600_000])
    parser.add_argument("--seconds", type=int, default=300, help="300 includes one truncation of the pod's log")
    parser.add_argument("--vmagent", help="the path of vmagent")
    options = parser.parse_args()
    for count in options.series:
        run(count, options.seconds, options.vmagent)
