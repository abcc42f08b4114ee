"""`diff`, and finding the jobs of every collector, against a real API server and operator."""

import base64
import gzip
import re
from contextlib import ExitStack

import pytest
import yaml

from tests.collectors.servers import fixed, serving
from tests.coreos.cluster_files import config, scrape_config
from tests.explain.commands import answer, links, monitor, pod, run, start_node, start_pod
from tests.explain.pod_proxy import PodProxy
from tests.support.objects import (
    CONFIG_MAP,
    bearer,
    node_monitoring,
    operator_config,
    resource,
    secret,
)
from tests.support.world import IDENTITY

ALLOCATED = {"features": {"targetAllocator": {"enabled": True, "endpoint": "http://allocator"}}}
GZIPPED = {"features": {"config": {"compression": "gzip"}}}
NO_CHANGE = {"changed": False, "settings": [], "jobs": [], "unseen": [], "exit": 0}


def diff(world, objects=None, *flags):
    return answer("diff", *(["-"] if objects else []), *flags, kubeconfig=world.plane.kubeconfig(), objects=objects)


def rendered(objects, *flags):
    return yaml.safe_load(run("render", *IDENTITY, *flags, "-", objects=objects).stdout)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (["--collector=google"], GZIPPED),
        (["--collector=prometheus", "--prometheus-version=3"], {}),
        (["--collector=otel"], {}),
        (["--collector=otel"], ALLOCATED),
    ],
    ids=["google", "prometheus", "otel", "allocator"],
)
def test_the_cluster_tells_the_collector_and_the_identity(world, flags, settings):
    world.create(operator_config(**settings), web := monitor(port=8080, path="/$x"), node_monitoring())
    world.start(*flags)
    start_pod(world, pod("web-0", 8080))
    world.await_status()
    assert diff(world) == diff(world, [web]) == NO_CHANGE
    (job,) = diff(world, [monitor(port=8080, path="/$y")])["jobs"]
    assert job["settings"] == [{"field": "metrics_path", "before": "/$x", "after": "/$y"}]
    explanation = answer("explain", "pod/web-0", "-n", "shop", kubeconfig=world.plane.kubeconfig())
    (target,) = explanation["monitors"][0]["targets"]
    assert (target["url"], target["labels"]["instance"]) == ("http://127.0.0.1:8080/$x", "web-0:8080")
    assert (explanation["rules"], target["labels"]["cluster"]) == ("published", "clu")
    assert links(explanation)["collector"]["message"] == "no ready collector on node-a"


def test_it_does_not_send_the_user_to_render_for_an_output_that_it_compares(world):
    world.create(config())
    world.start("--collector=prometheus")
    world.await_status()

    result = run("diff", "-", kubeconfig=world.plane.kubeconfig(), objects=[scrape_config()])

    assert ("+ ScrapeConfig/shop/m/0" in result.stdout, result.stderr) == (True, "")


def test_what_manifests_would_change(world):
    locked = monitor("locked", authorization=bearer("absent"))
    crowd = [monitor(name, "crowd") for name in "abcde"]
    world.create(operator_config(), monitor(), monitor("cart"), locked, *crowd)
    world.start("--collector=prometheus", "--max-namespace-jobs=4")
    for name in ("web-0", "cart-0", "db-0", "locked-0"):
        start_pod(world, pod(name, 8080))
    start_node(world, "node-a", 10250)
    world.await_status(lambda status: status["monitors"]["rejected"] == 2)
    assert diff(world) == diff(world, [locked, crowd[-1], monitor(interval="1000ms", path="/metrics")]) == NO_CHANGE
    assert [job["change"] for job in diff(world, [locked, secret("absent", token="t")])["jobs"]] == ["added"]

    edits = [
        monitor(spec={"targetLabels": {"fromPod": [{"from": "app"}]}}, interval="1m"),
        monitor("cart", spec={"selector": {"matchLabels": {"app": "db"}}}),
        node_monitoring(interval="30s"),
        operator_config(exports=[{"url": "http://store/write?key=hush", "headers": {"X-Key": "hush"}}]),
    ]
    result = run("diff", "-f", "-", kubeconfig=world.plane.kubeconfig(), objects=edits)
    assert result.exit_code == 1
    assert "hush" not in result.stdout
    assert {line.strip() for line in result.stdout.splitlines()} >= {
        'remote_write[0].url: (unset) -> "http://store/write"',
        "+ ClusterNodeMonitoring/nodes/metrics",
        "+ Node/node-a http://127.0.0.1:10250/metrics",
        "+ Pod/shop/db-0 http://127.0.0.1:8080/metrics",
        "- Pod/shop/cart-0 http://127.0.0.1:8080/metrics",
        'scrape_interval: "1s" -> "1m"',
        '~ Pod/shop/web-0 labels.app: (unset) -> "web"',
    }
    assert "Jobs: 1 added, 0 removed, 2 changed. Targets: 2 gained, 1 lost, 1 changed." in result.stdout

    unseen_yet = diff(world, [monitor("a", "crowd", spec={"selector": {}})])
    assert (unseen_yet["exit"], unseen_yet["jobs"][0]["settings"][0]["field"]) == (1, "relabel_configs")

    broken = diff(world, [monitor(path="/$(TENANT)")])
    (job,) = broken["jobs"]
    assert (broken["exit"], job["change"], job["lost"][0]["object"]) == (2, "removed", "Pod/shop/web-0")
    assert job["rejection"].startswith("spec.endpoints[0].path: ")


def in_other_words(config):
    """The same effect, as another operator might spell it."""
    for job in config["scrape_configs"]:
        job |= {"metrics_path": job.get("metrics_path", "/metrics"), "enable_http2": True, "sample_limit": 0}
        job["scrape_interval"] = "30000ms"
        filters = [rule for rule in job["relabel_configs"] if "action" in rule]
        writes = [{"action": "replace", "separator": ";", **r} for r in job["relabel_configs"] if "action" not in r]
        job["relabel_configs"] = writes + [{**rule, "regex": rule["regex"].replace("\\.", ".")} for rule in filters]
        if "metric_relabel_configs" in job and job["job_name"].startswith("Pod"):
            drop = {"action": "drop", "source_labels": ["__name__"]}
            job["metric_relabel_configs"] = [{**drop, "regex": regex} for regex in ("go_b(_total)?", "go_a")]
    return config


def test_taking_over_shows_what_differs_in_effect_alone(world):
    rules = [{"action": "drop", "sourceLabels": ["__name__"], "regex": "go_(a|b|b_total)"}]
    web = monitor(spec={"selector": {"matchLabels": {"v": "1.2"}}}, interval="30s", metricRelabeling=rules)
    objects = [operator_config(collection={"kubeletScraping": {"interval": "30s"}}), web]
    packed = gzip.compress(yaml.safe_dump(in_other_words(rendered(objects))).encode())
    world.create(*objects, CONFIG_MAP | {"binaryData": {"config.yaml": base64.b64encode(packed).decode()}})
    start_node(world, "node-a", 10250)
    start_pod(world, pod("web-0", 8080, labels={"v": "1.2"}))
    assert diff(world) == diff(world, [web]) == NO_CHANGE

    fewer = monitor(spec=web["spec"] | {"endpoints": [{**web["spec"]["endpoints"][0]}]})
    fewer["spec"]["endpoints"][0]["metricRelabeling"] = [{**rules[0], "regex": "go_(a|b|c)"}]
    ((_, before, after),) = (each.values() for each in diff(world, [fewer])["jobs"][0]["settings"])
    assert (before["regex"], after["regex"]) == ("...|go_b_total", "...|go_c")

    start_pod(world, pod("web-1", 8080, labels={"v": "1x2"}))
    (job,) = diff(world)["jobs"]
    assert (job["settings"], job["gained"], [each["object"] for each in job["lost"]]) == ([], [], ["Pod/shop/web-1"])
    labels = {"field": "global.external_labels.cluster", "before": "clu", "after": "new"}
    assert diff(world, None, "--cluster=new")["settings"] == [labels]


def test_the_flags_come_from_the_deployment_wherever_it_is(world):
    labels = {"app.kubernetes.io/name": "promstage"}
    args = ["run", "--collector", "prometheus", "--operator-namespace=ops", "--public-namespace=pub"]
    env = [{"name": "PROMSTAGE_CLUSTER", "value": "east"}, {"name": "PROMSTAGE_PROMETHEUS_VERSION", "value": "2"}]
    template = {"spec": {"containers": [{"name": "operator", "image": "promstage", "args": args, "env": env}]}}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, **template}}
    deployment = resource("apps/v1", "Deployment", "ops", "promstage", spec=spec)
    deployment["metadata"]["labels"] = labels
    world.create(deployment, monitor())
    try:
        start_pod(world, pod("web-0", 8080))
        first = diff(world)
        assert first["settings"] == [{"field": "global.external_labels.cluster", "before": None, "after": "east"}]
        assert first["unseen"][0].startswith("ConfigMap ops/collector: it does not exist")
        assert answer("status", kubeconfig=world.plane.kubeconfig())["operatorConfig"] == "pub/config"
    finally:
        world.delete(deployment)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"data": {"config.yaml": "password: [hush"}}, "its config.yaml is not a collector's config"),
        ({"data": {"config.yaml": "scrape_configs: [3]"}}, "its config.yaml is not a collector's config"),
        ({"data": {"config.yaml": "scrape_configs:\n- job_name: a\n  relabel_configs: [3]"}}, "its job a is malformed"),
        ({"binaryData": {"config.yaml": "H4sIAAAA"}}, "the gzip of its config.yaml is damaged"),
    ],
)
def test_a_damaged_config_map_exits_2(world, content, cause):
    world.create(CONFIG_MAP | content)
    result = run("diff", *IDENTITY, kubeconfig=world.plane.kubeconfig())
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: cannot use the published ConfigMap: {cause}")
    assert "hush" not in result.stderr


def test_it_says_which_permission_it_lacks(world):
    result = run("diff", kubeconfig=world.plane.kubeconfig("restricted"))
    assert result.exit_code == 2
    assert "error: diff needs ConfigMap gmp-system/collector: you may not get it" in result.stderr


def test_before_an_upgrade_it_shows_what_the_limits_would_cut(world):
    pages = {
        "many": "".join(f'a{{n="{number}"}} 1\n' for number in range(2049)),
        "dropped": "".join(f'b{{n="{number}"}} 1\n' for number in range(2049)),
        "large": "# padding\n" * 110_000,
        "long": f'a{{query="{"é" * 8193}"}} 1\n',
        "fine": "a 1\n",
    }
    rules = [{"action": "drop", "sourceLabels": ["__name__"], "regex": "b"}]
    world.create(operator_config(), *(monitor(name, metricRelabeling=rules) for name in pages))
    operator = world.start("--collector=prometheus")
    world.await_status()
    operator.stop()
    world.patch(CONFIG_MAP, data={"config.yaml": re.sub(r"(?m)^  \w+_limit: .*\n", "", world.config_text())})
    with ExitStack() as stack, PodProxy(world.plane) as proxy:
        servers = {name: stack.enter_context(serving(fixed(page))) for name, page in pages.items()}
        for name in pages:
            start_pod(world, pod(f"{name}-0", 8080))
        proxy.ports = {f"{name}-0:8080": servers[name].port for name in pages}
        cuts = answer("diff", "--collector-memory=16Mi", kubeconfig=proxy.kubeconfig)["cuts"]
        text = run("diff", "--collector-memory=16Mi", kubeconfig=proxy.kubeconfig).stdout
    assert [(each["job"].split("/")[2], each["setting"], each["limit"], each["found"]) for each in cuts] == [
        ("large", "maxBodyBytes", 2**20, None),
        ("long", "maxLabelValueLength", 16384, 16386),
        ("many", "maxSamples", 2048, 2049),
    ]
    assert "has 2049 samples in a scrape, and the limit is 2048" in text
    assert "collection.limits.namespaces.shop.maxSamples" in text
