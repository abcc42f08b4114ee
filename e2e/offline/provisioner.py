"""Gives each claim a new folder on the node that the scheduler chose, as kind's own provisioner does.

It runs on every node, as volumes.yaml says. When a claim is deleted, it deletes the folder and the volume.
"""

import json
import os
import shutil
import ssl
import time
from pathlib import Path
from urllib.request import Request, urlopen

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
ROOT = Path("/var/volumes")
NODE = os.environ["NODE_NAME"]
TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")


def call(method, path, body=None):
    url = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}/api/v1/{path}"
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}", "Content-Type": "application/json"}
    request = Request(url, body and json.dumps(body).encode(), headers, method=method)
    with urlopen(request, context=TLS, timeout=30) as reply:
        return json.load(reply)


def create_volume(name, claim):
    (ROOT / name).mkdir(parents=True, exist_ok=True)
    this_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}
    spec = {
        "storageClassName": claim["spec"]["storageClassName"],
        "accessModes": claim["spec"]["accessModes"],
        "capacity": claim["spec"]["resources"]["requests"],
        "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name", "uid")},
        "local": {"path": str(ROOT / name)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [this_node]}]}},
    }
    call("POST", "persistentvolumes", {"metadata": {"name": name, "labels": {"node": NODE}}, "spec": spec})


def reconcile():
    volumes = call("GET", f"persistentvolumes?labelSelector=node%3D{NODE}")["items"]
    phases = {volume["metadata"]["name"]: volume["status"]["phase"] for volume in volumes}
    for claim in call("GET", "persistentvolumeclaims")["items"]:
        name = f"pvc-{claim['metadata']['uid']}"
        node = claim["metadata"].get("annotations", {}).get("volume.kubernetes.io/selected-node")
        if node == NODE and name not in phases:
            create_volume(name, claim)
    for name, phase in phases.items():
        if phase == "Released":
            shutil.rmtree(ROOT / name, ignore_errors=True)
            call("DELETE", f"persistentvolumes/{name}")


while True:
    try:
        reconcile()
    except OSError as error:
        print(error, flush=True)
    time.sleep(1)
