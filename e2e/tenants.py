"""Two tenants of the complete install: an application, and a neighbour whose rule is broken."""

import json
from pathlib import Path

from e2e.cluster import MANIFESTS, Cluster, Object
from e2e.images import Images, image_value
from e2e.release import collector_values

APP, NEIGHBOUR = TENANTS = "e2e-app", "e2e-neighbour"
TEAM = "e2e-team"
"""A third namespace, which its user fills."""
PLATFORM = "e2e-platform"
"""A trusted namespace, which its test fills."""
ALERTMANAGER_CONFIG = {
    "route": {"receiver": "team", "group_by": ["..."], "group_wait": "1s"},
    "receivers": [{"name": "team", "webhook_configs": [{"url": f"http://hooks.{APP}.svc/alerts"}]}],
}


def complete_values(images: Images) -> Object:
    """What values-complete.yaml needs to run the tests' images, and to send every alert to the webhook."""
    return collector_values("prometheus3", images) | {
        "store": {"image": image_value(images.thanos)},
        "evaluator": {"image": image_value(images.thanos), "queryOffset": "1s"},
        "alertmanager": {"image": image_value(images.alertmanager), "config": ALERTMANAGER_CONFIG},
        "nodeExporter": {"image": image_value(images.node_exporter)},
        "kubeStateMetrics": {"image": image_value(images.kube_state_metrics)},
    }


def notified(cluster: Cluster, name: str) -> list[Object]:
    """Each alert of this name, as often as the webhook has got it."""
    requests = map(json.loads, cluster.kubectl("logs", "-n", APP, "hooks").splitlines())
    return [alert for each in requests for alert in each["alerts"] if alert["labels"]["alertname"] == name]


def start_tenants(cluster: Cluster, images: Images) -> None:
    cluster.kubectl("delete", "namespaces", "--ignore-not-found", *TENANTS)  # It waits for those of an earlier test.
    for namespace in TENANTS:
        cluster.kubectl("create", "namespace", namespace)
        cluster.kubectl("create", "configmap", "code", "-n", namespace, f"--from-file={MANIFESTS / 'app_server.py'}")
        cluster.kubectl("wait", "--for=create", "-n", namespace, "serviceaccount/default")
    cluster.apply_manifest("tenants.yaml", image=images.promstage, blackbox=images.blackbox)


def as_developer(cluster: Cluster, folder: Path) -> Cluster:
    """The cluster as seen by an account that has the role `edit` in the application's namespace, and no other."""
    return as_user(cluster, folder, {"token": cluster.kubectl("create", "token", "developer", "-n", APP).strip()})


def as_user(cluster: Cluster, folder: Path, credentials: Object) -> Cluster:
    """The cluster as seen with these credentials, which are a `user` of a kubeconfig."""
    config = json.loads(cluster.kubectl("config", "view", "--minify", "--flatten", "--output=json"))
    config["users"][0]["user"] = credentials
    (folder / "kubeconfig").write_text(json.dumps(config))
    return Cluster(folder / "kubeconfig")
