"""Regexes are held to Go's syntax and limits, and to a bound on what they cost to check."""

import pytest

from monitoring.common import regexes
from tests.monitoring.build import job, relabeling, rendered

ACCEPTED = [
    *(r"\pL+", r"\p{Greek}", r"\x{2028}", r"[[:alpha:]]", r"\Qa(\E", r"\\C", "(?i)a(?-i)b", "(?P<name>a)", "a{1000}"),
    *("[(]" * 500, "(" * 100 + ")" * 100, "node-$(NODE_NAME)", "$(NODE_NAME)", "null", "~"),
    "|".join(rf"service_{number}_(requests|errors)_[a-z]+_.*" for number in range(1000)),
]
REFUSED = {
    "a(": "missing ): ^(?:a()$",
    "(?=a)": "invalid perl operator: (?=",
    r"(a)\1": r"invalid escape sequence: \1",
    r"a\C+": r"Go has no \C",
    "(?P<é>a)": "a group's name must be ASCII",
    "a{1001}": "a repeat count is above 1000",
    "a{99999999999}": "a repeat count is above 1000",
    "(" * 1000 + ")" * 1000: "it nests too deeply",
    "." * 1100 + "x|" + "." * 1100 + "y": "it nests too deeply",
    "|".join("a" * length + "b" for length in range(600)): "it nests too deeply",
    "a" + "+(?s)?(?s)" * 600: "it nests too deeply",
    "a" + r"{1}\Q\E" * 1100: "it nests too deeply",
    "[a$(NODE_NAME)]": "$(NODE_NAME) must stand as plain text, outside brackets and escapes",
    "a{$(NODE_NAME)}": "invalid repetition size: {9999}",
}


def dropping(*patterns):
    return relabeling(*({"action": "drop", "regex": regex} for regex in patterns))


@pytest.mark.parametrize("regex", ACCEPTED, ids=lambda regex: regex[:20])
def test_gos_syntax_is_accepted(regex):
    assert rendered(dropping(regex)).rejection is None


@pytest.mark.parametrize("regex", REFUSED, ids=lambda regex: regex[:20])
def test_what_go_refuses_is_rejected(regex):
    cause = rendered(dropping(regex)).rejection.cause
    assert cause.endswith(f" is not a regex that Prometheus accepts ({REFUSED[regex]}); see RE2's syntax")


@pytest.mark.parametrize("regex", ["null", "~", "$(NODE_NAME)"])
def test_a_regex_that_yaml_could_take_for_null_is_wrapped(regex):
    assert job(dropping(regex))["metric_relabel_configs"] == [{"action": "drop", "regex": f"(?:{regex})"}]


@pytest.mark.parametrize(
    "regex",
    [
        *("a{1,1000}b{1,1000}" * 10_000, ".{0,1000}" * 30, "a?" * 20_000, r"\pL{0}" * 30_000),
        *("(?i)" + "[ -\U0001e943]{0}" * 10_000, "[" + "[:" * 100_000 + "a]", "$(NODE_NAME)" * 10_000),
    ],
    ids=lambda regex: regex[:20],
)
def test_a_costly_regex_is_rejected_without_being_compiled(regex, monkeypatch):
    monkeypatch.delattr(regexes, "compiled")
    rejection = rendered(dropping(regex)).rejection
    assert (rejection.cause, rejection.reason) == (
        "the regexes up to here are too costly to compile; use fewer, or smaller repeat counts",
        "LimitExceeded",
    )


def test_the_library_keeps_no_compiled_program():
    assert regexes.compiled("a") is not regexes.compiled("a")


def test_the_regexes_of_a_monitor_share_one_budget():
    rejection = rendered(dropping(*[r"\pL{100}"] * 10)).rejection
    assert (rejection.path[-2:], rejection.reason) == ((4, "regex"), "LimitExceeded")
