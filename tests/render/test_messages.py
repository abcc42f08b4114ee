"""What `promstage render` says about bad input, and how it exits."""

import copy
import json

import pytest
import yaml

from tests.render.samples import CONFIG, DB, DB_JOB, SERVICE, TO_SERVICE, WEB, WEB_JOB


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("matchLabels", "matchlabels", 8, 'spec.selector.matchlabels: unknown field; did you mean "matchLabels"?'),
        ("interval", "intervall", 12, 'spec.endpoints[0].intervall: unknown field; did you mean "interval"?'),
        (
            "matchLabels",
            "zzz",
            8,
            "spec.selector.zzz: unknown field; the fields here are matchExpressions, matchLabels",
        ),
        ("spec:", "sepc:", 6, 'sepc: unknown field; did you mean "spec"?'),
        ("spec:", "  label: {}\nspec:", 6, 'metadata.label: unknown field; did you mean "labels"?'),
        (
            "30s",
            "30s\n      interval: 1m",
            13,
            "spec.endpoints[0].interval: duplicate key, first on line 12; remove one of them",
        ),
        ("app: web", "app: y", 9, "spec.selector.matchLabels.app: True must be text; put it in quotes"),
        ("      interval: 30s\n", "", 11, "spec.endpoints[0].interval: is required"),
        (
            "30s",
            "30s\n      timeout: 1m",
            13,
            "spec.endpoints[0].timeout: 1m is longer than the interval 30s; lower it, or leave it out to use the "
            "interval",
        ),
        ("/v1", "/v2", 1, 'apiVersion: "monitoring.googleapis.com/v2" is not served; use monitoring.googleapis.com/v1'),
    ],
)
def test_a_bad_monitor_is_reported_with_its_line_and_the_rest_is_printed(render, old, new, line, message):
    run = render(f"{WEB.replace(old, new)}---\n{DB}")
    assert run.remarks == [f"a.yaml:{line}: error: PodMonitoring/shop/web: {message}"]
    assert (run.code, run.jobs) == (1, [DB_JOB])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: b: c", "14: error: broken YAML: mapping values are not allowed in this context"),
        (
            "a:\n\tb: c",
            "15: error: broken YAML: found character that cannot start any token; indent with spaces, not tabs",
        ),
        (
            "a:\n  b:\xa0c\n  d: e",
            "16: error: broken YAML: mapping values are not allowed in this context; "
            "replace the non-breaking space on this line or the one above",
        ),
        ("```yaml", "14: error: broken YAML: found character that cannot start any token; remove the Markdown fence"),
        (
            DB.replace("name: db", r'name: "d\nb"'),
            r'17: error: PodMonitoring/shop/d\nb: metadata.name: "d\nb" is not a name; '
            "use lower-case letters, digits and -",
        ),
        (
            CONFIG.replace("OperatorConfig", "OPERATORCONFIG"),
            '15: error: OPERATORCONFIG/default/config: kind: "OPERATORCONFIG" is not a kind of '
            'monitoring.googleapis.com; did you mean "OperatorConfig"?',
        ),
        ("a: *b", "14: error: broken YAML: the alias *b has no anchor before it"),
        ("a: {<<: 1}", "14: error: broken YAML: << can merge only mappings"),
        ("a: {{ .Values.a }}", "14: error: a key must be text; if this is a template, render it first"),
        ("just words", "14: error: not a Kubernetes object: a mapping with apiVersion and kind was expected"),
        ("spec: {replicas: 1}", "14: error: not a Kubernetes object: it has no apiVersion and no kind"),
        (
            DB.replace("PodMonitoring", "PodMonitor"),
            '15: error: PodMonitor/shop/db: kind: "PodMonitor" is not a kind of monitoring.googleapis.com; did '
            'you mean "PodMonitoring"? A PodMonitor has the apiVersion monitoring.coreos.com/v1.',
        ),
        (
            DB.replace("name: db", "name: DB"),
            '17: error: PodMonitoring/shop/DB: metadata.name: "DB" is not a name; use lower-case letters, digits and -',
        ),
        (
            DB.replace("/v1", "/v1alpha1") + "      tls: {}",
            "26: error: PodMonitoring/shop/db: spec.endpoints[0].tls: v1alpha1 has no such field; use apiVersion "
            "monitoring.googleapis.com/v1",
        ),
    ],
)
def test_a_bad_document_is_reported_with_its_line(render, content, message):
    run = render(f"{WEB}---\n{content}")
    assert (run.code, run.remarks, run.jobs) == (1, [f"a.yaml:{message}"], [WEB_JOB])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("spec:\n  collection: {}", "spec: an OperatorConfig has no spec; move the fields under it to the top level"),
        ("colection: {}", 'colection: unknown field; did you mean "collection"?'),
        ("features: {config: {}, config: {}}", "features.config: duplicate key, first on line 5; remove one of them"),
        ("exports: [{}]", "exports[0]: set either url or serviceRef"),
    ],
)
def test_a_bad_operator_config_prints_nothing(render, fields, message):
    run = render(f"{CONFIG}{fields}\n---\n{WEB}")
    assert (run.code, run.stdout, run.remarks) == (
        2,
        "",
        [f"a.yaml:5: error: OperatorConfig/gmp-public/config: {message}"],
    )


def test_a_missing_identity_names_the_flag(render):
    run = render(WEB, "--cluster=")
    assert (run.code, run.remarks) == (
        2,
        [
            "error: OperatorConfig (none among the files): collection.externalLabels: has no cluster; set that "
            "here, or pass --cluster"
        ],
    )


def test_with_no_flags_it_names_those_for_the_charts_collector(render):
    run = render(WEB, "--cluster=", "--project-id=")
    assert (run.code, "--collector=prometheus --cluster=NAME" in run.remarks[-1]) == (2, True)


def test_a_missing_file_is_named(command):
    run = command("nowhere.yaml")
    assert (run.code, run.stdout, run.remarks) == (
        2,
        "",
        ["error: cannot read nowhere.yaml: No such file or directory"],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"a: 1\nb: caf\xe9\n\n\n",
            "a.yaml:2: error: broken YAML: invalid trailing UTF-8 octet; save the file as UTF-8 text",
        ),
        (
            b"a: !%ed%a0%80 b",
            "a.yaml:1: error: broken YAML: a tag is not UTF-8 text; put values that begin with ! in quotes",
        ),
    ],
)
def test_what_is_not_utf_8_is_refused(render, content, message):
    run = render(content)
    assert (run.code, run.stdout, run.remarks) == (2, "", [message])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "warning: the input has no monitor and no OperatorConfig"),
        (
            WEB.replace("metrics", '"80"'),
            'a.yaml:11: warning: PodMonitoring/shop/web: spec.endpoints[0].port: "80" in quotes is a name, and '
            "no port can have it; remove the quotes",
        ),
        (
            f"{WEB}---\n{WEB.replace('30s', '1m')}",
            "a.yaml:14: warning: PodMonitoring/shop/web: replaces the one at a.yaml:1, as it would with kubectl apply",
        ),
        (
            CONFIG.replace("name: config", "name: mine"),
            "a.yaml:3: warning: OperatorConfig/gmp-public/mine: metadata: ignored; the operator reads "
            "OperatorConfig/gmp-public/config alone",
        ),
    ],
)
def test_a_warning_does_not_change_the_exit_code(render, content, message):
    run = render(content)
    assert (run.code, run.remarks) == (0, [message])


def test_a_malformed_service_that_an_export_names_is_reported(render):
    run = render(f"{TO_SERVICE}---\n{SERVICE}spec: words")
    assert (run.code, run.remarks) == (
        2,
        ['a.yaml:11: error: Service/gmp-public/store: spec: "words" must be a mapping'],
    )


def test_a_malformed_service_that_no_export_names_is_passed_over(render):
    run = render(f"{WEB}---\n{SERVICE}spec: words")
    assert (run.code, run.remarks, run.jobs) == (0, [], [WEB_JOB])


def paths(node, at=()):
    for part, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*at, part)
        yield from paths(child, (*at, part))


def with_value(root, path, value):
    node = root = copy.deepcopy(root)
    for part in path[:-1]:
        node = node[part]
    node[path[-1]] = value
    return root


@pytest.mark.parametrize("value", [None, "words", 1.5, True, [[]], {"a": {}}], ids=repr)
def test_no_value_of_a_wrong_type_anywhere_gives_a_traceback(render, value):
    service = SERVICE + "spec: {clusterIP: None, externalName: '', ports: [{name: web, port: 80, targetPort: 81}]}"
    root = {"apiVersion": "v1", "kind": "List", "items": [*map(yaml.safe_load, (WEB, TO_SERVICE, service))]}
    assert render(json.dumps(root)).code == 0
    for path in paths(root):
        run = render(json.dumps(with_value(root, path, value)))
        assert (run.code != 0) == any("error: " in remark for remark in run.remarks)
        assert "please report" not in str(run.remarks)


@pytest.mark.parametrize(
    ("field", "remark"),
    [
        ("limitz:", 'error: PodMonitoring/shop/a: spec.limitz: unknown field; did you mean "limits"?'),
        (
            "limits: {sample: null}",
            'error: PodMonitoring/shop/a: spec.limits.sample: unknown field; did you mean "samp',
        ),
        ("namespaceSelector: {any: true}", "use a ClusterPodMonitoring, which selects the pods of every namespace"),
        (
            "selector: {matchLabels: {app: }}",
            "warning: PodMonitoring/shop/a: spec.selector.matchLabels.app: has no val",
        ),
        ("selector: {matchLabels: }", "has no value, so the selector is empty and selects everything"),
        ("selector: {matchLabels: {app: , tier: a}}", "has no value, so the selector ignores this label"),
        ("limits:", None),
    ],
)
def test_null_values_and_prometheus_operators_fields_get_their_own_advice(render, field, remark):
    head = "apiVersion: monitoring.googleapis.com/v1\nkind: PodMonitoring\nmetadata: {name: a, namespace: shop}\n"
    selector = "" if field.startswith("selector") else "  selector: {}\n"
    run = render(f"{head}spec:\n  endpoints: [{{port: a, interval: 30s}}]\n{selector}  {field}\n")
    assert [remark in each for each in run.remarks] == ([True] if remark else [])


def test_a_charts_values_file_is_skipped_with_a_warning(render):
    run = render(f"{WEB}---\nreplicas: 1")
    skipped = "a.yaml:14: warning: skipped, as it has no kind and so is not a Kubernetes object"
    assert (run.code, run.remarks, run.jobs) == (0, [skipped], [WEB_JOB])
