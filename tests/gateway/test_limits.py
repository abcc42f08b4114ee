"""No namespace's queries stop another's."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from tests.gateway.pod import Gateway
from tests.store.api import MINUTE, SECOND, now
from tests.store.pods import QUERY
from tests.support.waiting import until

pytestmark = pytest.mark.programs

END = now() // MINUTE * 60
LIMITS = {"timeout": "8s", "concurrentQueries": 2, "series": 3000, "points": 30_000_000}
MEMORY = 256 * 2**20
DAY = {"start": END, "end": END + 11000, "step": 1}


@pytest.fixture(scope="module")
def gateway(module_world, processes):
    store = {"query": {"resources": {"limits": {"memory": str(MEMORY)}}}}
    processes.env["GOMEMLIMIT"] = str(MEMORY // 2)  # In a pod, Query takes this from its memory limit.
    with Gateway(module_world, processes, gateway={"limits": LIMITS}, store=store) as gateway:
        for name, count in ("few", 40), ("some", 2700), ("many", 3001):
            labels = ({"__name__": name, "namespace": "shop", "number": str(each)} for each in range(count))
            assert gateway.pods.api.write([(each, END * SECOND, 1) for each in labels]) == 200
        until(lambda: gateway.pods.api.query("few", time=END))
        yield gateway


def refusal(answer):
    return answer[0], answer[1]["error"]


def test_a_costly_expression_is_refused_before_it_runs_also_for_an_admin(gateway):
    for caller in gateway.member("shop", "view"), gateway.admin:
        status, error = refusal(caller.get("/api/v1/query", query="count_over_time(vector(1)[1y:1s])"))
        assert (status, "31,536,000 points" in error) == (422, True)
        year = {"start": 0, "end": 365 * 86400, "step": 86400}
        assert caller.get("/api/v1/query_range", query="count_over_time(vector(1)[2s:1s])", **year)[0] == 422


def test_a_dashboards_ordinary_queries_pass(gateway):
    week, tenant = {"start": END - 7 * 86400, "end": END, "step": 600}, gateway.member("shop", "view")
    for query in "max_over_time(rate(few[5m])[1d:1m])", "few and topk(5, few @ end())":
        assert tenant.get("/api/v1/query_range", query=query, **week)[0] == 200


@pytest.mark.parametrize(
    ("query", "at"), [("count(many)", END), (f"count(many @ {END})", 0), ("many offset -1d", END - 86400)]
)
def test_too_many_series_are_refused(gateway, query, at):
    tenant = gateway.member("shop", "view")
    assert refusal(tenant.get("/api/v1/query", query=query, time=at)) == (
        422,
        "query: it selects more than 3,000 series (gateway.limits.series); add matchers",
    )
    assert tenant.get("/api/v1/query", query=query.replace("many", "some"), time=at)[1]["data"]["result"]


def test_a_long_range_may_select_fewer_series_and_a_list_is_cut_with_a_warning(gateway):
    tenant = gateway.member("shop", "view")
    assert "gateway.limits.points" in refusal(tenant.get("/api/v1/query_range", query="some + few", **DAY))[1]
    assert "gateway.limits.points" in refusal(tenant.get("/api/v1/query", query="some[30d]", time=END))[1]
    large = tenant.get("/api/v1/query_range", query="count(some)", start=END, end=END + 999, step=1)[1]
    assert large["data"]["result"][0]["values"][0] == [END, "2700"]
    listed = tenant.get("/api/v1/series", ("match[]", "many"))[1]
    assert (len(listed["data"]), listed["warnings"]) == (3000, ["results truncated due to limit"])


def test_a_query_that_would_fill_the_memory_is_cancelled_and_query_lives_on(gateway):
    tenant, query = gateway.member("shop", "view"), psutil.Process(gateway.pods.children(QUERY)[1].pid)
    status, error = refusal(tenant.get("/api/v1/query_range", query="count(last_over_time(some[1d]))", **DAY))
    assert (status, "it needs more than 153.6 MiB of memory" in error) == (422, True), error
    assert query.is_running()
    assert gateway.member("bank", "view").get("/api/v1/query", query="1")[0] == 200


def test_a_namespace_that_holds_its_slots_waits_and_is_refused_while_another_is_served(gateway):
    def begin_reading():
        """Asks for megabytes, and reads only the first line."""
        connection = stack.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(("127.0.0.1", urlsplit(gateway.url).port))
        path = f"/namespaces/shop/api/v1/query_range?{urlencode({'query': 'few @ start() / 3', **DAY})}"
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {shop.token}\r\n\r\n".encode())
        assert connection.recv(15) == b"HTTP/1.1 200 OK"
        return connection

    shop, bank = gateway.member("shop", "view"), gateway.member("bank", "view")
    until(lambda: shop.get("/api/v1/query_range", query="count(few @ start())", **DAY)[0] == 200)
    with ExitStack() as stack, ThreadPoolExecutor(105) as pool:
        slow = [begin_reading(), begin_reading()]
        waiting = [pool.submit(shop.get, "/api/v1/query", query="1") for _ in range(105)]
        until(lambda: sum(each.done() for each in waiting) >= 5)
        assert bank.get("/api/v1/query", query="1")[0] == 200
        assert shop.get("/api/v1/rules")[0] == 200
        refused = [each.result() for each in waiting if each.done()]
        assert {status for status, _ in refused} == {429}
        assert "gateway.limits.concurrentQueries" in json.dumps(refused[0])
        assert 200 in {each.result()[0] for each in waiting}
        # The time limit has ended the slow reader's answer, which must not look whole.
        with pytest.raises(ConnectionResetError):
            while not (chunk := slow[0].recv(2**20)).endswith(b"0\r\n\r\n"):
                if not chunk:
                    raise ConnectionResetError
