"""Sizes and durations on a command line."""

import re
from argparse import ArgumentTypeError

from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid


def byte_size(text: str) -> int:
    quantity = re.fullmatch(r"([\d.]+(?:e\+?\d+)?)([kKMGTP]?)(i?)", text)
    if not quantity:
        raise ArgumentTypeError(f"{text!r} is not a size, like 512Mi or 10G")
    number, prefix, is_binary = quantity.groups()
    return int(float(number) * (1024 if is_binary else 1000) ** " KMGTP".index(prefix.upper()))


def duration_seconds(text: str) -> float:
    try:
        return milliseconds(text) / 1000
    except Invalid as invalid:
        raise ArgumentTypeError(invalid.problem.cause) from None
