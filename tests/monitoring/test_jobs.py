"""The settings and names of scrape jobs."""

from itertools import permutations

import pytest

from tests.monitoring.build import (
    GOOGLE,
    config_of,
    job,
    jobs,
    nodes,
    package,
    pods,
    relabeling,
    rendered,
    secret,
    text,
)

KUBELET = {"collection": {"kubeletScraping": {"interval": "20s"}}}
ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
NODE_DISCOVERY = [{"role": "node", "selectors": [{"role": "node", "field": "metadata.name=$(NODE_NAME)"}]}]


def settings_of(job):
    return {name: value for name, value in job.items() if name != "relabel_configs"}


def test_a_plain_pod_job_has_these_settings():
    assert settings_of(job(pods())) == {
        "job_name": "PodMonitoring/shop/web/metrics",
        "scrape_interval": "30s",
        "scrape_timeout": "30s",
        "sample_limit": 262144,
        "body_size_limit": "102MiB",
        "target_limit": 4096,
        "label_limit": 128,
        "label_name_length_limit": 1024,
        "label_value_length_limit": 16384,
        "enable_compression": False,
        "honor_timestamps": False,
        "fallback_scrape_protocol": "PrometheusText0.0.4",
        "kubernetes_sd_configs": [
            {"role": "pod", "selectors": [{"role": "pod", "field": "spec.nodeName=$(NODE_NAME)"}]}
        ],
    }


def test_a_node_job_uses_the_service_account():
    assert settings_of(
        job(nodes({"path": "/metrics/probes", "scheme": "https", "tls": {"insecureSkipVerify": True}}))
    ) == {
        "job_name": "ClusterNodeMonitoring/hosts/metrics/probes",
        "scrape_interval": "1m",
        "scrape_timeout": "1m",
        "scheme": "https",
        "metrics_path": "/metrics/probes",
        "sample_limit": 1048576,
        "body_size_limit": "256MiB",
        "authorization": {"credentials_file": f"{ACCOUNT}/token"},
        "tls_config": {"ca_file": f"{ACCOUNT}/ca.crt", "insecure_skip_verify": True},
        "follow_redirects": False,
        "honor_timestamps": False,
        "fallback_scrape_protocol": "PrometheusText0.0.4",
        "kubernetes_sd_configs": NODE_DISCOVERY,
    }


def test_all_pod_jobs_share_one_discovery():
    other = pods(namespace="", selector={"matchLabels": {"app": "db"}})
    assert job(other)["kubernetes_sd_configs"] == job(pods())["kubernetes_sd_configs"]


def test_an_endpoint_and_its_limits_carry_over():
    fields = {"interval": "1m30s", "timeout": "5s", "path": "/m", "params": {"a": ["1", "2"]}, "proxyUrl": "http://p:1"}
    limits = {"samples": 1, "labels": 2, "labelNameLength": 3, "labelValueLength": 4}
    expected = {"scrape_interval": "1m30s", "scrape_timeout": "5s", "metrics_path": "/m", "params": {"a": ["1", "2"]}}
    expected |= {"proxy_url": "http://p:1", "sample_limit": 1, "label_limit": 2}
    expected |= {"label_name_length_limit": 3, "label_value_length_limit": 4}
    assert job(pods(fields, limits=limits)).items() >= expected.items()


def test_jobs_are_sorted_by_name_in_any_order_of_input():
    monitors = [pods({"port": "z"}, {"port": 80}), pods(name="web-2"), pods(namespace=""), nodes()]
    assert len({text(order, KUBELET) for order in permutations(monitors)}) == 1
    assert [each["job_name"] for each in config_of(monitors, KUBELET)["scrape_configs"]] == [
        "ClusterNodeMonitoring/hosts/metrics",
        "ClusterPodMonitoring/web/metrics",
        "PodMonitoring/shop/web-2/metrics",
        "PodMonitoring/shop/web/80",
        "PodMonitoring/shop/web/z",
        "kubelet/cadvisor",
        "kubelet/metrics",
    ]


def test_kubelet_scraping_reads_both_paths_of_the_local_node():
    found = config_of([], KUBELET)["scrape_configs"]
    assert [(each["metrics_path"], each["scheme"], each["scrape_interval"]) for each in found] == [
        ("/metrics/cadvisor", "https", "20s"),
        ("/metrics", "https", "20s"),
    ]
    assert [each["kubernetes_sd_configs"] for each in found] == [NODE_DISCOVERY] * 2


@pytest.mark.parametrize("name", ["gmp-kubelet-metrics", "gmp-kubelet-cadvisor"])
def test_kubelet_scraping_replaces_the_monitors_that_do_the_same(name):
    assert rendered(nodes(name=name)).jobs == (f"ClusterNodeMonitoring/{name}/metrics",)
    replaced = rendered(nodes(name=name), KUBELET)
    assert (replaced.jobs, replaced.rejection) == ((), None)
    assert [*map(str, replaced.warnings)] == [
        "left out, as the OperatorConfig's collection.kubeletScraping scrapes the same"
    ]


def test_a_port_may_be_scraped_twice_and_the_first_job_stays_as_it_was():
    first, *later = jobs(pods({}, {"path": "/probes"}, {"params": {"m": ["a b"]}}))
    assert first == job(pods())
    assert [(each["job_name"], each["relabel_configs"][-1]) for each in later] == [
        (
            "PodMonitoring/shop/web/metrics/metrics?m=a+b",
            {"target_label": "metrics_path", "replacement": "/metrics?m=a+b"},
        ),
        ("PodMonitoring/shop/web/metrics/probes", {"target_label": "metrics_path", "replacement": "/probes"}),
    ]


def test_slashes_in_ports_and_paths_cannot_take_the_name_of_another_monitors_job():
    monitors = [
        pods({"port": "web/metrics"}, name="shop", namespace=""),
        pods({"port": "../web/metrics"}, name="other"),
        pods(),
        nodes({"path": "/b/metrics"}, name="a"),
        nodes({"path": ".b/metrics"}, name="a.a"),
        nodes(name="a.b"),
    ]
    names = [each["job_name"] for each in config_of(monitors)["scrape_configs"]]
    assert len(set(names)) == len(monitors)
    assert all(sum(name.startswith(f"{each.key}/") for each in monitors) == 1 for name in names)


def test_a_job_name_is_the_same_on_every_node():
    found = job(nodes({"path": "/$(NODE_NAME)"}))
    assert (found["job_name"], found["metrics_path"]) == ("ClusterNodeMonitoring/hosts/NODE_NAME", "/$(NODE_NAME)")


def test_only_a_cluster_monitor_can_honor_labels():
    assert job(pods({"honorLabels": True}, namespace=""))["honor_labels"] is True
    assert "honor_labels" not in job(pods({"honorLabels": True}))


@pytest.mark.parametrize("action", ["lowercase", "uppercase", "keepequal", "dropequal"])
def test_the_newer_relabel_actions_work(action):
    rule = {"action": action, "sourceLabels": ["a"], "targetLabel": "b", "regex": "(.*)", "separator": ";"}
    assert job(relabeling(rule))["metric_relabel_configs"] == [
        {"action": action, "source_labels": ["a"], "target_label": "b"}
    ]


FILE = "/etc/secrets/secret_shop_token_value"
OAUTH2 = {"clientID": "id", "tokenURL": "https://login/token"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"authorization": {"credentials": secret()}}, {"authorization": {"type": "Bearer", "credentials_file": FILE}}),
        ({"authorization": {"type": " Token "}}, {"authorization": {"type": "Token"}}),
        (
            {"basicAuth": {"username": "u", "password": secret()}},
            {"basic_auth": {"username": "u", "password_file": FILE}},
        ),
        ({"oauth2": OAUTH2}, {"oauth2": {"client_id": "id", "token_url": "https://login/token"}}),
        (
            {
                "oauth2": {
                    **OAUTH2,
                    "clientSecret": secret(),
                    "scopes": ["s"],
                    "endpointParams": {"a": "b"},
                    "tlsConfig": {"ca": secret()},
                    "proxyUrl": "socks5://p",
                }
            },
            {
                "oauth2": {
                    "client_id": "id",
                    "token_url": "https://login/token",
                    "client_secret_file": FILE,
                    "scopes": ["s"],
                    "endpoint_params": {"a": "b"},
                    "tls_config": {"ca_file": FILE},
                    "proxy_url": "socks5://p",
                }
            },
        ),
        (
            {
                "tls": {
                    "cert": secret(),
                    "key": secret(),
                    "serverName": "s",
                    "insecureSkipVerify": True,
                    "minVersion": "TLS12",
                    "maxVersion": "TLS13",
                }
            },
            {
                "tls_config": {
                    "cert_file": FILE,
                    "key_file": FILE,
                    "server_name": "s",
                    "insecure_skip_verify": True,
                    "min_version": "TLS12",
                    "max_version": "TLS13",
                }
            },
        ),
    ],
)
def test_auth_and_tls_name_the_copied_files(fields, expected):
    assert job(pods(fields)) == job(pods()) | expected


def test_googles_collector_is_told_where_each_secret_is():
    monitors = [pods({"tls": {"ca": secret()}}, name=name, namespace="") for name in "ab"]
    config = config_of(monitors, options=GOOGLE)
    assert config["scrape_configs"][0]["tls_config"] == {"ca_ref": "default/token/value"}
    assert config["kubernetes_secrets"] == [
        {"name": "default/token/value", "config": {"namespace": "default", "name": "token", "key": "value"}}
    ]


def test_a_rejected_monitor_leaves_nothing_in_the_config():
    bad = pods({"tls": {"ca": secret()}}, {"port": 0}, name="bad")
    assert text([pods(), bad], options=GOOGLE) == text([pods()], options=GOOGLE)
    assert package([pods(), bad]).config.counts._asdict() == {"accepted": 1, "rejected": 1, "jobs": 1}


def test_many_secret_references_give_the_same_bytes_in_any_order():
    monitors = [pods({"tls": {"ca": secret(f"ca-{number}")}}, name=f"m{number}") for number in range(12)]
    assert text(monitors, options=GOOGLE) == text(monitors[::-1], options=GOOGLE)


@pytest.mark.parametrize(
    ("limits", "asked", "given"),
    [
        ({"defaultSamples": 10}, 0, 10),
        ({"defaultSamples": 10}, 99, 99),
        ({"maxSamples": 50}, 0, 50),
        ({"defaultSamples": 10, "maxSamples": 50}, 0, 10),
        ({"maxSamples": 50}, 49, 49),
        ({"maxSamples": 50}, 51, 50),
    ],
)
@pytest.mark.parametrize("kind", [pods, nodes])
def test_the_clusters_sample_limits_bound_every_monitor(kind, limits, asked, given):
    assert job(kind(limits={"samples": asked}), {"collection": {"limits": limits}}).get("sample_limit") == given


@pytest.mark.parametrize(
    ("fields", "timing"),
    [
        ({"interval": "5s"}, ("2m", "2m")),
        ({"interval": "5s", "timeout": "2s"}, ("2m", "2s")),
        ({"interval": "0s"}, ("2m", "2m")),
        ({"interval": "120s"}, ("120s", "120s")),
    ],
)
def test_the_clusters_shortest_interval_raises_shorter_ones(fields, timing):
    found = job(pods(fields), {"collection": {"limits": {"minInterval": "2m"}}})
    assert (found["scrape_interval"], found["scrape_timeout"]) == timing
