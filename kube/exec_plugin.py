"""Runs a kubeconfig's credential plugin, by the ExecCredential protocol of client.authentication.k8s.io.

The `kubernetes` package hides a plugin's prompts, and goes on without credentials when it fails.
"""

import asyncio
import json
import os
from base64 import b64encode
from contextlib import suppress
from datetime import datetime
from subprocess import DEVNULL, PIPE

from kube.credential import Credential, authorization
from kube.errors import NoCredentials
from kube.kubeconfig_models import Cluster, Exec
from kube.resources import Json

_CONFIG_EXTENSION = "client.authentication.k8s.io/exec"
_CLUSTER_INFO_FIELDS = {"server", "tls_server_name", "insecure_skip_tls_verify", "proxy_url", "disable_compression"}


async def run_plugin(plugin: Exec, cluster: Cluster) -> Credential:
    """A plugin has no time limit, since a person may be logging in. Its prompts and errors go to our stderr."""
    try:
        return _credential(plugin, await _output(plugin, cluster))
    except OSError as error:
        hint = f". {' '.join(plugin.install_hint.split())}" if plugin.install_hint else ""
        raise NoCredentials(f"cannot run the credential plugin {plugin.command}: {error.strerror}{hint}") from None
    except ValueError as error:
        raise NoCredentials(f"the credential plugin {plugin.command} {error}") from None


async def _output(plugin: Exec, cluster: Cluster) -> bytes:
    is_interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not is_interactive:
        raise ValueError("needs a terminal (interactiveMode: Always), and standard input is not one")
    spec: Json = {"interactive": is_interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = json.dumps({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}, default=str)
    env = {**os.environ, **{each.name: each.value for each in plugin.env}, "KUBERNETES_EXEC_INFO": request}
    process = await asyncio.create_subprocess_exec(
        plugin.command, *plugin.args, env=env, stdin=None if is_interactive else DEVNULL, stdout=PIPE
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
    if process.returncode:
        raise ValueError(f"failed with exit code {process.returncode}")
    return output


def _cluster_info(cluster: Cluster) -> Json:
    fields = cluster.model_dump(by_alias=True, include=_CLUSTER_INFO_FIELDS, exclude_defaults=True)
    if authority := cluster.authority():
        fields["certificate-authority-data"] = b64encode(authority).decode()
    config = next((each.get("extension") for each in cluster.extensions if each.get("name") == _CONFIG_EXTENSION), None)
    return {**fields, "config": config}


def _credential(plugin: Exec, output: bytes) -> Credential:
    """No error quotes the output, which may hold a token."""
    try:
        reply = json.loads(output)
        version, status = reply.get("apiVersion", plugin.api_version), reply.get("status") or {}
        token, certificate, key = (
            (status.get(name) or "").strip() for name in ("token", "clientCertificateData", "clientKeyData")
        )
        expiry = status.get("expirationTimestamp")
        expires = datetime.fromisoformat(expiry).timestamp() if expiry else float("inf")
    except (ValueError, AttributeError, TypeError):
        raise ValueError("did not print an ExecCredential as JSON") from None
    if version != plugin.api_version:
        raise ValueError(f"answered with apiVersion {version}, but the kubeconfig asks for {plugin.api_version}")
    if bool(certificate) != bool(key):
        raise ValueError("gave only one of clientCertificateData and clientKeyData")
    if not (token or certificate):
        raise ValueError("gave neither a token nor a client certificate")
    pem = f"{certificate}\n{key}" if certificate else ""
    return Credential(authorization("Bearer", token), pem.encode(), expires)
