"""The gateway, as an admin reaches it through a forwarded port."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.request import ProxyHandler, build_opener

from e2e.cluster import Cluster
from e2e.release import SYSTEM
from e2e.store import Store
from tests.store.api import page


@dataclass(frozen=True)
class Gateway:
    port: Callable[[], int]
    token: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port()}"

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    @property
    def store(self) -> Store:
        opener = build_opener(ProxyHandler({}))
        opener.addheaders = list(self.headers.items())
        return Store("http", self.port, opener)

    def call(self, path: str, body: object = None) -> Any:
        """The JSON of the answer. With a body, the request is a POST."""
        headers = self.headers | {"Content-Type": "application/json"}
        status, text = page(self.url + path, None if body is None else json.dumps(body), headers)
        assert status == 200, text
        return json.loads(text or "null")


def admin_token(cluster: Cluster) -> str:
    return cluster.kubectl("create", "token", "promstage-admin", "-n", SYSTEM, "--audience=promstage-gateway").strip()


@contextmanager
def forwarded_gateway(cluster: Cluster) -> Iterator[Gateway]:
    with cluster.forwarded(SYSTEM, "service/promstage-gateway", 9090) as port:
        yield Gateway(port, admin_token(cluster))


@contextmanager
def built_in_store(cluster: Cluster) -> Iterator[Store]:
    with forwarded_gateway(cluster) as gateway:
        yield gateway.store
