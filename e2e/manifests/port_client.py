"""Sends requests from a tenant's pod to the ports that standard input names, with TLS and without.

It prints which of them answered, and each answer that has a private word which its request did not have.
"""

import json
import socket
import ssl
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from h2.connection import H2Connection
from h2.events import DataReceived, StreamEnded, StreamReset
from h2.exceptions import H2Error

PLAN = json.load(sys.stdin)
TIMEOUT_SECONDS = 10
# Thanos's LabelValuesRequest for the label `namespace`, from the time 0 to the largest.
LABEL_VALUES = b"\x0a\x09namespace\x28" + b"\xff" * 8 + b"\x7f"


def connect(host: str, port: int, scheme: str, protocol: str) -> socket.socket:
    plain = socket.create_connection((host, port), TIMEOUT_SECONDS)
    if scheme == "http":
        return plain
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    tls.set_alpn_protocols([protocol])
    return tls.wrap_socket(plain)


def ask_http(host: str, port: int, scheme: str, request: dict) -> bytes | None:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port)) as connection:
        connection.sock = connect(host, port, scheme, "http/1.1")
        connection.request(request["method"], request["path"], b64decode(request["body"]), request["headers"])
        return connection.getresponse().read()
    return None


def ask_grpc(host: str, port: int, scheme: str) -> bytes | None:
    headers = {":method": "POST", ":scheme": scheme, ":authority": host, ":path": "/thanos.Store/LabelValues"}
    with suppress(OSError, H2Error), connect(host, port, scheme, "h2") as sock:
        client, answer = H2Connection(), b""
        client.initiate_connection()
        client.send_headers(1, [*headers.items(), ("content-type", "application/grpc"), ("te", "trailers")])
        client.send_data(1, len(LABEL_VALUES).to_bytes(5) + LABEL_VALUES, end_stream=True)
        sock.sendall(client.data_to_send())
        while received := sock.recv(2**16):
            events = client.receive_data(received)
            answer += b"".join(each.data for each in events if isinstance(each, DataReceived))
            if any(isinstance(each, StreamEnded | StreamReset) for each in events):
                return answer
    return None


def leaks(path: str, request: bytes, answer: bytes | None) -> list[str]:
    words = (each.encode() for each in PLAN["private"])
    places = (answer.index(word) for word in words if answer and word in answer and word not in request)
    return [f"{path}: {answer[max(place - 100, 0) : place + 100]!r}" for place in places]


def try_port(host: str, port: int, scheme: str) -> dict:
    found, answers = leaks("gRPC", b"", ask_grpc(host, port, scheme)), 0
    if ask_http(host, port, scheme, {"method": "GET", "path": "/", "body": "", "headers": {}}) is not None:
        for request in PLAN["requests"]:
            answer = ask_http(host, port, scheme, request)
            answers += answer is not None
            found += leaks(request["path"], request["path"].encode() + b64decode(request["body"]), answer)
    return {"host": host, "port": port, "scheme": scheme, "answers": answers, "leaks": found}


with ThreadPoolExecutor(8) as pool:
    tries = [pool.submit(try_port, *address, scheme) for address in PLAN["addresses"] for scheme in ("http", "https")]
    print(json.dumps([each.result() for each in tries]))
