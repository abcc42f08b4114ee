"""A Prometheus that scrapes the components' processes with the chart's own jobs."""

import json
import re
import subprocess
from functools import cache

import yaml

from promstage.sandbox.ports import free_port
from tests.monitoring.build import job, pods
from tests.store.api import StoreApi, page
from tests.support.programs import PROMETHEUS_3, ROOT
from tests.support.waiting import until

JOBS = yaml.safe_load((ROOT / "chart/files/own-metrics.yaml").read_text())
_GROUPS = yaml.safe_load((ROOT / "chart/files/alerts.yaml").read_text())["groups"]
ALERTS = {rule["alert"]: rule["expr"] for rule in _GROUPS[1]["rules"]}
"""The expression of each alert on the components' metrics."""


@cache
def chart(*values):
    files = [f"--values={ROOT}/chart/values-{name}.yaml" for name in ("complete", "ha")]
    settings = [f"--set={each}" for each in ("cluster=clu", "store.objectStorage.secret=bucket", *values)]
    return subprocess.check_output(["helm", "template", ROOT / "chart", *files, *settings], text=True)


def monitors(*values):
    objects = filter(None, yaml.load_all(chart(*values), yaml.CSafeLoader))
    return {each["metadata"]["name"]: each for each in objects if each["kind"] == "PodMonitoring"}


def metrics_in(expression):
    return set(re.findall(r"(\w+)\{", expression))


class Scraper:
    """`targets` has, for some of the chart's jobs, the port of each pod on loopback."""

    def __init__(self, processes, targets):
        config, address = processes.directory / "scraper.yaml", f"127.0.0.1:{free_port()}"
        config.write_text(json.dumps({"scrape_configs": [_on_loopback(*each) for each in targets.items()]}))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={config.with_suffix('')}"]
        flags += [f"--web.listen-address={address}", "--scrape.discovery-reload-interval=100ms"]
        processes.spawn("scraper", [PROMETHEUS_3.server, *flags])
        self._api, self._jobs = StoreApi(f"http://{address}"), list(targets)
        until(lambda: page(f"{self._api.url}/-/ready")[0] == 200)

    def query(self, expression):
        return self._api.query(expression)

    def await_listed_metrics(self):
        def missing():
            found = {(each["metric"]["job"], each["metric"]["__name__"]) for each in self.query('{job=~".+"}')}
            return {(name, metric) for name in self._jobs for metric in JOBS[name]["metrics"]} - found

        try:
            until(lambda: not missing())
        except AssertionError:
            assert missing() == set()

    def true_alerts(self):
        """The alerts whose expression has a result. promtool's tests cover how long each must last."""
        return {name for name, expression in ALERTS.items() if self.query(expression)} - {"PromstagePodDown"}


def _on_loopback(name, ports):
    rendered = job(pods(*monitors()[name]["spec"]["endpoints"], name=name, namespace="gmp-system"))
    labels = {"namespace": "gmp-system", "cluster": "clu"}
    return {
        "job_name": name,
        "scrape_interval": "1s",
        "metrics_path": rendered["metrics_path"],
        "metric_relabel_configs": rendered["metric_relabel_configs"],
        "static_configs": [
            {"targets": [f"127.0.0.1:{port}"], "labels": labels | {"pod": pod}} for pod, port in ports.items()
        ],
    }
