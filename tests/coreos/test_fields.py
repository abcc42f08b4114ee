import json
import subprocess

import pytest
import yaml
from typer.testing import CliRunner

from monitoring.common.monitor import Monitor
from promstage.cli.main import app
from tests.coreos.cluster_files import (
    CA,
    TOKEN,
    config,
    pod_monitor,
    probe,
    render,
    scrape_config,
    service,
    service_monitor,
)
from tests.monitoring.build import rendered
from tests.monitoring.discovery import relabel
from tests.support.programs import otelcol

KEY = {"name": "creds", "key": "value"}
FILE = "/etc/secrets/secret_shop_creds_value"
TRUSTED = config(["*"])
OAUTH2 = {"clientId": {"secret": KEY}, "clientSecret": KEY, "tokenUrl": "https://login.example/token"}
SETTINGS = [
    ({}, {"scrape_interval": "30s", "scrape_timeout": "10s"}),
    ({"scrapeInterval": "5s"}, {"scrape_interval": "5s", "scrape_timeout": "5s"}),
    ({"scrapeInterval": "", "scrapeTimeout": "25s"}, {"scrape_interval": "30s", "scrape_timeout": "25s"}),
    ({"scheme": "HTTPS", "metricsPath": "/a"}, {"scheme": "https", "metrics_path": "/a"}),
    ({"params": {"match[]": ["up"]}, "honorLabels": True}, {"params": {"match[]": ["up"]}, "honor_labels": True}),
    ({"honorTimestamps": False, "followRedirects": False}, {"honor_timestamps": False, "follow_redirects": False}),
    ({"enableHTTP2": False, "enableCompression": False}, {"enable_http2": False, "enable_compression": False}),
    ({"trackTimestampsStaleness": True}, {"track_timestamps_staleness": True}),
    ({"bearerTokenSecret": KEY}, {"authorization": {"credentials_file": FILE}}),
    ({"bearerTokenSecret": {"name": "", "key": ""}, "basicAuth": {}}, {"authorization": None, "basic_auth": None}),
    ({"authorization": {"credentials": KEY}}, {"authorization": {"type": "Bearer", "credentials_file": FILE}}),
    ({"basicAuth": {"username": KEY, "password": KEY}}, {"basic_auth": {"username_file": FILE, "password_file": FILE}}),
    (
        {"oauth2": OAUTH2},
        {"oauth2": {"client_id": FILE, "client_secret_file": FILE, "token_url": OAUTH2["tokenUrl"]}},
    ),
    (
        {"tlsConfig": {"ca": {"configMap": KEY}, "cert": {"secret": KEY}, "keySecret": KEY, "minVersion": "TLS12"}},
        {
            "tls_config": {"ca_file": "/etc/secrets/configmap_shop_creds_value", "cert_file": FILE, "key_file": FILE}
            | {"min_version": "TLS12"}
        },
    ),
    (
        {"bearerTokenFile": TOKEN, "tlsConfig": {"caFile": CA}},
        {"authorization": {"credentials_file": TOKEN}, "tls_config": {"ca_file": CA}},
    ),
    ({"proxyUrl": "http://proxy:3128", "noProxy": "a"}, {"proxy_url": "http://proxy:3128", "no_proxy": "a"}),
    ({"sampleLimit": 5, "targetLimit": 6, "labelLimit": 7}, {"sample_limit": 5, "target_limit": 6, "label_limit": 7}),
    ({"bodySizeLimit": "1.5MiB", "keepDroppedTargets": 2}, {"body_size_limit": "1572864B", "keep_dropped_targets": 2}),
    ({"scrapeProtocols": ["PrometheusProto"] * 2}, {"scrape_protocols": ["PrometheusProto"]}),
    ({"nativeHistogramMinBucketFactor": "1100m"}, {"native_histogram_min_bucket_factor": 1.1}),
    (
        {"metricRelabelings": [{"sourceLabels": ["a", "b"], "separator": "", "targetLabel": "c", "replacement": ""}]},
        {
            "metric_relabel_configs": [
                {"action": "replace", "source_labels": ["a", "b"], "separator": "", "target_label": "c"}
                | {"replacement": ""}
            ]
        },
    ),
    (
        {"httpSDConfigs": [{"url": "http://sd.example", "refreshInterval": "5m", "followRedirects": False}]},
        {"http_sd_configs": [{"url": "http://sd.example", "refresh_interval": "5m", "follow_redirects": False}]},
    ),
    (
        {"kubernetesSDConfigs": [{"role": "Pod", "selectors": [{"role": "Pod", "label": "a in (b, c),!d,e!=f"}]}]},
        {"kubernetes_sd_configs": [{"role": "pod", "selectors": [{"role": "pod", "label": "a in (b, c),!d,e!=f"}]}]},
    ),
]
VERSION_3 = [
    ({"scrapeNativeHistograms": True}, "scrape_native_histograms"),
    ({"convertClassicHistogramsToNHCB": True}, "convert_classic_histograms_to_nhcb"),
    ({"fallbackScrapeProtocol": "OpenMetricsText1.0.0"}, "fallback_scrape_protocol"),
    ({"scrapeProtocols": ["PrometheusText1.0.0"]}, "scrape_protocols"),
    ({"nameEscapingScheme": "Dots"}, "metric_name_escaping_scheme"),
]
DNS = {"dnsSDConfigs": [{"names": ["db.example"], "type": "A", "port": 9187}]}


def central(monitor, **flags):
    return render(TRUSTED, monitor, output="cluster", **flags)


def kubernetes_sd(**fields):
    return {"kubernetesSDConfigs": [{"role": "Pod", **fields}]}


@pytest.mark.parametrize(("fields", "settings"), [*SETTINGS, (DNS, {"dns_sd_configs": DNS["dnsSDConfigs"]})])
def test_a_field_becomes_its_setting(fields, settings):
    result = central(scrape_config(**fields))
    assert ({name: result.job.get(name) for name in settings}, result.warnings) == (settings, [])


@pytest.mark.parametrize(("fields", "setting"), VERSION_3)
def test_a_field_of_prometheus_3_rejects_its_monitor_on_version_2(fields, setting):
    assert setting in central(scrape_config(**fields), prometheus_version=3).job
    on_version_2 = central(scrape_config(**fields), prometheus_version=2)
    assert f"spec.{next(iter(fields))}: needs Prometheus 3" in on_version_2.errors[0]


def test_googles_collector_reads_secrets_itself_and_has_no_sidecar_for_a_client_id():
    google = {"collector": "google", "project_id": "acme"}
    job = central(scrape_config(basicAuth={"username": KEY, "password": KEY}), **google).job
    assert job["basic_auth"] == {"username_ref": "shop/creds/value", "password_ref": "shop/creds/value"}
    assert "spec.oauth2.clientId: " in central(scrape_config(oauth2=OAUTH2), **google).errors[0]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"scrapeInterval": "often"}, "scrapeInterval"),
        ({"scrapeInterval": 30}, "scrapeInterval"),
        ({"scrapeTimeout": "1m"}, "scrapeTimeout"),
        ({"scheme": "ftp"}, "scheme"),
        ({"scrapeClass": "mesh"}, "scrapeClass"),
        ({"sampleLimit": -1}, "sampleLimit"),
        ({"bodySizeLimit": "9999EB"}, "bodySizeLimit"),
        ({"noProxy": "a"}, "noProxy"),
        ({"proxyConnectHeader": {"A": [KEY]}}, "proxyConnectHeader"),
        ({"proxyUrl": "http://p", "proxyConnectHeader": {"A: b": [KEY]}}, "proxyConnectHeader"),
        ({"tlsConfig": {"cert": {"secret": KEY}}}, "tlsConfig"),
        ({"bearerTokenSecret": {"name": "creds"}}, "bearerTokenSecret.key"),
        ({"metricsPath": "/$(HOME)"}, "metricsPath"),
        ({"relabelings": [{"regex": "(", "targetLabel": "a"}]}, "relabelings[0].regex"),
        ({"relabelings": [{"targetLabel": "a-b"}]}, "relabelings[0].targetLabel"),
        ({"relabelings": [{"action": "labelmap", "replacement": ""}]}, "relabelings[0].replacement"),
        ({"relabelings": [{"action": "labeldrop", "sourceLabels": ["a"]}]}, "relabelings[0].sourceLabels"),
        ({"relabelings": [{"sourceLabels": ["a"] * 99, "targetLabel": "a"}] * 2}, "relabelings[1]"),
        ({"staticConfigs": [{"targets": ["a"], "labels": {"a-b": "c"}}]}, "staticConfigs[0].labels.a-b"),
        ({"ec2SDConfigs": [{"region": "north"}]}, "ec2SDConfigs"),
        ({"dnsSDConfigs": [{"names": ["a"], "type": "A"}]}, "dnsSDConfigs[0].port"),
        ({"dnsSDConfigs": [{"names": ["a"], "refreshInterval": "0s"}]}, "dnsSDConfigs[0].refreshInterval"),
        ({"httpSDConfigs": [{"url": "file:///etc/passwd"}]}, "httpSDConfigs[0].url"),
        ({"httpSDConfigs": [{"url": "http://a", "oauth2": OAUTH2}]}, "httpSDConfigs[0].oauth2.clientId"),
        (kubernetes_sd(followRedirects=False), "kubernetesSDConfigs[0]"),
        (kubernetes_sd(selectors=[{"role": "Service"}]), "kubernetesSDConfigs[0].selectors[0].role"),
        (kubernetes_sd(selectors=[{"role": "Pod", "label": "a in b"}]), "kubernetesSDConfigs[0].selectors[0].label"),
        (kubernetes_sd(selectors=[{"role": "Pod", "label": "a=-b"}]), "kubernetesSDConfigs[0].selectors[0].label"),
        (kubernetes_sd(selectors=[{"role": "Pod", "field": "a"}]), "kubernetesSDConfigs[0].selectors[0].field"),
    ],
)
def test_what_a_collector_would_refuse_rejects_the_monitor_by_its_field(fields, field):
    result = central(scrape_config(**fields))
    assert (result.jobs, [each.split(": ")[1] for each in result.errors]) == ([], [f"spec.{field}"])


@pytest.mark.parametrize("selector", [{"matchLabels": {"app": "web.*"}}, {"matchLabels": {"a": 1}}, [], "app=web"])
def test_a_malformed_selector_rejects_its_monitor(selector):
    assert "spec.selector" in render(service_monitor(selector=selector), service()).errors[0]


def test_an_unknown_field_warns_and_a_null_one_is_absent():
    result = render(pod_monitor({"intervall": "5s", "relabelings": None}))
    assert result.job["scrape_interval"] == "30s"
    assert result.warnings == [
        'PodMonitor/shop/m: spec.podMetricsEndpoints[0].intervall: ignored: unknown field; did you mean "interval"?'
    ]


def test_a_null_label_that_a_permissive_crd_has_kept_warns():
    stored = Monitor.of("PodMonitor", pod_monitor({"relabelings": None}, selector={"matchLabels": {"app": None}}))
    result = rendered(stored)
    assert (result.jobs, [each.path for each in result.warnings]) == (
        ("PodMonitor/shop/m/0",),
        [("spec", "selector", "matchLabels", "app")],
    )


def test_a_probe_asks_its_prober_about_each_target():
    job = central(probe(module="http_2xx", params=[{"name": "module", "values": ["lost"]}])).job
    [group] = job["static_configs"]
    found = {"job": job["job_name"], "__address__": group["targets"][0], **group["labels"]}
    assert (job["metrics_path"], job["params"]) == ("/probe", {"module": ["http_2xx"]})
    assert relabel(found, job["relabel_configs"]) == {
        "__address__": "blackbox:9115",
        "__param_target": "https://shop.example",
        "cluster": "prod",
        "instance": "https://shop.example",
        "job": "probe/shop/m",
        "namespace": "shop",
    }


def test_a_static_targets_own_job_label_is_kept():
    job = central(scrape_config()).job
    names = [relabel({"job": name}, job["relabel_configs"])["job"] for name in (job["job_name"], "db")]
    assert names == ["scrapeConfig/shop/m", "db"]


def every_job(is_version_3):
    fields = [each for each, _ in (*SETTINGS, *VERSION_3 * is_version_3)] + [{"scrapeClassicHistograms": True}]
    rules = [{"action": "labelmap", "regex": "__meta_kubernetes_(?:service|endpoint)_(.+)"}]
    everything = {"relabelings": rules, "honorLabels": True}
    return [
        config(["shop"], annotations=True),
        *(scrape_config(name=f"m-{index}", **each) for index, each in enumerate(fields)),
        probe(),
        probe(name="ingress", targets={"ingress": {}}),
        service_monitor(everything, namespace="bank"),
        pod_monitor(everything, namespace="bank"),
        service({"name": "a", "port": 1}, namespace="bank", annotations={"prometheus.io/scrape": "true"}),
        service(name="db", namespace="bank", selector={}),
    ]


@pytest.mark.parametrize("output", ["nodes", "cluster"])
def test_prometheus_loads_every_field(prometheus_release, output, tmp_path):
    major = prometheus_release.major
    result = render(*every_job(major == 3), output=output, prometheus_version=major)
    assert (result.errors, len(result.jobs) > 5) == ([], True)
    (tmp_path / "config.yaml").write_text(result.text)
    subprocess.run(
        [prometheus_release.promtool, "check", "config", "--syntax-only", tmp_path / "config.yaml"], check=True
    )


@pytest.mark.programs
@pytest.mark.parametrize("output", ["nodes", "cluster"])
def test_the_opentelemetry_collector_loads_every_field(output, tmp_path):
    result = render(*every_job(True), output=output, collector="otel")
    assert result.errors == []
    (tmp_path / "key").touch()
    text = result.text
    for file in (FILE, "/etc/secrets/configmap_shop_creds_value", TOKEN, CA):
        text = text.replace(json.dumps(file), json.dumps(str(tmp_path / "key")))
    (tmp_path / "config.yaml").write_text(text)
    subprocess.run([otelcol(), "validate", f"--config={tmp_path}/config.yaml"], check=True, env={"NODE_NAME": "a"})


def test_the_permissive_crds_are_printed_only_when_asked_for():
    def groups(*flags):
        return {
            each["spec"]["group"]
            for each in yaml.load_all(CliRunner().invoke(app, ["crds", *flags]).stdout, yaml.CSafeLoader)
        }

    assert (groups(), groups("--prometheus-operator")) == ({"monitoring.googleapis.com"}, {"monitoring.coreos.com"})
