"""A namespace's silences: those with the matcher namespace="NAME", which can therefore mute no other alert."""

from functools import partial
from urllib.parse import urlencode
from uuid import UUID

from aiohttp import web
from pydantic import BaseModel, ValidationError

from kube.resources import Json
from monitoring.common import regexes
from monitoring.common.problems import Invalid, format_bytes, quote
from promstage.gateway.alerts import Alertmanager, namespace_filter
from promstage.gateway.call import Call
from promstage.gateway.errors import Refusal, json_reply

# Alertmanager keeps each silence in memory, with its compiled regexes, until five days after its end.
MOST_SILENCES = 500
_MAX_BYTES = 8 * 2**10
_MOST_REGEX_INSTRUCTIONS = 1000


class _Matcher(BaseModel):
    name: str
    value: str
    isRegex: bool = False
    isEqual: bool = True


class _Silence(BaseModel):
    """Alertmanager gets only these fields. Go would also read a second key that differs only in its case."""

    id: str | None = None
    matchers: list[_Matcher]
    startsAt: str
    endsAt: str
    createdBy: str = ""
    comment: str = ""
    annotations: dict[str, str] | None = None


class Silences:
    def __init__(self, alertmanager: Alertmanager) -> None:
        self._alertmanager = alertmanager

    async def all(self, call: Call) -> web.Response:
        def own(silences: list[Json]) -> list[Json]:
            return [each for each in silences if _belongs(each, call.namespace)]

        return await self._alertmanager.listed(call, "silences", own)

    async def one(self, call: Call) -> web.Response:
        return json_reply(await self._own(call, call.request.match_info["id"]))

    async def end(self, call: Call) -> web.Response:
        silence = await self._own(call, call.request.match_info["id"])
        await self._alertmanager.ask(call, "DELETE", f"silence/{silence['id']}")
        return web.Response()

    async def post(self, call: Call) -> web.Response:
        silence = await call.compute(partial(_held_to, await call.body(), call.namespace))
        silence.id = (await self._own(call, silence.id))["id"] if silence.id else None
        silence.createdBy = silence.createdBy or call.user
        existing = await self._alertmanager.ask(
            call, "GET", f"silences?{urlencode([namespace_filter(call.namespace)])}"
        )
        if len(existing) >= MOST_SILENCES:
            cause = f"the namespace has {MOST_SILENCES:,} silences, with those that ended in the last five days"
            raise Refusal(422, f"{cause}; wait until some are forgotten, and use fewer and wider ones")
        return json_reply(await self._alertmanager.ask(call, "POST", "silences", silence.model_dump(exclude_none=True)))

    async def _own(self, call: Call, text: str) -> Json:
        """Another namespace's silence gets the same answer as one that does not exist."""
        try:
            silence: Json = await self._alertmanager.ask(call, "GET", f"silence/{UUID(text)}")
            if _belongs(silence, call.namespace):
                return silence
        except ValueError:
            pass
        except Refusal as refusal:
            if refusal.status != 404:
                raise
        raise Refusal(404, f"the namespace {call.namespace} has no silence {quote(text)}")


def _belongs(silence: Json, namespace: str) -> bool:
    return _Matcher(name="namespace", value=namespace) in map(_Matcher.model_validate, silence["matchers"])


def _held_to(body: bytes, namespace: str) -> _Silence:
    if len(body) > _MAX_BYTES:
        raise Refusal(400, f"the silence is larger than {format_bytes(_MAX_BYTES)}; shorten it")
    try:
        silence = _Silence.model_validate_json(body)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise Refusal(400, f"{'.'.join(map(str, error['loc'])) or 'the silence'}: {error['msg']}") from None
    _check_regexes(silence.matchers)
    own = _Matcher(name="namespace", value=namespace)
    for matcher in silence.matchers:
        if matcher != own and matcher == _Matcher(name="namespace", value=matcher.value):
            cause = f"a silence of the namespace {namespace} cannot match namespace={quote(matcher.value)}"
            raise Refusal(400, f"matchers: {cause}; remove that matcher, or use that namespace")
    silence.matchers += [] if own in silence.matchers else [own]
    return silence


def _check_regexes(matchers: list[_Matcher]) -> None:
    instructions = 0
    for matcher in (each for each in matchers if each.isRegex):
        try:
            instructions += regexes.cost(matcher.value, ())
        except Invalid as invalid:
            raise Refusal(400, f"matchers: {invalid.problem.cause}") from None
        if instructions > _MOST_REGEX_INSTRUCTIONS:
            raise Refusal(400, "matchers: the regexes are too large; shorten them, or make several silences")
