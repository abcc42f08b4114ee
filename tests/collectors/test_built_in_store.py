"""An export to the built-in store gets the collectors' certificate, however it names the store."""

from datetime import UTC, datetime
from itertools import count
from threading import Event

import pytest

from cluster.certificates.names import CA_SECRET, DNS_NAMES
from cluster.certificates.rotation import next_contents
from kube.mutual_tls import Identity
from monitoring.settings.built_in_store import COLLECTOR_CERTIFICATE, STORE
from promstage.sandbox.mirror import project
from promstage.sandbox.ports import free_port
from promstage.sidecar.tls import PodCertificate
from tests.collectors.node import OTEL, PROM2, PROM3, copied_certificate
from tests.collectors.servers import TEXT, fixed, serving
from tests.monitoring.build import GOOGLE, STOCK, config_of, pods, rendered, secret, settings, text
from tests.sandbox.waiting import until
from tests.support.certificates import contents
from tests.support.objects import operator_config, resource

OLD_URL = "http://promstage-store.gmp-system.svc:9090/api/v1/write"
COPIES = "/etc/secrets/secret_gmp-system_promstage-tls-collector"
TLS = {"ca_file": f"{COPIES}_ca.crt", "cert_file": f"{COPIES}_tls.crt", "key_file": f"{COPIES}_tls.key"}
SERVICE = {"name": STORE, "namespace": "gmp-system", "port": 9090, "path": "/api/v1/write"}
HOSTS = [STORE, f"{STORE}.gmp-system", f"{STORE}.gmp-system.svc", f"{STORE}.gmp-system.svc.cluster.local."]


def test_the_names_are_those_of_the_certificates():
    assert (STORE, DNS_NAMES[COLLECTOR_CERTIFICATE]) == (Identity.STORE, Identity.COLLECTOR)


@pytest.mark.parametrize("options", [STOCK, GOOGLE], ids=["stock", "google"])
@pytest.mark.parametrize(
    "export",
    [
        *({"url": f"http://{host}:9090/api/v1/write"} for host in HOSTS),
        {"url": OLD_URL.replace("http:", "https:"), "tls": {"insecureSkipVerify": True}},
        {"serviceRef": SERVICE},
    ],
    ids=str,
)
def test_every_spelling_gets_mutual_tls(export, options):
    [write] = config_of([], {"exports": [export]}, options)["remote_write"]
    assert write["url"] == export.get("url", OLD_URL).replace("http:", "https:")
    assert write["tls_config"] == TLS | {"server_name": STORE}
    assert {use.ref.file for use in settings({"exports": [export]}, options).secrets} == set(TLS.values())


@pytest.mark.parametrize(
    "export",
    [
        {"url": OLD_URL.replace("gmp-system", "shop")},
        {"url": "http://promstage-store.gmp-system.example.com:9090/api/v1/write"},
        {"url": "http://promstage-store:9090@example.com/api/v1/write"},
        {"serviceRef": SERVICE | {"namespace": "shop"}},
    ],
    ids=str,
)
def test_another_store_is_left_alone(export):
    [write] = config_of([], {"exports": [export]})["remote_write"]
    assert (write["url"][:5], "tls_config" in write, settings({"exports": [export]}).secrets) == ("http:", False, ())


@pytest.mark.parametrize("options", [STOCK, GOOGLE], ids=["stock", "google"])
@pytest.mark.parametrize("name", [CA_SECRET, *DNS_NAMES, "collection", "rules", "alertmanager"])
def test_no_monitor_may_name_a_secret_of_ours(name, options):
    endpoint = {"authorization": {"credentials": secret(name, "tls.key", namespace="gmp-system")}}
    for namespace in ("", "gmp-system"):
        assert rendered(pods(endpoint, namespace=namespace), options=options).rejection.reason == "SecretForbidden"
    assert rendered(pods({"authorization": {"credentials": secret(name)}}), options=options).rejection is None


def test_a_new_install_copies_the_certificate_without_a_failed_pass(world):
    empty = [resource("v1", "Secret", "gmp-system", name) for name in (CA_SECRET, *DNS_NAMES)]
    world.create(*empty, operator_config(exports=[{"url": OLD_URL}]))
    world.start("--collector=prometheus")
    world.await_status()

    assert {f"/etc/secrets/{key}" for key in world.copied()} == set(TLS.values())
    assert [each["status"] for each in world.history if each["status"].get("stageStatus") == "failed"] == []
    before = world.copied()
    world.patch(resource("v1", "Secret", "gmp-system", COLLECTOR_CERTIFICATE), data={"tls.crt": ""})
    until(lambda: (now := world.copied()) != before and len(now) == len(TLS) and all(now.values()))


@pytest.mark.programs
@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_the_spool_follows_a_new_ca(cluster, program, tmp_path):
    now, node = datetime.now(UTC), cluster.node(program)
    replaced = next_contents({name: {} for name in (CA_SECRET, *DNS_NAMES)}, now, now, "gmp-system")
    cluster.app("web", fixed("orders 1\n"))
    with serving(fixed(""), tls=PodCertificate(tmp_path).server()) as store:
        config = text([cluster.monitor("web")], {"exports": [{"url": OLD_URL}]}, node.options)
        config = config.replace(b"promstage-store.gmp-system.svc:9090", b"127.0.0.1:%d" % store.port)
        for secrets in (contents(), replaced):
            project(tmp_path, secrets["promstage-tls-store"])
            store.requests.clear()
            node.publish_text(config, **copied_certificate(secrets[COLLECTOR_CERTIFICATE]))
            until(lambda: sum(len(each.body) > 1 for each in store.requests) > 1)
        assert node.pod.status()["exports"][0]["dropped"] == 0


@pytest.mark.programs
@pytest.mark.parametrize("program", [PROM2, PROM3], ids=str)
def test_a_scrape_that_runs_while_the_export_moves_to_another_store_is_kept(cluster, store, program):
    """Prometheus drops such a scrape whenever a reload changes the settings of its own queue."""

    def slowly(_):
        is_scraped.set()
        has_moved.wait(30)
        return TEXT, b"scrapes %d\n" % next(numbers)

    is_scraped, has_moved, numbers = Event(), Event(), count(1)
    cluster.app("web", slowly)
    node, monitors = cluster.node(program), [cluster.monitor("web", {"interval": "8s"})]
    config = text(monitors, {"exports": [{"url": OLD_URL}]}, node.options)
    config = config.replace(b"promstage-store.gmp-system.svc:9090", b"127.0.0.1:%d" % free_port())
    node.publish_text(config, **copied_certificate(contents()[COLLECTOR_CERTIFICATE]))
    assert is_scraped.wait(60)
    node.publish(monitors, {"exports": [store.remote_write]})
    until(lambda: (status := node.pod.status())["loaded"] == status["written"])
    has_moved.set()

    values = until(lambda: store.samples(f'scrapes{{cluster="{node.cluster}"}}'))
    assert values[0] <= 1 + store.samples(f'up{{cluster="{node.cluster}"}}').count(0)
