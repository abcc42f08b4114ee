"""A target for the demo to scrape: a server with a counter, and a Pod object that points at it."""

from prometheus_client import CollectorRegistry, Counter, start_http_server

from promstage.sandbox.plane import ControlPlane


def start_sample_server() -> int:
    """Returns its port. It runs until this process ends."""
    registry = CollectorRegistry()
    requests = Counter("sample_requests", "Requests served.", ["code"], registry=registry)
    requests.labels("200").inc(3)
    requests.labels("500").inc(0)
    return start_http_server(0, "127.0.0.1", registry)[0].server_port


def create_pod(
    plane: ControlPlane, port: int, *, name: str, node: str, labels: dict[str, str], namespace: str = "default"
) -> None:
    """Create a pod, and give it the status that a kubelet would if the pod served `port` on loopback."""
    container = {"name": "app", "image": "sample", "ports": [{"name": "metrics", "containerPort": port}]}
    # No kubelet is there to confirm a graceful deletion, which would therefore never end.
    spec = {"nodeName": node, "containers": [container], "terminationGracePeriodSeconds": 0}
    status = {"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}
    pods = f"/api/v1/namespaces/{namespace}/pods"
    plane.api.json("POST", pods, {"metadata": {"name": name, "labels": labels}, "spec": spec})
    plane.api.json("PATCH", f"{pods}/{name}/status", {"status": status})
