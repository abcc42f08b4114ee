"""Authentication, TLS and proxy settings of a scrape or an export, as Prometheus's config spells them."""

from collections.abc import Callable
from dataclasses import dataclass

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import NODE_NAME, check_keys, check_one_of, check_url
from monitoring.credentials.references import Content, SecretRef, SecretUse
from monitoring.scrape.http_models import TLS_VERSIONS, Authorization, BasicAuth, HttpClient, OAuth2, SecretSource, Tls
from monitoring.scrape.notes import Notes


@dataclass(frozen=True)
class HttpSettings:
    """Renders an HTTP client's settings. Its Secrets must be in `namespace`, unless that is empty."""

    namespace: str
    secret_field: Callable[[str, SecretRef], Json]
    notes: Notes

    def of(self, client: HttpClient, at: Path) -> Json:
        if sum(way is not None for way in (client.authorization, client.basic_auth, client.oauth2)) > 1:
            raise Invalid(at, "set only one of authorization, basicAuth and oauth2")
        return non_empty(
            authorization=client.authorization and self._authorization(client.authorization, (*at, "authorization")),
            basic_auth=client.basic_auth and self._basic_auth(client.basic_auth, (*at, "basicAuth")),
            oauth2=client.oauth2 and self._oauth2(client.oauth2, (*at, "oauth2")),
            tls_config=client.tls and self._tls(client.tls, (*at, "tls")),
            proxy_url=checked_proxy_url(client.proxy_url, at),
        )

    def _authorization(self, authorization: Authorization, at: Path) -> Json:
        scheme = authorization_scheme(authorization.type, (*at, "type"))
        return {"type": scheme, **self._secret("credentials", authorization.credentials, (*at, "credentials"))}

    def _basic_auth(self, basic: BasicAuth, at: Path) -> Json:
        return {"username": basic.username, **self._secret("password", basic.password, (*at, "password"))}

    def _oauth2(self, oauth2: OAuth2, at: Path) -> Json:
        for field, value in (("clientID", oauth2.client_id), ("tokenURL", oauth2.token_url)):
            if not value:
                raise Invalid((*at, field), "is required")
        check_keys(oauth2.endpoint_params, (*at, "endpointParams"))
        return non_empty(
            client_id=oauth2.client_id,
            **self._secret("client_secret", oauth2.client_secret, (*at, "clientSecret")),
            token_url=oauth2.token_url,
            scopes=oauth2.scopes,
            endpoint_params=oauth2.endpoint_params,
            tls_config=oauth2.tls_config and self._tls(oauth2.tls_config, (*at, "tlsConfig")),
            proxy_url=checked_proxy_url(oauth2.proxy_url, at),
        )

    def _tls(self, tls: Tls, at: Path) -> Json:
        options = tls_options(tls.server_name, tls.insecure_skip_verify, tls.min_version, tls.max_version, at)
        certificate = self._ref(tls.cert, (*at, "cert"))
        if bool(certificate) != bool(self._ref(tls.key, (*at, "key"))) or bool(tls.cert) != bool(tls.key):
            raise Invalid(at, "cert and key go together; set both, or neither")
        return non_empty(
            **self._secret("ca", tls.ca, (*at, "ca"), "certificate"),
            **self._secret("cert", tls.cert, (*at, "cert"), "certificate"),
            **self._secret("key", tls.key, (*at, "key"), "key", certificate),
            **options,
        )

    def _secret(
        self, name: str, source: SecretSource | None, at: Path, content: Content = "text", pair: SecretRef | None = None
    ) -> Json:
        ref = self._ref(source, at)
        if not ref:
            return {}
        self.notes.secrets.append(SecretUse(ref, (*at, "secret"), content, pair))
        return self.secret_field(name, ref)

    def _ref(self, source: SecretSource | None, at: Path) -> SecretRef | None:
        secret = source.secret if source else None
        if not secret:
            return None
        if self.namespace and secret.namespace not in ("", self.namespace):
            cause = f"only Secrets of {self.namespace} can be read from here; put the Secret there, and leave this out"
            raise Invalid((*at, "secret", "namespace"), cause)
        namespace = secret.namespace or self.namespace or "default"
        return SecretRef(namespace, secret.name, secret.key).checked((*at, "secret"))


def authorization_scheme(text: str, at: Path) -> str:
    scheme = text.strip() or "Bearer"
    if not (scheme.isascii() and scheme.isprintable()) or NODE_NAME in scheme:
        raise Invalid(at, f"{quote(scheme)} cannot begin a header; use a word such as Bearer")
    if scheme.lower() == "basic":
        raise Invalid(at, "Prometheus refuses the type basic here; use basicAuth")
    return scheme


def tls_options(server_name: str, skips_verify: bool, oldest: str, newest: str, at: Path) -> Json:
    for field, version in non_empty(minVersion=oldest, maxVersion=newest).items():
        check_one_of(version, TLS_VERSIONS, (*at, field))
    if newest and oldest > newest:
        raise Invalid((*at, "minVersion"), f"{oldest} is above maxVersion {newest}; swap them")
    return non_empty(server_name=server_name, insecure_skip_verify=skips_verify, min_version=oldest, max_version=newest)


def checked_proxy_url(url: str, at: Path) -> str:
    if "@" in url:
        raise Invalid((*at, "proxyUrl"), "may not hold a user or password; remove the part up to the @")
    return url and check_url(url, (*at, "proxyUrl"), ("http", "https", "socks5", "socks5h"))
