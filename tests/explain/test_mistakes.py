"""Common mistakes in manifests, and what `explain -f` cannot know from them."""

import pytest
import yaml

from monitoring.scrape.targets import ScrapeJob
from tests.explain.commands import answer, links, monitor, results, run
from tests.support.objects import node_monitoring, resource


def container(name="app", **ports):
    return {"name": name, "image": name, "ports": [{"name": key, "containerPort": port} for key, port in ports.items()]}


def deployment(*containers, name="web", kind="Deployment", namespace="shop", labels=None, annotations=None, **pod):
    metadata = {"labels": labels or {"app": "web"}, "annotations": annotations or {}}
    template = {"metadata": metadata, "spec": {"containers": list(containers or [container(metrics=9102)]), **pod}}
    return resource("batch/v1" if kind == "Job" else "apps/v1", kind, namespace, name, spec={"template": template})


def service(**port):
    return resource("v1", "Service", "shop", "web", spec={"selector": {"app": "web"}, "ports": [port]})


def endpoints(*ports, **spec):
    return monitor(spec={"endpoints": [{"port": port, "interval": "30s"} for port in ports], **spec})


def explain(*objects, words=()):
    return answer("explain", "-f", "-", *words, objects=list(objects))


def text_of(link):
    return "\n".join([link["message"], *link["details"], link["fix"]])


HTTP = deployment(container(http=8080))
ONLY_POD = {"targetLabels": {"metadata": ["pod"]}}
NO_METADATA = {"targetLabels": {"metadata": []}}
HOOK = deployment(name="check", kind="Job")
HOOK["metadata"]["annotations"] = {"helm.sh/hook": "test"}
SCALED_DOWN = deployment()
SCALED_DOWN["spec"]["replicas"] = 0
UDP = {"name": "app", "ports": [{"name": "metrics", "containerPort": 8125, "protocol": "UDP"}]}
STATE_METRICS = deployment(container(metrics=8080) | {"image": "example/kube-state-metrics:v2"})


@pytest.mark.parametrize(
    ("objects", "phrases"),
    [
        (
            [monitor(spec=ONLY_POD), deployment(container(metrics=1), container("side", metrics=2))],
            ["two targets have the same labels", "the label container"],
        ),
        (
            [monitor(spec=NO_METADATA), *(deployment(name=name, kind="DaemonSet") for name in "ab")],
            ["two targets have the same labels", "the label pod"],
        ),
        (
            [monitor("web", "", spec=NO_METADATA), deployment(), deployment(namespace="other")],
            ["two targets have the same labels", "the label namespace"],
        ),
        ([endpoints("metrics", 9102), deployment()], ["scraped twice", "PodMonitoring/shop/web/9102"]),
        ([monitor(), monitor("web", ""), deployment()], ["scraped twice", "ClusterPodMonitoring/web/metrics"]),
        ([monitor(), deployment(container(metrics=1), container("side", metrics=1))], ["declared more than once"]),
        (
            [monitor(), deployment(container(http=80), initContainers=[container("migrate", metrics=9102)])],
            ["init container migrate"],
        ),
        ([monitor(), deployment(UDP)], ["is UDP"]),
        ([monitor(), deployment(), HOOK], ["Job/shop/check is a Helm hook (test)"]),
        ([monitor(), deployment(), deployment(name="migrate", kind="Job")], ["Job/shop/migrate", "it will end"]),
        ([monitor(), SCALED_DOWN], ["has replicas: 0"]),
        ([monitor(), STATE_METRICS], ["exported_namespace", "ClusterPodMonitoring with honorLabels"]),
    ],
)
def test_targets_that_are_not_what_their_owner_means(objects, phrases):
    explanation = explain(*objects, words=[f"{objects[0]['kind']}/{objects[0]['metadata']['name']}"])
    link = links(explanation)["targets"]
    assert (explanation["exit"], link["result"]) == (0, "warning")
    assert [phrase for phrase in phrases if phrase not in text_of(link)] == []


@pytest.mark.parametrize(
    "objects",
    [
        [monitor(), deployment(container(metrics=1), container("side", metrics=2))],
        [
            monitor(),
            deployment(container(http=80), initContainers=[container(metrics=1) | {"restartPolicy": "Always"}]),
        ],
        [monitor(), monitor("other", spec={"selector": {}}, path="/other"), deployment()],
        [monitor(port=9102), deployment(container(metrics=9102), container("side", admin=2))],
        [monitor(port=9090), HTTP, service(port=80, targetPort=8080)],
        [monitor(port=9090), HTTP, service(port=9090)],
        [monitor("web", "", honorLabels=True), STATE_METRICS],
        [node_monitoring(interval="30s", scheme="https"), resource("v1", "Node", "", "n1")],
    ],
)
def test_the_correct_forms_get_no_warning(objects):
    assert {link["result"] for chain in explain(*objects)["monitors"] for link in chain["links"]} == {"ok"}


@pytest.mark.parametrize(
    ("objects", "result", "fix"),
    [
        ([monitor(port=80), HTTP, service(port=80, targetPort="http")], "warning", "write port: http"),
        ([monitor(port=80), HTTP, service(port=80, targetPort=8080)], "warning", "write port: 8080"),
        ([monitor(), HTTP, service(name="metrics", port=80, targetPort=9090)], "broken", "write port: 9090, as"),
        (
            [monitor(), deployment(container(http=8080), annotations={"prometheus.io/port": "9090"})],
            "broken",
            "write port: 9090, which the pod's prometheus.io/port gives",
        ),
        ([monitor(), deployment(container(http=80, prom=81))], "broken", "write port: prom"),
        ([monitor(), HTTP], "broken", "if the metrics are on http, write port: http"),
    ],
)
def test_the_advice_names_the_port_that_was_meant(objects, result, fix):
    link = links(explain(*objects))["port"]
    assert (link["result"], fix in link["fix"]) == (result, True)


@pytest.mark.parametrize(
    ("objects", "fix"),
    [
        ([monitor(), deployment(), deployment(container(http=8088), name="ui")], "narrow spec.selector"),
        ([endpoints("metrics", "admin"), deployment()], 'remove the endpoint for "admin"'),
        (
            [monitor(port=80), HTTP, deployment(container(a=80), name="ui"), service(port=80, targetPort=8080)],
            "keep port 80",
        ),
    ],
)
def test_no_advice_gives_up_a_working_target(objects, fix):
    link = links(explain(*objects))["port"]
    assert (link["result"], fix in link["fix"], "write port" in link["fix"]) == ("warning", True, False)


DB = deployment(name="db", labels={"app": "db"})
MESH_NAMESPACE = resource("v1", "Namespace", "", "shop")
MESH_NAMESPACE["metadata"]["labels"] = {"istio-injection": "enabled"}
MESH_SELECTOR = {"selector": {"matchLabels": {"security.istio.io/tlsMode": "istio"}}}


@pytest.mark.parametrize(
    ("objects", "name", "phrase"),
    [
        ([monitor(), resource("ray.io/v1", "RayCluster", "shop", "ray")], "selector", "RayCluster/shop/ray may start"),
        ([monitor(), DB, resource("postgresql.cnpg.io/v1", "Cluster", "", "pg")], "selector", "may start pods"),
        ([monitor()], "selector", "could not be seen"),
        ([monitor(spec=MESH_SELECTOR), HTTP], "selector", "a service mesh may add that label"),
        ([monitor(), deployment(namespace="")], "selector", "Deployment web names no namespace\npass -n shop"),
        ([monitor() | {"metadata": {"name": "web"}}, deployment()], "selector", "pass -n shop"),
        ([monitor(port="http-envoy-prom"), HTTP], "port", "a service mesh adds a port of this name"),
        ([monitor(), deployment(container(), annotations={"linkerd.io/inject": "enabled"})], "port", "linkerd.io"),
        ([monitor(), HTTP, MESH_NAMESPACE], "port", "its namespace asks for a container"),
    ],
)
def test_what_the_files_cannot_show_fails_no_ci(objects, name, phrase):
    explanation = explain(*objects)
    link = links(explanation)[name]
    assert (explanation["exit"], link["result"], phrase in text_of(link)) == (0, "unknown", True)
    assert "would be scraped" not in run("explain", "-f", "-", objects=objects).stdout


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([monitor(), DB, resource("cert-manager.io/v1", "Certificate", "shop", "web")], []),
        ([monitor(), DB, resource("ray.io/v1", "RayCluster", "other", "ray")], []),
        ([monitor(), deployment(namespace="")], ["-n", "other"]),
        ([monitor(), deployment(namespace="default")], []),
        ([monitor(), deployment(container(), annotations={"sidecar.istio.io/inject": "false"})], []),
    ],
)
def test_what_the_files_do_show_still_fails(objects, words):
    assert explain(*objects, words=words)["exit"] == 1


def test_the_namespace_flag_places_what_names_none():
    found = results(explain(monitor(), deployment(namespace=""), words=["-n", "shop"]))
    assert found == {"monitor": "ok", "selector": "ok", "port": "ok"}


@pytest.mark.parametrize("namespace", ["shop", ""])
def test_the_work_grows_with_the_input_and_no_faster(monkeypatch, namespace):
    tries, selects = [], ScrapeJob.selects
    monkeypatch.setattr(ScrapeJob, "selects", lambda job, pod: tries.append(pod) or selects(job, pod))
    names = [f"app{index}" for index in range(200)]
    objects = [
        each for name in names for each in (monitor(name, namespace), deployment(name=name, labels={"app": name}))
    ]
    assert run("explain", "-f", "-", objects=yaml.dump_all(objects, Dumper=yaml.CSafeDumper)).exit_code == 0
    assert len(names) <= len(tries) <= 3 * len(names)
