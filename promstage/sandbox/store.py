"""The demo's store: a Prometheus that receives remote writes and evaluates rules.

It stands in for Thanos, which conda-forge does not have.
"""

import json
import signal
from typing import Any
from urllib.parse import urlencode

from promstage.sandbox.client import Client
from promstage.sandbox.collector import start_prometheus
from promstage.sandbox.plane import ControlPlane
from promstage.sandbox.ports import free_port


class Store:
    def __init__(self, plane: ControlPlane) -> None:
        self.url = f"http://127.0.0.1:{free_port()}"
        self._api, self._rules = Client(self.url), plane.directory / "rules.yaml"
        config = plane.directory / "store.yaml"
        config.write_text(json.dumps({"rule_files": [str(self._rules)]}))
        self._rules.touch()
        self._process = start_prometheus(plane, "store", config, self.url, "--web.enable-remote-write-receiver")

    def load_rules(self, text: str) -> None:
        self._rules.write_text(text)
        self._process.send_signal(signal.SIGHUP)

    def query(self, expression: str) -> Any:
        return self._api.json("GET", f"/api/v1/query?{urlencode({'query': expression})}")["data"]["result"]

    def firing_alerts(self) -> list[Any]:
        return [each for each in self._api.json("GET", "/api/v1/alerts")["data"]["alerts"] if each["state"] == "firing"]
