"""The operator fills and renews the Secrets that the chart creates."""

import json
import shutil
import ssl
import subprocess

import psutil
import pytest
import yaml

from cluster.certificates.names import CA_SECRET, DNS_NAMES
from promstage.sandbox.ports import free_port
from tests.certificates.contents import (
    ALERTMANAGER,
    EVALUATOR,
    SECRETS,
    await_filled,
    check_handshakes,
    handshake,
    stored,
    write_files,
)
from tests.faults.truth import ALONE
from tests.support.objects import operator_config, pod_monitoring
from tests.support.programs import PROMETHEUS_3, ROOT
from tests.support.proxy import FaultProxy
from tests.support.world import until

DAY = 86400


def test_a_new_install_gets_its_certificates_with_no_other_object_and_then_sees_no_write(world):
    world.create(*SECRETS.values())
    operator = world.start(*ALONE)
    first = await_filled(world)
    check_handshakes(first)
    with pytest.raises(ssl.SSLCertVerificationError, match="Hostname mismatch"):
        handshake(first[EVALUATOR], first[EVALUATOR], DNS_NAMES[ALERTMANAGER])
    writes = world.await_quiet()
    assert len([each for each in writes if "/secrets/promstage-" in each]) == len(SECRETS)
    operator.skip(700)
    assert world.await_quiet() == writes
    operator.stop()
    assert "PRIVATE KEY" not in operator.log()
    world.start(*ALONE)
    assert (world.await_quiet(), stored(world)) == (writes, first)


def test_secrets_that_come_later_are_filled_and_an_emptied_one_is_repaired(world):
    world.start(*ALONE)
    world.await_quiet()
    assert stored(world) == {}
    for name in (EVALUATOR, CA_SECRET, ALERTMANAGER):
        world.create(SECRETS[name])
        world.await_quiet()
    first = stored(world)
    check_handshakes(first)
    world.patch(SECRETS[EVALUATOR], data=None)
    repaired = await_filled(world)
    check_handshakes(first, repaired)
    assert [name for name in first if repaired[name] != first[name]] == [EVALUATOR]


def test_the_ca_is_rotated_with_no_gap(world):
    def after(seconds):
        operator.skip(seconds)
        world.await_quiet(2)
        return stored(world)

    world.modules.append("tests.certificates.dates")
    world.create(*SECRETS.values())
    operator = world.start(*ALONE, env={"TEST_DAYS_AGO": "700"})
    first = await_filled(world)
    world.await_quiet(2)
    renewed = after(690 * DAY)
    assert [name for name in SECRETS if renewed[name] == first[name]] == [CA_SECRET]
    trusting = after(10 * DAY)
    assert trusting[CA_SECRET]["tls.key"] != first[CA_SECRET]["tls.key"]
    assert after(1800) == trusting
    signed, finished = after(3700), after(3700)
    check_handshakes(renewed, trusting)
    check_handshakes(trusting, signed)
    check_handshakes(signed, finished)
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(renewed[EVALUATOR], finished[ALERTMANAGER], DNS_NAMES[ALERTMANAGER])


def test_a_refused_write_only_warns_and_is_tried_again(world):
    world.create(operator_config(), pod_monitoring(), *SECRETS.values())
    with FaultProxy(world.plane) as proxy:
        with proxy.answer("PUT", f"/secrets/{ALERTMANAGER}", 403):
            world.start(*ALONE, server=proxy.url)
            status = world.await_status(lambda status: status["stages"][0]["result"] == "warning")
            assert "cannot renew the certificates" in status["lastMessage"]
            assert world.jobs() == ["PodMonitoring/shop/web/metrics"]
        world.fast_forward(lambda: world.status()["stages"][0]["result"] == "success")
        check_handshakes(stored(world))


def test_a_role_without_the_secrets_is_no_fault_and_a_later_grant_is_noticed(world):
    world.create(operator_config(), *SECRETS.values())
    with FaultProxy(world.plane) as proxy:
        with proxy.answer("GET", "promstage-(ca|tls)", 403):
            operator = world.start(*ALONE, server=proxy.url)
            assert world.await_status()["stages"][0]["result"] == "success"
            world.await_quiet(60)
            assert "promstage-ca" not in operator.log()
            assert len(proxy.seen("GET", "promstage-(ca|tls)")) < 12
        world.fast_forward(lambda: all(stored(world).values()), step=30)


def test_an_operator_with_no_ca_does_not_load_the_library_for_certificates(world):
    def has_library():
        return any("/cryptography/" in each.path for each in psutil.Process(operator.process.pid).memory_maps())

    operator = world.start(*ALONE, fresh=True)
    world.await_quiet()
    assert not has_library()
    world.create(*SECRETS.values())
    until(has_library)


def test_the_chart_creates_and_grants_every_secret():
    text = (ROOT / "chart/templates/_tls.tpl").read_text()
    assert [name for name in SECRETS if f'"{name}"' not in text] == []


@pytest.mark.programs
@pytest.mark.parametrize("program", ["helm", "helm3"])
def test_helm_keeps_the_certificates_until_it_uninstalls(world, tmp_path, program):
    def helm(*arguments):
        subprocess.run([program, f"--kubeconfig={world.plane.kubeconfig()}", *arguments], check=True)

    (tmp_path / "templates").mkdir()
    for name in (
        "Chart.yaml",
        "values.yaml",
        "templates/_helpers.tpl",
        "templates/_tls.tpl",
        "templates/certificates.yaml",
    ):
        shutil.copy(ROOT / "chart" / name, tmp_path / name)
    world.start(*ALONE)
    helm("install", "promstage", tmp_path, "--set=evaluator.enabled=true")
    first = await_filled(world)
    helm("upgrade", "promstage", tmp_path, "--set=alertmanager.enabled=true")
    helm("rollback", "promstage")
    assert stored(world) == first
    helm("uninstall", "promstage")
    world.await_quiet()
    assert stored(world) == {}


@pytest.mark.programs
def test_go_accepts_the_certificates_on_both_sides(world, tmp_path):
    def tls(name):
        folder = write_files(files[name], tmp_path / name)
        return {"cert_file": str(folder / "tls.crt"), "key_file": str(folder / "tls.key")}, str(folder / "ca.crt")

    def answers(**tls_config):
        (tmp_path / "client.yaml").write_text(json.dumps({"tls_config": tls_config}))
        flags = [f"--url=https://{address}", f"--http.config.file={tmp_path}/client.yaml"]
        return subprocess.run([PROMETHEUS_3.promtool, "check", "healthy", *flags]).returncode == 0

    world.create(*SECRETS.values())
    world.start(*ALONE)
    files, address = await_filled(world), f"127.0.0.1:{free_port()}"
    (server, server_ca), (client, client_ca) = tls(ALERTMANAGER), tls(EVALUATOR)
    server |= {"client_ca_file": server_ca, "client_auth_type": "RequireAndVerifyClientCert"}
    (tmp_path / "web.yaml").write_text(yaml.safe_dump({"tls_server_config": server}))
    flags = ["--config.file=/dev/null", f"--web.config.file={tmp_path}/web.yaml", f"--web.listen-address={address}"]
    with subprocess.Popen([PROMETHEUS_3.server, *flags], cwd=tmp_path) as prometheus:
        try:
            until(lambda: answers(**client, ca_file=client_ca, server_name=DNS_NAMES[ALERTMANAGER]))
            assert not answers(**client, ca_file=client_ca, server_name=DNS_NAMES[EVALUATOR])
            collector, _ = tls("promstage-tls-collector")
            assert not answers(**collector, ca_file=client_ca, server_name=DNS_NAMES[ALERTMANAGER])
            assert not answers(ca_file=client_ca, server_name=DNS_NAMES[ALERTMANAGER])
        finally:
            prometheus.kill()
