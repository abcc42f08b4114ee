"""A tenant: its namespace, its application and its monitors."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from e2e.certificates import Authority
from e2e.cluster import MANIFESTS, Cluster, Object, condition, secret
from e2e.release import OPERATOR_USER
from e2e.waiting import eventually

NAMESPACE = "e2e-shop"


@dataclass(frozen=True)
class Shop:
    cluster: Cluster

    def pod(self) -> Object:
        """The one pod of the Deployment `web`."""
        (pod,) = self.cluster.pods(NAMESPACE, "app=web")
        return pod

    def agents(self) -> dict[str, Object]:
        """The pods of the DaemonSet `agent`, by node."""
        return by_node(self.cluster.pods(NAMESPACE, "app=agent"))

    def monitor(self, name: str, endpoint: Object, app: str = "web", **spec: Object) -> None:
        self.cluster.apply(pod_monitoring(NAMESPACE, name, endpoint, selector={"matchLabels": {"app": app}}, **spec))

    @contextmanager
    def with_large_config(self) -> Iterator[None]:
        """Adds monitors that select no pod, and that take the config past the size from which it is spread."""
        names = [f"ballast-{number}" for number in range(3)]
        for name in names:
            self.monitor(name, {"port": "metrics", "path": "/" + "x" * 100_000}, app="none")
        try:
            yield
        finally:
            self.cluster.kubectl("delete", "podmonitorings", "--namespace", NAMESPACE, *names)

    def delete_monitors(self) -> None:
        self.cluster.kubectl("delete", "podmonitorings", "--all", "--namespace", NAMESPACE)

    def put_secret(self, name: str, data: dict[str, str]) -> None:
        self.cluster.apply(secret(NAMESPACE, name, data))

    def share_secret(self, name: str, data: dict[str, str]) -> None:
        """Create a Secret and let the operator read it."""
        self.cluster.apply_manifest("secret-access.yaml", name=name, user=OPERATOR_USER)
        self.put_secret(name, data)

    def await_accepted(self, name: str) -> Object:
        return eventually(lambda: self._verdict(name, "True"))

    def await_rejected(self, name: str) -> Object:
        return eventually(lambda: self._verdict(name, "False"))

    def _verdict(self, name: str, expected: str) -> Object:
        verdict = condition(self.cluster.get(NAMESPACE, f"podmonitoring/{name}"), "ConfigurationCreateSuccess")
        assert verdict["status"] == expected, verdict
        return verdict


def pod_monitoring(namespace: str, name: str, endpoint: Object, **spec: Object) -> Object:
    return {
        "apiVersion": "monitoring.googleapis.com/v1",
        "kind": "PodMonitoring",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"endpoints": [{"interval": "2s"} | endpoint]} | spec,
    }


def by_node(pods: list[Object]) -> dict[str, Object]:
    return {pod["spec"]["nodeName"]: pod for pod in pods}


def start_shop(cluster: Cluster, authority: Authority, image: str) -> Shop:
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.apply(secret(NAMESPACE, "tls", authority.issue("web")))
    cluster.kubectl("create", "configmap", "code", "-n", NAMESPACE, f"--from-file={MANIFESTS / 'shop_server.py'}")
    for kind, name in ("Deployment", "web"), ("DaemonSet", "agent"):
        cluster.apply_manifest("shop.yaml", kind=kind, name=name, image=image)
    for workload in "deployment/web", "daemonset/agent":
        cluster.await_rollout(NAMESPACE, workload)
    return Shop(cluster)
