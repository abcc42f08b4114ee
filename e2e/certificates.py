"""A throw-away certificate authority, and client certificates from the cluster's own."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from e2e.cluster import Cluster, Object
from e2e.waiting import eventually

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.certificate = self._sign("e2e-ca", self._key, x509.BasicConstraints(ca=True, path_length=0))

    def issue(self, name: str) -> dict[str, str]:
        """The data of a TLS Secret for a server or a client of that name."""
        key = ec.generate_private_key(ec.SECP256R1())
        key_bytes = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        certificate = self._sign(name, key, x509.SubjectAlternativeName([x509.DNSName(name)]))
        return {"ca.crt": self.certificate, "tls.crt": certificate, "tls.key": key_bytes.decode()}

    def _sign(self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> str:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=e2e-ca"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(hours=1),
            not_valid_after=now + timedelta(days=1),
        )
        return builder.add_extension(extension, True).sign(self._key, hashes.SHA256()).public_bytes(PEM).decode()


def client_certificate(cluster: Cluster, user: str) -> Object:
    """The credentials of a kubeconfig for a user of this name, who has no token."""
    key, name = ec.generate_private_key(ec.SECP256R1()), f"e2e-{user}"
    request = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(f"CN={user}"))
    spec = {
        "request": b64encode(request.sign(key, hashes.SHA256()).public_bytes(PEM)).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client",
        "usages": ["client auth"],
        "expirationSeconds": 3600,
    }
    kind = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    cluster.apply(kind | {"metadata": {"name": name}, "spec": spec})
    try:
        cluster.kubectl("certificate", "approve", name)
        certificate = eventually(lambda: cluster.get("default", f"csr/{name}")["status"]["certificate"])
    finally:
        cluster.kubectl("delete", f"csr/{name}")
    key_bytes = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return {"client-certificate-data": certificate, "client-key-data": b64encode(key_bytes).decode()}
