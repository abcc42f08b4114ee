"""Starts and stops workloads that another project installs, and that are needed only while an output has objects."""

from loguru import logger

from cluster.workloads.objects import Workload
from kube.client import MERGE_PATCH, Client
from kube.errors import ApiError
from kube.resources import WORKLOADS
from monitoring.common.problems import Problem


async def scale(client: Client, namespace: str, workload: Workload, replicas: int) -> list[Problem]:
    """Returns a warning when the operator may not scale it. A workload that does not exist is passed over."""
    path = WORKLOADS[workload.kind].path(namespace, workload.name, "scale")
    try:
        current = await client.get(path)
        if current and current["spec"].get("replicas", 0) != replicas:
            await client.write("PATCH", path, {"spec": {"replicas": replicas}}, MERGE_PATCH)
            logger.info("scaled {} to {}", workload, replicas)
    except ApiError as error:
        if error.status != 403:
            raise
        return [Problem((), f"cannot scale {workload} to {replicas}: {error}")]
    return []
