import pytest

from tests.coreos.cluster_files import config, pod, render, service, service_monitor

ON = config(annotations=True)


def annotations(**more):
    return {f"prometheus.io/{name}": value for name, value in {"scrape": "true", **more}.items()}


def test_an_annotated_pod_has_the_labels_of_the_community_chart():
    annotated = pod(annotations=annotations(port="9102", path="/stats", scheme="https", param_format="text"))
    assert render(ON).targets(annotated, pod("plain")) == [
        (
            "https://10.0.0.7:9102/stats?format=text",
            {"app": "web", "pods": "web", "cluster": "prod", "instance": "10.0.0.7:9102", "job": "kubernetes-pods"}
            | {"namespace": "shop", "pod": "web-0", "node": "node-a"},
        )
    ]


def test_an_annotated_service_has_the_labels_of_the_community_chart():
    annotated = service(annotations=annotations(port="9102", path="/stats", scheme="https", param_format="text"))
    assert render(ON, annotated).targets(pod()) == [
        (
            "https://10.0.0.7:9102/stats?format=text",
            {"app": "web", "cluster": "prod", "instance": "10.0.0.7:9102", "job": "kubernetes-service-endpoints"}
            | {"namespace": "shop", "service": "web", "node": "node-a"},
        )
    ]


def test_without_a_port_every_declared_port_is_scraped():
    both = ["http://10.0.0.7:8080/metrics", "http://10.0.0.7:9090/metrics"]
    assert render(ON).urls(pod(annotations=annotations())) == both
    assert render(ON, service(annotations=annotations())).urls(pod()) == both


def test_annotations_do_nothing_while_their_source_is_off():
    assert render(service(annotations=annotations())).jobs == []


@pytest.mark.parametrize("bad", [{"port": "metrics"}, {"port": "80,81"}, {"scheme": "tcp"}])
def test_a_bad_annotation_loses_its_own_object_alone(bad):
    good = annotations(port="9102")
    assert render(ON).urls(pod("bad", annotations=annotations(**bad)), pod(annotations=good)) == [
        "http://10.0.0.7:9102/metrics"
    ]
    result = render(ON, service(name="bad", annotations=annotations(**bad)), service(annotations=good))
    assert [each.split(": ")[:2] for each in result.errors] == [
        ["Service/shop/bad", f"metadata.annotations.prometheus.io/{next(iter(bad))}"]
    ]
    assert "Service/shop/web/annotations" in [job["job_name"] for job in result.jobs]


def test_a_slow_pod_is_scraped_once_by_the_slow_job():
    slow = pod(annotations=annotations(port="9102", **{"scrape-slow": "true"}))
    assert render(ON).labels(slow)["job"] == "kubernetes-pods-slow"


@pytest.mark.parametrize("namespace", ["shop", "infra"])
def test_an_own_cluster_label_is_exported_and_only_trusted_samples_keep_their_labels(namespace):
    claims, port = {"pods": "web", "cluster": "other", "namespace": "bank"}, annotations(port="9102")
    result = render(config(["infra"], annotations=True), service(namespace=namespace, labels=claims, annotations=port))
    targets = result.targets(pod(namespace=namespace, labels=claims, annotations=port))
    found = [(labels["namespace"], labels["cluster"], labels["exported_cluster"]) for _, labels in targets]
    assert found == [(namespace, "prod", "other")] * 2
    honoring = {job["job_name"] for job in result.jobs if job.get("honor_labels")}
    assert honoring - {"Service/infra/web/annotations"} == {"Annotations/pods/trusted", "Annotations/pods-slow/trusted"}


def test_the_clusters_limits_hold_for_annotations():
    limits = config(annotations=True, collection={"limits": {"minInterval": "10m", "maxSamples": 500}})
    jobs = render(limits, service(annotations=annotations(port="1"))).jobs
    assert [(job["scrape_interval"], job["sample_limit"]) for job in jobs] == [("10m", 500)] * 3


def test_a_monitor_warns_of_a_service_that_is_scraped_twice():
    objects = [service_monitor(), service(annotations=annotations())]
    assert "Service shop/web is also scraped for its prometheus.io annotations" in render(ON, *objects).warnings[0]
    assert render(*objects).warnings == []


def test_an_annotated_service_without_a_selector_goes_to_the_cluster_collector():
    job = render(ON, service(selector={}, annotations=annotations()), output="cluster").job
    assert job["kubernetes_sd_configs"] == [{"role": "endpointslice", "namespaces": {"names": ["shop"]}}]
