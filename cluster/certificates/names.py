"""The Secrets that hold certificates. The chart creates each of them, and names it in the operator's Role."""

CA_SECRET = "promstage-ca"
DNS_NAMES = {
    "promstage-tls-evaluator": "promstage-evaluator",
    "promstage-tls-alertmanager": "promstage-alertmanager",
}
"""The name in each Secret's certificate. Peers verify it in place of the pod's address."""
