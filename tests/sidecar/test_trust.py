"""A TLS client trusts an intermediate authority that its file lists, as Go does."""

import ssl
from datetime import UTC, datetime, timedelta
from http.client import HTTPSConnection

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from promstage.sidecar.trust import trusting
from tests.collectors.servers import fixed, serving


def issue(folder, name, issuer=None):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, signer_name = issuer or (key, subject)
    day, now = timedelta(days=1), datetime.now(UTC)
    builder = x509.CertificateBuilder(signer_name, subject, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.BasicConstraints(name != "localhost", None), critical=True)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    pem, private = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / f"{name}.crt").write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(pem))
    (folder / f"{name}.key").write_bytes(key.private_bytes(pem, private, serialization.NoEncryption()))
    return key, subject


def test_an_intermediate_is_enough_and_its_sibling_is_not(tmp_path):
    root = issue(tmp_path, "root")
    issue(tmp_path, "localhost", issue(tmp_path, "intermediate", root))
    issue(tmp_path, "sibling", root)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "localhost.crt", tmp_path / "localhost.key")

    def status(authority):
        connection = HTTPSConnection("localhost", server.port, context=trusting(tmp_path / f"{authority}.crt"))
        try:
            connection.request("GET", "/")
            return connection.getresponse().status
        finally:
            connection.close()

    with serving(fixed(""), tls=tls) as server:
        assert status("intermediate") == 200
        with pytest.raises(ssl.SSLCertVerificationError):
            status("sibling")
