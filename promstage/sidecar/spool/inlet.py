"""The port at which the collector writes to the spool."""

import socket
from collections.abc import Callable
from hmac import compare_digest
from pathlib import Path
from threading import Thread

from promstage.sidecar.server import Request, Server
from promstage.sidecar.spool.buffers import allocate
from promstage.sidecar.spool.protocols import Protocol
from promstage.sidecar.spool.redirect import OTLP_PATH, Inlet
from promstage.sidecar.spool.spool import NotOpenError, Spool

OnWrite = Callable[[Protocol, memoryview], None]
_ACCEPTED = b"HTTP/1.1 200 OK\r\nContent-Type: application/x-protobuf\r\nContent-Length: 0\r\n\r\n"
# Go closes a connection that has been idle for five minutes.
_IDLE_SECONDS = 360


def listen(inlet: Inlet, spool: Spool, folder: Path, on_write: OnWrite) -> None:
    """Raises `OSError` if it cannot listen. `folder` is for large requests."""

    class Write(Request):
        def do_POST(self) -> None:
            if not compare_digest(self.headers.get("Authorization", "").encode(), inlet.authorization.encode()):
                _refuse(self)
                return
            self.connection.settimeout(_IDLE_SECONDS)
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            protocol = spool.protocols[self.path == OTLP_PATH]
            try:
                body = memoryview(allocate(int(self.headers["Content-Length"]), folder))
                if self.rfile.readinto(body) < len(body):
                    raise ConnectionResetError
                spool.append(protocol, body)
            except (NotOpenError, OSError):
                self.refuse(503, "the spool cannot take samples now; the sidecar's log has the cause")
                return
            self.wfile.write(_ACCEPTED)
            on_write(protocol, body)

    Thread(target=Server(inlet.address, _refuse, handler=Write).serve_forever, daemon=True).start()


def _refuse(request: Request) -> None:
    request.refuse(403, "only this pod's collector may use this port")
