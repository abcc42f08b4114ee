"""What real collectors do when a store fails, and what their sidecars say about it."""

import shutil
from itertools import count
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import end
from tests.collectors.node import NODE, OTEL, PROM2, PROM3
from tests.collectors.servers import TEXT, fixed
from tests.monitoring.build import secret
from tests.sandbox.waiting import until

pytestmark = pytest.mark.programs

PIPELINES = [(PROM2, "remote_write"), (PROM3, "remote_write"), (OTEL, "remote_write"), (OTEL, "otlp")]
TOKEN = "secret_gmp-public_token_value"
EMPTY = fixed("", "application/x-protobuf")


def counting():
    """A target whose value is the number of the scrape, so that a lost sample shows as a gap."""
    numbers = count(1)
    return lambda _: (TEXT, b"scrapes %d\n" % next(numbers))


class Gateway:
    """Refuses with `status` while that is set, and otherwise passes each write on to `url`."""

    def __init__(self, cluster, url, status=None):
        self.status, self._store_url = status, url
        self.url = cluster.server(EMPTY, self._answer).url + "/push"

    def _answer(self, request):
        if self.status:
            return self.status
        with build_opener(ProxyHandler({})).open(Request(self._store_url, request.body, dict(request.headers))):
            return 200


def assert_none_lost(store, up, values):
    """A scrape that times out on a busy machine leaves a gap too, but no sample to lose. Its `up` is 0."""
    timed_out = store.samples(up).count(0)
    assert values == sorted(set(values))
    assert values[-1] - values[0] + 1 - len(values) <= timed_out


def reports(node):
    return {each["name"]: each for each in node.pod.status()["exports"] or []}


def states(node):
    return {name: (each["state"], each["answer"]) for name, each in reports(node).items()}


def await_states(node, expected):
    try:
        until(lambda: states(node) == expected, seconds=120)
    except AssertionError:
        assert states(node) == expected


def start(cluster, store, name, program, export):
    cluster.app(name, counting())
    run = SimpleNamespace(node=cluster.node(program), gateway=Gateway(cluster, export["url"], 429), token="other")
    strict = cluster.server(EMPTY, lambda got: 200 if got.headers["Authorization"] == f"Bearer {run.token}" else 401)
    picky = cluster.server(EMPTY, lambda got: 400 if len(got.body) > 30 else 200)
    exports = [
        {"name": "limited", "url": run.gateway.url},
        {"name": "strict", "url": strict.url, "authorization": {"credentials": secret()}},
        {"name": "picky", "url": picky.url},
        {"name": "dead", "url": f"http://127.0.0.1:{free_port()}"},
        {"url": cluster.server(EMPTY).url.replace("//", "//me:hush@") + "/a b?node=$(NODE_NAME)"},
    ]
    run.node.publish([cluster.monitor(name)], {"exports": [export | each for each in exports]}, **{TOKEN: b"hush\n"})
    return run


def test_each_fault_is_reported_with_the_stores_answer_and_only_a_refusal_loses_samples(cluster, store):
    runs = [start(cluster, store, f"web{n}", each, getattr(store, kind)) for n, (each, kind) in enumerate(PIPELINES)]
    lasting = {
        "picky": ("dropping", "400 Bad Request"),
        "dead": ("delayed", "connection refused"),
        "": ("sending", None),
    }
    for run in runs:
        faults = {"limited": ("delayed", "429 Too Many Requests"), "strict": ("delayed", "401 Unauthorized")}
        await_states(run.node, lasting | faults)
        limited, strict = reports(run.node)["limited"], reports(run.node)["strict"]
        assert (limited["dropped"], limited["lag"] > 15, limited["retried"] > 0, strict["dropped"]) == (
            0,
            True,
            True,
            0,
        )
        assert reports(run.node)["picky"]["lost"] > 0
        run.gateway.status, run.token = None, "hush"

    for run in runs:
        await_states(run.node, lasting | {"limited": ("sending", None), "strict": ("sending", None)})
        values = store.samples(f'scrapes{{cluster="{run.node.cluster}"}}')
        assert len(values) > 40
        assert_none_lost(store, f'up{{cluster="{run.node.cluster}"}}', [0, *values])
        assert "hush" not in run.node.pod.log() + str(run.node.pod.status())


@pytest.mark.parametrize(("program", "protocol"), PIPELINES, ids=str)
def test_the_backlog_survives_kills_a_reload_a_new_url_and_a_new_pod(cluster, store, program, protocol):
    def await_scrapes(count=4):
        goal = len(target.requests) + count
        until(lambda: len(target.requests) >= goal)

    def restart_collector():
        node.process = node.pod.processes.spawn("collector", program.argv(node.pod), {"NODE_NAME": NODE})

    target, node, export = cluster.app("web", counting()), cluster.node(program), getattr(store, protocol)
    node.flags, down = ["--spool-is-kept"], export | {"url": f"http://127.0.0.1:{free_port()}/push"}
    node.publish([cluster.monitor("web")], {"exports": [down]})
    await_scrapes()
    end(node.sidecar)
    node.start_sidecar()
    await_scrapes()
    node.publish([cluster.monitor("web"), cluster.monitor("other")], {"exports": [down]})
    await_scrapes()

    end(node.process)
    killed_at = len(target.requests)
    restart_collector()
    await_scrapes()
    assert "restarted" in until(lambda: reports(node)[""]["cause"])

    for process in (node.sidecar, node.process):
        process.terminate()
    assert [process.wait(60) for process in (node.sidecar, node.process)] == [0, 0]
    shutil.rmtree(node.pod.processes.directory / "data", ignore_errors=True)
    node.start_sidecar()
    restart_collector()
    await_scrapes()
    node.publish([cluster.monitor("web")], {"exports": [export]})
    last = len(target.requests)

    values = until(lambda: (found := store.samples(f'scrapes{{cluster="{node.cluster}"}}'))[-1:] >= [last] and found)
    missing = set(range(1, last)) - set(values) - set(range(killed_at - 2, killed_at + 1))
    assert values == sorted(set(values))
    assert len(missing) <= store.samples(f'up{{cluster="{node.cluster}"}}').count(0)
