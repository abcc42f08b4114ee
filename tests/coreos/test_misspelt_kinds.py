"""A misspelt kind of prometheus-operator is an error, and its other kinds are passed over."""

import json

import pytest

from monitoring.manifests.bundle import Bundle
from tests.coreos.cluster_files import coreos


def remarks(kind):
    bundle = Bundle("default", "gmp-public")
    bundle.read("file", json.dumps(coreos(kind)).encode())
    return [each.text.rpartition("; ")[2] for each in bundle.remarks]


@pytest.mark.parametrize("kind", ["SERVICEMONITOR", "ServiceMonitor.", "ServiceMoniter", "\uff33erviceMonitor"])
def test_a_misspelt_kind(kind):
    assert remarks(kind) == ['did you mean "ServiceMonitor"?']


@pytest.mark.parametrize("kind", ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"])
def test_a_kind_that_promstage_does_not_read(kind):
    assert remarks(kind) == []
