"""The Secrets that one output's monitors and the OperatorConfig name, and the checks of their values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from monitoring.build.render import references_of, render_monitor
from monitoring.common.monitor import Monitor
from monitoring.credentials.gather import Checked, Credentials, Secrets, check, gather
from monitoring.credentials.quotas import over_namespace_quota, over_total_quota
from monitoring.credentials.references import SecretUse, SecretUser, Source
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Output
from monitoring.outputs.context import RenderContext


@dataclass(frozen=True, eq=False)
class SecretRequest:
    """`users` are the monitors within the quotas of Secrets, and `over_quota` rejects the others."""

    own: tuple[SecretUse, ...] = ()
    users: tuple[SecretUser, ...] = ()
    over_quota: Rejections = field(default_factory=dict)

    def uses(self) -> Iterator[SecretUse]:
        yield from self.own
        yield from (use for user in self.users for use in user.secrets)

    @cached_property
    def names(self) -> frozenset[Source]:
        return frozenset(use.ref.source for use in self.uses())


class _LastCheck(NamedTuple):
    secrets: list[object]
    result: Checked


class ReferenceCache:
    """Only a monitor that changes is read again, and only one whose Secrets change is checked again.

    `read` and `check` yield after each monitor, so that the caller can run other tasks.
    """

    def __init__(self) -> None:
        self.request = SecretRequest()
        self.credentials = Credentials()
        self._users: dict[str, SecretUser] = {}
        self._waiting: dict[str, Monitor | None] = {}
        self._context: RenderContext | None = None
        self._is_stale = False
        self._has_jobs: dict[str, bool] = {}
        self._checks: dict[SecretUser, _LastCheck] = {}
        self._checked: tuple[SecretRequest, Secrets] | None = None

    def update(self, changes: Mapping[str, Monitor | None]) -> None:
        self._waiting.update(changes)

    def read(self, output: Output, monitors: Mapping[str, Monitor]) -> Iterator[None]:
        """Brings `request` up to date."""
        if output.context != self._context:
            self._waiting.update(monitors)
            self._context = output.context
        while self._waiting:
            key, monitor = self._waiting.popitem()
            self._is_stale |= self._users.pop(key, None) is not None
            self._has_jobs.pop(key, None)
            if monitor and (uses := _copied_uses(monitor, output)):
                self._users[key] = SecretUser(monitor, uses)
                self._is_stale = True
            yield
        self._waiting = {}  # An emptied dictionary keeps its memory.
        if self._is_stale or output.own_secrets != self.request.own:
            yield from self._apply_quotas(output)
            self._is_stale = False

    def check(self, secrets: Secrets) -> Iterator[None]:
        """Brings `credentials` up to date with the values that were read for `request`."""
        request, checks = self.request, {}
        if self._checked and self._checked[0] is request and self._checked[1] is secrets:
            return
        for user in request.users:
            read: list[object] = [secrets[use.ref.source] for use in user.secrets]
            last = self._checks.get(user)
            checks[user] = last if last and last.secrets == read else _LastCheck(read, check(user, secrets))
            yield
        found = gather(request.own, [last.result for last in checks.values()], secrets)
        self.credentials = replace(found, rejected=found.rejected | request.over_quota)
        self._checks, self._checked = checks, (request, secrets)

    def _apply_quotas(self, output: Output) -> Iterator[None]:
        rejected = over_namespace_quota(self._users.values(), output.context.options.max_namespace_secrets)
        users = {key: user for key, user in self._users.items() if key not in rejected}
        if over_total_quota(users.values(), output.context.is_tenant):
            # Only then are monitors rendered here: an invalid or empty monitor must not displace another.
            for key, user in users.items():
                if key not in self._has_jobs:
                    self._has_jobs[key] = render_monitor(user.monitor, output.context).is_in_use
                    yield
            users = {key: user for key, user in users.items() if self._has_jobs[key]}
            rejected |= over_total_quota(users.values(), output.context.is_tenant)
        within = tuple(user for key, user in users.items() if key not in rejected)
        self.request = SecretRequest(output.own_secrets, within, rejected)


def _copied_uses(monitor: Monitor, output: Output) -> tuple[SecretUse, ...]:
    """A collector that reads Secrets from the API server itself still needs copies of the keys of ConfigMaps."""
    uses = references_of(monitor, output.context)
    return uses if output.context.copies_secrets else tuple(use for use in uses if use.ref.kind == "ConfigMap")
