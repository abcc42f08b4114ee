"""A real Thanos Rule loads whatever is accepted. One file that it refuses would block every tenant's changes."""

import random
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlencode

import pytest
import urllib3
import yaml

from monitoring.common.sizes import LABELS_OF_A_SERIES
from monitoring.kinds.rules.templates import FUNCTIONS
from monitoring.kinds.rules.templates.cost import result_bytes
from monitoring.kinds.rules.templates.values import LABEL_VALUE
from monitoring.promql.functions import TRIMS
from promstage.sandbox.client import Client, RequestError
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.rules.objects import STOCK, alert, build, files, record, rules
from tests.rules.test_prometheus import (
    CALLS,
    ROUNDS,
    SEEDS,
    TEMPLATE_WORDS,
    TEMPLATES,
    WORDS,
    accepted,
    checked_template,
    mutations,
    scoper,
)
from tests.support.programs import binary
from tests.support.waiting import until

pytestmark = pytest.mark.programs

ROOMY = replace(STOCK, max_namespace_rules=10**6, max_namespace_rule_rate=10**6)
# Thanos reads a file with one YAML library, writes it again, and reads that with another.
PIECES = [
    *(
        "a",
        " ",
        "  ",
        "\t",
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        "#",
        ": ",
        "- ",
        "|",
        ">",
        "'",
        '"',
        "\\",
        "&a",
        "*a",
        "!",
        "%",
    ),
    *(
        "null",
        "~",
        "<<",
        "=",
        "y",
        "1",
        "0x1",
        "1_0",
        "1e3",
        "1:30",
        ".inf",
        "2001-01-01",
        "---",
        "...",
        "[",
        "{",
        "$(",
    ),
    *("\0", "\x1b", "\x7f", "\x85", "\xa0", "é", "\u2028", "\u2029", "\ufeff", "\ufffd", "\uffff", "😀", "word " * 30),
]
NAMES = ["a", "null", "Null", "y", "no", "true", "_", "_1", "e1", "__a", "alertname", "a" * 129, "a" * 1000, "a" * 1025]
DURATIONS = ["", "0", "0s", "1ms", "90s", "1h1m", "01m", "1y1w1d", "292y", "293y", "1m1h", "-1m", "1", "null"]


@pytest.fixture
def processes():
    with closing(Processes()) as processes:
        yield processes


def start(processes, command, *flags):
    port = free_port()
    addresses = [f"--http-address=127.0.0.1:{port}", f"--grpc-address=127.0.0.1:{free_port()}"]
    client = Client(f"http://127.0.0.1:{port}")
    process = processes.spawn(command, [binary("thanos"), command, *addresses, *flags])
    processes.await_ready(command, process, lambda: client.answers("/-/ready"))
    return client


def start_rule(processes, objects, query_url="http://127.0.0.1:1"):
    """Returns the client, and the group that was written to each file."""
    texts = {key: text for key, text in files(build(*objects, options=ROOMY, trusted=True)).items() if "__" in key}
    folder = processes.directory
    flags = [f"--data-dir={folder}/data", f"--rule-file={folder}/*.yaml", f"--query={query_url.partition('//')[2]}"]
    rule = start(processes, "rule", *flags, "--eval-interval=1d")
    for key, text in texts.items():
        (folder / key).write_text(text)
    reply = urllib3.request("POST", f"{rule.url}/-/reload", timeout=120)
    assert reply.status == 200, reply.data.decode()[:3000]
    return rule, {str(folder / key): yaml.load(text, yaml.CSafeLoader)["groups"][0] for key, text in texts.items()}


def groups_of(rule):
    return {group["file"]: group for group in rule.json("GET", "/api/v1/rules")["data"]["groups"]}


def loaded(processes, objects):
    """The group of each accepted object, as it is written and as Thanos Rule has it."""
    rule, written = start_rule(processes, objects)
    found = groups_of(rule)
    return [(group, found[file]) for file, group in written.items()]


def one_object_each(entries, interval="1d"):
    return [
        rules(entry, kind="GlobalRules", name=f"n{index}", interval=interval) for index, entry in enumerate(entries)
    ]


def odd_objects(count):
    dice = random.Random(0)

    def text():
        return "".join(dice.choices(PIECES, k=dice.randint(1, 4)))

    def name():
        return dice.choice([dice.choice(NAMES), dice.choice(NAMES), dice.choice(PIECES), text()])

    def sometimes(**choices):
        return {name: dice.choice(values) for name, values in choices.items() if dice.random() < 0.3}

    for index in range(count):
        expr = dice.choice(["", " ", "\n"]).join(["a", "+", dice.choice(["null", "\tb", f"b{{c=`{text()}`}}"])])
        times = sometimes(**{"for": DURATIONS}, keep_firing_for=DURATIONS)
        first = alert(expr, text(), annotations={name(): text()}, **times)
        second = record(dice.choice(["null", "1", "y"]), name(), labels={name(): text()})
        settings = sometimes(interval=DURATIONS, query_offset=DURATIONS, limit=[0, 1, -1, 2**31, 2**63 - 1, 2**63])
        obj = rules(first, second, kind="PrometheusRule", name=f"n{index}", **settings)
        obj["spec"]["groups"][0]["name"] = text()
        yield obj


def test_odd_names_texts_and_durations_load_unchanged(processes):
    pairs = loaded(processes, odd_objects(3000))

    assert len(pairs) > 500
    for written, group in pairs:
        (first, second), (alerting, recording) = written["rules"], group["rules"]
        assert (group["name"], alerting["name"], recording["name"]) == (
            written["name"],
            first["alert"],
            second["record"],
        )
        assert (alerting["annotations"], recording["labels"]) == (first["annotations"], second["labels"])


def test_every_template_that_is_accepted_loads(processes):
    valid = [*TEMPLATES, *(f"{{{{ {name} }}}}" for name in sorted(FUNCTIONS - {"query"}))]
    texts = accepted(
        lambda text: checked_template(text, 3), [*valid, *mutations(TEMPLATES, TEMPLATE_WORDS, 15000 * ROUNDS)]
    )

    pairs = loaded(processes, one_object_each(alert(annotations={"a": text}) for text in texts))

    assert texts.keys() >= set(valid)
    assert len(pairs) == len(texts) > 500


VALUES = ["$labels", "$labels.a0", "$value", "$", '""', '"<é\\x00 1"', "1e308", "(toTime 1)", "(args $labels 1)"]
STAGES = [
    *("print", "println $labels.a1", "html", "js", "urlquery", "graphLink", "toUpper", "title", "humanize", "eq $"),
    *(f'printf "{verb}"' for verb in ("%s", "%d", "%q", "% #x", "%#v", "%b", "%f", "%40v", "%.40d", "%[1]v%[1]v", "")),
    *(f"reReplaceAll `{regex}` `{new}`" for regex in ("", ".", "^(.*)", r"\b", "(<*)") for new in ("abc", "$0$1$$")),
    *("(toTime 1e9).Format", "or 0", "args 1", "reReplaceAll `^.` $labels.a1"),
]
FRAMES = ["{{ PIPELINE }}", "{{ range $labels }}{{ PIPELINE }}{{ end }}", "{{ $x := PIPELINE }}{{ $x }}{{ $x }}"]


def growing_templates(count):
    dice = random.Random(0)
    for _ in range(count):
        pipeline = " | ".join([dice.choice(VALUES), *dice.choices(STAGES, k=dice.randint(0, 3))])
        yield dice.choice(FRAMES).replace("PIPELINE", pipeline)


def test_no_template_gives_more_text_than_its_bound(processes):
    expr = "vector(1e308)"
    for index in range(LABELS_OF_A_SERIES):
        expr = f'label_replace({expr}, "a{index}", "{"<1" * (LABEL_VALUE.size // 2)}", "", "")'
    entries = (alert(expr, annotations={"a": text}) for text in growing_templates(400))
    rule, written = start_rule(processes, one_object_each(entries, "10s"), start(processes, "query").url)

    def all_alerts():
        found = {file: group["rules"][0]["alerts"] for file, group in groups_of(rule).items()}
        return all(found.values()) and found

    sizes = {file: len(each["annotations"].get("a", "").encode()) for file, (each,) in until(all_alerts, 120).items()}
    assert len(sizes) > 200
    assert max(sizes.values()) > 10_000
    entries = {file: group["rules"][0] for file, group in written.items()}
    assert [entry["annotations"] for file, entry in entries.items() if sizes[file] > result_bytes(entry)] == []


def test_thanos_query_parses_every_accepted_expression_that_gets_no_warning(processes):
    query = start(processes, "query")
    texts = accepted(lambda text: scoper(3).scoped(text, ()), [*SEEDS, *CALLS, *mutations(SEEDS, WORDS, 9000 * ROUNDS)])

    refused = [text for text, scoped in texts.items() if not parses(query, scoped)]

    assert len(texts) > 500
    # Prometheus 3 has renamed this function. Other stores have not, so it stays allowed.
    # Prometheus 3 has the operators </ and >/, and this Thanos does not. The check missing-function warns of both.
    assert [text for text in refused if not any(each in texts[text] for each in TRIMS)] == ["holt_winters(a[5m], 1, 1)"]


def parses(query, expression):
    try:
        query.json("GET", f"/api/v1/query?{urlencode({'query': expression})}")
    except RequestError as error:
        return error.status != 400
    return True
