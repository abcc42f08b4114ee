"""Exports, and the Services that they name."""

import pytest

from monitoring.credentials.references import ObjectName
from monitoring.settings.exports import shown_url
from tests.monitoring.build import GOOGLE, config_of, failure, secret

STORE = ObjectName("gmp-public", "store")
PORTS = [{"name": "web", "port": 80, "targetPort": 9090}, {"name": "grpc", "port": 81, "targetPort": "grpc"}]
APPLICATION = {"tenantID": "example.com", "clientID": "00000000-0000-0000-0000-000000000001", "clientSecret": secret()}
ALWAYS = {"queue_config": {"retry_on_http_429": True}, "follow_redirects": False, "send_native_histograms": True}
REPEATS = "[1]: repeats exports[0]; remove one of them, or give each a name"


def written(*exports, services=None):
    return config_of([], {"exports": exports}, services=services)["remote_write"]


def to_store(**ref):
    return {"serviceRef": {"name": "store", "port": "web", **ref}}


def test_an_export_has_its_name_headers_and_credentials():
    export = {"name": "main", "url": "https://store/push", "headers": {"X-Scope-OrgID": "1"}}
    assert written(export | {"authorization": {"credentials": secret()}}) == [
        export
        | {"authorization": {"type": "Bearer", "credentials_file": "/etc/secrets/secret_gmp-public_token_value"}}
        | ALWAYS
    ]


@pytest.mark.parametrize(
    ("spec", "ref", "url"),
    [
        ({"clusterIP": "10.96.0.5"}, {"path": "api/push"}, "http://store.gmp-public.svc:80/api/push"),
        ({"clusterIP": "10.96.0.5"}, {"port": 81, "path": "/push"}, "http://store.gmp-public.svc:81/push"),
        ({"clusterIP": "fd00::5"}, {}, "http://store.gmp-public.svc:80/"),
        ({"clusterIP": "None"}, {}, "http://store.gmp-public.svc:9090/"),
        ({"clusterIP": "None"}, {"port": "grpc"}, "http://store.gmp-public.svc:81/"),
        ({"externalName": "store.example.com"}, {"port": 443, "scheme": "https"}, "https://store.example.com:443/"),
        ({}, {"namespace": "not-known-offline", "port": 7}, "http://store.not-known-offline.svc:7/"),
    ],
)
def test_a_service_is_resolved_to_its_dns_name(spec, ref, url):
    assert written(to_store(**ref), services={STORE: {"ports": PORTS, **spec}}) == [{"url": url, **ALWAYS}]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (None, ": Service gmp-public/store does not exist; create it, or correct the reference"),
        ({"ports": PORTS}, ".port: Service gmp-public/store has no port 9090 (it has: web 80, grpc 81)"),
    ],
)
def test_a_missing_service_or_port_has_its_own_reason(spec, message):
    problem = failure({"exports": [to_store(port=9090)]}, services={STORE: spec})
    assert (str(problem), problem.reason) == (f"exports[0].serviceRef{message}", "ServiceNotFound")


def urls(*urls, **fields):
    return [{"url": url, **fields} for url in urls]


def queue(**fields):
    return urls("http://a", queueConfig=fields)


def test_queue_settings_are_passed_on():
    [entry] = written(*queue(maxShards=5, batchSendDeadline="1s", sampleAgeLimit="0", retryOnRateLimit=False))
    expected = {"max_shards": 5, "batch_send_deadline": "1s", "sample_age_limit": "0", "retry_on_http_429": False}
    assert entry["queue_config"] == expected


def test_googles_collector_retries_429_only_when_asked():
    exports = [*urls("http://b"), *queue(retryOnRateLimit=True)]
    entries = config_of([], {"exports": exports}, GOOGLE)["remote_write"]
    assert [each.get("queue_config") for each in entries] == [None, {"retry_on_http_429": True}]


def test_an_azure_application_signs_in_with_a_secret_file():
    [entry] = written(*urls("http://a", azureAd={"cloud": "AzureChina", "oauth2": APPLICATION}))
    assert entry["oauth2"] == {
        "client_id": APPLICATION["clientID"],
        "client_secret_file": "/etc/secrets/secret_gmp-public_token_value",
        "token_url": "https://login.chinacloudapi.cn/example.com/oauth2/v2.0/token",
        "scopes": ["https://monitor.azure.cn//.default"],
    }


@pytest.mark.parametrize(
    ("exports", "message"),
    [
        ([{}], "[0]: set either url or serviceRef"),
        (urls("http://a", **to_store()), "[0]: set either url or serviceRef"),
        (urls("user:hunter2@store"), "[0].url: is not a URL of the form http|https://HOST[:PORT][/PATH]"),
        ([to_store(name="A")], "[0].serviceRef: no Service can have this name and namespace; check the spelling"),
        (
            urls("http://a", headers={"A": "b\n"}),
            "[0].headers.A: is not an HTTP header; remove spaces from the name, and line breaks",
        ),
        (
            urls("http://a", headers={"AUTHORIZATION": "b"}),
            "[0].headers.AUTHORIZATION: the collector sets this header itself; for credentials use authorization",
        ),
        (
            urls("http://a", tls={"ca": secret(namespace="shop")}),
            "[0].tls.ca.secret.namespace: only Secrets of gmp-public can be read from here; "
            "put the Secret there, and leave this out",
        ),
        (urls("http://a", protocol="otlp"), "[0].protocol: otlp needs --collector=otel; use remote-write"),
        (urls("http://a", name="$(NODE_NAME)"), "[0].name: must be the same on every node; remove $(NODE_NAME)"),
        (urls("http://a", "http://b", name="x"), "[1].name: exports[0] has this name; choose another"),
        (queue(capacity=0), "[0].queueConfig.capacity: 0 is out of range; use 1 to 1000000"),
        (queue(minShards=51), "[0].queueConfig.minShards: 51 is above maxShards 50; lower it, or raise maxShards"),
        (queue(minBackoff="6s"), "[0].queueConfig.maxBackoff: 5s is shorter than minBackoff 6s; raise it"),
        (queue(minBackoff="0s"), "[0].queueConfig.minBackoff: must be longer than 0; leave it out to use the default"),
        (
            queue(sampleAgeLimit="1.5h"),
            '[0].queueConfig.sampleAgeLimit: "1.5h" is not a duration; use whole numbers, largest unit first, '
            "as in 1m30s",
        ),
        (
            urls("http://a", sigv4={"region": "a"}, basicAuth={}),
            "[0]: set only one of authorization, basicAuth, oauth2, sigv4 and azureAd",
        ),
        (urls("http://a", sigv4={"region": "EU 1"}), '[0].sigv4.region: "EU 1" is not a region, such as eu-west-1'),
        (
            urls("http://a", sigv4={"region": "a", "roleArn": "b"}),
            '[0].sigv4.roleArn: "b" is not a role, such as arn:aws:iam::123456789012:role/metrics',
        ),
        (urls("http://a", azureAd={}), "[0].azureAd: set exactly one of managedIdentity, sdk and oauth2"),
        (
            urls("http://a", azureAd={"managedIdentity": {"clientID": "writer"}}),
            '[0].azureAd.managedIdentity.clientID: "writer" is not a UUID; copy the client ID, not the name',
        ),
        (
            urls("http://a", azureAd={"oauth2": APPLICATION | {"tenantID": "a/b"}}),
            '[0].azureAd.oauth2.tenantID: "a/b" is not a tenant; use its ID or its domain name',
        ),
        (
            urls("http://a", azureAd={"oauth2": APPLICATION | {"clientSecret": secret(namespace="shop")}}),
            "[0].azureAd.oauth2.clientSecret.secret.namespace: only Secrets of gmp-public can be read from here; "
            "put the Secret there, and leave this out",
        ),
        (urls("http://a", "http://a"), REPEATS),
        (urls("http://u:one@a", "http://u:two@a"), REPEATS),
        (urls("http://a/b c", "HTTP://a/b%20c#"), REPEATS),
    ],
)
def test_a_bad_export_allows_no_config(exports, message):
    assert str(failure({"exports": exports})) == f"exports{message}"


def test_a_name_or_a_header_tells_exports_to_one_address_apart():
    assert len(written(*urls("http://a"), *urls("http://a", name="b"), *urls("http://a", headers={"Tenant": "c"}))) == 3


def test_the_target_allocator_is_not_for_prometheus():
    problem = failure({"features": {"targetAllocator": {"enabled": True}}})
    assert str(problem) == "features.targetAllocator.enabled: needs --collector=otel; switch it off"


def test_a_shown_url_has_no_password_or_query():
    assert shown_url("https://user:hunter2@[::1]:80/push?token=hunter2") == "https://[::1]:80/push"
