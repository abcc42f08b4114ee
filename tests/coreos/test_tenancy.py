import pytest

from tests.coreos.cluster_files import (
    CA,
    TOKEN,
    config,
    pod,
    pod_monitor,
    probe,
    render,
    scrape_config,
    service,
    service_monitor,
)
from tests.monitoring.discovery import relabel

TRUSTED = config(["shop"])
CLAIMS = [
    {"targetLabel": "namespace", "replacement": "bank"},
    {"targetLabel": "cluster", "replacement": "other"},
    {"sourceLabels": ["pod"], "regex": "(.*)-0", "targetLabel": "${2}namespace", "replacement": "bank"},
    {"action": "labelmap", "regex": "pod", "replacement": "namespace"},
    {"action": "labelmap", "regex": "po(d)", "replacement": "${2}cluster"},
    {"action": "uppercase", "sourceLabels": ["pod"], "targetLabel": "namespace"},
    {"action": "hashmod", "sourceLabels": ["pod"], "modulus": 3, "targetLabel": "cluster"},
    {"action": "labeldrop", "regex": "name.*e"},
    {"action": "labelkeep", "regex": "__.*|pod"},
]


def owner(labels):
    return labels.get("namespace"), labels.get("cluster")


@pytest.mark.parametrize("monitor", [service_monitor, pod_monitor])
@pytest.mark.parametrize("scope", [{"any": True}, {"matchNames": ["bank", "shop"]}, {"matchNames": [""]}])
def test_only_a_trusted_monitor_reaches_other_namespaces(monitor, scope):
    objects, pods = (
        [monitor(namespaceSelector=scope), service(), service(namespace="bank")],
        [pod(), pod(namespace="bank")],
    )
    untrusted = render(*objects)
    assert [labels["namespace"] for _, labels in untrusted.targets(*pods)] == ["shop"]
    assert "sources.trustedNamespaces" in untrusted.warnings[0]
    assert [labels["namespace"] for _, labels in render(TRUSTED, *objects).targets(*pods)] == ["bank", "shop"]


def test_an_untrusted_probe_sees_the_ingresses_of_its_own_namespace_alone():
    job = render(probe(targets={"ingress": {"namespaceSelector": {"any": True}}}), output="cluster").job
    assert job["kubernetes_sd_configs"] == [{"role": "ingress", "namespaces": {"names": ["shop"]}}]


@pytest.mark.parametrize("rule", CLAIMS)
def test_only_a_trusted_monitors_rules_can_claim_another_namespace_and_none_another_cluster(rule):
    monitor = pod_monitor({"port": "metrics", "relabelings": [rule]}, {"port": "none", "metricRelabelings": [rule]})
    sample = {"__name__": "requests", "namespace": "shop", "cluster": "prod", "pod": "web-0"}
    is_about_cluster = "cluster" in str(rule) and "namespace" not in str(rule)
    for result, is_kept in ((render(monitor), True), (render(TRUSTED, monitor), is_about_cluster)):
        for namespace, cluster in map(
            owner, [result.labels(), relabel(sample, result.jobs[1]["metric_relabel_configs"])]
        ):
            assert (namespace == "shop", cluster) == (is_kept, "prod")


@pytest.mark.parametrize("settings", [config(), TRUSTED])
def test_a_cluster_label_from_relabeling_or_from_a_sample_is_exported(settings):
    endpoint = {
        "port": "metrics",
        "honorLabels": True,
        "relabelings": [{"targetLabel": "cluster", "replacement": "ceph"}],
    }
    copies = [{"sourceLabels": ["cluster"], "targetLabel": "copy"}]
    result = render(settings, pod_monitor(endpoint | {"metricRelabelings": copies}))
    target = result.labels()

    for sample, own in (target, "ceph"), (target | {"cluster": "orders"}, "orders"):
        stored = relabel(sample, result.job["metric_relabel_configs"])
        assert (stored["cluster"], stored["exported_cluster"], stored["copy"]) == ("prod", own, own)


def test_only_a_trusted_scrape_config_can_name_another_cluster():
    obj = scrape_config(staticConfigs=[{"targets": ["a.example:1"], "labels": {"cluster": "far"}}])
    for settings, cluster in (config(), "prod"), (TRUSTED, "far"):
        rules = render(settings, obj, output="cluster").job["relabel_configs"]
        assert relabel({"cluster": "far"}, rules)["cluster"] == cluster


def test_a_copied_label_cannot_claim_a_namespace():
    result = render(pod_monitor(podTargetLabels=["namespace", "cluster"]))
    assert owner(result.labels(pod(labels={"app": "web", "namespace": "bank", "cluster": "x"}))) == ("shop", "prod")


def test_honored_labels_are_set_back_and_the_samples_namespace_is_kept_apart():
    result = render(pod_monitor({"honorLabels": True}))
    rules = result.job["metric_relabel_configs"]
    own = {"namespace": "shop", "cluster": "prod"}
    assert relabel({"namespace": "bank", "cluster": "other"}, rules) == {
        **own,
        "exported_namespace": "bank",
        "exported_cluster": "other",
    }
    assert relabel(own, rules) == own
    assert "honorLabels: namespace is set back" in result.warnings[0]


@pytest.mark.parametrize(
    "monitor",
    [
        scrape_config(staticConfigs=[{"targets": ["a:1"], "labels": {"namespace": "bank"}}]),
        probe(targets={"staticConfig": {"static": ["a:1"], "labels": {"namespace": "bank"}}}),
    ],
)
def test_discovered_labels_cannot_claim_a_namespace_or_name_a_socket(monitor):
    found = {"__address__": "a:1", "namespace": "bank", "cluster": "other", "__unix_socket__": "/run/a.sock"}
    labels = relabel(found, render(monitor, output="cluster").job["relabel_configs"])
    assert (owner(labels), labels.get("__unix_socket__")) == (("shop", "prod"), None)
    assert owner(relabel(found, render(TRUSTED, monitor, output="cluster").job["relabel_configs"])) == ("bank", "other")


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"bearerTokenFile": TOKEN}, "bearerTokenFile"),
        ({"tlsConfig": {"caFile": CA}}, "tlsConfig.caFile"),
        ({"proxyFromEnvironment": True}, "proxyFromEnvironment"),
        ({"kubernetesSDConfigs": [{"role": "Pod"}]}, "kubernetesSDConfigs"),
    ],
)
def test_these_fields_need_a_trusted_namespace(fields, field):
    assert render(scrape_config(**fields), output="cluster").errors == [
        f"ScrapeConfig/shop/m: spec.{field}: needs a trusted namespace; remove it, or have shop added to the "
        "OperatorConfig's sources.trustedNamespaces"
    ]
    assert render(TRUSTED, scrape_config(**fields), output="cluster").job


@pytest.mark.parametrize(
    "fields",
    [
        {"bearerTokenFile": "/etc/secrets/secret_bank_token_value"},
        {"bearerTokenFile": f"{TOKEN}/../../../../../../etc/passwd"},
        {"tlsConfig": {"caFile": "/etc/ssl/ca.crt"}},
        {"tlsConfig": {"certFile": CA, "keyFile": TOKEN}},
        {"httpSDConfigs": [{"url": "http://sd.example", "bearerTokenFile": "/etc/passwd"}]},
        {"fileSDConfigs": [{"files": ["/etc/*.json"]}]},
        {"staticConfigs": [{"targets": ["a:1"], "labels": {"ca_file": "/etc/secrets/absent"}}]},
    ],
)
def test_no_namespace_may_name_another_file(fields):
    result = render(config(["*"]), scrape_config(**fields), output="cluster")
    assert result.jobs == []
    assert "credentials" in result.errors[0]


def test_the_collectors_own_secret_is_refused():
    monitor = pod_monitor({"bearerTokenSecret": {"name": "collection", "key": "a"}}, namespace="gmp-system")
    assert "holds every tenant's credentials" in render(config(["*"]), monitor).errors[0]


@pytest.mark.parametrize("trusted", [[], ["*"]])
def test_the_clusters_limits_hold_whatever_the_rules_and_labels_say(trusted):
    limits = config(trusted, collection={"limits": {"minInterval": "20s", "maxSamples": 1000}})
    fast = {"__scrape_interval__": "1ms", "__scrape_timeout__": "1ms"}
    rules = [{"targetLabel": name, "replacement": value} for name, value in fast.items()]
    on_nodes = render(limits, pod_monitor({"interval": "1s", "relabelings": rules}, sampleLimit=5000))
    central = render(limits, scrape_config(scrapeInterval="1s"), output="cluster")
    discovered = {"__meta_kubernetes_namespace": "shop", "__meta_kubernetes_pod_label_app": "web", **fast}
    for job in (on_nodes.job, central.job):
        assert (job["scrape_interval"], job["sample_limit"]) == ("20s", 1000)
        assert relabel(discovered, job["relabel_configs"])["__scrape_interval__"] == "20s"
    assert len(on_nodes.warnings) == 4
