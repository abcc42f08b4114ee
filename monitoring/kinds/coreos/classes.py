"""Applies a scrape class of the OperatorConfig to a monitor."""

from dataclasses import dataclass, replace
from typing import Self

from monitoring.common.models import Json, Model
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.service import SERVICE
from monitoring.kinds.coreos.http import Http
from monitoring.kinds.coreos.models import Authorization, HttpClient, Tls
from monitoring.kinds.coreos.tenancy import how_to_trust
from monitoring.outputs.context import OF_CLASS, ScrapeContext
from monitoring.scrape.discovery import SERVICE_ACCOUNT
from monitoring.settings.scrape_classes import ScrapeClass

_WAYS_TO_AUTHENTICATE = ("authorization", "basic_auth", "oauth2")


@dataclass(frozen=True)
class AppliedClass:
    """`http` reads the monitor's own keys, and `class_http` those of the OperatorConfig's namespace."""

    spec: ScrapeClass
    http: Http
    class_http: Http

    @classmethod
    def of(cls, name: str, http: Http, context: ScrapeContext) -> Self | None:
        monitor, classes = http.monitor, context.scrape_classes
        found = next((each for each in classes if (each.name == name if name else each.default)), None)
        if name and not found:
            known = ", ".join(each.name for each in classes) or "none"
            cause = f"the OperatorConfig's sources.prometheusOperator.scrapeClasses has no {quote(name)}"
            raise Invalid(OF_CLASS, f"{cause} (it has: {known}); have it added, or name another")
        if not found or monitor.kind == SERVICE.name:
            return None
        if not (monitor.trusted or found.allow_tenants):
            found = _without_credentials(found, monitor, is_named=bool(name))
        owner = replace(monitor, namespace=context.options.public_namespace, trusted=True)
        return cls(found, http, replace(http, monitor=owner))

    def client(self, client: HttpClient, at: Path) -> Json:
        """The monitor's settings, and those of the class that it has not set."""
        own = self.http.client(self._without_files(client, at), at)
        if self.spec.tls_config:
            own["tls_config"] = own.get("tls_config", {}) | self._tls(own.get("tls_config", {}), client.tls_config)
        if self.spec.authorization and own.keys().isdisjoint(_WAYS_TO_AUTHENTICATE):
            file = self.spec.authorization.credentials_file
            way = {"bearerTokenFile": file} if file else {"authorization": _as(Authorization, self.spec.authorization)}
            own |= self.class_http.client(HttpClient.model_validate(way), OF_CLASS)
        return own

    def _tls(self, own: Json, written: Tls | None) -> Json:
        taken = {name.partition("_")[0] for name in own}
        fields = set() if "ca" in taken else {"ca", "ca_file"}
        fields |= set() if "cert" in taken else {"cert", "key_secret"}
        has_own = written and written.model_fields_set
        tls = _as(Tls, self.spec.tls_config, fields if has_own else None)
        settings: Json = self.class_http.client(HttpClient.model_validate({"tlsConfig": tls}), OF_CLASS)
        return dict(settings.get("tls_config", {}))

    def _without_files(self, client: HttpClient, at: Path) -> HttpClient:
        """OpenShift's monitors name files of its own Prometheus beside their class. The class's keys replace those."""
        tls, keys = client.tls_config, self.spec.tls_config
        if not (tls and keys):
            return client
        given = {"ca_file": keys.ca or keys.ca_file, "cert_file": keys.cert, "key_file": keys.key_secret}
        named = {name: path for name in given if given[name] and (path := getattr(tls, name))}
        unread = [name for name, path in named.items() if SERVICE_ACCOUNT.removeprefix("/var") not in path]
        if unread:
            cause = f"the collectors have no file {quote(named[unread[0]])}; the keys of the class are used instead"
            self.http.notes.warn((*at, "tlsConfig"), cause)
        return client.model_copy(update={"tls_config": tls.model_copy(update=dict.fromkeys(unread, ""))})


def _without_credentials(spec: ScrapeClass, monitor: Monitor, *, is_named: bool) -> ScrapeClass:
    tls = spec.tls_config
    if is_named and (spec.authorization or (tls and tls.key_secret)):
        cause = f"this class has credentials; have its allowTenants set, or {how_to_trust(monitor)}"
        raise Invalid(OF_CLASS, cause, "Forbidden")
    tls = tls and tls.model_copy(update={"cert": None, "key_secret": None})
    return spec.model_copy(update={"authorization": None, "tls_config": tls})


def _as(model: type[Model], value: Model | None, fields: set[str] | None = None) -> Model:
    """The same settings as a model of prometheus-operator's kinds."""
    text = value.model_dump_json(by_alias=True, exclude_none=True, include=fields) if value else "{}"
    return model.model_validate_json(text)
