"""The images that the tests run, each as REPOSITORY:TAG."""

from dataclasses import dataclass

from e2e.cluster import Object
from tests.support.programs import VERSIONS


@dataclass(frozen=True)
class Images:
    promstage: str = "localhost/promstage:e2e"
    first_release: str = "localhost/promstage:first-release"
    last_release: str = "localhost/promstage:last-release"
    prometheus2: str = f"prom/prometheus:{VERSIONS['prometheus2']}"
    prometheus3: str = f"prom/prometheus:{VERSIONS['prometheus3']}"
    otelcol: str = f"otel/opentelemetry-collector-contrib:{VERSIONS['otelcol']}"
    thanos: str = f"quay.io/thanos/thanos:{VERSIONS['thanos']}"
    alertmanager: str = f"quay.io/prometheus/alertmanager:{VERSIONS['alertmanager']}"
    # The chart does not install these two. The offline cluster has Debian's packages of the same versions.
    victoria_metrics: str = "victoriametrics/victoria-metrics:v1.112.0"
    blackbox: str = "prom/blackbox-exporter:v0.23.0"


def image_value(image: str) -> Object:
    """The image as the chart's values name it."""
    repository, _, tag = image.rpartition(":")
    return {"repository": repository, "tag": tag}
