"""A real Thanos Rule loads whatever is accepted. One file that it refuses would block every tenant's changes."""

import random
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlencode

import pytest
import urllib3
import yaml

from monitoring.kinds.rules.templates import FUNCTIONS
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


def loaded(processes, objects):
    """The groups of each accepted object, as they are written and as Thanos Rule has them."""
    texts = {key: text for key, text in files(build(*objects, options=ROOMY, trusted=True)).items() if "__" in key}
    folder = processes.directory
    flags = [f"--data-dir={folder}/data", f"--rule-file={folder}/*.yaml", f"--query=127.0.0.1:{free_port()}"]
    rule = start(processes, "rule", *flags, "--eval-interval=1d", "--log.level=error")
    for key, text in texts.items():
        (folder / key).write_text(text)
    reply = urllib3.request("POST", f"{rule.url}/-/reload", timeout=120)
    assert reply.status == 200, reply.data.decode()[:3000]
    found = {group["file"]: group for group in rule.json("GET", "/api/v1/rules")["data"]["groups"]}
    return [(yaml.load(text, yaml.CSafeLoader)["groups"][0], found[str(folder / key)]) for key, text in texts.items()]


def one_object_each(entries):
    return [rules(entry, kind="GlobalRules", name=f"n{index}", interval="1d") for index, entry in enumerate(entries)]


def odd_objects(count):
    dice = random.Random(0)

    def text():
        return "".join(dice.choices(PIECES, k=dice.randint(1, 4)))

    def sometimes(**choices):
        return {name: dice.choice(values) for name, values in choices.items() if dice.random() < 0.3}

    for index in range(count):
        expr = dice.choice(["", " ", "\n"]).join(["a", "+", dice.choice(["null", "\tb", f"b{{c=`{text()}`}}"])])
        times = sometimes(**{"for": DURATIONS}, keep_firing_for=DURATIONS)
        first = alert(expr, text(), annotations={dice.choice(NAMES): text()}, **times)
        second = record(dice.choice(["null", "1", "y"]), dice.choice(NAMES), labels={dice.choice(NAMES): text()})
        settings = sometimes(interval=DURATIONS, query_offset=DURATIONS, limit=[0, 1, -1, 2**31, 2**63 - 1, 2**63])
        obj = rules(first, second, kind="PrometheusRule", name=f"n{index}", **settings)
        obj["spec"]["groups"][0]["name"] = text()
        yield obj


def test_odd_names_texts_and_durations_load_unchanged(processes):
    pairs = loaded(processes, odd_objects(1500))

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


def test_thanos_query_parses_every_accepted_expression_but_one(processes):
    query = start(processes, "query")
    texts = accepted(lambda text: scoper(3).scoped(text, ()), [*SEEDS, *CALLS, *mutations(SEEDS, WORDS, 9000 * ROUNDS)])

    refused = [text for text, scoped in texts.items() if not parses(query, scoped)]

    assert len(texts) > 500
    # Prometheus 3 has renamed this function. Other stores have not, so it stays allowed.
    assert refused == ["holt_winters(a[5m], 1, 1)"]


def parses(query, expression):
    try:
        query.json("GET", f"/api/v1/query?{urlencode({'query': expression})}")
    except RequestError as error:
        return error.status != 400
    return True
