"""An S3 server on loopback: SeaweedFS, whose program `weed` must be on PATH."""

import json
import subprocess

from promstage.sandbox.ports import free_port
from tests.store.api import page
from tests.support.programs import binary

ACCESS_KEY, SECRET_KEY = "test-access-key", "test-secret-key"


class S3Server:
    def __init__(self, processes):
        folder = processes.directory / "s3"
        folder.mkdir()
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        servers = ("master", "volume", "filer", "s3")
        self._ports = {f"{server}.{port}": free_port() for server in servers for port in ("port", "port.grpc")}
        command = ["weed", "server", "-s3", "-ip=127.0.0.1", f"-dir={folder}", f"-s3.config={folder}/s3.json"]
        command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16", "-volume.max=1000", "-volume.minFreeSpace=0"]
        command += [f"-{server}.localSocket={folder}/{server}.sock" for server in ("filer", "s3")]
        command += ["-master.raftHashicorp", *(f"-{name}={port}" for name, port in self._ports.items())]
        child = processes.spawn("weed", command)
        processes.await_ready(
            "weed", child, lambda: page(f"http://127.0.0.1:{self._ports['s3.port']}/healthz")[0] == 200
        )

    def create_bucket(self, name):
        command = ["weed", "shell", f"-master=127.0.0.1:{self._ports['master.port']}.{self._ports['master.port.grpc']}"]
        subprocess.run(command, input=f"s3.bucket.create -name {name}\n", text=True, check=True, timeout=120)

    def config(self, bucket, secret_key=SECRET_KEY):
        """The Thanos bucket config. With its static keys, Thanos looks for no other credentials."""
        settings = {"bucket": bucket, "endpoint": f"127.0.0.1:{self._ports['s3.port']}", "insecure": True}
        settings |= {"region": "test", "access_key": ACCESS_KEY, "secret_key": secret_key}
        return json.dumps({"type": "S3", "config": settings})

    def blocks(self, bucket):
        """The time at which each block begins, by its id. Blocks that are marked for deletion are left out."""
        command = [binary("thanos"), "tools", "bucket", "ls", "--exclude-delete", "--output={{.ULID}} {{.MinTime}}"]
        lines = subprocess.check_output([*command, f"--objstore.config={self.config(bucket)}"], text=True)
        return {ulid: int(start) for ulid, start in map(str.split, lines.splitlines())}
