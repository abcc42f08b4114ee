"""Why a rule's query has no result."""

import aiohttp

NO_ANSWER = (aiohttp.ClientError, OSError)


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


def cause_of(error: Exception) -> str:
    """It leaves out the URL, which may hold a password."""
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it answers {error.status}"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return getattr(error, "strerror", None) or type(error).__name__
