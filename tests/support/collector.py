"""The sandbox's collector, with the queries that tests ask of it."""

from urllib.parse import urlencode

from promstage.sandbox.client import Client
from promstage.sandbox.collector import Collector


class QueriedCollector(Collector):
    def query(self, promql):
        """The series of an instant query, each with its `metric` labels and its `value`."""
        return Client(self.url).json("GET", f"/api/v1/query?{urlencode({'query': promql})}")["data"]["result"]

    def targets(self):
        """The active targets, as Prometheus's API gives them."""
        return Client(self.url).json("GET", "/api/v1/targets?state=active")["data"]["activeTargets"]
