"""The tree of a parsed expression."""

import pytest

from monitoring.promql.functions import MATRIX, SCALAR, VECTOR
from monitoring.promql.parser import parse
from monitoring.promql.tree import Matching, normal_form, walk


def root(source):
    return parse(source).root


def test_each_node_has_its_type_and_its_place_in_the_text():
    source = 'sum(rate(a{b="c"}[5m] offset 1h)) by (d) > -(e + 2) ^ 3'

    assert [
        (type(each).__name__, each.type, source[each.first.start : each.last.end]) for each in walk(root(source))
    ] == [
        ("Binary", VECTOR, source),
        ("Aggregation", VECTOR, 'sum(rate(a{b="c"}[5m] offset 1h)) by (d)'),
        ("Call", VECTOR, 'rate(a{b="c"}[5m] offset 1h)'),
        ("Selector", MATRIX, 'a{b="c"}[5m] offset 1h'),
        ("Negation", VECTOR, "-(e + 2) ^ 3"),
        ("Binary", VECTOR, "(e + 2) ^ 3"),
        ("Binary", VECTOR, "e + 2"),
        ("Selector", VECTOR, "e"),
        ("Literal", SCALAR, "2"),
        ("Literal", SCALAR, "3"),
    ]


def test_a_subquery_and_its_selector_each_have_their_own_times():
    subquery, selector = walk(root("a offset -1m @ 100 [1h:30s] @ end()"))

    assert (subquery.range, subquery.step, subquery.offset, subquery.at) == (3600, 30, 0, "end")
    assert (selector.range, selector.offset, selector.at) == (0, -60, 100)


def test_operators_keep_the_labels_that_they_name():
    binary = root("a * ON (y, x) group_left (z) max without (b) (c)")
    aggregation = binary.operands[1]

    assert binary.matching == Matching(on=True, labels=["x", "y"], group="group_left", included=["z"])
    assert (aggregation.operator, aggregation.without, aggregation.labels) == ("max", True, ["b"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("SUM(a{c='d',b=`\\w`,}) BY (y, x) # e", 'sum by (x, y) (a{b="\\\\w",c="d"})'),
        ("rate(a[60s] offset 1h @ 1)", "rate(a[1m] @ 1.000 offset 60m)"),
        ("(a) + ignoring () +0x10 * 010", "a + (16 * 8e0)"),
        ("a > nan", "a > NaN"),
        (" or ".join("a" * 5000), " OR ".join("a" * 5000)),
    ],
    ids=lambda source: source[:20],
)
def test_two_spellings_have_one_normal_form(one, other):
    assert normal_form(root(one)) == normal_form(root(other))


def test_different_expressions_have_different_normal_forms():
    sources = [
        *("a", "-a", 'a{b="c"}', 'a{b=~"c"}', "a offset 1m", "a offset -1m", "a @ 0", "a @ start()", "1", "-1", '"1"'),
        *("a[1m]", "a[1m:]", "a[1m:1s]", "a - b - c", "a - (b - c)", "a > b", "a > bool b", "a > on () b", "b > a"),
        *("sum(a)", "sum without () (a)", "sum by (b) (a)", "a * on (b) c", "a * on (b) group_left c"),
        *("round(round(a, 1))", "round(round(a), 1)"),
    ]

    assert len({tuple(normal_form(root(source))) for source in sources}) == len(sources)
