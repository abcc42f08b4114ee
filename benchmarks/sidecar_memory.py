"""The sidecar's peak resident memory while it unpacks a config and has a real Prometheus reload. Linux only.

.venv/bin/python benchmarks/sidecar_memory.py
"""

import gzip
import re
import sys
import time
from contextlib import closing
from pathlib import Path

from promstage.sandbox.client import Client
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from promstage.sandbox.programs import program

# Comments, so that Prometheus can load the largest config too. They cost the sidecar what rules would.
LINE = b'# - {"source_labels":["__meta_kubernetes_pod_node_name"],"regex":"$(NODE_NAME)","action":"keep"}\n'
PAGE = (b"#\n" + LINE * 700)[: 64 * 1024 - 1] + b"\n"


def measure(processes: Processes, pages: int) -> str:
    volume, output = processes.directory / "volume", processes.directory / "config.yaml"
    listen, web = (f"127.0.0.1:{free_port()}" for _ in range(2))
    client = Client(f"http://{listen}")
    project(volume, {})
    flags = [f"--source={volume}", f"--output={output}", f"--listen={listen}", f"--collector-url=http://{web}"]
    sidecar = processes.spawn("sidecar", [sys.executable, "-m", "promstage.sidecar", *flags], {"NODE_NAME": "node-a"})
    processes.await_ready("sidecar", sidecar, output.exists)
    flags = [
        f"--config.file={output}",
        f"--web.listen-address={web}",
        f"--storage.tsdb.path={processes.directory}/data",
    ]
    processes.spawn("prometheus", [program("prometheus"), *flags], {})
    processes.await_ready("sidecar", sidecar, lambda: Client(f"http://{web}").answers("/-/ready"))

    started = time.monotonic()
    project(volume, {"config.yaml": gzip.compress(PAGE) * pages})
    processes.await_ready("sidecar", sidecar, lambda: client.json("GET", "/status")["written"])
    seconds = time.monotonic() - started
    processes.await_ready("sidecar", sidecar, lambda: client.json("GET", "/status")["loaded"])
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{sidecar.pid}/status").read_text())[1])
    return (
        f"{pages * len(PAGE) / 2**20:7.2f} MiB config: peak {peak / 1024:.1f} MiB resident, written in {seconds:.2f} s"
    )


if __name__ == "__main__":
    for pages in (1, 2048):
        with closing(Processes()) as processes:
            print(measure(processes, pages))
