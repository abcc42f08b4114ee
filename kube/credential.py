"""The token or client certificate that authenticates one request."""

from dataclasses import dataclass, field

from kube.errors import NoCredentials


@dataclass(frozen=True)
class Credential:
    """`certificate` has the client certificate and its key, as PEM. `expires` is a Unix time."""

    authorization: str = field(default="", repr=False)
    certificate: bytes = field(default=b"", repr=False)
    expires: float = field(default=float("inf"), compare=False)


def authorization(scheme: str, token: str) -> str:
    """The value of the Authorization header, or empty for an empty token."""
    if not token.strip().isprintable():
        raise NoCredentials("the token has a line break or another control character in it")
    return token.strip() and f"{scheme} {token.strip()}"
