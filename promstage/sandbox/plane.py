"""A real etcd and kube-apiserver on loopback."""

import json
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import trustme

from promstage.sandbox.client import Client
from promstage.sandbox.errors import SandboxError
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from promstage.sandbox.programs import program


class ControlPlane(Processes):
    """A cluster with no controllers and no nodes. Its processes and its directory end with the `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self._token = secrets.token_hex()
        self._port = free_port()
        self.url = f"https://127.0.0.1:{self._port}"
        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.etcd_peer_url = f"http://127.0.0.1:{free_port()}"
        self.ca_file, self.etcd_directory = self.directory / "ca.crt", self.directory / "etcd"
        self.admin_kubeconfig = self.directory / "admin.kubeconfig"
        self._write_files()
        self.api = Client(self.url, self._token, ssl.create_default_context(cafile=self.ca_file))
        # These variables keep kubectl and all spawned programs away from the user's own cluster and settings.
        self.env = {
            "KUBECONFIG": str(self.admin_kubeconfig),
            "KUBECACHEDIR": f"{self.directory}/cache",
            "KUBERC": "off",
        }

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.close)
            self.start_etcd()
            self.start_apiserver()
            self.await_ready("kube-apiserver", self._apiserver, lambda: self.api.answers("/api/v1/namespaces/default"))
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def kubectl(self, *args: str | Path, stdin: str | None = None) -> str:
        """Run kubectl as admin, and return what it prints."""
        argv = [program("kubectl"), *args]
        done = subprocess.run(argv, input=stdin or "", env=os.environ | self.env, capture_output=True, text=True)
        if done.returncode:
            raise SandboxError(f"kubectl {' '.join(map(str, args))}: {done.stderr.strip()}")
        return done.stdout

    def start_etcd(self) -> None:
        self._etcd = self.spawn("etcd", [program("etcd"), *self._etcd_flags()])
        self.await_ready("etcd", self._etcd, lambda: Client(self.etcd_url).answers("/health"))

    def start_apiserver(self) -> None:
        self._apiserver = self.spawn("kube-apiserver", [program("kube-apiserver"), *self._apiserver_flags()])
        self.await_ready("kube-apiserver", self._apiserver, lambda: self.api.answers("/readyz"))

    def _write_files(self) -> None:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        server = authority.issue_cert("127.0.0.1", "localhost")
        server.cert_chain_pems[0].write_to_path(self.directory / "server.crt")
        server.private_key_pem.write_to_path(self.directory / "server.key")
        (self.directory / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        config = {
            "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": {"server": self.url, "certificate-authority": "ca.crt"}}],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}],
        }
        self.admin_kubeconfig.write_text(json.dumps(config))

    def _etcd_flags(self) -> list[str]:
        return [
            f"--data-dir={self.etcd_directory}",
            f"--listen-client-urls={self.etcd_url}",
            f"--advertise-client-urls={self.etcd_url}",
            f"--listen-peer-urls={self.etcd_peer_url}",
            f"--initial-advertise-peer-urls={self.etcd_peer_url}",
            f"--initial-cluster=default={self.etcd_peer_url}",
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",
            "--election-timeout=200",  # Even a single member waits for an election before it serves.
        ]

    def _apiserver_flags(self) -> list[str]:
        return [
            f"--etcd-servers={self.etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # The reconcilers refuse a loopback address.
            f"--secure-port={self._port}",
            f"--tls-cert-file={self.directory}/server.crt",
            f"--tls-private-key-file={self.directory}/server.key",
            f"--token-auth-file={self.directory}/tokens.csv",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={self.directory}/server.key",
            f"--service-account-signing-key-file={self.directory}/server.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--disable-admission-plugins=ServiceAccount",  # No controller makes the default account that pods need.
        ]
