"""Advice for a manifest that mixes Google's names with prometheus-operator's, or misspells one of them."""

from difflib import get_close_matches
from unicodedata import normalize

from monitoring.common.problems import Problem
from monitoring.kinds.base import Kind
from monitoring.kinds.registry import KINDS


def with_hint(kind: str, problem: Problem) -> Problem:
    advice = KINDS[kind].foreign_fields if kind in KINDS else {}
    hint = problem.cause.startswith("unknown field") and advice.get(str(problem.path[-1]))
    return Problem(problem.path, f"unknown field: {hint}", problem.reason) if hint else problem


def misspelt_kind(api_version: str, name: str) -> Kind | None:
    """Another project's group has kinds that promstage does not read, so only a very similar name is a misspelling."""
    group = api_version.rpartition("/")[0]
    kinds = {each.name.lower(): each for each in KINDS.values() if group and each.group == group}
    nearest = get_close_matches(normalize("NFKC", name).lower(), kinds, n=1, cutoff=0.88)
    return kinds[nearest[0]] if nearest else None
