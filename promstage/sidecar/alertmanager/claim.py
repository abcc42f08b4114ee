"""Keeps a second Alertmanager off a volume. Alertmanager takes no lock, and writes its silences as it stops."""

import time
from http.client import HTTPException
from pathlib import Path

from kube.errors import ApiError
from kube.resources import PODS, Json
from promstage.sidecar import api
from promstage.sidecar.log import LoopProblem
from promstage.sidecar.objects import read_list

_MOST_FAILURES = 5


def await_sole_use(account: Path, namespace: str, claim: str, pod: str) -> None:
    """It gives up when the API server is away, since no alert may depend on that."""
    problem, failures = LoopProblem(), 0
    while failures < _MOST_FAILURES:
        try:
            with api.get(account, PODS.path(namespace), {"fieldSelector": "status.phase=Running"}) as reply:
                users = {each["metadata"]["name"] for each in read_list(reply)[1] if _uses(each, claim)}
            if users <= {pod}:
                return
            problem.set(f"waiting for {min(users - {pod})} to stop, as it still uses the claim {claim}")
        except (ApiError, OSError, HTTPException, LookupError, ValueError) as error:
            failures += 1
            problem.set(f"cannot tell whether another pod uses the claim {claim}: {error}")
        time.sleep(1)


def _uses(pod: Json, claim: str) -> bool:
    return any(
        each.get("persistentVolumeClaim", {}).get("claimName") == claim for each in pod["spec"].get("volumes", ())
    )
