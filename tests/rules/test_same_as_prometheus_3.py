"""The parser takes what the shipped Prometheus 3 takes, and a rule with no warning parses in the shipped store."""

import re
from contextlib import closing
from urllib.parse import urlencode

import pytest

from monitoring.promql.parser import parse
from monitoring.promql.scoping import Scope, Scoper
from monitoring.scrape.notes import Notes
from promstage.sandbox.client import RequestError
from promstage.sandbox.processes import Processes
from tests.rules import test_prometheus, test_thanos
from tests.rules.objects import build, record, rules
from tests.rules.test_prometheus import CALLS, ROUNDS, SEEDS, WORDS, accepted, mutations, prometheus_parses
from tests.support.programs import PROMETHEUS_3

pytestmark = pytest.mark.programs

MORE_SEEDS = ["a @ 100s offset +5m", "a </ 1_000 >/ b", "rate(a[+300] offset -1.5)", 'sum by (a:b, "c.d") ({"e.f"})']
MORE_WORDS = ["</", ">/", "_", "1_0", "0x_1", "0.0001", "1e12", "offset 0", "@ start()", "anchored", "range", "end"]


@pytest.fixture(scope="module")
def processes():
    with closing(Processes()) as processes:
        yield processes


@pytest.fixture(scope="module")
def prometheus(processes):
    return test_prometheus.start(processes, PROMETHEUS_3, "prometheus", [{}])


@pytest.fixture(scope="module")
def own_suite():
    """The expressions of Prometheus's tests of PromQL, which e2e/programs/build.sh puts beside the binary."""
    text = PROMETHEUS_3.server.with_name("promql.test").read_text()
    return sorted(set(re.findall(r"(?m)^\s*eval\w*\s+(?:instant\s+at \S+|range\s+from.*?step \S+)\s+(.+)$", text)))


def checked(text):
    return Scoper(Scope({}), 3, Notes()).restricted(text, parse(text), ())


def is_refused_on_purpose(text):
    """Prometheus parses a string that is not UTF-8, a step under 1ms and an offset that is no number. None can work."""
    return re.search(r"\\x(ff|c5)|:\s*0\.0001|offset[-+ ]*NaN", text)


def test_each_expression_of_prometheuss_own_suite_gets_its_verdict(prometheus, own_suite):
    taken = {text for text in own_suite if prometheus_parses(prometheus, text) and not is_refused_on_purpose(text)}

    assert len(taken) > 1000
    assert sorted(taken ^ accepted(checked, own_suite).keys()) == []


def test_no_mutation_that_prometheus_takes_is_refused(prometheus):
    texts = set(mutations([*SEEDS, *MORE_SEEDS], [*WORDS, *MORE_WORDS], 15000 * ROUNDS))

    refused = texts - accepted(checked, texts).keys()

    assert len(refused) > 5000
    assert (
        sorted(each for each in refused if prometheus_parses(prometheus, each) and not is_refused_on_purpose(each))
        == []
    )


def test_a_rule_gets_the_warning_of_a_missing_function_exactly_if_the_store_cannot_parse_it(processes, own_suite):
    store = test_thanos.start(processes, "query")

    def is_unparsed(text):
        try:
            store.json("GET", f"/api/v1/query?{urlencode({'query': text})}")
        except RequestError as error:
            return "parse error" in str(error)
        return False

    texts = [*own_suite, *CALLS, *MORE_SEEDS]
    objects = [rules(record(text), kind="GlobalRules", name=f"n{index}") for index, text in enumerate(texts)]
    rendered = build(*objects).config.cache.rendered
    valid = {
        text: each for index, text in enumerate(texts) if not (each := rendered[f"GlobalRules/n{index}"]).rejection
    }
    warned = {text for text, each in valid.items() if any(one.reason == "missing-function" for one in each.warnings)}

    assert len(valid) > 1000
    assert sorted(warned ^ set(filter(is_unparsed, valid))) == []
