"""Alertmanager's memory when one namespace sends all the alerts that it has room for, and no receiver answers."""

import re
import socket
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from benchmarks.rig import show
from kube.mutual_tls import Identity
from promstage.sandbox.processes import Processes
from tests.alertmanager.pod import Pod
from tests.routes.objects import key, routes, webhook_receiver
from tests.routes.test_alertmanager import publish
from tests.routes.test_memory import firing

SECONDS = 40


def cases(url):
    """Each has the fields of a spec, and the bytes of each alert's annotation."""
    each_alone = {"receiver": "hook", "groupBy": ["..."], "groupWait": "0s", "groupInterval": "10s"}
    together = each_alone | {"groupBy": ["alertname"]}
    hook = [webhook_receiver(url)]
    text = "{{ range .Alerts }}" + "{{ .Annotations.description }}" * 200 + "{{ end }}"
    slack = [{"name": "hook", "slackConfigs": [{"apiURL": key("url"), "text": text}]}]
    return {
        "one webhook, one group": ({"route": together, "receivers": hook}, 100),
        "one webhook, a group for each alert": ({"route": each_alone, "receivers": hook}, 100),
        "one webhook, one group, 30 KB of text": ({"route": together, "receivers": hook}, 30_000),
        "100 routes, a group for each alert": (
            {"route": each_alone | {"routes": [{"continue": True}] * 100}, "receivers": hook},
            100,
        ),
        "100 routes, 30 KB of text": (
            {"route": together | {"routes": [{"continue": True}] * 100}, "receivers": hook},
            30_000,
        ),
        "a template that repeats 1 KB 200 times": ({"route": together, "receivers": slack}, 1000),
    }


def peak_mib(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def measure(spec, size, url):
    with closing(Processes()) as processes:
        pod = publish(Pod(processes), routes(**spec), url=url).start()
        client, taken = pod.client("alerts", Identity.EVALUATOR), 0
        for first in count(0, 30):
            alerts = [firing(number, text="x" * size) for number in range(first, first + 30)]
            causes = client.json("POST", "/api/v2/alerts", alerts)
            taken += causes.count("")
            if any(causes):
                break
        time.sleep(SECONDS)
        return {"alerts": taken, **{f"{name}_mib": peak_mib(pod.running[name]) for name in ("alertmanager", "sidecar")}}


def main():
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        for name, (spec, size) in cases(url).items():
            show(case=name, **measure(spec, size, url))


if __name__ == "__main__":
    main()
