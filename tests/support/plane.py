"""The sandbox's control plane, with more users, an audit log, and servers that a test can stop."""

import json
import secrets

from promstage.sandbox.plane import ControlPlane
from promstage.sandbox.processes import end

GROUPS = {"operator": ["system:masters"], "restricted": []}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "users": ["operator", "restricted"]}],
}


class AuditedPlane(ControlPlane):
    def __init__(self, apiserver_args=()):
        super().__init__()
        self._apiserver_args = apiserver_args
        self._tokens = {"admin": self.api.token, **{user: secrets.token_hex() for user in GROUPS}}
        with (self.directory / "tokens.csv").open("a") as file:
            file.writelines(",".join([self.token(user), user, user, *groups]) + "\n" for user, groups in GROUPS.items())

    def token(self, user):
        return self._tokens[user]

    def kubeconfig(self, user="admin", server=None):
        """A kubeconfig for `user`. `server` puts another address, such as a proxy's, in place of `url`."""
        cluster = {"server": server or self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": self.token(user)}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
        }
        path = self.directory / f"{user}-{secrets.token_hex(4) if server else 'direct'}.kubeconfig"
        if not path.exists():  # Writing it again would empty it under a program that is reading it.
            path.write_text(json.dumps(config))
        return path

    @property
    def audit_log(self):
        return self.directory / "audit.log"

    def stop_etcd(self):
        self._etcd.terminate()  # With fsync off, only a clean stop is sure to write the last changes.
        self._etcd.wait()

    def stop_apiserver(self):
        """Kills it, as a crash would. A clean stop waits up to a minute for open watches."""
        end(self._apiserver)

    def _apiserver_flags(self):
        policy = self.directory / "audit-policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        audit = [f"--audit-policy-file={policy}", f"--audit-log-path={self.audit_log}", "--audit-log-maxsize=4096"]
        return [*super()._apiserver_flags(), *audit, *self._apiserver_args]
