"""The sandbox's control plane, with an audit log and with servers that a test can stop."""

import json

from promstage.sandbox.plane import ControlPlane
from promstage.sandbox.processes import end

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
