"""The tables and the plots, from answers as the store and Alertmanager give them."""

import math
import random

import pytest

from promstage.cli.alerts.listing import Alert, Alerts
from promstage.cli.alerts.matchers import Matcher, read_matchers
from promstage.cli.alerts.silences import Silences
from promstage.cli.query.plot import Span, chart, number, sparkline
from promstage.cli.query.result import Result
from promstage.cli.terminal.printing import as_json, as_text
from promstage.cli.terminal.times import read_time, short_duration

HOSTILE = "a\x1b]0;title\x07\x9b2J\r\n\u202e\x7fb"
TIME = "2020-01-01T00:00:00.000Z"


def text_of(type, result, span=None):
    return as_text(Result(type, result, [], "in namespace shop", span)).splitlines()


def test_a_table_has_the_shared_labels_once_and_a_column_for_each_other():
    samples = [
        {"metric": {"__name__": "load", "job": "web", "pod": "web-0"}, "value": [1, "0.30000000000000004"]},
        {"metric": {"__name__": "load", "job": "web", "zone": "b"}, "histogram": [1, {"count": "4", "sum": "2.5"}]},
    ]

    assert text_of("vector", samples) == [
        'load{job="web"}',
        "",
        "pod    zone  VALUE",
        "web-0        0.3",
        "       b     count 4, sum 2.5",
    ]
    assert text_of("vector", []) == ["No series in namespace shop."]
    assert text_of("scalar", [1, "1893456000.25"]) == ["1893456000"]


@pytest.mark.parametrize("labels", [2, 40])
def test_long_labels_do_not_push_the_value_out_of_a_row(labels):
    samples = [{"metric": {f"l{n}": text * 5000 for n in range(labels)}, "value": [1, "42"]} for text in "ab"]

    assert [line.split()[-1] for line in text_of("vector", samples)] == ["VALUE", "42", "42"]


def test_a_plot_shows_the_shape_the_gaps_and_a_spike_between_columns():
    assert sparkline([(at, at) for at in range(8)], Span(0, 7, 1), 8) == "▁▂▃▄▅▆▇█"
    assert sparkline([(0, 1), (1, math.nan), (3, 2)], Span(0, 3, 1), 8) == "▁▁    ██"
    assert sparkline([(at, at == 501) for at in range(1000)], Span(0, 999, 1), 4) == "▁▁█▁"
    assert list(chart([(0, 5), (1, 10)], Span(0, 1, 1), 20))[:9:7] == [
        "10 ┤" + " " * 10 + "█" * 10,
        " 5 ┤" + "▁" * 10 + "█" * 10,
    ]


def test_any_series_can_be_plotted():
    choose = random.Random(1)
    values = ["0", "-1", "NaN", "+Inf", "-Inf", "1.7e308", "-1.7e308", "5e-324", "12345678.9"]
    for _ in range(300):
        times = [sorted(choose.sample(range(1000), choose.randint(1, 5))) for _ in range(choose.randint(1, 3))]
        series = [
            {"metric": {"n": str(n)}, "values": [[at, choose.choice(values)] for at in each]}
            for n, each in enumerate(times)
        ]
        lines = text_of("matrix", series, choose.choice([None, Span(0, 999, 1)]))
        assert number(float(series[-1]["values"][-1][1])) in lines[-3].split()


def test_no_text_of_a_tenant_reaches_the_terminal_as_a_control_character():
    labels = {"__name__": HOSTILE, HOSTILE: HOSTILE, "alertname": HOSTILE, "severity": HOSTILE}
    silence = {"id": HOSTILE, "status": {"state": "active"}, "endsAt": TIME, "createdBy": HOSTILE, "comment": HOSTILE}
    two = [{"metric": each, "value": [1, "1"], "values": [[1, "1"]]} for each in (labels, {})]
    answers = [
        *(Result(type, series, [], "") for type in ("vector", "matrix") for series in (two, two[:1])),
        Result("string", [1, HOSTILE], [], ""),
        Alerts([Alert("firing", TIME, labels, {"summary": HOSTILE}, [HOSTILE])], "", "", [HOSTILE]),
        Silences([silence | {"matchers": [Matcher(HOSTILE, "=", HOSTILE).json()]}], ""),
    ]
    for answer in answers:
        for text in as_text(answer), as_json(answer):
            assert "]0;title" in text
            assert text.replace("\n", "").isprintable()
        assert not any(line.startswith("\\u202e") for line in as_text(answer).splitlines())


def test_matchers_are_read_as_the_tables_print_them():
    matchers = read_matchers(["Web Down", "a=b=c", "a!=", "pod=~web-.*", 'note!~"x\\"y"'])

    assert list(map(str, matchers)) == ['alertname="Web Down"', 'a="b=c"', 'a!=""', 'pod=~"web-.*"', 'note!~"x\\"y"']
    assert read_matchers(map(str, matchers)) == matchers == [Matcher.of(each.json()) for each in matchers]
    assert [each.matches({"a": "b", "pod": "my-web-0"}) for each in matchers] == [False, False, True, False, True]


def test_times_and_durations():
    assert [read_time("", text, 10_000) for text in ("2h", "1893456000", "1970-01-02T00:00:00Z")] == [
        2800,
        1893456000,
        86400,
    ]
    assert [short_duration(each) for each in (-1, 59, 3601, 3900, 90_000)] == ["0s", "59s", "1h", "1h5m", "1d1h"]
