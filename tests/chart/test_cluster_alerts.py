"""Each of the cluster's alerts fires for its fault, and none for a cluster that is well."""

import json
import subprocess

import yaml

from tests.support.programs import ROOT

RULES = ROOT / "chart/files/cluster-alerts.yaml"
KSM, NODE, CLAIM = 'job="kube-state-metrics"', 'job="node-exporter",instance="a"', 'job="kubelet",namespace="shop"'
API = 'apiserver_request_total{namespace="default",code='
# For each alert: its series, with their values when well and when ill.
CASES = {
    "ClusterNodeNotReady": {f'kube_node_status_condition{{{KSM},node="a",condition="Ready",status="true"}}': (1, 0)},
    "ClusterNodeUnderPressure": {
        f'kube_node_status_condition{{{KSM},node="a",condition="DiskPressure",status="true"}}': (0, 1)
    },
    "ClusterNodeDiskAlmostFull": {
        f"node_filesystem_avail_bytes{{{NODE}}}": (6, 4),
        f"node_filesystem_size_bytes{{{NODE}}}": (100, 100),
        f"node_filesystem_readonly{{{NODE}}}": (0, 0),
    },
    "ClusterNodeMemoryAlmostFull": {
        f"node_memory_MemAvailable_bytes{{{NODE}}}": (6, 4),
        f"node_memory_MemTotal_bytes{{{NODE}}}": (100, 100),
    },
    "ClusterContainerKeepsCrashing": {
        f'kube_pod_container_status_waiting_reason{{{KSM},reason="CrashLoopBackOff"}}': (0, 1)
    },
    "ClusterPodDoesNotStart": {f'kube_pod_status_phase{{{KSM},phase="Pending"}}': (0, 1)},
    "ClusterDeploymentUnavailable": {
        f'kube_deployment_status_condition{{{KSM},condition="Available",status="false"}}': (0, 1)
    },
    "ClusterStatefulSetUnavailable": {
        f"kube_statefulset_status_replicas_ready{{{KSM}}}": (3, 2),
        f"kube_statefulset_replicas{{{KSM}}}": (3, 3),
        f"kube_statefulset_status_replicas_updated{{{KSM}}}": (3, 3),
    },
    "ClusterVolumeAlmostFull": {
        f"kubelet_volume_stats_available_bytes{{{CLAIM}}}": (6, 4),
        f"kubelet_volume_stats_capacity_bytes{{{CLAIM}}}": (100, 100),
        f"kubelet_volume_stats_used_bytes{{{CLAIM}}}": (94, 96),
    },
    "ClusterComponentDown": {
        'up{job="kube-scheduler",namespace="kube-system",instance="a"}': (1, 0),
        'up{job="kube-scheduler",namespace="kube-system",instance="b"}': (0, 0),
        'up{job="kube-proxy",namespace="shop"}': (0, 0),
    },
    "ClusterApiServerErrors": {f'{API}"500"}}': ("0+4", "0+6"), f'{API}"200"}}': ("0+96", "0+94")},
    "ClusterEtcdHasNoLeader": {'etcd_server_has_leader{namespace="kube-system"}': (1, 0)},
}


def case(ill):
    series = [
        {"series": name, "values": f"{values[alert == ill]}x20"}
        for alert, each in CASES.items()
        for name, values in each.items()
    ]
    firing = [{"labels": f'{{alertname="{ill}"}}', "value": 1}] * bool(ill)
    check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m", "exp_samples": firing}
    return {"name": ill, "input_series": series, "promql_expr_test": [check]}


def test_each_fires_alone_for_its_fault(prometheus_release, tmp_path):
    assert [*CASES] == [
        rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
    ]
    file = tmp_path / "cases.yaml"
    file.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case(each) for each in ("", *CASES)]}))

    done = subprocess.run([prometheus_release.promtool, "test", "rules", file], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
