"""The config of Google's Alertmanager, copied from the Secret that the user wrote."""

from functools import lru_cache

from monitoring.common.problems import Invalid
from monitoring.credentials.gather import Secrets
from monitoring.credentials.references import ALERTMANAGER, SecretRef
from monitoring.outputs.alertmanager.keys import CONFIG_KEY, DISCARD_ALL
from monitoring.outputs.alertmanager.source import FIELD, config_ref, read_config
from monitoring.outputs.base import GeneratedSecret
from monitoring.outputs.rules.settings import RuleSettings


def alertmanager_secrets(settings: RuleSettings) -> tuple[GeneratedSecret, ...]:
    """Empty with a stock collector, where the output `alertmanager` writes the Secret."""
    spec, context = settings.config.managed_alertmanager, settings.context
    ref = config_ref(spec, context.options.public_namespace)

    def content(secrets: Secrets) -> dict[str, bytes] | None:
        config = read_config(ref, secrets)
        return None if config is None else {CONFIG_KEY: _checked(config, ref, spec.external_url)}

    return (GeneratedSecret(ALERTMANAGER, ref.source, content, {CONFIG_KEY: DISCARD_ALL}),) if context.is_google else ()


@lru_cache(maxsize=1)
def _checked(config: bytes, ref: SecretRef, external_url: str) -> bytes:
    """Google's Alertmanager reads `external_url` from its config. No message quotes the config."""
    import yaml  # The operator needs it for nothing else.
    from yaml.representer import SafeRepresenter

    try:
        # Nodes keep each value's spelling, which PyYAML and Go would resolve differently.
        root = yaml.compose(config, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Invalid(FIELD, f"{ref.source} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    sections = {str(key.value): (key, value) for key, value in root.value} if isinstance(root, yaml.MappingNode) else {}
    if root is None or "route" not in sections:
        raise Invalid(FIELD, f"the config in {ref.source} has no route; add one that names a receiver")
    if not external_url and "google_cloud" not in sections:
        return config
    sections.pop("google_cloud", None)
    added = SafeRepresenter().represent_data({"google_cloud": {"external_url": external_url}} if external_url else {})
    root.value = [*sections.values(), *added.value]
    return str(yaml.serialize(root, allow_unicode=True)).encode()
