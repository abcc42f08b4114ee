"""The keys of Secrets that a receiver names, and its settings for HTTP and TLS."""

from dataclasses import replace
from functools import partial
from typing import Any

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path
from monitoring.credentials.references import Content, SecretRef, SecretUse, SourceKind
from monitoring.kinds.coreos.tenancy import require_trust
from monitoring.kinds.routes.addresses import proxy_url, secret_url_fault, url
from monitoring.kinds.routes.fields import Conversion, Converter, Section, each_of, flag, list_of, map_of, one_of, text
from monitoring.scrape.http import authorization_scheme, tls_options
from monitoring.scrape.http_models import TLS_VERSIONS

_SELECTOR = Section({"name": text, "key": text, "optional": flag})


def _key(content: Content, kind: SourceKind, value: Any, at: Path, conversion: Conversion) -> SecretUse | None:
    """A selector with no name counts as absent. `optional` has no effect, as in prometheus-operator."""
    if not isinstance(value, dict):
        raise Invalid(at, f"must name the key of a {kind}; write {{name: NAME, key: KEY}}")
    selector = _SELECTOR(value, at, conversion)
    if "name" not in selector:
        return None
    ref = SecretRef(conversion.obj.namespace, selector["name"], selector.get("key", ""), kind)
    return SecretUse(ref.checked(at), at, content)


secret = partial(_key, "password", "Secret")


def secret_url(value: Any, at: Path, conversion: Conversion) -> SecretUse | None:
    use = secret(value, at, conversion)
    return use and replace(use, fault=partial(secret_url_fault, conversion))


def _secret_or_config_map(content: Content) -> Converter:
    def either(keys: Json, at: Path, _: Conversion) -> SecretUse | None:
        if len(keys) > 1:
            raise Invalid(at, "set only one of secret and configMap")
        return next(iter(keys.values()), None)

    fields = {"secret": partial(_key, content, "Secret"), "configMap": partial(_key, content, "ConfigMap")}
    return Section(fields, finish=either)


def _finish_tls(tls: Json, at: Path, _: Conversion) -> Json | None:
    tls_options("", False, tls.get("min_version", ""), tls.get("max_version", ""), at)
    if ("cert" in tls) != ("key" in tls):
        raise Invalid(at, "cert and keySecret go together; set both, or neither")
    if "key" in tls:
        tls["key"] = replace(tls["key"], certificate=tls["cert"].ref)
    return tls or None


TLS = Section(
    {
        **each_of(_secret_or_config_map("certificate"), "ca cert"),
        "keySecret": partial(_key, "key", "Secret"),
        "serverName": text,
        "insecureSkipVerify": flag,
        **each_of(one_of(*TLS_VERSIONS), "minVersion maxVersion"),
    },
    names={"keySecret": "key"},
    finish=_finish_tls,
)

_PROXY: dict[str, Converter] = {
    "proxyUrl": proxy_url,
    "noProxy": text,
    "proxyFromEnvironment": flag,
    "proxyConnectHeader": map_of(list_of(secret)),
}


def _check_proxy(settings: Json, at: Path, conversion: Conversion) -> Json:
    if settings.get("proxy_from_environment"):
        require_trust(conversion.obj, (*at, "proxyFromEnvironment"))
        if settings.keys() & {"proxy_url", "no_proxy"}:
            raise Invalid((*at, "proxyFromEnvironment"), "set either this, or proxyUrl and noProxy")
    elif "proxy_url" not in settings and settings.keys() & {"no_proxy", "proxy_connect_header"}:
        raise Invalid((*at, "proxyUrl"), "is required with noProxy or proxyConnectHeader; set it, or remove those")
    return settings


def _scheme(value: Any, at: Path, conversion: Conversion) -> str:
    return authorization_scheme(text(value, at, conversion) or "", at)


_OAUTH2 = Section(
    {
        "clientId": _secret_or_config_map("password"),
        "clientSecret": secret,
        "tokenUrl": url,
        "scopes": list_of(text),
        "endpointParams": map_of(text),
        "tlsConfig": TLS,
        **_PROXY,
    },
    required="clientId clientSecret tokenUrl",
    finish=_check_proxy,
)


def _finish_http(http: Json, at: Path, conversion: Conversion) -> Json | None:
    if len(http.keys() & {"authorization", "basic_auth", "oauth2", "bearer_token_secret"}) > 1:
        raise Invalid(at, "set only one of authorization, basicAuth, oauth2 and bearerTokenSecret")
    if "bearer_token_secret" in http:
        http["authorization"] = {"credentials": http.pop("bearer_token_secret")}
    return _check_proxy(http, at, conversion) or None


HTTP = Section(
    {
        "authorization": Section({"type": _scheme, "credentials": secret}, required="credentials"),
        "basicAuth": Section(each_of(secret, "username password")),
        "oauth2": _OAUTH2,
        "bearerTokenSecret": secret,
        "tlsConfig": TLS,
        **each_of(flag, "followRedirects enableHttp2"),
        **_PROXY,
        "proxyURL": proxy_url,  # The older spelling, which wins as in prometheus-operator.
    },
    finish=_finish_http,
)
