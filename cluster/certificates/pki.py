"""Makes and reads certificates and their keys. They have the extensions that strict X.509 verifiers ask for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

CERTIFICATE, KEY = "tls.crt", "tls.key"
# A new certificate must also be valid on a node whose clock is behind the operator's.
_BACKDATE = timedelta(days=1)
# Go refuses a certificate with a critical extension that it does not know. Any unregistered number has that effect.
_NOT_FOR_GO = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.25.1886547821"), b"\x05\x00")


@dataclass(frozen=True)
class KeyPair:
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def read(cls, files: Mapping[str, bytes], now: datetime) -> Self | None:
        """None unless the files hold a certificate that is valid now, and its key."""
        try:
            certificate = x509.load_pem_x509_certificate(files.get(CERTIFICATE, b""))
            key = load_pem_private_key(files.get(KEY, b""), None, unsafe_skip_rsa_key_validation=True)
            if not isinstance(key, ec.EllipticCurvePrivateKey) or key.public_key() != certificate.public_key():
                return None
            _ = certificate.extensions  # They are parsed on first use.
        except (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension):
            return None
        is_valid = certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc
        return cls(certificate, key) if is_valid else None

    def files(self) -> dict[str, bytes]:
        key = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        return {CERTIFICATE: bundle([self.certificate]), KEY: key}

    def time_left(self, now: datetime) -> timedelta:
        return self.certificate.not_valid_after_utc - now

    def is_ca(self) -> bool:
        return self._has(x509.BasicConstraints(ca=True, path_length=0)) and self.is_issued_by(self.certificate)

    def has_names(self, dns_names: Sequence[str]) -> bool:
        return self._has(x509.SubjectAlternativeName(map(x509.DNSName, dns_names)))

    def is_issued_by(self, ca: x509.Certificate) -> bool:
        try:
            self.certificate.verify_directly_issued_by(ca)
        except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
            return False
        return True

    def _has(self, extension: x509.ExtensionType) -> bool:
        return any(each.value == extension for each in self.certificate.extensions)


def new_ca(now: datetime, lifetime: timedelta) -> KeyPair:
    key = ec.generate_private_key(ec.SECP256R1())
    # Verifiers look an issuer up by its name, so two CAs in one bundle need different names.
    name = _name(f"promstage CA {x509.SubjectKeyIdentifier.from_public_key(key.public_key()).digest.hex()[:12]}")
    builder = (
        _builder(name, key, now, lifetime)
        .issuer_name(name)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage(is_ca=True), critical=True)
    )
    return KeyPair(builder.sign(key, SHA256()), key)


def issue(ca: KeyPair, dns_names: Sequence[str], now: datetime, lifetime: timedelta, *, for_go: bool) -> KeyPair:
    """The certificate is good for a client and for a server. Unless `for_go`, Thanos and Alertmanager refuse it."""
    key = ec.generate_private_key(ec.SECP256R1())
    purposes = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
    builder = (
        _builder(_name(dns_names[0]), key, now, lifetime)
        .issuer_name(ca.certificate.subject)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_key_usage(is_ca=False), critical=True)
        .add_extension(purposes, critical=False)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, dns_names)), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca.key.public_key()), critical=False)
    )
    if not for_go:
        builder = builder.add_extension(_NOT_FOR_GO, critical=True)
    return KeyPair(builder.sign(ca.key, SHA256()), key)


def bundle(certificates: Iterable[x509.Certificate]) -> bytes:
    return b"".join(each.public_bytes(Encoding.PEM) for each in certificates)


def read_bundle(pem: bytes, now: datetime) -> list[x509.Certificate]:
    """The certificates that have not expired. A damaged bundle has none."""
    try:
        return [each for each in x509.load_pem_x509_certificates(pem) if now < each.not_valid_after_utc]
    except (ValueError, x509.InvalidVersion):
        return []


def _builder(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, now: datetime, lifetime: timedelta
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _BACKDATE)
        .not_valid_after(now + lifetime)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _key_usage(*, is_ca: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_ca,
        crl_sign=is_ca,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
