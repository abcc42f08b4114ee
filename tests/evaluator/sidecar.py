"""Runs the sidecar with the name of every Service leading to loopback."""

import socket
import sys

from promstage.sidecar.main import main

resolve = socket.getaddrinfo


def resolve_services(host, *more, **options):
    return resolve("127.0.0.1" if str(host).endswith(".svc") else host, *more, **options)


if __name__ == "__main__":
    socket.getaddrinfo = resolve_services
    sys.exit(main())
