"""An entry of `rules.alerting.alertmanagers`, checked, and with its credentials as files."""

from dataclasses import dataclass

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL, check_one_of, check_url
from monitoring.credentials.references import ObjectName, SecretRef, SecretUse
from monitoring.scrape.http import tls_options
from monitoring.settings import rule_models


@dataclass(frozen=True)
class CheckedAlertmanager:
    """An Alertmanager that receives the alerts. `http` has its `authorization` and `tls_config`."""

    spec: rule_models.Alertmanager
    at: Path
    http: Json
    secrets: tuple[SecretUse, ...]

    @property
    def service(self) -> ObjectName:
        return ObjectName(self.spec.namespace, self.spec.name)


def checked_alertmanager(spec: rule_models.Alertmanager, index: int, namespace: str) -> CheckedAlertmanager:
    """`namespace` is the one that holds its Secrets and ConfigMaps."""
    at: Path = ("rules", "alerting", "alertmanagers", index)
    _check(spec, at)
    files = {
        **(_token(spec.authorization, namespace, (*at, "authorization")) if spec.authorization else {}),
        **(_tls_files(spec.tls, namespace, (*at, "tls")) if spec.tls else {}),
    }
    paths = {name: use.ref.file for name, use in files.items()}
    token = paths.pop("credentials_file", "")
    authorization = spec.authorization and non_empty(type=spec.authorization.type, credentials_file=token)
    tls = spec.tls and {**paths, **_tls_settings(spec.tls, (*at, "tls"))}
    return CheckedAlertmanager(spec, at, non_empty(authorization=authorization, tls_config=tls), tuple(files.values()))


def _check(spec: rule_models.Alertmanager, at: Path) -> None:
    if not DNS_LABEL.fullmatch(spec.namespace):
        raise Invalid((*at, "namespace"), f"no namespace can have the name {quote(spec.namespace)}; check the spelling")
    check_one_of(spec.scheme or "http", ("http", "https"), (*at, "scheme"))
    check_one_of(spec.api_version or "v2", ("v1", "v2"), (*at, "apiVersion"))
    if isinstance(spec.port, int) and not 0 <= spec.port < 2**16:
        raise Invalid((*at, "port"), f"{spec.port} is not a port; use a number up to 65535, or a name")
    milliseconds(spec.timeout or "0", (*at, "timeout"))
    check_url(f"http://host/{spec.path_prefix}", (*at, "pathPrefix"))


def _token(authorization: rule_models.AlertmanagerAuthorization, namespace: str, at: Path) -> dict[str, SecretUse]:
    if authorization.type.strip().lower() == "basic":
        raise Invalid((*at, "type"), "the evaluator refuses the type basic; use a token")
    ref = _ref(authorization.credentials, namespace, (*at, "credentials"))
    return {"credentials_file": SecretUse(ref, (*at, "credentials"))} if ref else {}


def _tls_files(tls: rule_models.AlertmanagerTls, namespace: str, at: Path) -> dict[str, SecretUse]:
    authority, certificate = _ref(tls.ca, namespace, (*at, "ca")), _ref(tls.cert, namespace, (*at, "cert"))
    key = _ref(tls.key_secret, namespace, (*at, "keySecret"))
    if bool(certificate) != bool(key):
        raise Invalid(at, "cert and keySecret go together; set both, or neither")
    return non_empty(
        ca_file=authority and SecretUse(authority, (*at, "ca"), "certificate"),
        cert_file=certificate and SecretUse(certificate, (*at, "cert"), "certificate"),
        key_file=key and SecretUse(key, (*at, "keySecret"), "key", certificate),
    )


def _tls_settings(tls: rule_models.AlertmanagerTls, at: Path) -> Json:
    return tls_options(tls.server_name, tls.insecure_skip_verify, tls.min_version, tls.max_version, at)


def _ref(
    source: rule_models.SecretOrConfigMap | rule_models.LocalKey | None, namespace: str, at: Path
) -> SecretRef | None:
    if isinstance(source, rule_models.SecretOrConfigMap):
        if source.config_map:
            return SecretRef(namespace, source.config_map.name, source.config_map.key, "ConfigMap").checked(at)
        source = source.secret
    return SecretRef(namespace, source.name, source.key).checked(at) if source else None
