"""A real Prometheus judges the parsers and the scoping."""

import json
import random
import re
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitoring.kinds.rules.templates.cost import Budget
from monitoring.kinds.rules.templates.scoping import scoped_template
from monitoring.promql.functions import FUNCTIONS, MATRIX, SCALAR, STRING, VECTOR
from monitoring.promql.parser import parse
from monitoring.promql.scoping import Scope, Scoper
from monitoring.promql.syntax import SourceError
from monitoring.promql.tree import normal_form
from monitoring.scrape.notes import Notes
from monitoring.settings.options import Options
from promstage.sandbox.client import Client, RequestError
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.monitoring.build import SOAK
from tests.rules.objects import alert, record, rules
from tests.support.programs import RELEASES
from tests.support.world import PROMSTAGE

pytestmark = pytest.mark.programs

SCOPE = {"cluster": "clu", "namespace": "shop"}
NOW = 1_700_000_000
METRICS = ("a", "b:c", "sum", "offset")
ROUNDS = 20 if SOAK else 1


def scoper(version, labels=SCOPE, own_labels=None):
    return Scoper(Scope(labels, rejects_conflicts=False, own_labels=own_labels or {}), version, Notes())


def samples(places):
    """The values are small whole numbers, so that the order of a sum cannot change it."""
    for metric in METRICS:
        for place in places:
            for pod in "xy":
                labels = ",".join(f'{name}="{value}"' for name, value in {**place, "pod": pod}.items())
                values = random.Random(metric + labels)
                for time in range(NOW - 900, NOW + 300, 60):
                    yield f"{metric}{{{labels}}} {values.randrange(1, 50)} {time}\n"


def start(processes, release, name, places):
    data, port = processes.directory / name, free_port()
    source = data.with_suffix(".txt")
    source.write_text("".join(samples(places)) + "# EOF\n")
    subprocess.run([release.promtool, "tsdb", "create-blocks-from", "openmetrics", source, data], check=True)
    flags = ["--config.file=/dev/null", f"--storage.tsdb.path={data}", f"--web.listen-address=127.0.0.1:{port}"]
    client = Client(f"http://127.0.0.1:{port}")
    processes.await_ready(name, processes.spawn(name, [release.server, *flags], {}), lambda: client.answers("/-/ready"))
    return client


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def judges(request):
    """The release, a Prometheus with every tenant's series, and one with only those in the scope."""
    others = [SCOPE | {"namespace": "bank"}, SCOPE | {"cluster": "far"}, {"cluster": "clu"}]
    with closing(Processes()) as processes:
        everything = start(processes, request.param, "everything", [SCOPE, *others])
        yield request.param, everything, start(processes, request.param, "alone", [SCOPE])


def joined(*parts):
    pieces = [st.just(part) if isinstance(part, str) else part for part in parts]
    return st.tuples(*pieces).map("".join)


def one_of(*texts):
    return st.sampled_from(texts)


GAP = one_of("", " ", "\n", ' # a{namespace="bank"} "\n')
MATCHERS = one_of(
    *('pod="x"', "pod!='y'", "pod=~`x|\\w`", 'pod!~"}#{"', r'pod="\x78"', 'namespace="shop"', 'namespace="bank"'),
    *('namespace=~".*"', 'namespace!="shop"', 'namespace=""', 'cluster=~"far|clu"'),
)
BRACES = joined("{", GAP, st.lists(MATCHERS, min_size=1, max_size=3).map(",".join), one_of("", ","), GAP, "}")
SELECTORS = joined(one_of(*METRICS), one_of("", "{}") | joined(GAP, BRACES)) | one_of(
    '{__name__=~"a|sum"}', '{pod="x"}'
)
MODIFIERS = one_of("", "", " offset 2m", " OFFSET -1m", f" @ {NOW - 60}", " @ end() offset 1m")
OPERATORS = one_of(
    *("+", "-", "*", "> bool", "<=", "or", "and", "unless on (pod)"),
    *("* on (pod) group_left (namespace)", "+ ignoring (namespace) group_right ()", "or on ()"),
)


def compound(inner):
    ranges = joined(SELECTORS, "[5m]", MODIFIERS) | joined("(", inner, ")[5m:1m]", MODIFIERS)
    return st.one_of(
        joined(inner, GAP, " ", OPERATORS, " ", inner),
        joined(one_of("(", "-(", "abs(", "sum(", "count by (namespace) (", "MAX without (pod)("), inner, GAP, ")"),
        joined("min(", inner, ") by (cluster)"),
        joined(one_of("max_over_time(", "changes(", "count_over_time("), ranges, ")"),
        joined("clamp_max(", inner, ", scalar(count(", inner, ")))"),
        joined("label_replace(", inner, ', "namespace", "bank", "pod", "x")'),
        joined("count(absent(", inner, "))"),
    )


EXPRESSIONS = st.recursive(joined(SELECTORS, MODIFIERS), compound, max_leaves=5)


def evaluate(prometheus, expression):
    try:
        reply = prometheus.json("GET", f"/api/v1/query?{urlencode({'query': expression, 'time': NOW})}")
    except RequestError as error:
        assert error.status == 422, error  # A parse error would be 400.
        return "fails"
    return sorted(json.dumps(each, sort_keys=True) for each in reply["data"]["result"])


@settings(max_examples=500 * ROUNDS, deadline=None, suppress_health_check=list(HealthCheck))
@given(EXPRESSIONS)
def test_a_scoped_expression_gives_what_it_would_if_no_other_series_existed(judges, expression):
    release, everything, alone = judges

    scoped = scoper(release.major).scoped(expression, ())

    assert evaluate(everything, scoped) == evaluate(alone, expression)


def test_the_two_judges_differ_without_the_scope(judges):
    _, everything, alone = judges

    assert [len(evaluate(each, "a")) for each in (everything, alone)] == [8, 2]


def mutations(seeds, words, count):
    """Each is a seed with up to two tokens replaced, added or removed."""
    dice = random.Random(0)
    for _ in range(count):
        tokens = re.findall(r"\w+|\s+|.", dice.choice(seeds))
        for _ in range(dice.randint(1, 2)):
            at = dice.randrange(len(tokens) + 1)
            tokens[at : at + dice.randint(0, 1)] = [dice.choice(["", *words]) + dice.choice(["", " "])]
        yield "".join(tokens)


ARGUMENTS = {VECTOR: "a", MATRIX: "a[5m]", SCALAR: "1", STRING: '"a"'}
CALLS = [
    f"{name}({', '.join(ARGUMENTS[each] for each in function.parameters)})" for name, function in FUNCTIONS.items()
]
SEEDS = [
    *("a", "1 + 2", "-a ^ 2 > bool 0x1F", 'a{b="c",d!~"e"} offset 5m', '{b="c"} @ 100', "a / on (b) group_left (c) d"),
    *("sum by (a, b) (rate(c[5m] offset 1h))", "topk(3, a) without (b)", "max_over_time((a or b)[1h:5m] @ start())"),
    *('label_join(a, "b", "c", "d")', "a unless ignoring (b) c", "round(a, 1.5e3)", 'count_values("a", b)'),
]
WORDS = [
    *"( ) [ ] { } , : @ - + ^ == = =~ != ! . # \" ' ` \\ a a:b 1 0 09 1. .5 1e999 0x 5m 0s 1m1h 1.5m 999y".split(),  # noqa: SIM905
    *"by without on ignoring group_left bool offset or and atan2 sum start inf NaN time() [5m] [5m:]".split(),  # noqa: SIM905
    *("</", "1_0", "offset 0"),
    *('"a"', '""', '"("', r'"\d"', r'"\xff"', r'"\400"', r"'\"'", "\n", "é", "__name__", "limitk", "fill", "step"),
]


def prometheus_parses(prometheus, expression):
    return prometheus.answers(f"/api/v1/format_query?{urlencode({'query': expression})}")


def accepted(check, texts):
    """Maps each text that `check` takes to what it makes of it."""
    results = {}
    for text in texts:
        try:
            results[text] = check(text)
        except SourceError:
            continue
    return results


def test_prometheus_parses_every_expression_that_is_accepted(judges):
    release, prometheus, _ = judges
    # Version 3 has renamed holt_winters. Other stores have not, so it stays allowed.
    valid = [*SEEDS, *(call for call in CALLS if release.major == 2 or "holt_winters" not in call)]

    results = accepted(
        lambda text: scoper(release.major).scoped(text, ()), [*valid, *mutations(SEEDS, WORDS, 9000 * ROUNDS)]
    )

    assert results.keys() >= set(valid)
    assert len(results) > 500
    assert [text for text, scoped in results.items() if not prometheus_parses(prometheus, scoped)] == []


def test_prometheuss_own_spelling_of_an_expression_has_the_same_normal_form(judges):
    release, prometheus, _ = judges

    def form(text):
        return normal_form(parse(text, release.major).root)

    forms = accepted(form, [*SEEDS, *mutations(SEEDS, WORDS, 9000 * ROUNDS)])

    paths = {text: f"/api/v1/format_query?{urlencode({'query': text})}" for text in forms}
    spellings = {text: prometheus.json("GET", path)["data"] for text, path in paths.items() if prometheus.answers(path)}
    assert len(spellings) > 500
    assert [(text, spelled) for text, spelled in spellings.items() if form(spelled) != forms[text]] == []


TEMPLATES = [
    *("{{ $labels.a }} and {{ $value | humanize }}", '{{- printf "%.2f" $value -}}', "{{/* a */}}{{ .Labels.a }}"),
    "{{ if gt $value 1.5 }}a{{ else if not true }}b{{ else }}c{{ end }}",
    '{{ range $i, $e := query "up" }}{{ $e.Labels.a }}{{ break }}{{ end }}',
    "{{ $labels.cluster | printf `a{b='%s',cluster=%q}` $value | query }}{{ query (print `a{b='` .Labels.a `'}`) }}",
    "{{ with $x := (index $labels `a`) }}{{ $x = 'c' }}{{ (args 1).arg0 }}{{ end }}",
]
TEMPLATE_WORDS = [
    *"{{ }} {{- -}} ( ) | , := = . $ $x $e .a - + 1 09 1e999 0x 1. 'a' '' \" ` /* */ é".split(),  # noqa: SIM905
    *"if else end range with break nil true len now query define 99999999999999999999".split(),  # noqa: SIM905
    *('"a"', r'"\d"', "\n", "{{ end }}", "{{ else }}"),
    *(r"'\xc3\xa9'", r"'\303\251'", r"'\u00e9'", r"'\''", "'é'", r'"\ud800"', "\r", "0x1F", "-1", "1_0", "1i", "08e1"),
]


def checked_template(text, version):
    return scoped_template(text, scoper(version, own_labels={"cluster": "clu"}), Budget(Options(), Notes(), "Down"), ())


def test_prometheus_parses_every_template_that_is_accepted(prometheus_release, tmp_path):
    texts = [*TEMPLATES, *mutations(TEMPLATES, TEMPLATE_WORDS, 15000 * ROUNDS)]

    results = accepted(lambda text: checked_template(text, prometheus_release.major), texts)

    assert results.keys() >= set(TEMPLATES)
    assert len(results) > 500
    entries = [alert(name=repr(text), annotations={"a": scoped}) for text, scoped in results.items()]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "all", "rules": entries}]}))
    command = [prometheus_release.promtool, "check", "rules", "--lint=none", tmp_path / "rules.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_promtool_tests_what_render_prints(prometheus_release, tmp_path):
    manifests = yaml.dump_all([rules(record(), alert()), rules(record(), namespace="bank")])
    command = [*PROMSTAGE, "render", "--for=rules", "--collector=prometheus", "--cluster=clu", "-"]
    (tmp_path / "rules.yaml").write_text(subprocess.check_output(command, input=manifests, text=True))
    series = [{"series": f'up{{cluster="clu",namespace="{name}"}}', "values": "0 0"} for name in ("shop", "bank")]
    expected = {"eval_time": "1m", "alertname": "Down", "exp_alerts": [{"exp_labels": SCOPE}]}
    tests = {
        "rule_files": ["rules.yaml"],
        "tests": [{"interval": "1m", "input_series": series, "alert_rule_test": [expected]}],
    }
    (tmp_path / "test.yaml").write_text(yaml.dump(tests))

    subprocess.run([prometheus_release.promtool, "test", "rules", tmp_path / "test.yaml"], check=True)
