"""Objects of prometheus-operator's kinds in few words, and the targets that their jobs find."""

import json
from dataclasses import dataclass, replace

from monitoring.manifests.bundle import Bundle
from monitoring.manifests.offline import render_bundle
from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob
from tests.monitoring.build import STOCK, load
from tests.support.objects import operator_config, resource

TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"
CA = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"
WEB = {"app": "web"}


def coreos(kind, name="m", namespace="shop", labels=None, **spec):
    version = "v1alpha1" if kind == "ScrapeConfig" else "v1"
    obj = resource(f"monitoring.coreos.com/{version}", kind, namespace, name, spec=spec)
    obj["metadata"]["labels"] = labels or {}
    return obj


def service_monitor(*endpoints, **more):
    endpoints = list(endpoints) or [{"port": "prom"}]
    return coreos("ServiceMonitor", **{"selector": {"matchLabels": WEB}, "endpoints": endpoints, **more})


def pod_monitor(*endpoints, **more):
    endpoints = list(endpoints) or [{"port": "metrics"}]
    return coreos("PodMonitor", **{"selector": {"matchLabels": WEB}, "podMetricsEndpoints": endpoints, **more})


def probe(**more):
    targets = {"staticConfig": {"static": ["https://shop.example"]}}
    return coreos("Probe", **{"prober": {"url": "blackbox:9115"}, "targets": targets, **more})


def scrape_config(**more):
    return coreos("ScrapeConfig", **{"staticConfigs": [{"targets": ["db.example:9187"]}], **more})


def service(*ports, name="web", namespace="shop", labels=WEB, annotations=None, **spec):
    ports = list(ports) or [{"name": "prom", "port": 80, "targetPort": "metrics"}]
    obj = resource("v1", "Service", namespace, name, spec={"selector": {"pods": "web"}, "ports": ports, **spec})
    obj["metadata"] |= {"labels": labels, "annotations": annotations or {}}
    return obj


def pod(name="web-0", namespace="shop", ports=None, labels=None, annotations=None, **status):
    ports = {"http": 8080, "metrics": 9090} if ports is None else ports
    container = {"name": "main", "image": "app", "ports": [{"name": k, "containerPort": v} for k, v in ports.items()]}
    status = {"phase": "Running", "podIP": "10.0.0.7", "conditions": [{"type": "Ready", "status": "True"}], **status}
    obj = resource("v1", "Pod", namespace, name, spec={"nodeName": "node-a", "containers": [container]}, status=status)
    obj["metadata"] |= {"labels": labels or {**WEB, "pods": "web"}, "annotations": annotations or {}}
    return obj


def config(trusted=(), annotations=False, selector=None, **more):
    sources = {
        "prometheusOperator": {"enabled": True, "selector": selector or {}},
        "annotations": {"enabled": annotations},
        "trustedNamespaces": list(trusted),
    }
    return operator_config(sources=sources, exports=[{"url": "http://store.example/write"}], **more)


@dataclass
class Result:
    text: str
    errors: list
    warnings: list

    @property
    def jobs(self):
        return load(self.text)["scrape_configs"] or []

    @property
    def job(self):
        assert not self.errors
        [only] = self.jobs
        return only

    def targets(self, *pods):
        """The URL and the labels of each target, as a collector without the sidecar's help finds them."""
        assert not self.errors
        found = (each for job in self.jobs for obj in pods for each in ScrapeJob(job).targets(Candidate.of_pod(obj)))
        return sorted(((each.url, each.labels) for each in found), key=str)

    def urls(self, *pods):
        return [url for url, _ in self.targets(*pods)]

    def labels(self, obj=None):
        [(_, labels)] = self.targets(obj or pod())
        return labels


def render(*objects, output="nodes", **flags):
    """An OperatorConfig among `objects` replaces the one that turns the source on and trusts nobody."""
    bundle, has_config = Bundle("default", "gmp-public"), any(obj["kind"] == "OperatorConfig" for obj in objects)
    for obj in objects if has_config else (config(), *objects):
        bundle.read("a.json", json.dumps(obj).encode())
    rendering = render_bundle(bundle, replace(STOCK, **flags), output)
    text = rendering.stored.config.jobs_file.text().decode() if rendering.stored else ""
    by_severity = [[each.text for each in rendering.remarks if each.severity == name] for name in ("error", "warning")]
    return Result(text, *by_severity)
