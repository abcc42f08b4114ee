"""Pods and configs for the tests of a node's own jobs."""

import gzip
from dataclasses import replace

from monitoring.node.pods import Pod
from promstage.sidecar.node_config import Narrower
from tests.monitoring.build import STOCK, load, package, pods

GZIP = {"features": {"config": {"compression": "gzip"}}}
OTEL = replace(STOCK, collector="otel")
METRICS = [{"name": "app", "image": "app", "ports": [{"name": "metrics", "containerPort": 9090}]}]


def app_pod(app, namespace="shop", *, name=None, node="node-a", containers=METRICS, **spec):
    metadata = {"namespace": namespace, "name": name or app, "labels": {"app": app}}
    spec = {"nodeName": node, "containers": containers, **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def app_monitor(app, namespace="shop", **endpoint):
    return pods(endpoint, name=app, namespace=namespace, selector={"matchLabels": {"app": app}})


def stored(monitors, config=GZIP, options=STOCK):
    """The bytes that the ConfigMap would hold, and their hash."""
    made = package(monitors, config, options)
    return made.files[0].content(), made.config_maps[0].hash


def narrowed(content, objects, narrower=None):
    return (narrower or Narrower()).narrow(content, tuple(map(Pod.of, objects)))


def jobs_in(text):
    config = load(gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text)
    scraper = config["receivers"]["prometheus"]["config"] if "receivers" in config else config
    return {job["job_name"]: job for job in scraper["scrape_configs"] or () if job["job_name"] != "idle"}


def apps_in(text):
    return sorted(name.split("/")[-2] for name in jobs_in(text))
