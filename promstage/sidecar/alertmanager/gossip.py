"""Finds another replica, from which a new one learns the silences by gossip."""

import socket
from contextlib import suppress

import urllib3


def has_ready_peer(service: tuple[str, int]) -> bool:
    """`service` is a name that resolves to every replica, and the port of their sidecars."""
    try:
        hosts = {str(each[4][0]) for each in socket.getaddrinfo(*service, type=socket.SOCK_STREAM)}
    except OSError:
        return False
    for host in hosts:
        with suppress(urllib3.exceptions.HTTPError), urllib3.HTTPConnectionPool(host, service[1]) as pool:
            if pool.request("GET", "/readyz", retries=False, timeout=2).status == 200:
                return True
    return False
