"""The OperatorConfig's scrape classes."""

import pytest

from tests.coreos.cluster_files import CA, TOKEN, config, pod_monitor, probe, render, service, service_monitor

FILES = "/etc/secrets/secret_gmp-public_mesh_"
TLS = {
    "ca": {"secret": {"name": "mesh", "key": "ca"}},
    "cert": {"secret": {"name": "mesh", "key": "cert"}},
    "keySecret": {"name": "mesh", "key": "key"},
    "serverName": "of-class",
}
KEYS = {f"{name}_file": FILES + name for name in ("ca", "cert", "key")}
MESH = {"name": "mesh", "tlsConfig": TLS, "authorization": {"credentials": {"name": "mesh", "key": "token"}}}


def with_classes(*classes, trusted=("shop",), **more):
    obj = config(trusted, **more)
    obj["sources"]["prometheusOperator"]["scrapeClasses"] = list(classes)
    return obj


def job(monitor, *classes, **more):
    return render(
        with_classes(*classes, **more), monitor, output="cluster" if monitor["kind"] == "Probe" else "nodes"
    ).job


@pytest.mark.parametrize("make", [pod_monitor, probe])
def test_a_monitor_gets_the_settings_of_the_class_that_it_names(make):
    made = job(make(scrapeClass="mesh"), {"name": "other", "default": True}, MESH)

    assert made["tls_config"] == KEYS | {"server_name": "of-class"}
    assert made["authorization"] == {"type": "Bearer", "credentials_file": FILES + "token"}
    assert "tls_config" not in job(make(), MESH)


def test_the_monitors_own_settings_come_first():
    key = {"name": "own", "key": "k"}
    endpoint = {"tlsConfig": {"ca": {"secret": key}, "serverName": "own"}, "basicAuth": {"password": key}}

    made = job(pod_monitor(endpoint, scrapeClass="mesh"), MESH)

    assert made["tls_config"] == KEYS | {"ca_file": "/etc/secrets/secret_shop_own_k", "server_name": "own"}
    assert "authorization" not in made


def test_a_class_may_name_the_service_accounts_files():
    own = {"name": "a", "default": True, "tlsConfig": {"caFile": CA}, "authorization": {"credentialsFile": TOKEN}}

    made = job(pod_monitor(), own)

    assert (made["tls_config"], made["authorization"]) == ({"ca_file": CA}, {"credentials_file": TOKEN})


def test_its_keys_replace_the_files_of_openshifts_prometheus():
    files = {name: f"/etc/prometheus/{name}" for name in ("caFile", "certFile", "keyFile")}
    monitor = pod_monitor({"bearerTokenFile": "", "tlsConfig": files}, scrapeClass="mesh")

    result = render(with_classes(MESH), monitor)

    assert result.job["tls_config"] == KEYS
    assert any("the keys of the class are used instead" in each for each in result.warnings)


def test_its_rules_run_first_and_see_the_service_but_move_no_tenant():
    rules = [
        {"sourceLabels": ["__meta_kubernetes_service_label_app"], "targetLabel": "a"},
        {"targetLabel": "namespace", "replacement": "bank"},
    ]
    dropped = [{"action": "drop", "sourceLabels": ["__name__"], "regex": "go_.+"}]
    everyone = {"name": "all", "default": True, "relabelings": rules, "metricRelabelings": dropped}
    monitor = service_monitor({"port": "prom", "relabelings": [{"sourceLabels": ["a"], "targetLabel": "b"}]})

    result = render(with_classes(everyone, trusted=()), monitor, service())

    assert result.labels().items() >= {"a": "web", "b": "web", "namespace": "shop"}.items()
    assert result.job["metric_relabel_configs"][0]["regex"] == "go_.+"


def test_a_tenant_gets_credentials_only_from_a_class_that_allows_it():
    [error] = render(with_classes(MESH, trusted=()), pod_monitor(scrapeClass="mesh")).errors
    assert "spec.scrapeClass: this class has credentials" in error

    by_default = job(pod_monitor(), MESH | {"default": True}, trusted=())
    assert "authorization" not in by_default
    assert by_default["tls_config"] == {"ca_file": FILES + "ca", "server_name": "of-class"}
    assert "authorization" in job(pod_monitor(scrapeClass="mesh"), MESH | {"allowTenants": True}, trusted=())


def test_a_monitor_beside_the_classs_secret_cannot_name_it():
    thief = pod_monitor({"bearerTokenSecret": {"name": "mesh", "key": "token"}}, namespace="gmp-public")

    assert "belongs to the OperatorConfig" in render(with_classes(MESH), thief).errors[0]


def test_an_annotated_service_has_no_class():
    annotated = service(annotations={"prometheus.io/scrape": "true"})

    jobs = render(with_classes(MESH | {"default": True}, annotations=True), annotated).jobs

    assert jobs
    assert not any("authorization" in each for each in jobs)


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (
            [{"name": "other"}],
            'spec.scrapeClass: the OperatorConfig\'s sources.prometheusOperator.scrapeClasses has no "mesh"',
        ),
        ([MESH, MESH], "scrapeClasses[1].name"),
        ([{"name": name, "default": True} for name in ("a", "mesh")], "scrapeClasses[1].default"),
        (
            [{"name": "mesh", "relabelings": [{"action": "drop", "regex": "("}]}],
            "scrapeClasses[0].relabelings[0].regex",
        ),
        ([{"name": "mesh", "tlsConfig": {"caFile": "/etc/passwd"}}], "spec.scrapeClass.tlsConfig.caFile"),
    ],
)
def test_a_mistake_is_named(classes, message):
    errors = render(with_classes(*classes), pod_monitor(scrapeClass="mesh")).errors

    assert any(message in each for each in errors), errors
