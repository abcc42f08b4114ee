"""Divides the 1 MiB of the Secret that holds copied keys among the monitors, and decides which keys are stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from monitoring.common.monitor import Monitor
from monitoring.common.problems import format_bytes
from monitoring.credentials.gather import Credentials, stored_size
from monitoring.credentials.references import SecretUser, namespace_of_copy
from monitoring.limits.fairness import IsTenant, Rejections, reject_until_it_fits
from monitoring.limits.sizes import STORED_LIMIT

Values = dict[str, bytes]


@dataclass(frozen=True, slots=True)
class _Claim:
    monitor: Monitor
    values: Values


@dataclass(frozen=True)
class _Demand:
    """The keys that one output needs copied: the OperatorConfig's own, and those of each monitor."""

    own: Values = field(default_factory=dict)
    claims: dict[str, _Claim] = field(default_factory=dict)


class SecretSpace:
    """The monitors of all outputs that share the Secret compete as one set, whichever output asks first."""

    def __init__(self) -> None:
        self._reserved: dict[str, int] = {}
        self._demands: dict[str, _Demand] = {}
        self._rejected: Rejections = {}
        self.is_tenant: IsTenant = bool

    @property
    def used(self) -> int:
        return sum(self._reserved.values())

    def claim(self, output: str, credentials: Credentials, users: Iterable[SecretUser]) -> None:
        """Replaces the output's demand. `users` are its monitors that are in the config if their keys fit."""
        values, claims = credentials.values, {}
        for user in users:
            keys = (use.ref.copied_key for use in user.secrets)
            if copied := {key: values[key] for key in keys if key in values}:
                claims[user.monitor.key] = _Claim(user.monitor, copied)
        self._demands[output] = _Demand(credentials.own, claims)
        self._divide()

    def rejected(self, output: str) -> Rejections:
        claims = self._demands.get(output, _Demand()).claims
        return {key: problem for key, problem in self._rejected.items() if key in claims}

    def with_keys(self, stored: Values, output: str, wanted: Values, read_by_others: Iterable[str]) -> Values:
        """Adds `wanted`, which is what `granted` gave for the output, and removes other keys until all fit.

        `read_by_others` are the keys of the other outputs' published configs, which may be older than their claims.
        Keys of rejected monitors and of older configs go first. Then go the keys that another output has replaced but
        still reads, and those that are larger than their claim. Keys within their reserved size go last.
        """
        new = stored | wanted
        if (excess := stored_size(new) - STORED_LIMIT) <= 0:
            return new
        elsewhere = self._demands.keys() - {output}
        claimed = {key for name in elsewhere for key in _values(self._demands[name], {})}
        granted = {key for name in elsewhere for key in self.granted(name)}
        own = {key for demand in self._demands.values() for key in demand.own}
        kept = granted | (set(read_by_others) - claimed)
        within_size = {key for key in granted & new.keys() if len(key) + len(new[key]) <= self._reserved[key]}
        others = new.keys() - wanted.keys()
        for keys in (others - kept, others - within_size - own, others - own, others):
            for key in self._largest_excess_first(keys & new.keys(), new):
                excess -= len(key) + len(new.pop(key))
                if excess <= 0:
                    return new
        return new

    def granted(self, output: str) -> Values:
        """The keys of this output for which the Secret has room."""
        return _values(self._demands[output], self._rejected)

    def _largest_excess_first(self, keys: Iterable[str], stored: Values) -> list[str]:
        """Sorts the keys by how much more their namespace has stored than is reserved for it."""
        over: Counter[str] = Counter()
        for key, value in stored.items():
            over[namespace_of_copy(key)] += len(key) + len(value)
        for key, size in self._reserved.items():
            over[namespace_of_copy(key)] -= size
        return sorted(keys, key=lambda key: (-over[namespace_of_copy(key)], key))

    def _divide(self) -> None:
        joint = _Demand()
        for demand in self._demands.values():
            joint.own.update(demand.own)
            for key, claim in demand.claims.items():
                other = joint.claims.get(key)
                joint.claims[key] = _Claim(claim.monitor, other.values | claim.values) if other else claim
        # Two outputs may have read one key at different times, so the larger value counts.
        sizes: dict[str, int] = {}
        for demand in self._demands.values():
            for key, value in _values(demand, {}).items():
                sizes[key] = max(sizes.get(key, 0), len(key) + len(value))

        def costs(group: tuple[_Claim, ...]) -> Iterator[int]:
            counted = set(joint.own)
            for claim in group:
                yield sum(sizes[key] for key in claim.values.keys() - counted)
                counted.update(claim.values)

        def excess(left_out: Rejections) -> int:
            self._reserved = {key: sizes[key] for key in _values(joint, left_out)}
            return self.used - STORED_LIMIT

        full = f"the Secret of the copied keys is full at {format_bytes(STORED_LIMIT)}"
        self._rejected = reject_until_it_fits(joint.claims.values(), costs, excess, full, self.is_tenant)


def refreshed(stored: Values, credentials: Credentials) -> Values:
    """Updates the stored keys and adds the OperatorConfig's, as far as they fit. It removes nothing."""

    def growth(key: str) -> int:
        return len(values[key]) - len(stored[key]) if key in stored else len(key) + len(values[key])

    values, own = credentials.values, credentials.own
    changed = [key for key, value in values.items() if (key in stored or key in own) and stored.get(key) != value]
    new, free = dict(stored), STORED_LIMIT - stored_size(stored)
    for key in sorted(changed, key=lambda key: (growth(key) > 0, key not in own, growth(key))):
        if growth(key) <= max(free, 0):
            new[key] = values[key]
            free -= growth(key)
    return new


def _values(demand: _Demand, left_out: Rejections) -> Values:
    kept = (claim for key, claim in demand.claims.items() if key not in left_out)
    return {key: value for claim in kept for key, value in claim.values.items()} | demand.own
