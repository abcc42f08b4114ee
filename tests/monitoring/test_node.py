"""`explain` predicts the targets that a real Prometheus finds with the config that the sidecar writes."""

import json
import random
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.parsed_config import PROMETHEUS_KEY, read_config
from promstage.sandbox.client import Client
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.coreos.cluster_files import config, pod, pod_monitor, render, service, service_monitor
from tests.monitoring.build import SOAK
from tests.sidecar.jobs import jobs_in, narrowed
from tests.support.objects import resource
from tests.support.sample import SampleServer
from tests.support.waiting import until

META = "__meta_kubernetes_"
NAMESPACES = ("shop", "null")
LABELS = {"app": ["web", "w.b", ""], "a.b/c": ["true", "null"]}
ANNOTATIONS = {
    "prometheus.io/scrape": ["true", "true", "false"],
    "prometheus.io/port": ["8080", "9090", "http"],
    "prometheus.io/path": ["/a b", "/" + "long" * 200, "/line\n"],
    "prometheus.io/scheme": ["https", "http"],
    "prometheus.io/param_q": ["a&b", ""],
    "note": ["short", "long" * 200, "two\nlines"],
}
RELABELINGS = [
    {"action": "labelmap", "regex": f"{META}pod_(container_.+|controller_.+|ready|phase|ip|host_ip|node_name|uid)"},
    {"action": "labelmap", "regex": f"{META}pod_((?:label|annotation)(?:present)?_.+)"},
    {"action": "drop", "sourceLabels": [f"{META}pod_container_init"], "regex": "true"},
    {"action": "keep", "sourceLabels": [f"{META}pod_container_name"], "regex": "app|null"},
    {"action": "keep", "sourceLabels": [f"{META}pod_annotationpresent_note"], "regex": "true"},
    {"sourceLabels": [f"{META}pod_annotation_note"], "targetLabel": "note"},
    {"sourceLabels": [f"{META}pod_container_port_name"], "targetLabel": "__tmp_port"},
    {"sourceLabels": [f"{META}pod_ip"], "regex": "([^:]+)", "targetLabel": "__address__"},
]
NUMERIC = {"name": "prom", "port": 80, "targetPort": 8080}


def container(name, *ports, **more):
    return {"name": name, "image": f"{name}-image", "ports": [{"containerPort": each} for each in ports], **more}


def pod_with(containers, init_containers=(), **more):
    made = pod(**more)
    made["spec"] |= {"containers": containers, "initContainers": list(init_containers)}
    return made


# The containers and init containers of a pod, and the container label of its target on port 8080.
DECLARATIONS = {
    "ended-and-app": ([container("app", 8080)], [container("migrate", 8080)], "app"),
    "ended-alone": ([container("app")], [container("migrate", 8080)], None),
    "sidecar-alone": ([container("app", 80)], [container("proxy", 8080, restartPolicy="Always")], "proxy"),
    "sidecar-and-app": ([container("app", 8080)], [container("proxy", 8080, restartPolicy="Always")], "proxy"),
    "two-containers": ([container("app", 8080), container("exporter", 8080)], [], "exporter"),
    "undeclared": ([container("app", 80)], [], None),
}
CONTAINER_LABELS = {name: label for name, (_, _, label) in DECLARATIONS.items()}


def declaring_pods():
    return [
        pod_with(*DECLARATIONS[name][:2], name=name, podIP=f"192.0.2.{n}") for n, name in enumerate(DECLARATIONS, 1)
    ]


def predicted(text, pods):
    """What `explain` expects of the published config."""
    parsed, candidates = read_config({PROMETHEUS_KEY: text.encode()}), CandidateIndex(map(Candidate.of_pod, pods))
    jobs = map(parsed.job, parsed.sources)
    return [target for job in jobs for each in candidates.selected(job, "pod") for target in job.targets(each)]


def containers_of(targets):
    return {each.labels["pod"]: each.labels.get("container") for each in targets}


def test_a_numeric_target_port_belongs_to_the_last_running_container_that_declares_it():
    text, pods = render(service_monitor(), service(NUMERIC)).text, declaring_pods()
    [written] = jobs_in(narrowed(text.encode(), pods).stored).values()

    on_node = [target for each in pods for target in ScrapeJob(written).targets(Candidate.of_pod(each))]

    assert containers_of(on_node) == containers_of(predicted(text, pods)) == CONTAINER_LABELS


def test_no_container_is_predicted_for_a_collector_that_has_no_sidecar():
    text = render(service_monitor(), service(NUMERIC), collector="google", project_id="acme").text

    assert containers_of(predicted(text, declaring_pods())) == dict.fromkeys(DECLARATIONS)


def create_pods(world, pods):
    world.create(*pods)
    return [world.patch(each, "status", status=each["status"]) for each in pods]


@contextmanager
def discovering(world, release, jobs, folder):
    """Yields a function that lists the active targets. Every scrape goes to a local proxy, and not to its target."""
    with SampleServer() as proxy:
        access = {"kubeconfig_file": str(world.plane.kubeconfig())}
        for job in jobs:
            job["proxy_url"] = f"http://127.0.0.1:{proxy.port}"
            job["kubernetes_sd_configs"] = [each | access for each in job["kubernetes_sd_configs"]]
        file, web = folder / "config.yaml", f"127.0.0.1:{free_port()}"
        file.write_text(json.dumps({"scrape_configs": jobs}).replace("$(NODE_NAME)", "node-a"))
        flags = [f"--config.file={file}", f"--storage.tsdb.path={folder}/data", f"--web.listen-address={web}"]
        process, api = world.plane.spawn("discovering", [release.server, *flags]), Client(f"http://{web}")
        try:
            world.plane.await_ready("discovering", process, lambda: api.answers("/-/ready"))
            yield lambda: api.json("GET", "/api/v1/targets?state=active")["data"]["activeTargets"]
        finally:
            end(process)


def test_the_discovery_of_endpoints_names_the_same_container_unless_it_has_ended(prometheus_release, world, tmp_path):
    addresses = [
        {"ip": each["status"]["podIP"], "targetRef": {"kind": "Pod", "namespace": "shop", "name": name}}
        for name, each in zip(DECLARATIONS, create_pods(world, declaring_pods()), strict=True)
    ]
    path, subset = (
        "/api/v1/namespaces/shop/endpoints",
        {"addresses": addresses, "ports": [{"name": "prom", "port": 8080}]},
    )
    world.api.json("POST", path, {"metadata": {"name": "web"}, "subsets": [subset]})
    rules = [{"action": "keep", "source_labels": [f"{META}endpoint_port_name"], "regex": "prom"}]
    job = {"job_name": "j", "kubernetes_sd_configs": [{"role": "endpoints"}], "relabel_configs": rules}

    try:
        with discovering(world, prometheus_release, [job], tmp_path) as targets:
            found = [each["discoveredLabels"] for each in until(targets)]
    finally:
        world.api.json("DELETE", f"{path}/web")

    # Prometheus 2 looks at no init container, and Prometheus 3 also at those that have ended.
    differences = {
        2: {"sidecar-alone": None, "sidecar-and-app": "app"},
        3: {"ended-alone": "migrate", "ended-and-app": "migrate"},
    }
    containers = {each[f"{META}pod_name"]: each.get(f"{META}pod_container_name") for each in found}
    assert containers == CONTAINER_LABELS | differences[prometheus_release.major]


def some(dice, choices):
    return {key: dice.choice(values) for key, values in choices.items() if dice.random() < 0.6}


def random_container(dice, name, **more):
    made = container(name, *dice.choices([8080, 9090], k=dice.randrange(3)), **more)
    for port, port_name in zip(made["ports"], dice.sample(["metrics", "http", None], 2), strict=False):
        port |= {"name": port_name, "protocol": dice.choice(["TCP", "TCP", "UDP"])}
    return made


def random_pod(dice, number):
    init = [random_container(dice, "migrate"), random_container(dice, "proxy", restartPolicy="Always")]
    made = pod_with(
        [random_container(dice, name) for name in dice.sample(["app", "null", "true"], dice.randint(1, 2))],
        dice.sample(init, dice.randrange(3)),
        name=f"web.{number}",
        namespace=dice.choice(NAMESPACES),
        phase=dice.choice(["Running", "Running", "Running", "Pending", "Succeeded"]),
        podIP=dice.choice([f"192.0.2.{number}", f"192.0.2.{number}", f"2001:db8::{number}", ""]),
        conditions=dice.choice([[], [{"type": "Ready", "status": "True"}]]),
    )
    owner = {"apiVersion": "apps/v1", "kind": dice.choice(["DaemonSet", "ReplicaSet"]), "name": "web", "uid": "1"}
    made["metadata"] |= {"labels": some(dice, LABELS), "annotations": some(dice, ANNOTATIONS)}
    made["metadata"]["ownerReferences"] = [owner | {"controller": dice.random() < 0.7}]
    return made


def random_monitors(dice, number):
    where, key = {"name": f"m{number}", "namespace": dice.choice(NAMESPACES)}, dice.choice(list(LABELS))
    operator = dice.choice(["In", "NotIn", "Exists", "DoesNotExist"])
    values = dice.sample(LABELS[key], dice.randint(1, 2)) if operator.endswith("In") else []
    selector = {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}
    port, rules = (
        dice.choice(["metrics", "http|metrics", 8080]),
        {"relabelings": dice.sample(RELABELINGS, dice.randrange(3))},
    )
    spec = {"selector": selector, "endpoints": [{"port": port, "interval": "1m"}], "filterRunning": dice.random() < 0.5}
    target = NUMERIC | {"targetPort": dice.choice([8080, 8080, 7000, "metrics"])}
    own = {"monitor": where["name"]}
    return [
        resource("monitoring.googleapis.com/v1", "PodMonitoring", where["namespace"], where["name"], spec=spec),
        pod_monitor(dice.choice([{}, {"targetPort": port}]) | rules, selector=selector, **where),
        service(target, labels=own, selector={key: dice.choice(LABELS[key])}, **where),
        service_monitor(dice.choice([{}, {"port": "prom"}]) | rules, selector={"matchLabels": own}, **where),
    ]


@pytest.mark.parametrize("seed", range(10 if SOAK else 1))
def test_prometheus_finds_the_predicted_targets(seed, prometheus_release, world, tmp_path):
    dice = random.Random(seed)
    pods = create_pods(world, [random_pod(dice, number) for number in range(1, 61)])
    monitors = [each for number in range(25) for each in random_monitors(dice, number)]
    result = render(config(["shop"], annotations=True), *monitors, prometheus_version=prometheus_release.major)
    assert not result.errors
    expected = Counter((each.job, each.url, *each.labels.items()) for each in predicted(result.text, pods))
    assert len(expected) > 300
    jobs = list(jobs_in(narrowed(result.text.encode(), pods).stored).values())

    with discovering(world, prometheus_release, jobs, tmp_path) as targets:

        def found():
            return Counter(
                (each["scrapePool"], each["scrapeUrl"], *sorted(each["labels"].items())) for each in targets()
            )

        with suppress(AssertionError):
            until(lambda: found() == expected)
        assert (list(found() - expected), list(expected - found())) == ([], [])
