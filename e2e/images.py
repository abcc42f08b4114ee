"""The images that the tests run, each as REPOSITORY:TAG."""

from dataclasses import dataclass

from e2e.cluster import Object
from tests.support.programs import VERSIONS


@dataclass(frozen=True)
class Images:
    promstage: str = "localhost/promstage:e2e"
    first_release: str = "localhost/promstage:first-release"
    last_release: str = "localhost/promstage:last-release"
    prometheus2: str = f"docker.io/prom/prometheus:{VERSIONS['prometheus2']}"
    prometheus3: str = f"docker.io/prom/prometheus:{VERSIONS['prometheus3']}"
    otelcol: str = f"docker.io/otel/opentelemetry-collector-contrib:{VERSIONS['otelcol']}"
    thanos: str = f"quay.io/thanos/thanos:{VERSIONS['thanos']}"
    alertmanager: str = f"quay.io/prometheus/alertmanager:{VERSIONS['alertmanager']}"
    node_exporter: str = f"quay.io/prometheus/node-exporter:{VERSIONS['node-exporter']}"
    kube_state_metrics: str = f"registry.k8s.io/kube-state-metrics/kube-state-metrics:{VERSIONS['kube-state-metrics']}"
    # The chart does not install these two. The offline cluster has Debian's packages of the same versions.
    victoria_metrics: str = "docker.io/victoriametrics/victoria-metrics:v1.112.0"
    blackbox: str = "docker.io/prom/blackbox-exporter:v0.23.0"


def image_value(image: str) -> Object:
    """The image as the chart's values name it."""
    repository, _, tag = image.rpartition(":")
    return {"repository": repository, "tag": tag}
