"""Running the commands in this process, and manifests for them."""

import json

import yaml
from typer.testing import CliRunner

from promstage.cli.main import app
from tests.support.objects import pod_monitoring, resource
from tests.support.world import until


def run(*words, kubeconfig=None, objects=None):
    flags = [f"--kubeconfig={kubeconfig}"] if kubeconfig else []
    stdin = objects if isinstance(objects, str | None) else yaml.safe_dump_all(objects)
    return CliRunner().invoke(app, [*map(str, words), *flags], input=stdin, catch_exceptions=False)


def answer(*words, **how):
    result = run(*words, "-o", "json", **how)
    assert result.stdout, result.stderr
    return {**json.loads(result.stdout), "exit": result.exit_code}


def links(explanation):
    (chain,) = explanation["monitors"]
    return {link["name"]: link for link in chain["links"]}


def results(explanation):
    return {name: link["result"] for name, link in links(explanation).items()}


def monitor(name="web", namespace="shop", spec=None, **endpoint):
    made = pod_monitoring(name, namespace, **{"interval": "1s", **endpoint})
    return {**made, "spec": made["spec"] | (spec or {})}


def pod(name, port, namespace="shop", node="node-a", port_name="metrics", **metadata):
    """Its label `app` is its name up to the last dash."""
    container = {"name": "app", "image": "app", "ports": [{"name": port_name, "containerPort": port}]}
    made = resource("v1", "Pod", namespace, name, spec={"nodeName": node, "containers": [container]})
    made["metadata"] |= {"labels": {"app": name.rpartition("-")[0]}, **metadata}
    return made


def owner(kind, name):
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "1", "controller": True}]


def start_pod(world, obj, phase="Running", ready="True"):
    """Every pod is on loopback, since a real Prometheus and the operator call it."""
    world.create(obj)
    address = {} if phase == "Pending" else {"podIP": "127.0.0.1"}
    world.patch(obj, "status", status={"phase": phase, **address, "conditions": [{"type": "Ready", "status": ready}]})


def start_node(world, name, port, **labels):
    node = resource("v1", "Node", "", name)
    node["metadata"]["labels"] = labels
    addresses = [{"type": "Hostname", "address": "localhost"}, {"type": "InternalIP", "address": "127.0.0.1"}]
    world.create(node | {"status": {"addresses": addresses, "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}})


def grant(world, namespace, *resources):
    """Lets the user `restricted` read these in one namespace, and waits until that holds."""
    rbac, name = "rbac.authorization.k8s.io", f"read-{resources[0]}"
    rules = [{"apiGroups": ["*"], "resources": list(resources), "verbs": ["get", "list"]}]
    role_ref, user = {"apiGroup": rbac, "kind": "Role", "name": name}, {"kind": "User", "name": "restricted"}
    world.create(
        resource(f"{rbac}/v1", "Role", namespace, name, rules=rules),
        resource(f"{rbac}/v1", "RoleBinding", namespace, name, roleRef=role_ref, subjects=[user]),
    )
    asked = {
        "user": "restricted",
        "resourceAttributes": {"namespace": namespace, "verb": "list", "resource": resources[0]},
    }
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    until(lambda: world.api.json("POST", reviews, {"spec": asked})["status"]["allowed"])
