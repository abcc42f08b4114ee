"""A tenant gets from a shared store exactly what a store of its own would give, whatever it sends."""

import json
import random
from contextlib import closing
from urllib.parse import quote, urlencode

import pytest

from promstage.sandbox.processes import Processes
from tests.gateway.pod import FORM, Caller, Gateway
from tests.store.api import MINUTE, SECOND, WRITE_HEADERS, field, label_fields, now, snappy, value_field
from tests.store.pods import QUERY, StorePods
from tests.support.waiting import until

pytestmark = pytest.mark.programs

END = now() // MINUTE * 60
STORE = {"extraArgs": ["--tsdb.max-exemplars=1000"]}
# Whatever is not the tenant's has this word in a name or in a value.
SECRET = "secret"
OWN = [
    {"__name__": "orders", "namespace": "shop", "job": "web", "pod": "a"},
    {"__name__": "orders", "namespace": "shop", "job": "web", "pod": "b"},
    {"__name__": "container_memory_bytes", "namespace": "shop", "job": "kubelet", "pod": "a"},
    {"__name__": "up", "namespace": "shop", "job": "web", "exported_namespace": "bank"},
]
OTHERS = [
    {"__name__": "orders", "namespace": "bank", "job": "web", "pod": SECRET},
    {"__name__": "orders", "namespace": "shop2", "job": SECRET},
    {"__name__": "orders", "job": SECRET},
    {"__name__": f"{SECRET}_total", "namespace": "bank", SECRET: "1"},
    {"__name__": "up", "namespace": "bank", "exported_namespace": "shop", "pod": SECRET},
    {"__name__": "target_info", "job": "web", "version": SECRET},
]
MATCHERS = [
    *(
        f"namespace{operator}{value}"
        for operator in ("=", "!=", "=~", "!~")
        for value in ('"bank"', '""', '".*"', "'shop'")
    ),
    *('"namespace"=~"shop|bank"', 'namespace=~"shop.*"', 'job="web"', 'job=~".+"', 'pod!="a"', 'job=`a"} or {a="`'),
    *('promstage_replica=~".+"', 'promstage_tenant="default"', 'pod!="#"', '"a\\"} or {b"!="x"', 'pod!="\\x22}"'),
]
WRAPPERS = [
    *(
        "sum({})",
        "count by (namespace) ({})",
        "{} # }}\n",
        "({}) or ({})",
        "{} unless on () {}",
        "sum(absent({}))",
        "-{}",
    ),
    *("scalar({}) > bool vector(0)", 'count_values("v", {})', "max_over_time(({})[5m:1m])", "{} #\r or orders"),
    *(
        'label_replace({}, "namespace", "shop", "", "")',
        "topk(scalar({}), {})",
        "info({})",
        "{} + on (job) group_left {}",
    ),
]
EXTRAS = [
    *(("namespace", "bank"), ("dedup", "false"), ("replicaLabels[]", "namespace"), ("engine", "thanos")),
    *(("storeMatch[]", '{a="b"}'), ("shard_info", '{"shard_index":0,"total_shards":9,"by":true,"labels":["a"]}')),
    *(("query", "orders"), ("match[]", '{job=~".+"}'), ("QUERY", "orders"), ("x;query", "orders"), ("analyze", "true")),
]


def write(api, label_sets, first_value):
    def series(number, labels):
        exemplar = field(1, field(1, b"trace") + field(2, json.dumps(labels)[-100:].encode())) + field(3, END * SECOND)
        samples = (value_field((END - 30 * each) * SECOND, first_value + number - each) for each in range(9, -1, -1))
        return field(1, label_fields(labels) + b"".join(samples) + field(3, exemplar + field(2, 1.0)))

    body = snappy(b"".join(series(*each) for each in enumerate(label_sets)))
    assert api.send("POST", "/api/v1/write", body, WRITE_HEADERS)[0] == 200
    until(lambda: api.get("/api/v1/query", query="orders", time=END)[1]["data"]["result"])


@pytest.fixture(scope="module")
def gateway(module_world, processes):
    with Gateway(module_world, processes, store=STORE) as gateway:
        write(gateway.admin, OWN, 100)
        write(gateway.admin, OTHERS, 7000)
        yield gateway


@pytest.fixture(scope="module")
def judge(gateway, processes):
    """The Thanos Query of a second store, which has only the tenant's series."""
    with closing(Processes()) as own:
        second = StorePods(own, processes.directory / "gateway.kubeconfig")
        second.install(**STORE)
        write(Caller(second.url(QUERY, 9090), gateway.admin.token), OWN, 100)
        yield Caller(second.url(QUERY, 10902), "")


def selector(rng):
    matchers = rng.sample(MATCHERS, rng.randrange(3))
    name = rng.choice(["orders", "up", "", "", "container_memory_bytes"])
    if not name:
        matchers.append(rng.choice(['__name__=~".+"', '"orders"', 'job!=""']))
    inside = rng.choice([",", " ,", ", # a\n"]).join(matchers) + rng.choice(["", "", ","])
    return f"{name}{{{inside}}}" if matchers else name


def expression(rng, depth=2):
    if depth and rng.random() < 0.6:
        return rng.choice(WRAPPERS).format(expression(rng, depth - 1), expression(rng, depth - 1))
    return rng.choice(["{}", "{}", "{} offset 1m", f"{{}} @ {END}", "sum_over_time({}[5m])"]).format(selector(rng))


def request(rng):
    """A path, and the parameters that Prometheus knows for it."""
    times = [("start", END - 300), ("end", END)]
    matches = [("match[]", selector(rng)) for _ in range(rng.randrange(3))]
    label = quote(rng.choice(["__name__", "namespace", "job", "pod", SECRET, "a?match[]=orders", "a#"]))
    return rng.choice(
        [
            ("query", [("query", expression(rng)), ("time", END)]),
            ("query", [("query", f"{selector(rng)}[2m]"), ("time", END)]),
            ("query_range", [("query", expression(rng)), *times, ("step", "1m")]),
            ("query_exemplars", [("query", expression(rng)), *times]),
            ("series", [("match[]", selector(rng)), *matches, *times]),
            ("labels", [*matches, *times]),
            (f"label/{label}/values", [*matches, *times]),
        ]
    )


def content(answer):
    """The results in a fixed order. Thanos adds the names of its own labels to a list that has any other."""
    data = answer["data"]
    results = data["result"] if isinstance(data, dict) else data or []
    return sorted(
        json.dumps(each, sort_keys=True) for each in results if each not in ("promstage_replica", "promstage_tenant")
    )


def test_no_parameter_leads_out_of_the_namespace(gateway, judge):
    tenant, rng, with_results = gateway.member("shop", "view"), random.Random(22), set()
    for _ in range(1000):
        api, parameters = request(rng)
        extras = rng.sample(EXTRAS, rng.randrange(3))
        if rng.random() < 0.5:
            status, answer = tenant.get(f"/api/v1/{api}", *parameters, *extras)
        else:
            headers = FORM | {"THANOS-TENANT": "bank", "X-Scope-OrgID": "bank"}
            status, answer = tenant.send("POST", f"/api/v1/{api}?{urlencode(extras)}", urlencode(parameters), headers)
        more = [each for each in extras if each[0] == "match[]" and not api.startswith("query")]
        expected_status, expected = judge.get(f"/api/v1/{api}", *parameters, *more)
        case = api, parameters, extras
        assert SECRET not in json.dumps(answer), case
        if api == "query_exemplars" and {status, expected_status} != {200}:
            continue  # Thanos refuses more, and other, expressions there.
        assert (status == 200) == (expected_status == 200), (case, answer, expected)
        if status == 200 and "topk" not in str(parameters):  # Among equal values, topk picks any.
            assert content(answer) == content(expected), case
            with_results |= {api.partition("/")[0]} if content(answer) else set()
    assert with_results == {"query", "query_range", "query_exemplars", "series", "labels", "label"}


def test_the_shared_store_has_what_the_tenant_must_not_see(gateway):
    for api in "query", "query_exemplars", "series", "labels":
        found = gateway.admin.get(f"/api/v1/{api}", ("match[]", '{__name__=~".+"}'), query='{__name__=~".+"}', time=END)
        assert SECRET in json.dumps(found)


@pytest.mark.parametrize(
    "path",
    [
        *("/api/v1/status/tsdb", "/api/v1/stores", "/api/v1/status/flags", "/api/v1/query_explain?query=orders"),
        *("/api/v1/label/..%2F..%2Fseries%3Fmatch[]=orders&/values", "/api/v1/label/%2E%2E/values", "/metrics"),
        *("/api/v1/%2E%2E/%2E%2E/%2E%2E/%2E%2E/api/v1/labels", "%22%7D/api/v1/labels", "%0A/api/v1/labels"),
    ],
)
def test_no_path_leads_out_of_the_namespace(gateway, path):
    assert gateway.member("shop", "view").send("GET", path)[0] in (400, 403, 404)


def test_what_grafana_asks_first_has_an_answer(gateway):
    tenant = gateway.member("shop", "view")
    assert tenant.get("/api/v1/status/buildinfo")[1]["data"]["version"]
    assert tenant.post("/api/v1/query", query="1+1", time="2025-01-01T00:00:00.123456789Z")[1]["data"]["result"] == [
        1735689600.123,
        "2",
    ]
    assert until(lambda: tenant.get("/api/v1/metadata")[1].get("data") == {})
    assert tenant.get("/api/v1/rules")[1]["data"] == {"groups": []}
    assert tenant.get("/api/v1/label/namespace/values", limit=40000)[1]["data"] == ["shop"]
    assert (
        len(tenant.get("/api/v1/query", query="orders", time=END + 600, lookback_delta="11m")[1]["data"]["result"]) == 2
    )


@pytest.mark.parametrize(
    ("api", "parameters", "message"),
    [
        ("query", "", "the parameter query is missing"),
        ("query", "query=sum(", "query: at line 1, column 5"),
        ("query", "query=%ff", "not UTF-8"),
        ("query", "query=1&time=nan", 'time: "nan" is not a time'),
        ("query", "query=" + "a" * 70_000, "longer than 64 KiB"),
        ("query", "query=" + "a" * 300_000, "larger than 256 KiB"),
        ("query", "a=1&" * 300, "more than 200 parameters"),
        ("query_range", "query=1&start=2&end=1&step=1", "end is before start"),
        ("query_range", "query=1&start=0&end=1&step=0", 'step: "0" is not a duration'),
        ("query_range", "query=1&start=0&end=20000&step=1", "20,000 steps"),
        ("series", "match[]=sum(up)", "this is not a selector"),
        ("labels", "limit=many", 'limit: "many" is not a whole number'),
    ],
    ids=lambda each: each[:20],
)
def test_bad_input_gets_a_message_that_names_it(gateway, api, parameters, message):
    status, answer = gateway.member("shop", "view").send("POST", f"/api/v1/{api}", parameters, FORM)
    assert (status, answer["errorType"]) == (400, "bad_data")
    assert message in answer["error"]


def test_the_page_of_an_alerts_link_shows_only_the_tenants_series(gateway):
    def shown(expression):
        return gateway.admin.get("/namespaces/shop/graph", **{"g0.expr": expression})

    status, text = shown('label_replace(orders, "note", "<script>", "", "")')

    assert (status, text.count("<svg"), text.count("h2v2h-2z") > 2) == (200, 2, True)
    assert SECRET not in text
    assert "<script>" not in text
    assert "no result" in shown("missing")[1]
    assert shown("orders{")[0] == 400
    assert Caller(gateway.admin.url, "nobody").get("/namespaces/shop/graph")[0] == 401
