"""Small operations on lists and on nested JSON values."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

K = TypeVar("K")
T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def value_at(node: Any, *path: str | int) -> Any:
    """None when a mapping on the way is missing, or is not a mapping."""
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return node


def without_nulls(node: Any) -> Any:
    """Helm writes null for a value that is not set, and the API server keeps it under a CRD with no schema."""
    if isinstance(node, dict):
        return {key: without_nulls(child) for key, child in node.items() if child is not None}
    return list(map(without_nulls, node)) if isinstance(node, list) else node
