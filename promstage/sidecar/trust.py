"""The authorities that a TLS client trusts."""

import ssl
from pathlib import Path


def trusting(ca_file: Path | str | None) -> ssl.SSLContext:
    """Like Go, it also trusts a listed authority that is not a root. Without a file, it trusts the system's."""
    context = ssl.create_default_context(cafile=ca_file or None)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
