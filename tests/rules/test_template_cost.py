"""What the labels and annotations of a rule may cost."""

from dataclasses import replace

import pytest

from monitoring.kinds.rules.templates.cost import result_bytes, result_seconds
from tests.rules.objects import GOOGLE, STOCK, alert, build, first_rule, record, rejection, rules

TOO_LARGE, TOO_SLOW = "(--max-result-bytes)", "(--max-template-steps)"


def annotated(template, **how):
    return rules(alert(annotations={"text": template}), **how)


@pytest.mark.parametrize(
    "opening",
    [
        "{{ range 999999999999999 }}",
        "{{ range 'x' }}",
        "{{ $n := 9 }}{{ range $n }}",
        "{{ range len $labels }}",
        "{{ range $labels | len }}",
        "{{ range toDuration 9 }}",
        "{{ range (toTime $value).Unix }}",
        "{{ range $value.Schema }}",
        "{{ range or $externalLabels 9 }}",
        "{{ range 9 | and $labels }}",
        "{{ range index $labels.pod 0 }}",
        "{{ range (args 9).arg0 }}",
        "{{ $labels = 9 }}{{ range $labels }}",
        "{{ $labels := 9 }}{{ range $labels }}",
        "{{ $n := 9 }}{{ if $value }}{{ $n = $labels }}{{ end }}{{ range $n }}",
        "{{ $n := 9 }}{{ if $value }}{{ $n := $labels }}{{ end }}{{ range $n }}",
        '{{ $n := $labels }}{{ range $n, $_ = query "a" }}{{ end }}{{ range $n }}',
    ],
)
def test_a_range_that_may_be_over_a_number_is_rejected(opening):
    assert "this range may be over a number" in rejection(annotated(opening + "{{ end }}"))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ with 9 }}{{ range . }}{{ end }}{{ end }}", "over a number"),
        ('{{ range $i, $e := query "a" }}{{ range $i }}{{ end }}{{ end }}', "over a number"),
        ("{{ $n := 9 }}{{ if $value }}{{ $n := $labels }}{{ else }}{{ range $n }}{{ end }}{{ end }}", "over a number"),
        ("{{ $n := 9 }}{{ or 1 ($n := $labels) }}{{ range $n }}{{ end }}", "may not be set in parentheses"),
        ('{{ $n := $labels }}{{ range query "a" }}{{ range $n }}{{ end }}{{ $n = 9 }}{{ end }}', "change its type"),
        ("{{ range $labels }}{{ range $labels }}{{ end }}{{ end }}", "multiplies the one around it"),
        ('{{ $q := query "a" }}{{ range $q }}{{ range $q }}{{ end }}{{ end }}', "multiplies the one around it"),
        ('{{ range $labels }}{{ query "a" }}{{ end }}', "runs at each turn of a range"),
        ('{{ range query "a" }}{{ if "b" | query }}{{ end }}{{ end }}', "runs at each turn of a range"),
        ('{{ $s := "a" }}{{ range $labels }}{{ $s = print $s $s }}{{ end }}', "can grow"),
        ('{{ $s := "a" }}' + "{{ $s = print $s $s }}" * 40, TOO_LARGE),
        ('{{ $s := "a" }}' + "{{ $s := args $s $s }}" * 40, TOO_LARGE),
        ('{{ "a"' + ' | printf "%[1]s%[1]s"' * 40 + " }}", TOO_LARGE),
        ('{{ "a"' + ' | printf "%x"' * 40 + " }}", TOO_LARGE),
        ('{{ "<"' + " | js" * 40 + " }}", TOO_LARGE),
        ('{{ "1"' + " | (toTime 0).Format" * 40 + " }}", TOO_LARGE),
        ('{{ printf "%999999d" 1 }}', TOO_LARGE),
        ('{{ printf "%!%.999999f" 1.0 }}', TOO_LARGE),
        ('{{ printf "%9000v" $labels }}', TOO_LARGE),
        ('{{ printf "%9000s" "" | reReplaceAll "" "abcdef" }}', TOO_LARGE),
        ('{{ "a"' + ' | reReplaceAll "^(.*)" "$1$1"' * 40 + " }}", TOO_LARGE),
        ('{{ "a"' + ' | reReplaceAll "a" "aaaaaaaa"' * 40 + " }}", TOO_LARGE),
        ("{{ range $labels }}" + "x" * 2000 + "{{ end }}", TOO_LARGE),
        ("{{ $labels }}" * 11, TOO_LARGE),
        ("x" * 33_000, TOO_LARGE),
        ('{{ printf "%*d" 999999 1 }}', "given as *"),
        ("{{ printf $labels.format 1 }}", 'the format of "printf" is built at run time'),
        ('{{ match $labels.regex "a" }}', 'the regex of "match" is built at run time'),
        ("{{ $value.CopyToSchema 8 }}", "may not take arguments"),
        ("{{ call $value }}", "cannot be known"),
        ('{{ match "[a-z]{1000}[0-9]{1000}" $labels.pod }}' * 3, TOO_SLOW),
        ('{{ printf "%09000d" 0 | reReplaceAll "0*a|0" "" }}', TOO_SLOW),
        ('{{ if query "a" }}{{ end }}' * 20, TOO_SLOW),
        ("{{ range $labels }}{{ 1" + "|not" * 300 + " }}{{ end }}", TOO_SLOW),
    ],
    ids=lambda value: value[:40],
)
def test_a_template_with_no_small_bound_is_rejected(template, cause):
    assert cause in rejection(annotated(template))


@pytest.mark.parametrize(
    "template",
    [
        "{{ range $k, $v := $labels }}{{ $k }}={{ $v }} {{ end }}",
        '{{ range $k, $v := .Labels }}{{ if match "^label_" $k }}{{ title $k | printf "%q" }}{{ end }}{{ end }}',
        "{{ with $.ExternalLabels }}{{ range . }}{{ . }}{{ end }}{{ end }}",
        '{{ range query "a" | sortByLabel "pod" }}{{ range $k, $v := .Labels }}{{ $k }}={{ $v }}{{ end }}{{ end }}',
        '{{ with $q := query "a" }}{{ range slice $q 0 3 }}{{ .Labels }} {{ len $q }}{{ end }}{{ end }}',
        '{{ range (query "a" | first).Labels }}{{ . }}{{ else }}{{ query "b" }}{{ end }}',
        '{{ range or (query "a") (query "b") }}{{ . | label "pod" | printf "%-40s" }}{{ value . }}{{ end }}',
        '{{ $top := 0.0 }}{{ range query "a" }}{{ if gt .Value $top }}{{ $top = .Value }}{{ end }}{{ end }}{{ $top }}',
        '{{ $comma := "" }}{{ range $labels }}{{ $comma }}{{ . }}{{ $comma = ", " }}{{ end }}',
        '{{ $labels.instance | reReplaceAll "(.*):.*" "${1}" | reReplaceAll "[._]" "-" | toUpper | urlquery }}',
        '{{ reReplaceAll "^(.*)$" "https://dashboards.example/d/pods?from=now-1h&var-pod=$1" $labels.pod }}' * 5,
        '{{ print $labels | reReplaceAll `map\\[` "" | reReplaceAll "\\n" " " }}',
        '{{ ((toTime $value).Add (toDuration 60)).Format "2006-01-02 15:04" }} {{ $value.Count }}',
        '{{ printf "up{pod=%q}" $labels.pod | graphLink }} {{ printf "%.2f%%" $value }} {{ $labels }}',
    ],
    ids=lambda value: value[:40],
)
def test_an_ordinary_template_is_accepted(template):
    assert rejection(annotated(template)) == ""


def test_all_labels_and_annotations_of_a_rule_count_together():
    half = {"a": "x" * 20_000}

    assert rejection(rules(alert(annotations=half), alert(labels=half))) == ""
    assert TOO_LARGE in rejection(rules(alert(annotations=half, labels=half)))
    assert TOO_LARGE in rejection(rules(record(labels=half | {"b": half["a"]})))
    assert TOO_SLOW in rejection(rules(alert(annotations={f"a{n}": "x" for n in range(300)})))


def test_the_error_of_a_template_counts_as_its_text():
    quoted_in_an_error = {f"a{n}": '{{ printf "%3000s" "" | humanize }}' for n in range(4)}

    assert TOO_LARGE in rejection(rules(alert(annotations=quoted_in_an_error)))


def test_a_recording_rules_labels_are_not_templates():
    assert rejection(rules(record(labels={"a": "{{ range 9 }}{{ end }}"}))) == ""


@pytest.mark.parametrize("options", [STOCK, GOOGLE], ids=["stock", "google"])
def test_the_limits_hold_for_each_evaluator_and_in_the_widest_scope(options):
    obj = annotated("a {{ range 9 }}{{ end }}", kind="GlobalRules")

    problem = build(obj, options=options).config.rejection("GlobalRules/web")

    assert problem.reason == "LimitExceeded"
    assert str(problem) == (
        'spec.groups[0].rules[0].annotations.text: in "Down", at line 1, column 6: this range may be over a number,'
        " and so run without end; range over $labels, a query's results or a result's .Labels"
    )


def test_the_flags_raise_the_limits():
    obj = annotated("{{ $labels }}" * 400)

    assert rejection(obj, options=replace(STOCK, max_result_bytes=2**21, max_template_steps=20_000)) == ""


def test_the_cost_of_a_result_can_be_read_from_a_rule_file():
    assert 0.006 < result_seconds(first_rule(annotated("{{ 1" + "|not" * 3000 + " }}"))) < 0.007
    assert 9000 < result_bytes(first_rule(annotated('{{ printf "%9000s" "" }}'))) < 10_000
