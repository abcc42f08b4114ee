"""The same rules run on the same samples in the evaluator and in Prometheus."""

import time
from datetime import datetime
from math import inf

import pytest

from tests.evaluator.pod import Pod, prometheus
from tests.evaluator.samples import Histogram, series, write
from tests.rules.objects import alert, alerting, build, files, record, rules
from tests.support.waiting import until

pytestmark = pytest.mark.programs

EXTERNAL = {"externalLabels": {"env": "prod"}, "generatorUrl": "https://graphs.example/prom"}
HISTOGRAMS = {
    "fine": Histogram(5, -40, (1, 0, 0, 7, 2), (3, 1), zero=2),
    "coarse": Histogram(-2, 1, (4, 9)),
    "custom": Histogram(-53, 0, (1, 0, 5, 2), bounds=(0.1, 0.3, 7)),
    "empty": Histogram(3, 0, ()),
}
ANNOTATIONS = {
    "value": "{{ $value | humanize }} of {{ $labels.item }}, {{ .Labels.item | toUpper }}",
    "query": '{{ range query "stock" | sortByLabel "item" }}{{ .Labels.item }}={{ .Value }} {{ end }}',
    "external": '{{ $externalLabels.cluster }} {{ .ExternalLabels.env }} {{ index $externalLabels "env" }}',
    "all": "{{ range $name, $value := $externalLabels }}{{ $name }}={{ $value }} {{ end }}{{ $externalLabels.none }}",
    "links": '{{ $externalURL }}{{ graphLink "up" }} {{ externalURL }} {{ $.ExternalURL }} {{ pathPrefix }}',
    "text": '\n  $externalLabels, .ExternalURL, %{PATH} and $(HOME) are text: "é"\n\ttoo\n',
}


def chain(**labels):
    """`age` is 0 only if each rule sees what the one before it has just recorded."""
    group = "".join(f'{{{name}="{value}"}}' for name, value in labels.items())
    return [
        record("sum(stock)", "first", labels=labels),
        record(f"first{group} * 2", "second"),
        record(f"time() - timestamp(second{group}) > bool 0.001", "age"),
    ]


def objects():
    short = rules(
        *chain(group="short"),
        record("latency", "copied"),
        record('sum(copied{shape=~"fine|coarse"})', "summed"),
        record("histogram_quantile(0.7, copied)", "quantile"),
        record("scalar(sum(stock))", "scalar"),
        alert("stock < 3", "Low", labels={"item": "was {{ $labels.item }}", "job": "own"}, annotations=ANNOTATIONS),
        alert("pulse == 1", "Held", **{"for": "4s"}),
        alert("pulse == 1", "TooShort", **{"for": "1m"}),
        alert("pulse == 1", "Kept", keep_firing_for="5s"),
        kind="PrometheusRule",
        interval="1s",
    )
    late = rules(alert("pulse == 1", "Late"), kind="PrometheusRule", name="late", interval="1s", query_offset="6s")
    # A group's first evaluation is at any time of its interval, so some of these run within seconds.
    long = rules(kind="PrometheusRule", name="long")
    long["spec"]["groups"] = [{"name": f"{n}", "interval": "6m", "rules": chain(long=f"{n}")} for n in range(150)]
    return short, late, long


def start_prometheus(processes, receiver):
    for name, text in files(build(*objects(), config={"rules": EXTERNAL})).items():
        (processes.directory / f"oracle-{name}").write_text(text)
    target = {"path_prefix": "/oracle", "static_configs": [{"targets": [f"127.0.0.1:{receiver.server_port}"]}]}
    config = {"global": {"external_labels": {"cluster": "clu", "env": "prod"}}, "alerting": {"alertmanagers": [target]}}
    return prometheus(processes, rule_files=["oracle-prometheusrule__*"], **config).start()


def values(program, query):
    return {
        frozenset(each["metric"].items()): (each.get("value") or each["histogram"])[1] for each in program.query(query)
    }


def test_values_labels_annotations_and_the_times_of_states_are_those_of_prometheus(processes, receiver):
    pod = Pod(processes)
    pod.publish(*objects(), config=alerting(receiver.entry | {"pathPrefix": "ours"}, **EXTERNAL))
    oracle, now = start_prometheus(processes, receiver), time.time()
    pod.start()
    stocks = (series("stock", {now: count}, item=item, job="app") for item, count in (("a", 1), ("b", 2), ("c", 1234)))
    steady = [*stocks, *(series("latency", {now: each}, shape=shape) for shape, each in HISTOGRAMS.items())]
    for url in oracle.write_url, pod.stores[0].write_url:
        write(url, *steady)
    until(lambda: receiver.named("Low", "/ours") and receiver.named("Low", "/oracle"))
    start = time.time() + 2
    for url in oracle.write_url, pod.stores[0].write_url:
        write(url, series("pulse", {start: 1, start + 8: 0}))

    def times(name, path):
        """When it fired and when it ended, in seconds since the pulse began."""
        for sent in receiver.named(name, path):
            fired, ended = (datetime.fromisoformat(sent[each]).timestamp() for each in ("startsAt", "endsAt"))
            if ended < time.time():
                return fired - start, ended - start
        return None

    for name, fires, ends in ("Held", 4, 8), ("Kept", 0, 13), ("Late", 6, 14):
        theirs, ours = (until(lambda name=name, path=path: times(name, path)) for path in ("/oracle", "/ours"))
        # Each evaluates at its own fraction of the second, and may miss one evaluation on a busy machine.
        assert ours == pytest.approx(theirs, abs=2), name
        assert all(0 <= seen - wanted < 2.001 for seen, wanted in zip(ours, (fires, ends), strict=True)), name
    assert not receiver.named("TooShort")

    def low(path):
        return {each["labels"]["item"]: (each["labels"], each["annotations"]) for each in receiver.named("Low", path)}

    assert low("/ours") == low("/oracle")
    assert low("/ours")["was a"][1]["external"] == "clu prod prod"
    assert receiver.named("Low", "/ours")[0]["generatorURL"].startswith(
        "https://graphs.example/prom/graph?g0.expr=stock"
    )
    for query in '{group="short"}', "copied", "summed", "quantile", "scalar", "ALERTS":
        assert values(pod.query, query) == values(oracle, query) != {}, query
    assert values(pod.query, 'max_over_time(age{group="short"}[10s])').popitem()[1] == "0"
    for program in oracle, pod.query:
        until(lambda program=program: program.query('second{long!=""} == 2474 and age == 0'))
        assert not program.query("age > 0")
    assert pod.results()["PrometheusRule/shop/web"] == {}
    assert float(values(pod.query, 'quantile{shape="custom"}').popitem()[1]) < inf
