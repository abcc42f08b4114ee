"""Sizes as Kubernetes writes them, and the size of an ordinary series or alert."""

import re

# Costs are estimated for a series of this size, and the sidecars scale them to the real size.
LABEL_VALUE_BYTES = 128
LABELS_OF_A_SERIES = 20


def byte_size(text: str) -> int:
    """Raises `ValueError`."""
    quantity = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d\d?)?)([kKMGTP]?)(i?)", text)
    if not quantity:
        raise ValueError(f"{text!r} is not a size, like 512Mi or 10G")
    number, prefix, is_binary = quantity.groups()
    return int(float(number) * (1024 if is_binary else 1000) ** " KMGTP".index(prefix.upper()))
