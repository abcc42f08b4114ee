"""The links `for` and `receiver`: whether an alert's results last, and what Alertmanager does with a firing one."""

from collections.abc import Iterator, Sequence

from monitoring.common.regexes import literal
from monitoring.common.text import inline
from promstage.cli.alerts.listing import Alert, received_alerts
from promstage.cli.explain.links import Finding, Link, warning_of
from promstage.cli.explain.rule_queries import LiveRule, Queries
from promstage.cli.installation.gateway import Gateway
from promstage.cli.terminal.printing import first_few
from promstage.cli.terminal.times import seconds_since, short_duration
from status.wording import counted

_HISTORY = "6h"
# The evaluator sends an alert at once, and again within two minutes.
_ARRIVAL_SECONDS = 130


async def for_link(alerts: Sequence[LiveRule], queries: Queries) -> Link:
    names = inline("|".join(dict.fromkeys(literal(each.name) for each in alerts)))
    history = await queries.samples(
        f"count by (alertname, alertstate) (last_over_time(ALERTS{{alertname=~{names}}}[{_HISTORY}]))"
    )
    past = {(each.labels["alertname"], each.labels["alertstate"]): int(each.value) for each in history}
    details = [line for rule in alerts for line in _states(rule, past)]
    firing, pending = (sum(bool(each.alerts(state)) for each in alerts) for state in ("firing", "pending"))
    return Link(
        "for", "ok", f"of {counted(len(alerts), 'alert')}, {firing} firing and {pending} pending", first_few(details)
    )


def _states(rule: LiveRule, past: dict[tuple[str, str], int]) -> Iterator[str]:
    hold, pending = rule.listed.get("duration", 0), rule.alerts("pending")
    if pending:
        age = max(seconds_since(each["activeAt"]) for each in pending)
        yield f"{rule.name}: pending for {short_duration(age)} of {short_duration(hold)}"
    ended = past.get((rule.name, "pending"), 0) - len(pending)
    if ended > 0 and not rule.alerts("firing") and (rule.name, "firing") not in past:
        which = f"{counted(ended, 'pending alert')} of the last {_HISTORY}"
        yield f"{rule.name}: {which} ended before lasting {short_duration(hold)}, and none fired"


async def receiver_link(alerts: Sequence[LiveRule], gateway: Gateway) -> Link | None:
    firing = [each for each in alerts if each.alerts("firing")]
    if not firing:
        return None
    received = await received_alerts(gateway)
    found = [(rule, [each for each in received if _is_of(each, rule)]) for rule in firing]
    sent = [(rule, each) for rule, own in found for each in own if each.state == "firing"]
    details = first_few(f"{rule.name} -> {', '.join(each.receivers)}" for rule, each in sent)
    warning = warning_of("receiver", (finding for each in found for finding in _findings(*each)))
    return warning or Link("receiver", "ok", f"Alertmanager has {counted(len(sent), 'firing alert')}", details)


def _is_of(alert: Alert, rule: LiveRule) -> bool:
    return any(each["labels"].items() <= alert.labels.items() for each in rule.alerts("firing"))


def _findings(rule: LiveRule, received: list[Alert]) -> Iterator[Finding]:
    age = max(seconds_since(each["activeAt"]) for each in rule.alerts("firing")) - rule.listed.get("duration", 0)
    if not received and age > _ARRIVAL_SECONDS:
        fix = "ask the cluster's administrator to run promstage status"
        yield Finding("a firing alert is not in Alertmanager", rule.name, fix)
    for alert in (each for each in received if each.state != "firing"):
        fix = (
            f"promstage silence end {alert.silences[0]}"
            if alert.silences
            else "see the inhibit rules and time intervals"
        )
        yield Finding(f"a firing alert is {alert.state}", f"{rule.name} is {alert.state}", fix)
