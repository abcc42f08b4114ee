"""The config of the Alertmanager that runs beside the evaluator, copied from the Secret that the user wrote."""

from functools import lru_cache

from monitoring.common.problems import Invalid, Path, format_bytes, quote
from monitoring.credentials.gather import MAX_VALUE_BYTES, Forbidden, Secrets
from monitoring.credentials.references import ALERTMANAGER, SecretRef
from monitoring.outputs.base import GeneratedSecret
from monitoring.outputs.rules.settings import RuleSettings

_AT: Path = ("managedAlertmanager", "configSecret")
_KEY = "config.yaml"
_DEFAULT_SOURCE = (ALERTMANAGER, "alertmanager.yaml")
_DISCARD_ALL = b"receivers:\n- name: noop\nroute:\n  receiver: noop\n"


def alertmanager_secret(settings: RuleSettings) -> GeneratedSecret:
    spec, context = settings.config.managed_alertmanager, settings.context
    name, key = (spec.config_secret.name, spec.config_secret.key) if spec.config_secret else _DEFAULT_SOURCE
    ref = SecretRef(context.options.public_namespace, name, key)
    external_url = spec.external_url if context.is_google else None

    def content(secrets: Secrets) -> dict[str, bytes] | None:
        config = _source(ref, secrets)
        return None if config is None else {_KEY: _checked(config, ref, external_url)}

    return GeneratedSecret(ALERTMANAGER, ref.source, content, {_KEY: _DISCARD_ALL})


def _source(ref: SecretRef, secrets: Secrets) -> bytes | None:
    data = secrets[ref.source]
    if isinstance(data, Forbidden):
        raise Invalid(_AT, f"the operator may not read {ref.source}; add it to the chart's secretAccess.named")
    if data is None:
        return None
    if ref.key not in data:
        raise Invalid(_AT, f"{ref.source} has no key {quote(ref.key)}; add it, or correct the key here")
    if len(data[ref.key]) > MAX_VALUE_BYTES:
        raise Invalid(_AT, f"the config in {ref.source} is larger than {format_bytes(MAX_VALUE_BYTES)}; shorten it")
    return data[ref.key]


@lru_cache(maxsize=1)
def _checked(config: bytes, ref: SecretRef, external_url: str | None) -> bytes:
    """`external_url` is for Google's Alertmanager, which reads it from its config. No message quotes the config."""
    import yaml  # The operator needs it for nothing else.
    from yaml.representer import SafeRepresenter

    try:
        # Nodes keep each value's spelling, which PyYAML and Go would resolve differently.
        root = yaml.compose(config, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Invalid(_AT, f"{ref.source} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    sections = {str(key.value): (key, value) for key, value in root.value} if isinstance(root, yaml.MappingNode) else {}
    if root is None or "route" not in sections:
        raise Invalid(_AT, f"the config in {ref.source} has no route; add one that names a receiver")
    if external_url is None or (not external_url and "google_cloud" not in sections):
        return config
    sections.pop("google_cloud", None)
    added = SafeRepresenter().represent_data({"google_cloud": {"external_url": external_url}} if external_url else {})
    root.value = [*sections.values(), *added.value]
    return str(yaml.serialize(root, allow_unicode=True)).encode()
