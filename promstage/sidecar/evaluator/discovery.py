"""Finds the address of each replica of an Alertmanager. Each needs every alert, as they do not pass alerts on."""

import asyncio
import json
import socket
from http.client import HTTPException
from pathlib import Path

from kube.errors import ApiError
from monitoring.outputs.rules.evaluator_config import AlertmanagerService
from promstage.sidecar import api
from promstage.sidecar.log import LoopProblem

Address = tuple[str, int]


class Discovery:
    """`account` is the folder with the service account's token and CA."""

    def __init__(self, account: Path) -> None:
        self._account, self._problem = account, LoopProblem()

    async def addresses(self, service: AlertmanagerService) -> set[Address]:
        """Without the API server, it gives what the Service's name resolves to. Raises `OSError` if that fails too."""
        if service.port_name is not None:
            try:
                return await asyncio.to_thread(self._pods, service)
            except (ApiError, OSError, HTTPException, LookupError, ValueError) as error:
                self._problem.set(f"cannot list the pods of {service.host}, so alerts go to its own address: {error}")
        found = await asyncio.get_running_loop().getaddrinfo(service.host, service.port, type=socket.SOCK_STREAM)
        return {(str(address[0]), service.port) for family, *_, address in found if family == found[0][0]}

    def _pods(self, service: AlertmanagerService) -> set[Address]:
        path = f"/apis/discovery.k8s.io/v1/namespaces/{service.namespace}/endpointslices"
        with api.get(self._account, path, {"labelSelector": f"kubernetes.io/service-name={service.name}"}) as reply:
            slices = json.load(reply)["items"]
        return {
            (endpoint["addresses"][0], port["port"])
            for each in slices
            if each["addressType"] == slices[0]["addressType"]  # A pod with two IP families is in two slices.
            for port in each["ports"] or ()
            if port["name"] == service.port_name
            for endpoint in each["endpoints"] or ()
        }
