"""Where the `kubernetes` package, aiohttp or asyncio would do harm if `kube.connection` did not correct them."""

import ssl
import subprocess
import sys
import tempfile
import tracemalloc
from base64 import b64encode
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiohttp import web

from kube.client import connect
from kube.connection import load
from kube.errors import ApiError
from kube.kubeconfig import load_access
from promstage.sandbox.ports import free_port
from tests.kube.identities import user_of, user_of_client, write_kubeconfig
from tests.support.objects import resource

CONFIG_MAPS = "/api/v1/namespaces/shop/configmaps"


def embedded(pem):
    return b64encode(pem.encode()).decode()


async def open_watch(stack, client):
    version = (await client.request("GET", CONFIG_MAPS))["metadata"]["resourceVersion"]
    return await stack.enter_async_context(client.stream(f"{CONFIG_MAPS}?watch=1&resourceVersion={version}", 60))


@asynccontextmanager
async def plain_server(home, reply):
    """The kubeconfig's server, over http://. Yields the requests that it gets."""
    requests, port = [], free_port()

    async def handle(request):
        requests.append(request)
        return reply()

    runner = web.ServerRunner(web.Server(handle))
    await runner.setup()
    await web.TCPSite(runner, "localhost", port).start()
    write_kubeconfig(home / "config", {"server": f"http://localhost:{port}"}, {"token": "a"})
    try:
        yield requests
    finally:
        await runner.cleanup()


async def test_no_token_cookie_or_login_of_netrc_is_sent_to_a_plain_server(home):
    (home / ".netrc").write_text("default login me password hush\n")
    async with (
        plain_server(home, lambda: web.Response(headers={"Set-Cookie": "a=b"})) as requests,
        connect(None, "test") as client,
    ):
        for _ in range(2):
            await client.read("GET", "/")
    assert [{"Authorization", "Cookie"} & set(each.headers) for each in requests] == [set(), set()]


@pytest.mark.parametrize("status", [301, 307, 500, 503])
async def test_a_request_is_sent_once(home, status):
    async with (
        plain_server(home, lambda: web.Response(status=status, headers={"Location": "/other"})) as requests,
        connect(None, "test") as client,
    ):
        with pytest.raises(ApiError) as raised:
            await client.read("GET", "/")
    assert (raised.value.status, len(requests)) == (status, 1)


async def test_a_password_may_be_empty(home, cluster):
    write_kubeconfig(home / "config", cluster, {"username": "me"})
    access = load_access(None, None)
    _, credential = await load(access.cluster, access.user)
    assert credential.authorization == f"Basic {embedded('me:')}"


async def test_an_embedded_key_is_left_in_no_file_and_a_token_needs_no_writable_folder(
    home, shared_plane, client_authority, monkeypatch
):
    cluster = {"server": shared_plane.url, "certificate-authority-data": embedded(shared_plane.ca_file.read_text())}
    certificate, key = map(embedded, client_authority.issue("alice"))
    write_kubeconfig(home / "config", cluster, {"client-certificate-data": certificate, "client-key-data": key})
    (folder := home / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    async with connect(None, "test") as client:
        assert ((await user_of(client))["username"], list(folder.iterdir())) == ("alice", [])
    folder.rmdir()
    write_kubeconfig(home / "config", cluster, {"token": shared_plane.token("operator")})
    assert (await user_of_client())["username"] == "operator"


async def test_a_token_file_is_read_again(home, shared_plane, cluster, monkeypatch):
    monkeypatch.setattr("kube.connection._REREAD_SECONDS", -1)
    write_kubeconfig(home / "config", cluster, {"tokenFile": "token"})
    (home / "token").write_text("unused")
    async with connect(None, "test") as client:
        for user in ("operator", "admin"):
            (home / "token").write_text(f" {shared_plane.token(user)}\n")
            assert (await user_of(client))["username"] == user


async def test_a_certificate_file_is_read_again_and_an_open_watch_goes_on(
    home, world, cluster, client_authority, monkeypatch
):
    def issue(user):
        (home / "pem").write_text("".join(client_authority.issue(user)))

    monkeypatch.setattr("kube.connection._REREAD_SECONDS", -1)
    write_kubeconfig(home / "config", cluster, {"client-certificate": "pem", "client-key": "pem"})
    issue("alice,O=system:masters")
    async with connect(None, "test") as client, AsyncExitStack() as stack:
        events = await open_watch(stack, client)
        issue("bob")
        assert (await user_of(client))["username"] == "bob"
        world.create(resource("v1", "ConfigMap", "shop", "a"))
        assert (await anext(events))["type"] == "ADDED"


async def test_watches_do_not_use_up_the_connections_and_each_has_a_small_read_buffer(world):
    """The package allows 100 connections. This also fails if asyncio stops reading `SSLProtocol.max_size`."""
    async with connect(world.plane.kubeconfig(), "test") as client, AsyncExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for _ in range(110):
            await open_watch(stack, client)
        assert tracemalloc.get_traced_memory()[0] / 110 < 128 * 1024


async def test_a_large_body_is_encrypted_in_small_pieces(world, monkeypatch):
    """OpenSSL's buffer for a connection stays as large as the largest piece."""
    sizes, write = [], ssl.SSLObject.write
    monkeypatch.setattr(ssl.SSLObject, "write", lambda tls, data: sizes.append(len(data)) or write(tls, data))
    world.namespace("shop")
    large = resource("v1", "ConfigMap", "shop", "large", data={"a": "x" * 500_000})
    async with connect(world.plane.kubeconfig(), "test") as client:
        assert (await client.store("POST", CONFIG_MAPS, large))["data"] == large["data"]
    assert max(sizes) < 40_000 < 500_000 < sum(sizes)


def modules_after(code):
    probe = f"import sys; {code}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", probe], text=True).split()


def test_the_typed_apis_and_models_are_not_loaded():
    modules = modules_after("import kube.connection")
    assert "kubernetes.aio.client.api_client" in modules
    assert [each for each in modules if ".client.api." in each or ".client.models." in each] == []


def test_the_package_is_not_loaded_until_a_command_connects():
    every_command = "[__import__(m.name) for m in pkgutil.walk_packages(promstage.cli.__path__, 'promstage.cli.')]"
    modules = modules_after(f"import pkgutil, promstage.cli; {every_command}")
    assert ("kube.client" in modules, "kubernetes" in modules) == (True, False)
