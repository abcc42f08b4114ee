"""An export to the built-in store gets mutual TLS, however the OperatorConfig spells the address.

The collectors' certificate is copied like any other key of an export. So every collector that mounts the copied keys
has it, whatever else its pod mounts, and a renewal reaches it as the change of a Secret does.
"""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from monitoring.credentials.references import ObjectName, SecretRef, SecretUse
from monitoring.settings.export_models import Export
from monitoring.settings.exports import Destination, service_name
from monitoring.settings.options import Options

STORE = "promstage-store"
"""The name of the Service, which is also the name in the store's certificate."""
COLLECTOR_CERTIFICATE = "promstage-tls-collector"
_KEYS = {"ca_file": "ca.crt", "cert_file": "tls.crt", "key_file": "tls.key"}


def is_built_in_store(export: Export, options: Options) -> bool:
    namespace = options.operator_namespace
    if export.service_ref:
        return service_name(export.service_ref, options.public_namespace) == ObjectName(namespace, STORE)
    address = rf"https?://([^/?#]*@)?{STORE}(\.{re.escape(namespace)}(\.svc(\.[-.a-z0-9]*)?)?)?:9090([/?#].*)?"
    return bool(re.fullmatch(address, export.url, re.IGNORECASE))


def certificate_uses(index: int, options: Options) -> list[SecretUse]:
    return [SecretUse(ref, ("exports", index)) for ref in _refs(options).values()]


def with_mutual_tls(to: Destination, options: Options) -> Destination:
    """It replaces the export's own `tls`, since the store accepts no other certificate."""
    tls = {name: ref.file for name, ref in _refs(options).items()} | {"server_name": STORE}
    return replace(to, url=urlsplit(to.url)._replace(scheme="https").geturl(), http=to.http | {"tls_config": tls})


def _refs(options: Options) -> dict[str, SecretRef]:
    return {name: SecretRef(options.operator_namespace, COLLECTOR_CERTIFICATE, key) for name, key in _KEYS.items()}
