"""A relabel rule, and what Prometheus does with it. A label with an empty value is the same as an absent one."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import md5
from typing import Any, NamedTuple, Self

from monitoring.common.models import LABEL_NAME, Json
from monitoring.common.regexes import compiled, matches
from monitoring.common.values import NODE_NAME
from monitoring.relabel.groups import REFERENCE, groups_of, numbers_of

Labels = dict[str, str]

WRITING = ("replace", "hashmod", "lowercase", "uppercase")
FILTERING = ("keep", "drop")
COMPARING = ("keepequal", "dropequal")
REMOVING = ("labeldrop", "labelkeep")


class RelabelRule(NamedTuple):
    """A rule with every default filled in, so that two spellings of it are equal."""

    action: str = "replace"
    source_labels: tuple[str, ...] = ()
    separator: str = ";"
    regex: str = "(.*)"
    target_label: str = ""
    replacement: str = "$1"
    modulus: int = 0

    @classmethod
    def read(cls, rule: Json) -> Self:
        """Read a rule of a Prometheus config, which another operator may have written."""
        return cls(
            action=_text(rule.get("action", DEFAULT.action)).lower(),
            source_labels=tuple(rule.get("source_labels") or ()),
            separator=_text(rule.get("separator", DEFAULT.separator)),
            regex=_text(rule.get("regex", DEFAULT.regex)),
            target_label=_text(rule.get("target_label")),
            replacement=_text(rule.get("replacement", DEFAULT.replacement)),
            modulus=int(rule.get("modulus") or 0),
        )

    def without_defaults(self) -> Json:
        fields = {name: own for name, own, default in zip(self._fields, self, DEFAULT, strict=True) if own != default}
        return fields | {"source_labels": list(self.source_labels)} if self.source_labels else fields

    def rendered(self) -> Json:
        """A user's rule always names its action, so that the sidecar cannot take it for a placeholder."""
        return {"action": self.action, **self.without_defaults()}

    def may_change(self, label: str) -> bool:
        if self.action in REMOVING:
            return NODE_NAME in self.regex or matches(self.regex, label) == (self.action == "labeldrop")
        if self.action != "labelmap" and self.action not in WRITING:
            return False
        prefix, dollar, _ = (self.replacement if self.action == "labelmap" else self.target_label).partition("$")
        return label.startswith(prefix) if dollar else label == prefix

    def erases(self, label: str) -> bool:
        """Whether it removes or overwrites the label on every target."""
        if self.action in REMOVING:
            return NODE_NAME not in self.regex and self.may_change(label)
        return self.action in WRITING and self.target_label == label and self.regex in ("(.*)", ".*")

    def apply(self, labels: Labels) -> bool:
        """Change `labels` in place. Return False if the rule drops them."""
        text = self.separator.join([labels.get(name, "") for name in self.source_labels])
        if self.action in FILTERING:
            return _is_match(self.regex, text) == (self.action == "keep")
        if self.action in COMPARING:
            return (labels.get(self.target_label, "") == text) == (self.action == "keepequal")
        for name, value in self._writes(labels, text):
            if value:
                labels[name] = value
            else:
                labels.pop(name, None)
        return True

    def _writes(self, labels: Labels, text: str) -> list[tuple[str, str]]:
        match self.action:
            case "replace":
                name = _substitute(self.regex, text, self.target_label) or ""
                valid = LABEL_NAME.fullmatch(name)
                return [(name, _substitute(self.regex, text, self.replacement) or "")] if valid else []
            case "lowercase":
                return [(self.target_label, "".join(letter.lower()[0] for letter in text))]
            case "uppercase":
                return [(self.target_label, "".join(map(_upper, text)))]
            case "hashmod":
                digest = md5(text.encode(), usedforsecurity=False).digest()
                return [(self.target_label, str(int.from_bytes(digest[8:]) % self.modulus))]
            case "labelmap":
                renamed = [(_substitute(self.regex, name, self.replacement), labels[name]) for name in sorted(labels)]
                return [(name, value) for name, value in renamed if name is not None]
            case "labeldrop" | "labelkeep":
                return [(name, "") for name in labels if _is_match(self.regex, name) == (self.action == "labeldrop")]
        raise ValueError(f"unknown relabel action {self.action!r}")


DEFAULT = RelabelRule()


def may_change(rules: Sequence[RelabelRule], label: str) -> bool:
    return any(rule.may_change(label) for rule in rules)


class LabelsRead:
    """`name in LabelsRead(rules)` says whether the rules may read that label."""

    def __init__(self, rules: Sequence[RelabelRule]) -> None:
        self._names = {name for rule in rules for name in rule.source_labels}
        self._names.update(rule.target_label for rule in rules if rule.action in COMPARING)
        self._regexes = [rule.regex for rule in rules if rule.action == "labelmap"]

    def __bool__(self) -> bool:
        return bool(self._names or self._regexes)

    def __contains__(self, name: str) -> bool:
        return name in self._names or any(NODE_NAME in regex or matches(regex, name) for regex in self._regexes)


def _text(value: object) -> str:
    """Prometheus reads any YAML scalar into a string, and null as the empty one."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _upper(letter: str) -> str:
    """Go maps letter to letter: `ß` stays, where Python makes `SS` of it."""
    return next((each for each in (letter.upper(), letter.title()) if len(each) == 1), letter)


# Only the commands apply rules. They try many rules on many pods, so their caches are larger than that of `matches`.
@lru_cache(maxsize=256)
def _program(regex: str) -> Any:
    return compiled(regex)


@lru_cache(maxsize=16384)
def _is_match(regex: str, text: str) -> bool:
    return _program(regex).search(text) is not None


@lru_cache(maxsize=16384)
def _substitute(regex: str, text: str, template: str) -> str | None:
    match = _program(regex).search(text)
    return None if match is None else REFERENCE.sub(lambda found: _group(match, regex, found[1] or found[2]), template)


def _group(match: Any, regex: str, reference: str | None) -> str:
    """`reference` is None for `$$`. Of several groups with one name, Go takes the first that has matched."""
    if reference is None:
        return "$"
    texts = (match.group(number) for number in numbers_of(reference, groups_of(regex)))
    return next((text for text in texts if text is not None), "")
