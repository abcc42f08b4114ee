"""Why a rule's query has no result."""


class RuleError(Exception):
    """The store says that the query is wrong. `result` is the value of that label in the sidecar's metrics."""

    result = "failed"


class LimitError(RuleError):
    result = "refused"


class UnavailableError(RuleError):
    """The store cannot give a complete answer, which is not the rule's fault."""

    result = "unavailable"
    in_a_row = 0
    """How many times in a row this has happened to the rule while the store answered other queries."""
