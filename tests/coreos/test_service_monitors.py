import pytest

from tests.coreos.cluster_files import WEB, config, pod, pod_monitor, render, service, service_monitor

NUMERIC = {"name": "prom", "port": 80, "targetPort": 9090}
META = "__meta_kubernetes_"


def copy(source, target="seen"):
    return {"sourceLabels": [META + source], "targetLabel": target}


def test_a_target_has_the_labels_that_prometheus_operator_gives():
    assert render(service_monitor(), service()).targets(pod()) == [
        (
            "http://10.0.0.7:9090/metrics",
            {"cluster": "prod", "container": "main", "endpoint": "prom", "instance": "10.0.0.7:9090", "job": "web"}
            | {"namespace": "shop", "pod": "web-0", "service": "web"},
        )
    ]


def test_a_node_discovers_only_its_own_pods():
    [discovery] = render(service_monitor(), service()).job["kubernetes_sd_configs"]
    assert discovery == {"role": "pod", "selectors": [{"role": "pod", "field": "spec.nodeName=$(NODE_NAME)"}]}


def test_the_services_selector_picks_the_pods_and_not_the_monitors():
    others = [pod(labels=WEB), pod(namespace="bank"), pod(phase="Succeeded")]
    assert render(service_monitor({"port": "prom", "filterRunning": False}), service()).urls(*others) == []


@pytest.mark.parametrize("ports", [{}, {"http": 8080, "admin": 7000}, {"http": 8080, "metrics": 9090}])
def test_a_numeric_target_port_is_scraped_once_whatever_the_pod_declares(ports):
    result = render(service_monitor(), service(NUMERIC))
    assert result.urls(pod(ports=ports)) == ["http://10.0.0.7:9090/metrics"]
    assert result.urls(pod(ports=ports, podIP="fd00::7")) == ["http://[fd00::7]:9090/metrics"]


@pytest.mark.parametrize(
    ("endpoint", "ports"),
    [
        ({}, [7000, 8080, 9090]),
        ({"port": "prom|again|same"}, [9090]),
        ({"port": "pro.*|undeclared"}, [7000, 9090]),
        ({"port": "metrics"}, []),
        ({"targetPort": "http"}, [8080]),
        ({"targetPort": 9090}, [9090]),
        ({"targetPort": 7000}, []),
        ({"targetPort": 9090, "relabelings": [copy("endpoint_ready")]}, [9090]),
        ({"targetPort": "http", "relabelings": [copy("endpoint_ready")]}, [8080]),
        ({"relabelings": [{"action": "keep", "sourceLabels": [f"{META}endpoint_port_name"], "regex": "same"}]}, [9090]),
    ],
)
def test_an_endpoint_scrapes_each_of_its_ports_once(endpoint, ports):
    named = {"name": "prom", "port": 80, "targetPort": "metrics"}
    more = [
        {**named, "name": "again", "port": 81},
        {"name": "same", "port": 9090},
        {"name": "undeclared", "port": 7000},
    ]
    urls = render(service_monitor(endpoint), service(named, *more)).urls(pod())
    assert urls == [f"http://10.0.0.7:{port}/metrics" for port in ports]


@pytest.mark.parametrize(
    ("source", "role", "value"),
    [
        ("service_name", "", "web"),
        ("service_label_app", "", "web"),
        ("service_labelpresent_app", "", "true"),
        ("service_annotation_example_com_team", "", "blue"),
        ("endpoints_name", "", "web"),
        ("endpoints_label_app", "", "web"),
        ("endpoint_port_name", "", "prom"),
        ("endpoint_port_protocol", "", "TCP"),
        ("endpoint_ready", "", "true"),
        ("endpoint_node_name", "", "node-a"),
        ("endpoint_address_target_kind", "", "Pod"),
        ("endpoint_address_target_name", "", "web-0"),
        ("endpointslice_port_name", "", None),
        ("endpoint_port_name", "EndpointSlice", None),
        ("endpointslice_port_name", "EndpointSlice", "prom"),
        ("endpointslice_port", "EndpointSlice", "9090"),
        ("endpointslice_endpoint_conditions_ready", "EndpointSlice", "true"),
        ("endpointslice_label_kubernetes_io_service_name", "EndpointSlice", "web"),
    ],
)
def test_rules_see_the_labels_of_the_service_and_its_endpoints(source, role, value):
    monitor = service_monitor({"port": "prom", "relabelings": [copy(source)]}, serviceDiscoveryRole=role)
    assert render(monitor, service(annotations={"example.com/team": "blue"})).labels().get("seen") == value


@pytest.mark.parametrize(("publishes", "ready"), [(False, "false"), (True, "true")])
def test_a_pod_that_is_not_ready_is_ready_only_in_a_service_that_publishes_it(publishes, ready):
    monitor = service_monitor({"port": "prom", "relabelings": [copy("endpoint_ready")]})
    assert render(monitor, service(publishNotReadyAddresses=publishes)).labels(pod(conditions=[]))["seen"] == ready


def test_labels_are_copied_from_the_service_and_the_pod():
    mapped = {"port": "prom", "relabelings": [{"action": "LabelMap", "regex": f"{META}service_label_(tier)"}]}
    monitor = service_monitor(mapped, jobLabel="a.io/name", targetLabels=["a.io/name", "no"], podTargetLabels=["pods"])
    labels = render(monitor, service(labels={**WEB, "a.io/name": "cart", "tier": "gold"})).labels()
    assert labels.items() >= {"job": "cart", "a_io_name": "cart", "pods": "web", "tier": "gold"}.items()
    assert "no" not in labels


def test_a_services_annotation_that_is_too_long_rejects_nobody():
    mapped = {"port": "prom", "relabelings": [{"action": "labelmap", "regex": f"{META}service_annotation_(.+)"}]}
    hostile = service(namespace="bank", annotations={"a": "$(HOME)", "b": "x" * 200_000, "c": "1\n2", "d": "$1"})
    result = render(config(["shop"]), service_monitor(mapped, namespaceSelector={"any": True}), hostile)
    labels = result.labels(pod(namespace="bank"))
    assert [labels.get(name) for name in "abcd"] == ["$(HOME)", None, "1\n2", "$1"]
    assert "Service bank/web gives no __meta_kubernetes_service_annotation_b" in result.warnings[0]


@pytest.mark.parametrize(
    ("objects", "warning"),
    [
        ([service(labels={})], "spec.selector: no Service in shop has the labels app=web"),
        ([service({"name": "web", "port": 80})], 'Service shop/web has no port named "prom"; use one of its own: web'),
        ([service(type="ExternalName")], "Service shop/web is an ExternalName"),
    ],
)
def test_a_monitor_that_can_have_no_target_says_why(objects, warning):
    result = render(service_monitor(), *objects)
    assert (result.jobs, result.errors) == ([], [])
    assert warning in result.warnings[0]


def test_a_service_without_a_selector_goes_to_the_cluster_collector():
    objects = [service_monitor(), service(), service(name="db", selector={})]
    assert render(*objects).job["job_name"] == "ServiceMonitor/shop/m/0/web/prom"
    central = render(*objects, output="cluster").job
    assert central["kubernetes_sd_configs"] == [{"role": "endpoints", "namespaces": {"names": ["shop"]}}]
    assert central["relabel_configs"][0]["regex"] == "shop;(?:db)"


@pytest.mark.parametrize("monitor", [service_monitor, pod_monitor])
@pytest.mark.parametrize(("source", "output"), [("node_label_zone", "cluster"), ("pod_node_name", "nodes")])
def test_node_metadata_takes_the_cluster_collector_only_when_a_rule_reads_it(monitor, source, output):
    objects = [monitor({"port": "prom", "relabelings": [copy(source)]}, attachMetadata={"node": True}), service()]
    assert [each for each in ("nodes", "cluster") if render(*objects, output=each).jobs] == [output]


@pytest.mark.parametrize(
    ("endpoint", "port", "label"),
    [({"port": "metrics"}, 9090, "metrics"), ({"portNumber": 8080}, 8080, None), ({"targetPort": 8080}, 8080, "8080")],
)
def test_a_pod_monitor_scrapes_a_declared_port(endpoint, port, label):
    labels = render(pod_monitor(endpoint)).labels()
    assert (labels["instance"], labels.get("endpoint"), labels["job"]) == (f"10.0.0.7:{port}", label, "shop/m")
