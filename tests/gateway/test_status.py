"""The condition GatewayReady, from the real operator and a real gateway."""

from contextlib import closing

import pytest

from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.gateway.pod import RBAC, Caller, Gateway
from tests.store.pods import QUERY
from tests.store.test_status import await_store, create_workloads
from tests.support.certificates import secrets
from tests.support.invariants import condition
from tests.support.objects import operator_config, resource
from tests.support.waiting import until

pytestmark = pytest.mark.programs


def test_it_says_what_keeps_the_gateway_from_serving(world):
    def await_gateway(status, text):
        await_store(world, status, text, "GatewayReady")

    world.create(operator_config(), *secrets())
    world.start()
    with closing(Processes()) as processes, Gateway(world, processes) as gateway:
        create_workloads(world, gateway.pods)
        await_gateway("True", "check their callers")

        gateway.add_peer("promstage-alertmanager", "alertmanager-0", "alerts", free_port())
        await_gateway("False", "it cannot reach promstage-alertmanager")

        world.delete(resource(f"{RBAC}/v1", "ClusterRoleBinding", "", "promstage-gateway"))
        until(lambda: Caller(gateway.url, "any").get("/api/v1/labels")[0] == 503)
        await_gateway("False", "it cannot check any caller")
        assert "GatewayReady is False" in condition(world.status(), "Healthy")["message"]
        assert condition(world.status(), "StoreReady")["status"] == "True"

        gateway.pods.kill(QUERY)
        await_gateway("Unknown", "1 of 1 gateway pods sent no report")
        await_store(world, "Unknown", "no gateway pod has said whether queries work")
