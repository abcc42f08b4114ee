"""Runs a sidecar with a cloud's export against local servers, and prints the first write as JSON.

Run it in a new network namespace: there no library can reach a cloud's metadata address, whatever it tries.
"""

import fcntl
import json
import socket
import struct
import sys
from contextlib import closing
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

from promstage.sandbox.processes import Processes
from tests.collectors.servers import fixed, serving
from tests.sandbox.waiting import until
from tests.sidecar.pod import Pod, peak_memory
from tests.spool.rig import SpoolRig

REGION, KEY_ID, ROLE_KEY_ID, SECRET_KEY = "eu-west-1", "MADEUPKEYID", "MADEUPROLEKEYID", "made-up-secret-key"
CLIENT_ID = "00000000-0000-0000-0000-000000000001"
_EXPORTS = {
    "keys": {"sigv4": {"region": REGION}},
    "role": {"sigv4": {"region": REGION, "roleArn": "arn:aws:iam::123456789012:role/metrics"}},
    "managedIdentity": {"azureAd": {"managedIdentity": {"clientID": CLIENT_ID}}},
    "sdk": {"azureAd": {"sdk": {}}},
}
_ROLE = f"""<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>{ROLE_KEY_ID}</AccessKeyId>
<SecretAccessKey>{SECRET_KEY}</SecretAccessKey><SessionToken>session</SessionToken>
<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>"""
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def azure_token(request):
    asked = parse_qs(urlsplit(request.path).query)
    token = f"for {asked['resource'][0]} and {asked['client_id'][0]}"
    return "application/json", json.dumps({"access_token": token, "expires_on": "4000000000"}).encode()


def main(case, collector):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    with (
        closing(Processes()) as processes,
        serving(fixed("")) as store,
        serving(fixed(_ROLE, "text/xml")) as sts,
        serving(azure_token) as azure,
    ):
        keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY, "AWS_SESSION_TOKEN": ""}
        aws = {"HOME": str(processes.directory), "AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL_STS": sts.url}
        identity = {"IDENTITY_ENDPOINT": azure.url, "IDENTITY_HEADER": "made-up", "AZURE_CLIENT_ID": CLIENT_ID}
        processes.env = keys | aws | identity | {"no_proxy": "*"}
        rig = SpoolRig(Pod(processes))
        rig.publish({"url": f"{store.url}/workspaces/ws-1/api/v1/remote_write", **_EXPORTS[case]}, collector=collector)
        rig.start().scrape()
        until(lambda: store.requests or rig.reports()[0]["retried"])
        assert store.requests, rig.pod.log()
        write, memory = store.requests[0], peak_memory(rig.process)
    headers = {name.lower(): value for name, value in write.headers.items()}
    print(
        json.dumps(
            {"path": write.path, "headers": headers, "body_hash": sha256(write.body).hexdigest(), "memory": memory}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
