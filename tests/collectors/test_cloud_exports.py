"""SigV4 and Azure AD. No test here can reach a cloud."""

import hmac
import json
import re
import subprocess
import sys
from functools import reduce
from hashlib import sha256
from pathlib import Path

import pytest

from tests.collectors.node import OTEL, PROM2, PROM3
from tests.collectors.signed_write import KEY_ID, REGION, SECRET_KEY
from tests.monitoring.build import text
from tests.monitoring.test_exports import APPLICATION
from tests.support.programs import RELEASES, built_programs

pytestmark = pytest.mark.programs


def signature(write, signed_headers, scope):
    """Signature Version 4, for a POST with no query."""
    headers = "".join(f"{name}:{write['headers'][name]}\n" for name in signed_headers.split(";"))
    request = "\n".join(["POST", write["path"], "", headers, signed_headers, write["body_hash"]])
    signed = ["AWS4-HMAC-SHA256", write["headers"]["x-amz-date"], scope, sha256(request.encode()).hexdigest()]
    steps = [*scope.split("/"), "\n".join(signed)]
    return reduce(
        lambda key, step: hmac.digest(key, step.encode(), "sha256"), steps, f"AWS4{SECRET_KEY}".encode()
    ).hex()


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_a_write_has_a_valid_sigv4_signature(program, monkeypatch):
    monkeypatch.setenv("PROGRAMS_BIN", str(built_programs()))
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.collectors.signed_write", program.name]
    write = json.loads(subprocess.check_output(argv, cwd=Path(__file__).parents[2]))

    fields = dict(re.findall(r"(\w+)=([^,]+)", write["headers"]["authorization"]))
    scope = f"{write['headers']['x-amz-date'][:8]}/{REGION}/aps/aws4_request"
    assert fields["Credential"] == f"{KEY_ID}/{scope}"
    assert fields["Signature"] == signature(write, fields["SignedHeaders"], scope)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_promtool_accepts_every_way_to_sign_in_and_every_queue_setting(release, tmp_path):
    counts = dict.fromkeys(["capacity", "minShards", "maxShards", "maxSamplesPerSend"], 9)
    durations = dict.fromkeys(["batchSendDeadline", "minBackoff", "maxBackoff", "sampleAgeLimit"], "1m")
    settings = [
        {"sigv4": {"region": REGION, "roleArn": "arn:aws:iam::123456789012:role/metrics"}},
        {"azureAd": {"oauth2": APPLICATION}},
        {"queueConfig": counts | durations | {"retryOnRateLimit": False}},
        {"azureAd": {"managedIdentity": {"clientID": APPLICATION["clientID"]}}},
        {"azureAd": {"sdk": {}, "cloud": "AzureGovernment"}},
        {"azureAd": {"sdk": {"tenantID": APPLICATION["tenantID"]}}},
    ]
    exports = [{"url": "http://127.0.0.1:1", **each} for each in settings]
    (file := tmp_path / "config.yaml").write_bytes(text([], {"exports": exports}, release.options))
    done = subprocess.run([release.promtool, "check", "config", "--syntax-only", file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
