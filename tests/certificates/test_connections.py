"""Connections between promstage's own servers and clients."""

import asyncio
import shutil
import ssl
from datetime import UTC, datetime

import aiohttp
import pytest
from aiohttp import web

from cluster.certificates.names import SECRET_OF
from cluster.certificates.rotation import next_contents
from kube.mutual_tls import Identity
from promstage.sandbox.ports import free_port
from promstage.sidecar.tls import PodCertificate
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
