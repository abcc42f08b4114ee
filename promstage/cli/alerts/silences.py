"""Adds, lists and ends silences, and prints the answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from monitoring.common.models import Json
from monitoring.common.problems import quote
from promstage.cli.alerts.listing import read_alerts
from promstage.cli.alerts.matchers import Matcher, read_matchers
from promstage.cli.installation.gateway import Gateway, GatewayError
from promstage.cli.terminal.errors import CommandError
from promstage.cli.terminal.printing import table
from promstage.cli.terminal.times import read_duration, seconds_since, short_duration
from status.wording import counted, safe, timestamp

_SILENCES = "/alertmanager/api/v2/silences"
_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LONGEST_CELL = 200


@dataclass(frozen=True)
class Added:
    """`matched` counts the alerts that are pending or firing now, and that the silence matches."""

    silence: Json
    matched: int
    duration: str
    flag: str

    def json(self) -> Json:
        return self.silence | {"matchedAlerts": self.matched}

    def lines(self) -> Iterator[str]:
        yield f"Silenced {_matchers(self.silence)} for {self.duration}, until {self.silence['endsAt']}."
        yield f"It matches {counted(self.matched, 'alert') if self.matched else 'no alert'} now."
        yield f"To end it sooner: promstage silence end {self.silence['id']} {self.flag}"


@dataclass(frozen=True)
class Silences:
    """Each is as Alertmanager's API gives it."""

    silences: list[Json]
    scope: str

    def json(self) -> Json:
        return {"silences": self.silences}

    def lines(self) -> Iterator[str]:
        heading = ["ID", "STATE", "ENDS", "CREATED BY", "MATCHERS", "COMMENT"]
        yield from table([heading, *map(_row, self.silences)]) if self.silences else [f"No silence {self.scope}."]


@dataclass(frozen=True)
class Ended:
    """`failures` has a message for each silence that could not be ended."""

    ids: list[str]
    failures: list[str]

    def json(self) -> Json:
        return {"ended": self.ids}

    def lines(self) -> Iterator[str]:
        return (f"Ended the silence {each}." for each in self.ids)


async def add_silence(gateway: Gateway, words: Sequence[str], duration: str, comment: str) -> Added:
    matchers, seconds = read_matchers(words), read_duration("--for", duration)
    if gateway.namespace:
        own = Matcher("namespace", "=", gateway.namespace)
        if others := [each for each in matchers if each.name == own.name and each != own]:
            fix = "choose the namespace with -n, or pass -A for a silence across namespaces"
            raise CommandError(f"this silence is held to {own}, so it cannot have {others[0]}; {fix}")
        matchers = list(dict.fromkeys([*matchers, own]))
    # The token for the gateway may be a ServiceAccount's, so only the API server knows who the user is.
    user = (await gateway.client.request("POST", _WHO_AM_I, {}))["status"]["userInfo"]["username"]
    matched = len((await read_alerts(gateway, matchers)).alerts)
    silence = {"matchers": [each.json() for each in matchers], "createdBy": user, "comment": comment}
    silence |= {"startsAt": timestamp(), "endsAt": timestamp(seconds)}
    reply = await gateway.call("POST", _SILENCES, silence)
    flag = f"-n {gateway.namespace}" if gateway.namespace else "-A"
    return Added({"id": reply["silenceID"], **silence}, matched, duration, flag)


async def read_silences(gateway: Gateway, with_expired: bool) -> Silences:
    silences = await gateway.get(_SILENCES)
    return Silences([each for each in silences if with_expired or each["status"]["state"] != "expired"], gateway.scope)


async def end_silences(gateway: Gateway, ids: Sequence[str]) -> Ended:
    if malformed := [each for each in ids if not _ID.fullmatch(each)]:
        raise CommandError(f"{quote(malformed[0])} is not the id of a silence; promstage silence list shows the ids")
    ended = Ended([], [])
    for each in dict.fromkeys(ids):
        try:
            await gateway.call("DELETE", f"/alertmanager/api/v2/silence/{each}")
            ended.ids.append(each)
        except GatewayError as error:
            ended.failures.append(f"cannot end {each}: {error}")
    return ended


def _matchers(silence: Json) -> str:
    return ", ".join(str(Matcher.of(each)) for each in silence["matchers"])


def _row(silence: Json) -> list[str]:
    state, past = silence["status"]["state"], seconds_since(silence["endsAt"])
    ends = f"{short_duration(past)} ago" if state == "expired" else f"in {short_duration(-past)}"
    texts = silence["createdBy"], _matchers(silence), " ".join(silence["comment"].split())
    return [silence["id"], state, ends, *(safe(each, _LONGEST_CELL) for each in texts)]
