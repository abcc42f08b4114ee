"""The alerts and the Argo CD health check of docs/signals, and the chart's dashboard."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from monitoring.promql.parser import parse

SIGNALS = Path(__file__).parents[2] / "docs" / "signals"
DASHBOARD = SIGNALS.parents[1] / "chart/files/dashboard.json"


def test_every_alert_fires_for_an_ill_cluster_and_none_for_a_well_one(prometheus_release):
    cases = Path(__file__).with_name("alerts_test.yaml")
    promtool = prometheus_release.promtool
    done = subprocess.run([promtool, "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_query_of_the_dashboard_parses():
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
    assert len([parse(query) for query in queries]) == 12


def conditions(**statuses):
    return {"observedGeneration": 2, "conditions": [{"type": type, "status": is_} for type, is_ in statuses.items()]}


@pytest.mark.parametrize(
    ("kind", "status", "health"),
    [
        ("OperatorConfig", {"observedGeneration": -1}, "Progressing"),
        ("OperatorConfig", conditions(Ready="True", Healthy="True"), "Healthy"),
        ("OperatorConfig", conditions(Healthy="False", Ready="True"), "Progressing"),
        # A later sync wave may hold the first monitor, without which ExportsHealthy stays Unknown.
        ("OperatorConfig", conditions(Ready="True", Healthy="Unknown"), "Healthy"),
        ("OperatorConfig", conditions(Ready="False", Stalled="True", Healthy="False"), "Degraded"),
        ("OperatorConfig", {**conditions(Ready="True"), "observedGeneration": 1}, "Progressing"),
        ("OperatorConfig", conditions(Ready="False", Reconciling="True"), "Progressing"),
        ("OperatorConfig", conditions(Ready="False", Stalled="True"), "Degraded"),
        ("OperatorConfig", {**conditions(Ready="Unknown"), "stage": "paused"}, "Suspended"),
        ("PodMonitoring", None, "Progressing"),
        ("ClusterPodMonitoring", conditions(ConfigurationCreateSuccess="True"), "Healthy"),
        ("ClusterNodeMonitoring", conditions(ConfigurationCreateSuccess="False"), "Degraded"),
    ],
)
def test_argo_cd_health(kind, status, health):
    scripts = yaml.safe_load((SIGNALS / "argocd.yaml").read_text())["data"]
    lua = LuaRuntime()
    lua.globals().obj = lua.table_from({"metadata": {"generation": 2}, "status": status}, recursive=True)
    assert lua.execute(scripts[f"resource.customizations.health.monitoring.googleapis.com_{kind}"]).status == health
