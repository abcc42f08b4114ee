"""Which templates a receiver may have."""

import pytest

from tests.routes.objects import part, rejection, routes, with_integration

USUAL = [
    '[{{ .Status | toUpper }}{{ if eq .Status "firing" }}:{{ .Alerts.Firing | len }}{{ end }}] {{ .GroupLabels.job }}',
    """{{ range .Alerts -}}
    *{{ .Annotations.summary | reReplaceAll "\\\\s+" " " }}* since {{ .StartsAt.Local.Format "15:04" }}
    {{ range .Labels.SortedPairs }} \N{BULLET} {{ .Name }}: `{{ .Value }}`{{ end }} of {{ len $.Alerts }}
    {{ range $name, $text := .Annotations }}{{ $name | title }}: {{ $text }}{{ end }} {{ toJson . }}{{ end }}""",
    """{{ with .CommonLabels.Remove .GroupLabels.Names }}{{ range $index, $label := .SortedPairs -}}
    {{ if $index }}, {{ end }}{{ $label.Name }}="{{ $label.Value | urlquery | reReplaceAll "\\\\+" "%20" }}"{{ end }}
    {{- end }} {{ .CommonLabels.Values | join " " }} {{ .CommonLabels.Remove (stringSlice "a" "b") }}""",
    "{{ with index .Alerts 0 }}{{ .GeneratorURL }}{{ else with .Receiver }}{{ . }}{{ end }}",
    '{{ (index .Alerts 0).Annotations.runbook }} {{ index .CommonLabels "app.name" }} {{ .Alerts.Firing | toJson }}',
    '{{ $team := "" }}{{ range slice .Alerts 0 1 }}{{ $team = .Labels.team }}{{ end }}{{ printf "%.40s" $team }}',
    '{{ template "slack.default.title" . }} {{ template "__text_alert_list" .Alerts.Firing }}',
    '{{ template "__description" }}',
    '{{ range .Alerts }}{{ .StartsAt | tz "UTC" | date "Jan 2" }} {{ since .StartsAt | humanizeDuration }}{{ end }}',
]
LABELS = "{{ range .CommonLabels }}"
REFUSED = [
    ("a\n{{ .Status | upper }}", 'at line 2, column 14: "upper" is not a template function; did you mean "toUpper"?'),
    ("{{ if .Status }}", "never closed"),
    ("{{ $labels.job }}", "is not defined"),
    ("{{ .Labels.job }}", '".Labels" would fail every notification'),
    ("{{ range 1000000000 }}{{ end }}", "may be over a number"),
    ("{{ range len .Alerts }}{{ end }}", "may be over a number"),
    ('{{ range (addDuration "1s" now) }}{{ end }}', "may be over a number"),
    ('{{ define "a" }}{{ template "a" }}{{ end }}', "could make a template that never ends"),
    ('{{ template "__text_alert_list" 1000000000 }}', "could range over this value"),
    ("{{ range .Alerts }}{{ range $.Alerts }}{{ end }}{{ end }}", "multiplies"),
    (LABELS + "{{ range $.CommonLabels }}{{ end }}{{ end }}", "multiplies"),
    ("{{ range .Alerts }}{{ $ }}{{ end }}", "may read all the alerts"),
    ('{{ range .Alerts }}{{ template "__subject" $ }}{{ end }}', "may read all the alerts"),
    ("{{ $all := toJson .Alerts }}{{ range .Alerts }}{{ $all }}{{ end }}", "may read all the alerts"),
    ("{{ $all := list .Alerts }}{{ range .Alerts }}{{ index $all 0 }}{{ end }}", "may read all the alerts"),
    ('{{ $a := "" }}{{ range .Alerts }}{{ $a = print $a $a }}{{ end }}', "can grow"),
    ('{{ printf "%999999d" 1 }}', "more than 128 KiB"),
    ("{{ .Status" + " | toJson" * 9 + " }}", "more than 128 KiB"),
    ("{{ $a := .CommonLabels.String }}{{ .CommonLabels.Names | join $a | print $a | base64encode }}", "128 KiB"),
    (LABELS + '{{ match "(a*){900}" . }}{{ end }}', "more than 50,000 steps"),
]


@pytest.mark.parametrize("text", USUAL)
def test_usual_templates_are_published_as_written(text):
    assert part(with_integration("slack", {"text": text})).config["receivers"][0]["slack_configs"] == [{"text": text}]


@pytest.mark.parametrize(("text", "cause"), REFUSED)
def test_a_broken_or_costly_template_is_rejected(text, cause):
    message = rejection(with_integration("slack", {"text": text}))

    assert message.startswith("spec.receivers[0].slackConfigs[0].text: at line ")
    assert cause in message


def test_the_keys_of_a_map_are_templates_too():
    endless = "{{ range 1000000000 }}{{ end }}"

    assert "details[0].key: " in rejection(with_integration("opsgenie", {"details": [{"key": endless, "value": "a"}]}))
    assert "attributes: " in rejection(with_integration("sns", {"attributes": {endless: "a"}}))


def test_a_receiver_counts_for_each_route_that_one_alert_can_take():
    receivers = [{"name": "hook", "slackConfigs": [{"text": '{{ printf "%50000d" 1 }}'}]}]

    def with_routes(**child):
        return routes(route={"receiver": "hook", "routes": [child] * 11}, receivers=receivers)

    assert part(with_routes())
    assert "bytes of text that one alert may cause" in rejection(with_routes(**{"continue": True}))
