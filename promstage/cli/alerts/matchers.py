"""The matchers of a silence or of a list of alerts, on the command line and in Alertmanager's API."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import orjson

from monitoring.common import regexes
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, quote
from monitoring.common.text import inline
from monitoring.node.meta_labels import Labels
from promstage.cli.terminal.errors import CommandError

_MATCHER = re.compile(r"""\s*([^\s=!~,{}"']+)\s*(=~|!~|!=|=)(.*)""", re.DOTALL)
_ALERT_NAME = re.compile(r"[^=~{}]+")
_FORMS = "give an alert's name, or one of NAME=VALUE, NAME!=VALUE, NAME=~REGEX and NAME!~REGEX in each argument"


class Matcher(NamedTuple):
    name: str
    operator: str
    value: str

    @classmethod
    def of(cls, fields: Json) -> Self:
        operators = ("!~", "=~") if fields["isRegex"] else ("!=", "=")
        return cls(fields["name"], operators[fields.get("isEqual", True)], fields["value"])

    @property
    def is_regex(self) -> bool:
        return self.operator.endswith("~")

    @property
    def is_equal(self) -> bool:
        return self.operator.startswith("=")

    def json(self) -> Json:
        return {"name": self.name, "value": self.value, "isRegex": self.is_regex, "isEqual": self.is_equal}

    def matches(self, labels: Labels) -> bool:
        value = labels.get(self.name, "")
        return (regexes.matches(self.value, value) if self.is_regex else value == self.value) == self.is_equal

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{inline(self.value)}"


def read_matchers(words: Iterable[str]) -> list[Matcher]:
    return list(dict.fromkeys(map(_read, words)))


def all_match(matchers: Sequence[Matcher], labels: Labels) -> bool:
    return all(each.matches(labels) for each in matchers)


def _read(word: str) -> Matcher:
    if word != word.encode(errors="replace").decode():
        raise CommandError(f"{word!a} is not UTF-8; {_FORMS}")
    if _ALERT_NAME.fullmatch(word):
        return Matcher("alertname", "=", word)
    match = _MATCHER.fullmatch(word)
    if not match:
        raise CommandError(f"{quote(word)} is not a matcher; {_FORMS}")
    matcher = Matcher(match[1], match[2], _unquoted(word, match[3]))
    try:
        if matcher.is_regex and regexes.cost(matcher.value, ()) > regexes.MAX_COST:
            raise CommandError(f"the regex for {matcher.name} is too large; simplify it")
    except Invalid as invalid:
        raise CommandError(f"{matcher.name}: {invalid.problem.cause}") from None
    return matcher


def _unquoted(word: str, value: str) -> str:
    """A value may be in double quotes, as the tables print it."""
    if not value.startswith('"'):
        return value
    with suppress(orjson.JSONDecodeError):
        return str(orjson.loads(value))
    raise CommandError(f"the quoted value in {quote(word)} is malformed; leave the quotes out, and {_FORMS}")
