"""Collects the Secret keys to copy, and rejects each monitor that names a key which cannot be copied."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from monitoring.common.problems import Invalid, Problem, format_bytes, quote
from monitoring.credentials.references import SecretRef, SecretUse, SecretUser, Source
from monitoring.limits.fairness import Rejections
from monitoring.limits.sizes import STORED_LIMIT

MAX_VALUE_BYTES = 64 * 2**10


@dataclass(frozen=True)
class Forbidden:
    """A Secret that the operator may not read, with the API server's refusal."""

    refusal: str


Secrets = Mapping[Source, Mapping[str, bytes] | Forbidden | None]


@dataclass(frozen=True, slots=True)
class Checked:
    """The values of one monitor's keys, by the names of their copies, or why the monitor is rejected."""

    monitor_key: str
    values: dict[str, bytes]
    problem: Problem | None = None


@dataclass(frozen=True)
class Credentials:
    """`own` is the part of `values` that the OperatorConfig names, and `problem` is the first fault in that part."""

    values: dict[str, bytes] = field(default_factory=dict)
    own: dict[str, bytes] = field(default_factory=dict)
    rejected: Rejections = field(default_factory=dict)
    problem: Problem | None = None

    @cached_property
    def monitors_size(self) -> int:
        return stored_size(self.values) - stored_size(self.own)


def stored_size(values: Mapping[str, bytes]) -> int:
    """Kubernetes limits the values alone, but etcd refuses an object whose key names make it much larger."""
    return sum(len(key) + len(value) for key, value in values.items())


def check(user: SecretUser, secrets: Secrets) -> Checked:
    try:
        return Checked(user.monitor.key, {use.ref.copied_key: _value(use, secrets) for use in user.secrets})
    except Invalid as invalid:
        return Checked(user.monitor.key, {}, invalid.problem)


def gather(own: Iterable[SecretUse], monitors: Collection[Checked], secrets: Secrets) -> Credentials:
    own_values, problem = {}, None
    for use in own:
        try:
            own_values[use.ref.copied_key] = _value(use, secrets)
        except Invalid as invalid:
            problem = problem or invalid.problem
    if stored_size(own_values) > STORED_LIMIT:
        cause = f"the keys that the OperatorConfig names are over {format_bytes(STORED_LIMIT)} together; name fewer"
        problem = problem or Problem((), cause, "SecretInvalid")
    values = {key: value for each in monitors for key, value in each.values.items()}
    rejected = {each.monitor_key: each.problem for each in monitors if each.problem}
    return Credentials(values | own_values, own_values, rejected, problem)


def _value(use: SecretUse, secrets: Secrets) -> bytes:
    ref, data = use.ref, secrets[use.ref.source]
    if isinstance(data, Forbidden):
        who = "an admin of that namespace must grant it (the role edit cannot)"
        cause = f"the operator may not read {ref.source}; {who}: {_grant_command(ref, data.refusal)}"
        raise Invalid(use.path, cause, "SecretForbidden")
    if data is None:
        what = "secret generic" if ref.kind == "Secret" else "configmap"
        create = f"kubectl -n {ref.namespace} create {what} {ref.name} --from-file={ref.key}=FILE"
        raise Invalid(use.path, f"{ref.source} does not exist; create it: {create}", "SecretNotFound")
    if ref.key not in data:
        has = ", ".join(sorted(data))[:200] or "none"
        cause = f"{ref.source} has no key {quote(ref.key)} (it has: {has}); add it: {_set_command(ref)}"
        raise Invalid(use.path, cause, "SecretNotFound")
    if fault := _fault(use, data[ref.key], secrets):
        cause = f"the key {quote(ref.key)} of {ref.source} {fault}; replace it: {_set_command(ref)}"
        raise Invalid(use.path, cause, "SecretInvalid")
    return data[ref.key]


def _fault(use: SecretUse, value: bytes, secrets: Secrets) -> str:
    if len(value) > MAX_VALUE_BYTES:
        return f"is larger than {format_bytes(MAX_VALUE_BYTES)}"
    if use.fault:
        return use.fault(value.decode(errors="replace").strip())
    if use.content == "text":
        return ""
    if use.content in ("password", "token"):
        return _credential_fault(use, value)
    from monitoring.credentials import pem  # It loads OpenSSL, which only clusters with TLS Secrets need.

    if use.certificate:
        return pem.key_fault(value, _value(SecretUse(use.certificate, use.path, "certificate"), secrets))
    return pem.certificate_fault(value)


def _credential_fault(use: SecretUse, value: bytes) -> str:
    words = value.decode(errors="replace").split()
    if not words:
        return "is empty"
    if use.content == "token" and len(words) > 1:
        return "has a space or a line break inside the token, and the collector would send only the part before it"
    return ""


def _set_command(ref: SecretRef) -> str:
    if ref.kind == "ConfigMap":
        patch = f"kubectl create configmap {ref.name} --from-file={ref.key}=FILE --dry-run=client -o json"
        return f'kubectl -n {ref.namespace} patch configmap {ref.name} -p "$({patch})"'
    patch = f'{{"data":{{"{ref.key}":"\'"$(base64 <FILE | tr -d \'\\n\')"\'"}}}}'
    return f"kubectl -n {ref.namespace} patch secret {ref.name} -p '{patch}'"


def _grant_command(ref: SecretRef, refusal: str) -> str:
    user = match[1] if (match := re.search(r'User "([-\w:.@]+)"', refusal)) else "OPERATOR"
    kubectl = f"kubectl -n {ref.namespace} create"
    role = f"promstage-{ref.name}" if ref.kind == "Secret" else f"promstage:configmap:{ref.name}"
    return (
        f"{kubectl} role {role} --verb=get,list,watch --resource={ref.kind.lower()}s --resource-name={ref.name}"
        f" && {kubectl} rolebinding {role} --role={role} --user={user}"
    )
