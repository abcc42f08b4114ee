"""The Secret in which the user writes Alertmanager's config."""

from collections.abc import Mapping

from monitoring.common.problems import Invalid, Path, format_bytes, quote
from monitoring.credentials.gather import MAX_VALUE_BYTES, Forbidden, Secrets
from monitoring.credentials.references import ALERTMANAGER, SecretRef
from monitoring.outputs.alertmanager.keys import CONFIG_KEY, FILE_PREFIX
from monitoring.settings.rule_models import ManagedAlertmanager

FIELD: Path = ("managedAlertmanager", "configSecret")
_DEFAULT = (ALERTMANAGER, "alertmanager.yaml")
# The operator's Secret holds two versions within 1 MiB, under keys that are longer than the user's.
_MAX_TOTAL_BYTES = 384 * 2**10
_MAX_NAME_LENGTH = 200


def config_ref(spec: ManagedAlertmanager, namespace: str) -> SecretRef:
    name, key = (spec.config_secret.name, spec.config_secret.key) if spec.config_secret else _DEFAULT
    return SecretRef(namespace, name, key)


def read_config(ref: SecretRef, secrets: Secrets) -> bytes | None:
    """None when the Secret does not exist."""
    data = _data(ref, secrets)
    return None if data is None else _value(ref, data, ref.key)


def read_config_and_files(ref: SecretRef, secrets: Secrets) -> dict[str, bytes] | None:
    """Every key of the Secret, under the names that the sidecar reads. None when the Secret does not exist."""
    data = _data(ref, secrets)
    if data is None:
        return None
    content = {CONFIG_KEY if key == ref.key else FILE_PREFIX + key: _value(ref, data, key) for key in data}
    if max(map(len, data)) > _MAX_NAME_LENGTH:
        raise Invalid(FIELD, f"a key of {ref.source} has a name of over {_MAX_NAME_LENGTH} characters; rename it")
    if sum(len(key) + len(value) for key, value in content.items()) > _MAX_TOTAL_BYTES:
        raise Invalid(FIELD, f"{ref.source} is larger than {format_bytes(_MAX_TOTAL_BYTES)}; remove some of its keys")
    return content


def _data(ref: SecretRef, secrets: Secrets) -> Mapping[str, bytes] | None:
    data = secrets[ref.source]
    if isinstance(data, Forbidden):
        raise Invalid(FIELD, f"the operator may not read {ref.source}; add it to the chart's secretAccess.named")
    if data is not None and ref.key not in data:
        raise Invalid(FIELD, f"{ref.source} has no key {quote(ref.key)}; add it, or correct the key here")
    return data


def _value(ref: SecretRef, data: Mapping[str, bytes], key: str) -> bytes:
    if len(data[key]) > MAX_VALUE_BYTES:
        limit = format_bytes(MAX_VALUE_BYTES)
        raise Invalid(FIELD, f"the key {quote(key)} of {ref.source} is larger than {limit}; shorten it")
    return data[key]
