"""Checks of TLS material, for the faults that real certificates and keys have.

Prometheus does not start with an export's certificate that it cannot load. If the certificate is a monitor's, that
job does not scrape and the reload is reported as failed, although every other job is applied.
"""

import re
from base64 import b64decode
from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_der_private_key

MAX_RSA_BITS = 8192
_CURVES = (ec.SECP224R1, ec.SECP256R1, ec.SECP384R1, ec.SECP521R1)
_NEVER_CRITICAL = (x509.AuthorityKeyIdentifier, x509.SubjectKeyIdentifier, x509.AuthorityInformationAccess)
_BLOCK = re.compile(
    rb"^-----BEGIN ([A-Z0-9 ]+)-----[ \t]*\r?\n([A-Za-z0-9+/= \t\r\n]*)^-----END \1-----[ \t]*\r?$", re.M
)
_DAMAGED = "has a damaged or indented PEM block, or a byte order mark"


@lru_cache(maxsize=256)
def certificate_fault(pem: bytes) -> str:
    """Only the first certificate is checked, since Go skips later ones that it cannot read."""
    if _is_damaged(pem):
        return _DAMAGED
    try:
        fault = _refused_by_go(_certificate(pem))
    except Exception:  # The library's errors have no common base class.
        return "is not a PEM certificate"
    return fault and f"is a certificate with {fault}, which Prometheus cannot load"


@lru_cache(maxsize=256)
def key_fault(pem: bytes, certificate: bytes) -> str:
    """`certificate` has passed `certificate_fault`."""
    try:
        # The library's own check tests for primes, which takes a second for 4096 bits and minutes for a crafted key.
        key = load_der_private_key(_first(pem, b"(.* )?PRIVATE KEY"), None, unsafe_skip_rsa_key_validation=True)
        matches = key.public_key() == _certificate(certificate).public_key()
    except Exception:
        return "is not a PEM private key without a passphrase"
    if _is_damaged(pem):
        return _DAMAGED
    if isinstance(key, rsa.RSAPrivateKey) and key.key_size > MAX_RSA_BITS:
        return f"is an RSA key of more than {MAX_RSA_BITS} bits"
    return "" if matches else "is not the private key of the certificate"


def _refused_by_go(certificate: x509.Certificate) -> str:
    key = certificate.public_key()
    is_nist = isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, _CURVES)
    if not is_nist and not isinstance(key, rsa.RSAPublicKey | ed25519.Ed25519PublicKey):
        return "a key that is not RSA, ECDSA on a NIST curve or Ed25519"
    if certificate.serial_number < 0:
        return "a negative serial number"
    for extension in certificate.extensions:
        if extension.critical and isinstance(extension.value, _NEVER_CRITICAL):
            return f"a {type(extension.value).__name__} extension that is marked critical"
    return ""


def _certificate(pem: bytes) -> x509.Certificate:
    return x509.load_der_x509_certificate(_first(pem, b"CERTIFICATE"))


def _is_damaged(pem: bytes) -> bool:
    """Go skips such a block in silence, and would then read a different one than is checked here."""
    return len(_BLOCK.findall(pem)) != pem.count(b"-----BEGIN")


def _first(pem: bytes, label: bytes) -> bytes:
    body = next(body for found, body in _BLOCK.findall(pem) if re.fullmatch(label, found))
    return b64decode(b"".join(body.split()), validate=True)
