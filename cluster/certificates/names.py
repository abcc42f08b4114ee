"""The Secrets that hold certificates. The chart creates each of them, and names it in the operator's Role."""

from kube.mutual_tls import Identity

CA_SECRET = "promstage-ca"
SECRET_OF = {each: f"promstage-tls-{each.name.lower()}" for each in Identity}
DNS_NAMES = {secret: identity for identity, secret in SECRET_OF.items()}
