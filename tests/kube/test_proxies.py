"""Proxies, beside kubectl."""

import json
import subprocess
import sys

import pytest

from kube.proxies import proxy_from_environment
from promstage.sandbox.ports import free_port
from promstage.sandbox.programs import program
from tests.kube.comparing import both_are, both_fail
from tests.kube.identities import write_kubeconfig
from tests.kube.tunnel import tunnel

# The server, NO_PROXY, and whether the proxy is used. The addresses and names are reserved for documentation and tests.
CASES = [
    ("192.0.2.7:6443", "", True),
    ("192.0.2.7:6443", "*", False),
    ("192.0.2.7:6443", "other.test, 192.0.2.0/24", False),
    ("192.0.2.7:6443", "192.0.2.9/24", False),
    ("192.0.2.7:6443", "192.0.2.8/29,2.7,bad/net,2001:db8::/32", True),
    ("192.0.2.7:6443", "192.0.2.7:6443", False),
    ("192.0.2.7:6443", "192.0.2.7:443", True),
    ("[2001:db8::7]:6443", "2001:db8::/32", False),
    ("[2001:db8::7]:6443", "2001:DB8:0::7", False),
    ("[2001:db8::7]:6443", "[2001:db8::7]:6443", False),
    ("[2001:db8::7]:6443", "[2001:db8::7]:443,192.0.2.0/24", True),
    ("api.cluster.test", "CLUSTER.test", False),
    ("api.cluster.test", "*.cluster.test:443", False),
    ("api.cluster.test", "api.cluster.test", False),
    ("api.cluster.test", ".api.cluster.test,uster.test,cluster.test:6443,,:443", True),
    ("localhost:6443", "", False),
    ("127.0.0.9:6443", "", False),
    ("[::1]:6443", "", False),
]


def test_no_proxy(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://ignored.test")
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    for server, no_proxy, is_used in CASES:
        monkeypatch.setenv("no_proxy", no_proxy)
        expected = "http://proxy.test:3128" if is_used else ""
        assert proxy_from_environment(f"https://{server}") == expected, (server, no_proxy)


def test_kubectl_reads_no_proxy_in_the_same_way(pytestconfig):
    if subprocess.run(["sh", "-c", "unshare -rnm true"], capture_output=True).returncode:
        pytest.skip("the addresses of the cases must be on loopback, so this needs a network namespace")
    argv = ["unshare", "-rnm", sys.executable, "-m", "tests.kube.no_proxy_probe", program("kubectl")]
    cases = json.dumps([case[:2] for case in CASES])
    printed = subprocess.check_output(argv, input=cases, text=True, cwd=pytestconfig.rootpath)
    assert list(map(json.loads, printed.splitlines())) == [[is_used] * 2 for *_, is_used in CASES]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_proxy_url_is_used_even_for_loopback_and_gets_the_name_and_the_login(
    home, shared_plane, cluster, scheme, monkeypatch
):
    """With SOCKS, the last check fails if asyncio stops calling the `wrap_bio` that `kube.connection` replaces."""
    monkeypatch.setenv("NO_PROXY", "*")
    user, closed = {"token": shared_plane.token("operator")}, free_port()
    with tunnel(int(shared_plane.url.rpartition(":")[2])) as proxy:
        cluster |= {"server": f"https://localhost:{closed}", "proxy-url": f"{scheme}://me:p%40ss@{proxy.address}"}
        write_kubeconfig(home / "config", cluster, user)
        assert both_are() == "operator"
        assert proxy.seen == [(f"localhost:{closed}", "me:p@ss")] * 2
        write_kubeconfig(home / "config", cluster | {"tls-server-name": "other.test"}, user)
        assert "not valid for 'other.test'" in both_fail()


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_refuses_or_is_down_is_named_and_its_password_is_not(home, cluster, scheme):
    with tunnel(None) as proxy:
        for address in (proxy.address, f"127.0.0.1:{free_port()}"):
            write_kubeconfig(home / "config", cluster | {"proxy-url": f"{scheme}://me:hush@{address}"}, {"token": "a"})
            message = both_fail()
            assert f"(through the proxy {address})" in message
            assert "hush" not in message
