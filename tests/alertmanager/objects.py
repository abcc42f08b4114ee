"""What the operator sees of Alertmanager, and what it writes for it."""

from base64 import b64decode

from tests.support.invariants import condition
from tests.support.objects import resource, secret
from tests.support.waiting import until

NAME = "promstage-alertmanager"
CONFIG_MAP = resource("v1", "ConfigMap", "gmp-system", NAME)
OUTPUT = resource("v1", "Secret", "gmp-system", "alertmanager")
RECEIVERS = resource("v1", "Secret", "gmp-system", "alertmanager-receivers")


def source(config, **files):
    return secret("alertmanager", "gmp-public", **{"alertmanager.yaml": config}, **files)


def edit(world, config, **files):
    world.patch(source(config), stringData=source(config, **files)["stringData"])


def output(world, secret=OUTPUT):
    return {key: b64decode(value) for key, value in (world.get(secret) or {}).get("data", {}).items()}


def volume(world):
    """The files that the kubelet gives a pod."""
    texts = (world.get(CONFIG_MAP) or {}).get("data", {})
    return {key: text.encode() for key, text in texts.items()} | output(world) | output(world, RECEIVERS)


def delivered(world, reason):
    """The condition AlertsDelivered, if it has this reason."""
    found = condition(world.status(), "AlertsDelivered")
    return found if found and found["reason"] == reason else None


def await_reason(world, reason, status="False"):
    """Lets the operator's clock skip to its next probe of the pods."""

    def found():
        return delivered(world, reason) or (world.operators[-1].run_for(2) and None)

    entry = until(found)
    assert entry["status"] == status
    return entry["message"]


def install(world, *sidecar_ports):
    """Creates what the chart and Kubernetes would, with a ready pod for each sidecar."""
    world.create(CONFIG_MAP)
    for name, ports in ((NAME, sidecar_ports[:1]), (f"{NAME}-extra", sidecar_ports[1:])):
        if ports:
            world.create(stateful_set(name, len(ports)))
            set_ready(world, name, len(ports), len(ports))
        for ordinal, port in enumerate(ports):
            pod = _pod(name, ordinal, port)
            world.create(pod)
            world.patch(
                pod, "status", status={"podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}
            )


def set_ready(world, name, ready, replicas):
    world.patch(stateful_set(name, replicas), "status", status={"replicas": replicas, "readyReplicas": ready})


def stateful_set(name, replicas):
    labels = {"app.kubernetes.io/name": NAME}
    sidecar = {"name": "sidecar", "image": "a", "command": ["promstage-sidecar", "--collector=alertmanager"]}
    sidecar["volumeMounts"] = [{"name": "source", "mountPath": "/source"}]
    pod = {"containers": [sidecar], "volumes": [{"name": "source", "secret": {"secretName": "alertmanager"}}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return resource("apps/v1", "StatefulSet", "gmp-system", name, spec=spec)


def _pod(owner, ordinal, port):
    container = {"name": "sidecar", "image": "a", "ports": [{"name": "sidecar", "containerPort": port}]}
    pod = resource("v1", "Pod", "gmp-system", f"{owner}-{ordinal}", spec={"containers": [container]})
    owners = [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": owner, "uid": "1"}]
    pod["metadata"] |= {"ownerReferences": owners, "labels": {"app.kubernetes.io/name": NAME}}
    return pod
