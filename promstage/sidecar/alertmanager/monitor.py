"""Reads the state of Alertmanager's cluster and of its receivers."""

import json
import time
from datetime import datetime
from typing import NamedTuple

from promstage.sidecar.alertmanager.api import AlertmanagerApi, UnreachableError
from promstage.sidecar.alertmanager.deliveries import Deliveries
from promstage.sidecar.log import LoopProblem
from promstage.store.restart import CaRestart


class State(NamedTuple):
    """`members` counts the replicas in its cluster, itself included."""

    version: str
    is_settled: bool
    members: int
    has_old_cas: bool
    deliveries: list[dict[str, object]]


class Monitor:
    """`state` is None while Alertmanager does not answer."""

    def __init__(self, api: AlertmanagerApi, restart: CaRestart) -> None:
        self.state: State | None = None
        self.problem = LoopProblem()
        self._api, self._restart = api, restart
        self._deliveries = Deliveries(lambda: api.get("/debug/pprof/goroutine?debug=1").decode(errors="replace"))

    def step(self) -> None:
        try:
            self.state, problem = self._read(), None
        except UnreachableError as error:
            self.state, problem = None, str(error)
        self.problem.set(problem)

    def _read(self) -> State:
        status, now = json.loads(self._api.get("/api/v2/status")), time.time()
        started_at = datetime.fromisoformat(status["uptime"]).timestamp()
        return State(
            version=status["versionInfo"]["version"],
            is_settled=status["cluster"]["status"] == "ready",
            members=len(status["cluster"]["peers"]),
            has_old_cas=started_at < self._restart.earliest_start(),
            deliveries=self._deliveries.report(self._api.get("/metrics").decode(), status["config"]["original"], now),
        )
