"""Who may call the ports of the store's pods, also while their certificates and their CA are replaced."""

import json
from contextlib import closing

import pytest

from kube.mutual_tls import Identity
from promstage.sandbox.processes import Processes
from tests.certificates.pods import ALL_BUT_COLLECTORS, answer, listening_ports
from tests.store.api import SECOND, as_stored, now, page
from tests.store.pods import COMPACTOR, GATEWAY, PROXY, QUERY, RECEIVES, StorePods
from tests.support.waiting import until

pytestmark = pytest.mark.programs

REPLICAS = RECEIVES[:3]
THANOS_PAGES = "/debug/pprof/", "/debug/fgprof", "/api/v1/status/tsdb", "/api/v1/blocks", "/-/healthy/../debug/pprof/"


@pytest.fixture(scope="module")
def pods():
    with closing(Processes()) as processes:
        pods, bucket = StorePods(processes), {"directory": str(processes.directory / "bucket")}
        pods.bucket_config.write_text(json.dumps({"type": "FILESYSTEM", "config": bucket}))
        pods.install(replicas=3, objectStorage={"secret": "bucket"})
        yield pods


@pytest.mark.parametrize(
    ("pod", "for_other_pods", "on_loopback"),
    [
        (PROXY, {9090, 10902, 19091}, {10901, 10912, 19291}),
        (RECEIVES[0], {10901, 10902, 19291}, {10912}),
        (RECEIVES[1], {10901, 10902, 19291}, {10912}),
        (GATEWAY, {10901, 10902}, {10912}),
        (COMPACTOR, {10902}, {10912}),
    ],
)
def test_a_pod_has_no_further_port_and_its_plain_one_shows_only_probes_and_metrics(
    pods, pod, for_other_pods, on_loopback
):
    ports = listening_ports(*pods.children(pod)) - {pods.port(pod, 19391)}  # Cap'n Proto is off unless it is chosen.

    assert ports == {pods.port(pod, each) for each in for_other_pods | on_loopback}
    assert pods.public_ports(pod) == for_other_pods
    assert "thanos_build_info" in page(f"{pods.url(pod, 10902)}/metrics")[1]
    assert page(f"{pods.url(pod, 10912)}/debug/pprof/")[0] == 200
    assert {page(pods.url(pod, 10902) + path)[0] for path in THANOS_PAGES} == {404}


def test_thanos_needs_a_certificate_that_is_not_the_collectors(pods):
    admitted = pods.certificates.admitted

    for pod in *REPLICAS[:2], GATEWAY:
        assert admitted(pods.port(pod, 10901)) == ALL_BUT_COLLECTORS
    assert admitted(pods.port(RECEIVES[0], 19291), "/api/v1/status/tsdb") == ALL_BUT_COLLECTORS


def test_the_proxy_takes_only_writes_and_gives_plain_http_no_answer(pods):
    port, senders = pods.port(PROXY, 9090), {Identity.COLLECTOR, Identity.EVALUATOR, Identity.GATEWAY}

    assert pods.certificates.admitted(port, "/api/v1/write", "POST") == senders
    assert page(f"{pods.api.url}/api/v1/query?query=up", tls=pods.api.tls)[0] == 404
    assert page(f"http://127.0.0.1:{port}/api/v1/write", b"samples")[0] is None


def test_the_sidecar_of_a_stopping_pod_answers_for_as_long_as_thanos_runs(pods):
    thanos, sidecar = pods.children(COMPACTOR)

    sidecar.terminate()
    assert {page(f"{pods.url(COMPACTOR, 10902)}/-/ready")[0] for _ in range(20)} == {200}

    thanos.terminate()
    assert sidecar.wait(60) == 0
    pods.start(COMPACTOR)


def test_no_sample_is_refused_through_a_renewal_and_a_rotation_and_only_a_new_ca_needs_a_restart(pods):
    sent, start = [], now() - 100 * SECOND

    def write():
        sent.append(("steady", start + len(sent) * SECOND, len(sent)))
        assert pods.api.write(sent[-1:]) == 200

    def old_pods():
        return [each for each in (*REPLICAS, GATEWAY, PROXY) if page(f"{pods.url(each, 10902)}/-/healthy")[0] != 200]

    def is_replicated():
        """Until the router has connected to a restarted replica, the next one must not stop."""
        write()
        return len(pods.api.ask(f"steady == {sent[-1][2]}", dedup="false").get("data", {}).get("result", ())) == 3

    pods.certificates.renew()
    write()
    assert old_pods() == []

    pods.certificates.start_rotation()
    assert old_pods() == [*REPLICAS, GATEWAY, PROXY]
    until(is_replicated)
    while old := old_pods():
        pods.kill(old[0])
        if old[0] != PROXY:  # The chart has a second one.
            write()
        pods.start(old[0])
        until(is_replicated)

    previous = pods.certificates.callers("h2")[Identity.STORE]
    pods.certificates.next_step()
    for pod in PROXY, QUERY:  # A connection outlasts its certificate, and these make new ones.
        pods.kill(pod)
        pods.start(pod)
    until(is_replicated)
    assert old_pods() == []
    assert pods.certificates.admitted(pods.port(RECEIVES[0], 19291), "/") == ALL_BUT_COLLECTORS
    assert pods.api.samples("steady") == as_stored(sent)

    pods.certificates.next_step()
    write()
    assert old_pods() == [*REPLICAS, GATEWAY, PROXY]
    pods.kill(GATEWAY)
    pods.start(GATEWAY)
    assert [bool(answer(pods.port(each, 10901), previous, b"")) for each in (GATEWAY, RECEIVES[0])] == [False, True]
