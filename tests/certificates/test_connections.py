"""Connections between promstage's own servers and clients."""

import asyncio
import shutil
import ssl
from contextlib import suppress
from datetime import UTC, datetime

import aiohttp
import pytest
from aiohttp import web

from cluster.certificates.names import SECRET_OF
from cluster.certificates.rotation import next_contents
from kube.mutual_tls import Identity
from promstage.sandbox.ports import free_port
from promstage.sidecar.tls import PodCertificate
from promstage.web.connections import MOST_PER_ADDRESS
from promstage.web.listening import application, listening, only_for
from tests.certificates.contents import SECRETS, write_files
from tests.support.certificates import certificate_of, folder_of


def statuses(server, *clients):
    """What a server that takes only the collectors answers to each client. A callable among them is called in turn."""

    async def ok(_):
        return web.Response()

    async def ask(tls):
        try:
            async with aiohttp.ClientSession() as session, session.get(f"https://127.0.0.1:{port}", ssl=tls) as reply:
                return reply.status
        except aiohttp.ClientError:
            return None

    async def run():
        app = application([web.get("/", ok)], only_for(Identity.COLLECTOR))
        async with listening(app, ("127.0.0.1", port), server.server()):
            return [each() if callable(each) else await ask(each) for each in clients]

    port = free_port()
    return asyncio.run(run())


@pytest.mark.parametrize("caller", Identity)
def test_a_server_takes_only_the_callers_that_it_names(caller):
    expected = 200 if caller == Identity.COLLECTOR else 403
    assert statuses(certificate_of(Identity.STORE), certificate_of(caller).client(Identity.STORE)) == [expected]


def test_a_client_needs_a_certificate_and_checks_the_name_of_the_server():
    anonymous = ssl.create_default_context(cafile=folder_of(Identity.STORE) / "ca.crt")
    anonymous.check_hostname = False
    for_another = certificate_of(Identity.COLLECTOR).client(Identity.GATEWAY)
    assert statuses(certificate_of(Identity.STORE), anonymous, for_another) == [None, None]


def test_a_listener_and_a_client_both_follow_a_new_ca(tmp_path):
    def renew(identity):
        return lambda: write_files(new[SECRET_OF[identity]], tmp_path / identity).name

    now = datetime.now(UTC)
    new = next_contents({name: {} for name in SECRETS}, now, now, "gmp-system")
    pods = Identity.STORE, Identity.COLLECTOR
    server, collector = (PodCertificate(shutil.copytree(folder_of(each), tmp_path / each)) for each in pods)
    client = collector.client(Identity.STORE)
    seen = statuses(server, client, renew(Identity.STORE), client, renew(Identity.COLLECTOR), client)
    assert seen[::2] == [200, None, 200]


def test_one_address_cannot_take_all_connections():
    async def ok(_):
        return web.Response()

    async def is_served(source):
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
        writers.append(writer)
        writer.write(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        with suppress(ConnectionError):
            return bool(await reader.readline())
        return False

    async def run():
        async with listening(application([web.get("/", ok)]), ("127.0.0.1", port)):
            served = [await is_served("127.0.0.2") for _ in range(MOST_PER_ADDRESS + 1)]
            assert (served.count(True), served[-1], await is_served("127.0.0.3")) == (MOST_PER_ADDRESS, False, True)
            writers[0].close()
            await asyncio.wait_for(until_served(), 30)
            for writer in writers:
                writer.close()

    async def until_served():
        while not await is_served("127.0.0.2"):
            pass

    port, writers = free_port(), []
    asyncio.run(run())
