"""Checks a label's or an annotation's template, and adds the scope's matchers to its queries."""

from monitoring.common.problems import Path
from monitoring.common.text import inline
from monitoring.kinds.rules.templates.lexer import tokenize
from monitoring.kinds.rules.templates.parser import Parser
from monitoring.promql.scoping import Scoper
from monitoring.promql.syntax import Edit, SourceError, Token, edited, unquote

_OF_GO = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery"
_OF_PROMETHEUS = (
    "args externalURL first graphLink humanize humanize1024 humanizeDuration humanizePercentage humanizeTimestamp"
    " label match parseDuration pathPrefix query reReplaceAll safeHtml sortByLabel stripDomain stripPort strvalue"
    " tableLink title toLower toTime toUpper value"
)
_VERSION_2 = frozenset(f"{_OF_GO} {_OF_PROMETHEUS}".split())
_FUNCTIONS = {2: _VERSION_2, 3: _VERSION_2 | {"now", "toDuration", "urlQueryEscape"}}
NOT_IN_VMALERT = frozenset({"graphLink", "tableLink", "toDuration", "urlQueryEscape"})


def scoped_template(template: str, scoper: Scoper, unsupported: frozenset[str], at: Path) -> str:
    """Raises `SourceError`. `unsupported` has the functions of Prometheus that the evaluator lacks."""
    if "{{" not in template:
        return template
    tokens = tokenize(template)
    parser = Parser(tokens, _FUNCTIONS[scoper.version])
    parser.parse()
    if missing := next((token for token in tokens if token.text in unsupported), None):
        raise SourceError(missing, f"the evaluator, vmalert, has no function {missing}; remove it")
    edits = []
    for call, literal in parser.queries if scoper.scope.labels else ():
        if literal:
            edits.append(Edit(literal.start, literal.end, inline(_scoped_query(literal, scoper, at))))
        elif "namespace" in scoper.scope.labels:
            cause = "a query that is built at run time cannot be held to this namespace"
            raise SourceError(call, f'{cause}; write query "EXPRESSION", or {scoper.scope.way_out}')
        else:
            scoper.notes.warn(at, "builds a query at run time, which may read every cluster in the store")
    return edited(template, edits)


def _scoped_query(literal: Token, scoper: Scoper, at: Path) -> str:
    try:
        return scoper.scoped(unquote(literal), at)
    except SourceError as error:
        raise SourceError(literal, f"in this query, {error}") from None
