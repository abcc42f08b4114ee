"""Sizes and durations on a command line."""

from argparse import ArgumentTypeError

from monitoring.common import sizes
from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid


def byte_size(text: str) -> int:
    try:
        return sizes.byte_size(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def duration_seconds(text: str) -> float:
    try:
        return milliseconds(text) / 1000
    except Invalid as invalid:
        raise ArgumentTypeError(invalid.problem.cause) from None
