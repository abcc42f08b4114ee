"""Adapts an alert's templates to Thanos Rule, which knows neither the external labels nor the external URL."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from urllib.parse import urlsplit

from monitoring.common.text import inline
from monitoring.kinds.rules.templates.functions import FUNCTIONS
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.parser import Parser
from monitoring.promql.syntax import Edit, Token, edited, unquote

EXTERNAL_LABELS_QUERY = "promstage_external_labels"
"""The sidecar answers this query with one sample that has the external labels. A template cannot spell a map."""
RULE_TAG = "\n#"
"""Stands between a template's query and the id of its rule."""
_EXTERNAL_LABELS = ("$externalLabels", ".ExternalLabels")
_EXTERNAL_URL = ("$externalURL", ".ExternalURL", "externalURL")
_CHANGING = ("$", ".", "$value", ".Value", "query", "now")


def adapted(template: str, rule_id: str, labels: Mapping[str, str], url: str) -> str:
    if "{{" not in template:
        return template
    tokens = tokenize(template)
    parser = Parser(tokens, FUNCTIONS)
    parser.parse()
    literals = filter(None, (each.literal or (each.built and each.built.format) for each in parser.queries))
    tagged = (Edit(each.start, each.end, inline(unquote(each) + RULE_TAG + rule_id)) for each in literals)
    return edited(template, [*tagged, *_external_values(tokens, labels, url)])


def changes_over_time(template: str) -> bool:
    """Whether a label with this template can give the same result a new value at each evaluation."""
    return "{{" in template and any(token.text in _CHANGING for token in tokenize(template))


def _external_values(tokens: list[Token], labels: Mapping[str, str], url: str) -> Iterator[Edit]:
    redefined = {token.text for token, after in pairwise(tokens) if after.text in (":=", "=")}
    for index, token in enumerate(tokens[:-1]):
        before, after = tokens[index - 1], tokens[index + 1]
        is_chained = token.kind == "field" and before.end == token.start and before.text not in ("(", "|", ":=", "=")
        if token.text in redefined or (is_chained and before.text != "$"):
            continue
        start = before.start if is_chained else token.start
        if token.text in _EXTERNAL_URL:
            yield Edit(start, token.end, inline(url))
        elif token.text == "pathPrefix":
            yield Edit(start, token.end, inline(urlsplit(url).path))
        elif token.text in _EXTERNAL_LABELS and after.kind == "field" and after.start == token.end:
            yield Edit(start, after.end, inline(labels.get(after.text[1:], "")))
        elif token.text in _EXTERNAL_LABELS:
            yield Edit(start, token.end, f'(query "{EXTERNAL_LABELS_QUERY}" | first).Labels')
