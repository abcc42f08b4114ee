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

from tests.monitoring.build import text
from tests.monitoring.test_exports import APPLICATION
from tests.spool.signed_write import CLIENT_ID, KEY_ID, REGION, ROLE_KEY_ID, SECRET_KEY
from tests.support.programs import RELEASES

SIDECAR_LIMIT = 128 * 2**20


def signature(write, signed_headers, scope):
    """Signature Version 4, for a POST with no query."""
    headers = "".join(f"{name}:{write['headers'][name]}\n" for name in signed_headers.split(";"))
    request = "\n".join(["POST", write["path"], "", headers, signed_headers, write["body_hash"]])
    signed = ["AWS4-HMAC-SHA256", write["headers"]["x-amz-date"], scope, sha256(request.encode()).hexdigest()]
    steps = [*scope.split("/"), "\n".join(signed)]
    return reduce(
        lambda key, step: hmac.digest(key, step.encode(), "sha256"), steps, f"AWS4{SECRET_KEY}".encode()
    ).hex()


def first_write(case, collector="prometheus"):
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.spool.signed_write", case, collector]
    return json.loads(subprocess.check_output(argv, cwd=Path(__file__).parents[2]))


@pytest.mark.parametrize("collector", ["prometheus", "otel"])
@pytest.mark.parametrize(("case", "key_id"), [("keys", KEY_ID), ("role", ROLE_KEY_ID)])
def test_a_write_has_a_valid_sigv4_signature(collector, case, key_id):
    write = first_write(case, collector)

    fields = dict(re.findall(r"(\w+)=([^,]+)", write["headers"]["authorization"]))
    scope = f"{write['headers']['x-amz-date'][:8]}/{REGION}/aps/aws4_request"
    assert fields["Credential"] == f"{key_id}/{scope}"
    assert fields["Signature"] == signature(write, fields["SignedHeaders"], scope)
    assert write["memory"] < SIDECAR_LIMIT * 0.75


@pytest.mark.parametrize("case", ["managedIdentity", "sdk"])
def test_a_write_has_the_token_of_an_azure_identity(case):
    write = first_write(case)
    assert write["headers"]["authorization"] == f"Bearer for https://monitor.azure.com/ and {CLIENT_ID}"
    assert write["memory"] < SIDECAR_LIMIT * 0.75


@pytest.mark.programs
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
