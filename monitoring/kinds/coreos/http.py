"""Authentication, TLS and proxy settings of prometheus-operator's kinds, in Prometheus's format."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_url
from monitoring.credentials.references import Content, SecretRef, SecretUse
from monitoring.kinds.coreos import models
from monitoring.kinds.coreos.spec import choice
from monitoring.kinds.coreos.tenancy import require_trust
from monitoring.node.index import HEADER_NAME, HEADER_VALUE
from monitoring.outputs.formats.base import CollectorFormat
from monitoring.outputs.formats.otel.formats import OtelWithAllocator
from monitoring.outputs.job_index import ClientIdFile
from monitoring.scrape.discovery import SERVICE_ACCOUNT
from monitoring.scrape.http import authorization_scheme, checked_proxy_url, tls_options
from monitoring.scrape.http_models import TLS_VERSIONS
from monitoring.scrape.notes import Notes

_CLIENT_FIELDS = frozenset(models.HttpClient.model_fields)
_Key = models.KeySelector | models.SecretOrConfigMap | None


@dataclass(frozen=True)
class Http:
    monitor: Monitor
    collector: CollectorFormat
    notes: Notes

    def client(self, client: models.HttpClient, at: Path) -> Json:
        if client.model_fields_set.isdisjoint(_CLIENT_FIELDS):
            return {}
        ways = non_empty(
            authorization=client.authorization and self._authorization(client.authorization, (*at, "authorization")),
            basicAuth=client.basic_auth and self._basic_auth(client.basic_auth, (*at, "basicAuth")),
            oauth2=client.oauth2 and self._oauth2(client.oauth2, (*at, "oauth2")),
            bearerTokenSecret=self._key("credentials", client.bearer_token_secret, (*at, "bearerTokenSecret")),
            bearerTokenFile=self._file("credentials", client.bearer_token_file, "token", (*at, "bearerTokenFile")),
        )
        if len(ways) > 1:
            raise Invalid(at, f"set only one of {' and '.join(ways)}")
        names = {"basicAuth": "basic_auth", "oauth2": "oauth2"}
        settings = {names.get(field, "authorization"): value for field, value in ways.items()}
        settings |= non_empty(tls_config=client.tls_config and self._tls(client.tls_config, (*at, "tlsConfig")))
        switches = {"follow_redirects": client.follow_redirects, "enable_http2": client.enable_http2}
        return settings | {name: False for name, value in switches.items() if value is False}

    def proxy(self, proxy: models.Proxy, at: Path) -> Json:
        url = proxy.proxy_url
        if proxy.proxy_connect_header and not (url or proxy.proxy_from_environment):
            raise Invalid((*at, "proxyConnectHeader"), "has no effect without proxyUrl; set both, or neither")
        if proxy.proxy_from_environment:
            require_trust(self.monitor, (*at, "proxyFromEnvironment"))
            if url or proxy.no_proxy:
                raise Invalid((*at, "proxyFromEnvironment"), "set either this, or proxyUrl and noProxy")
        if proxy.no_proxy and not url:
            raise Invalid((*at, "noProxy"), "has no effect without proxyUrl; set both, or neither")
        return non_empty(
            proxy_url=checked_proxy_url(url, at),
            no_proxy=proxy.no_proxy,
            proxy_from_environment=proxy.proxy_from_environment,
            proxy_connect_header=self._connect_headers(proxy.proxy_connect_header or {}, (*at, "proxyConnectHeader")),
        )

    def _connect_headers(self, headers: Mapping[str, Sequence[models.KeySelector]], at: Path) -> Json:
        """Prometheus cannot read these values from files, so the sidecar replaces each path by the content."""
        if headers and not self._has_own_sidecar:
            raise Invalid(at, "this cluster's collectors cannot read it from a key; remove it", "Unsupported")
        files = defaultdict(list)
        for name, keys in headers.items():
            if not re.fullmatch(HEADER_NAME, name, re.ASCII):
                raise Invalid(at, f"{quote(name)} is not a header's name; use letters, digits, - and _")
            for index, key in enumerate(keys):
                ref = SecretRef(self.monitor.namespace, key.name, key.key).checked((*at, name, index))
                self.notes.secrets.append(SecretUse(ref, (*at, name, index), fault=_header_fault))
                files[name].append(ref.file)
        return dict(files)

    @property
    def _has_own_sidecar(self) -> bool:
        return self.collector.has_sidecar and not isinstance(self.collector, OtelWithAllocator)

    def _authorization(self, authorization: models.Authorization, at: Path) -> Json:
        scheme = authorization_scheme(authorization.type, (*at, "type"))
        return {"type": scheme, **self._key("credentials", authorization.credentials, (*at, "credentials"))}

    def _basic_auth(self, basic: models.BasicAuth, at: Path) -> Json:
        username = self._key("username", basic.username, (*at, "username"))
        return username | self._key("password", basic.password, (*at, "password"))

    def _oauth2(self, oauth2: models.OAuth2, at: Path) -> Json:
        check_keys(oauth2.endpoint_params or (), (*at, "endpointParams"))
        return non_empty(
            client_id=self._client_id(oauth2.client_id, (*at, "clientId")),
            **self._key("client_secret", oauth2.client_secret, (*at, "clientSecret")),
            token_url=check_url(oauth2.token_url, (*at, "tokenUrl")),
            scopes=list(oauth2.scopes),
            endpoint_params=oauth2.endpoint_params,
            tls_config=oauth2.tls_config and self._tls(oauth2.tls_config, (*at, "tlsConfig")),
            **self.proxy(oauth2, at),
        )

    def _client_id(self, source: models.SecretOrConfigMap, at: Path) -> str:
        """Prometheus cannot read a client ID from a file, so the sidecar writes it into a job's own `oauth2`."""
        ref = self._ref(source, at)
        if not ref:
            raise Invalid(at, "is empty; name the key of a Secret or a ConfigMap")
        if any(str(part).endswith("SDConfigs") for part in at):
            raise Invalid(at, "a discovery cannot use oauth2; use authorization or basicAuth", "Unsupported")
        if not self._has_own_sidecar:
            cause = "this cluster's collectors cannot read it from a key; use a PodMonitoring, whose clientID is text"
            raise Invalid(at, cause, "Unsupported")
        self.notes.secrets.append(SecretUse(ref, at, "token"))
        return ClientIdFile(ref.file)

    def _tls(self, tls: models.Tls, at: Path) -> Json:
        oldest = choice(tls.min_version, TLS_VERSIONS, (*at, "minVersion"))
        newest = choice(tls.max_version, TLS_VERSIONS, (*at, "maxVersion"))
        options = tls_options(tls.server_name, tls.insecure_skip_verify, oldest, newest, at)
        self._file("cert", tls.cert_file, "", (*at, "certFile"))
        self._file("key", tls.key_file, "", (*at, "keyFile"))
        if tls.ca_file and self._ref(tls.ca, (*at, "ca")):
            raise Invalid(at, "set only one of ca and caFile")
        certificate = self._ref(tls.cert, (*at, "cert"))
        if bool(certificate) != bool(self._ref(tls.key_secret, (*at, "keySecret"))):
            raise Invalid(at, "cert and keySecret go together; set both, or neither")
        return non_empty(
            **self._file("ca", tls.ca_file, "ca.crt", (*at, "caFile")),
            **self._key("ca", tls.ca, (*at, "ca"), "certificate"),
            **self._key("cert", tls.cert, (*at, "cert"), "certificate"),
            **self._key("key", tls.key_secret, (*at, "keySecret"), "key", certificate),
            **options,
        )

    def _file(self, name: str, path: str, allowed: str, at: Path) -> Json:
        """`allowed` is the one file of the service account that this field may name."""
        if not path:
            return {}
        own = f"{SERVICE_ACCOUNT}/{allowed}"
        if not allowed or path not in (own, own.removeprefix("/var")):
            only = f"only {own} may be named" if allowed else "no file may be named"
            raise Invalid(at, f"{only}, as the collectors hold other tenants' credentials; use a Secret", "Forbidden")
        require_trust(self.monitor, at)
        return {f"{name}_file": own}

    def _key(self, name: str, key: _Key, at: Path, content: Content = "text", pair: SecretRef | None = None) -> Json:
        ref = self._ref(key, at)
        if not ref:
            return {}
        self.notes.secrets.append(SecretUse(ref, at, content, pair))
        return self.collector.secret_field(name, ref)

    def _ref(self, key: _Key, at: Path) -> SecretRef | None:
        namespace = self.monitor.namespace
        if not isinstance(key, models.SecretOrConfigMap):
            return SecretRef(namespace, key.name, key.key).checked(at) if key and key.name else None
        secret, config_map = self._ref(key.secret, (*at, "secret")), key.config_map
        if not config_map or not config_map.name:
            return secret
        if secret:
            raise Invalid(at, "set only one of secret and configMap")
        return SecretRef(namespace, config_map.name, config_map.key, "ConfigMap").checked((*at, "configMap"))


def _header_fault(value: str) -> str:
    is_plain = re.fullmatch(HEADER_VALUE, value, re.ASCII)
    return "" if is_plain else "is not one line of at most 8,192 ASCII characters that begins with a letter or a digit"
