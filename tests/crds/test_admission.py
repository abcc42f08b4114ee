"""The CRDs on a real API server, and `render` in its place."""

import json

import pytest

from monitoring.common.models import GROUP
from monitoring.kinds.registry import resource_types
from monitoring.manifests.bundle import Bundle
from monitoring.manifests.offline import render_bundle
from promstage.sandbox.client import RequestError
from tests.monitoring.build import GOOGLE, endpoint, secret

KINDS = ("PodMonitoring", "ClusterPodMonitoring", "ClusterNodeMonitoring", "OperatorConfig")
KEY = {"name": "a", "key": "b"}


def manifest(kind, version="v1", **fields):
    return {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": {"name": "config"}, **fields}


def pods(fields=None, kind="PodMonitoring", version="v1", **spec):
    return manifest(kind, version, spec={"selector": {}, "endpoints": [endpoint(**fields or {})], **spec})


def rule(**fields):
    return pods({"metricRelabeling": [fields]})


def config(version="v1", **fields):
    return manifest("OperatorConfig", version, **fields)


def alerting(**fields):
    return config(rules={"alerting": {"alertmanagers": [{"name": "a", "namespace": "b", "port": 80, **fields}]}})


def create(plane, obj):
    scope = "namespaces/default/" if resource_types()[obj["kind"]].namespaced else ""
    path = f"/apis/{obj['apiVersion']}/{scope}{resource_types()[obj['kind']].plural}?dryRun=All&fieldValidation=Strict"
    return plane.api.json("POST", path, obj)


def errors_of_render(obj):
    bundle = Bundle("default", GOOGLE.public_namespace)
    bundle.read("a.json", json.dumps(obj).encode())
    return [remark.text for remark in render_bundle(bundle, GOOGLE, "nodes").remarks if remark.severity == "error"]


ACCEPTED = {
    "plain": pods(),
    "numeric port": pods({"port": 8080, "timeout": "30s"}),
    "mutual tls": pods({"scheme": "https", "tls": {"cert": secret(), "key": secret()}}),
    "secret elsewhere": pods({"tls": {"ca": secret(namespace="bank")}, "honorLabels": True}, "ClusterPodMonitoring"),
    "lowercase": rule(action="lowercase", sourceLabels=["a"], targetLabel="a"),
    "ten endpoints": pods(endpoints=[endpoint(port=port) for port in range(1, 11)]),
    "nodes": manifest("ClusterNodeMonitoring", spec={"endpoints": [{}]}),
    "alpha has no bound": pods(version="v1alpha1", endpoints=[endpoint(port=port) for port in range(1, 12)]),
    "empty config": config(),
    "alpha config": config("v1alpha1", collection={"externalLabels": {"a": "b"}}),
    "exports": config(
        exports=[{"url": "https://a", "proxyUrl": "http://p"}, {"serviceRef": {"name": "a", "port": 80}}]
    ),
    "cloud exports": config(
        exports=[
            {"url": "https://a", "sigv4": {"region": "eu-west-1"}, "queueConfig": {"maxShards": 5, "minBackoff": "1s"}},
            {"url": "https://b", "azureAd": {"sdk": {}}},
        ]
    ),
    "alerting": alerting(timeout="1.5s", tls={"ca": {"configMap": KEY}}),
}
REFUSED = {
    "no spec": (manifest("PodMonitoring"), "spec"),
    "no selector": (manifest("PodMonitoring", spec={"endpoints": [endpoint()]}), "selector"),
    "no endpoint": (pods(endpoints=[]), "endpoints"),
    "eleven endpoints": (pods(endpoints=[endpoint(port=port) for port in range(1, 12)]), "endpoints"),
    "unknown field": (pods({"intervall": "1s"}), "intervall"),
    "port 0": (pods({"port": 0}), "port"),
    "long port": (pods({"port": "a" * 254}), "port"),
    "no duration": (pods({"interval": "soon"}), "interval"),
    "years": (pods({"interval": "1y"}), "interval"),
    "empty timeout": (pods({"timeout": ""}), "timeout"),
    "long timeout": (pods({"timeout": "31s"}), "timeout"),
    "scheme": (pods({"scheme": "HTTP"}), "scheme"),
    "two auths": (pods({"basicAuth": {}, "authorization": {}}), "only one of"),
    "basic": (pods({"authorization": {"type": "Basic"}}), "basicAuth"),
    "cert alone": (pods({"tls": {"cert": {}}}), "go together"),
    "proxy password": (pods({"proxyUrl": "http://u:p@proxy"}), "proxyUrl"),
    "empty proxy": (pods({"proxyUrl": ""}), "proxyUrl"),
    "secret namespace": (pods({"tls": {"ca": secret(namespace="default")}}), "secret.namespace"),
    "honorLabels": (pods({"honorLabels": True}), "honorLabels"),
    "labelmap": (rule(action="labelmap"), "action"),
    "bare labeldrop": (rule(action="labeldrop"), "labeldrop"),
    "protected": (rule(targetLabel="job"), "protected"),
    "controller type": (rule(targetLabel="top_level_controller_type"), "protected"),
    "long regex": (rule(action="drop", regex="a" * 10_001), "regex"),
    "metadata twice": (pods(targetLabels={"metadata": ["pod", "pod"]}), "metadata"),
    "quoted limit": (pods(limits={"samples": "5"}), "samples"),
    "tls in alpha": (pods({"tls": {}}, version="v1alpha1"), "tls"),
    "exports in alpha": (config("v1alpha1", exports=[]), "exports"),
    "spec": (config(spec={}), "spec"),
    "compression": (config(features={"config": {"compression": "zstd"}}), "compression"),
    "empty export": (config(exports=[{}]), "either url or serviceRef"),
    "signed and token": (config(exports=[{"url": "https://a", "sigv4": {"region": "a"}, "basicAuth": {}}]), "only one"),
    "nameless secret": (config(collection={"credentials": {"key": "b"}}), "credentials"),
    "generatorUrl": (config(rules={"generatorUrl": "words"}), "generatorUrl"),
    "alerting timeout": (alerting(timeout="soon"), "timeout"),
    "two sources": (alerting(tls={"ca": {"secret": KEY, "configMap": KEY}}), "not both"),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_admission_and_render_accept(crd_plane, name):
    assert create(crd_plane, ACCEPTED[name])["kind"] == ACCEPTED[name]["kind"]
    assert errors_of_render(ACCEPTED[name]) == []


@pytest.mark.parametrize("name", REFUSED)
def test_admission_and_render_refuse_for_the_same_reason(crd_plane, name):
    obj, words = REFUSED[name]
    with pytest.raises(RequestError, match=f": (400|422) .*{words}"):
        create(crd_plane, obj)
    [error] = errors_of_render(obj)
    assert words in error


def test_the_api_server_stores_the_defaults(crd_plane):
    controller = ["top_level_controller_name", "top_level_controller_type"]
    assert create(crd_plane, pods())["spec"]["targetLabels"] == {"metadata": ["container", "pod", *controller]}
    assert create(crd_plane, pods(kind="ClusterPodMonitoring"))["spec"]["targetLabels"] == {
        "metadata": ["container", "namespace", "pod", *controller]
    }
    assert create(crd_plane, ACCEPTED["nodes"])["spec"] == {"endpoints": [{"interval": "1m"}]}
    assert create(crd_plane, config())["managedAlertmanager"] == {
        "configSecret": {"name": "alertmanager", "key": "alertmanager.yaml"}
    }


def test_a_new_operator_config_does_not_look_healthy(crd_plane):
    crd_plane.kubectl("apply", "-f", "-", stdin=json.dumps(config() | {"metadata": {"name": "new"}}))
    assert json.loads(crd_plane.kubectl("get", "operatorconfig/new", "-o=json"))["status"] == {"observedGeneration": -1}


def test_kubectl_get_shows_the_stages_columns(crd_plane):
    crd_plane.kubectl("apply", "-f", "-", stdin=json.dumps(config() | {"metadata": {"name": "shown"}}))
    header = crd_plane.kubectl("get", "operatorconfig/shown", "-o=wide").splitlines()[0]
    assert " ".join(header.split()) == "NAME STAGE STAGE STATUS READY HEALTHY MONITORS REJECTED AGE MESSAGE"


def installed_versions(plane, kind):
    return plane.api.json(
        "GET", f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{resource_types()[kind].plural}.{GROUP}"
    )["spec"]["versions"]


@pytest.mark.parametrize("kind", KINDS)
def test_v1_is_stored_and_v1alpha1_is_served_as_deprecated(crd_plane, kind):
    found = [
        (each["name"], each["served"], each["storage"], each.get("deprecated"))
        for each in installed_versions(crd_plane, kind)
    ]
    alpha = [] if kind == "ClusterNodeMonitoring" else [("v1alpha1", True, False, True)]
    assert found == [("v1", True, True, None), *alpha]


def undescribed(schema, at=""):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if not field.get("description"):
            yield f"{at}.{name}"
        yield from undescribed(field, f"{at}.{name}")


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_has_a_description_but_metadata_which_may_have_none(crd_plane, kind):
    for version in installed_versions(crd_plane, kind):
        assert list(undescribed(version["schema"]["openAPIV3Schema"])) == [".metadata"]
