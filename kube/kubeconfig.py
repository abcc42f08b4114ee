"""Finds the cluster and the user as kubectl does: in the kubeconfig files, or else in the pod's service account.

The `kubernetes` package merges files in another order, and its errors quote whole entries, tokens included.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import yaml
from pydantic import ValidationError

from kube.errors import NoCluster
from kube.kubeconfig_models import Cluster, Kubeconfig, User

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Access:
    """`context` is the name of the context. For the pod's service account, only `namespace` is set."""

    cluster: Cluster
    user: User
    namespace: str
    context: str = ""


def load_access(kubeconfig: Path | None, context: str | None) -> Access:
    """Raises `NoCluster`. `kubeconfig` is the flag's value, and replaces $KUBECONFIG."""
    names = str(kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config")
    files = [Path(name).expanduser() for name in names.split(os.pathsep) if name]
    found = [_read(file) for file in files if file.exists()]
    try:
        if name := context or next((each.current_context for each in found if each.current_context), ""):
            return _of_context(found, name)
        if _is_in_pod() and (found or not kubeconfig):
            return Access(Cluster(), User(), _default_namespace())
        raise ValueError("it has no current-context" if found else "it does not exist")
    except ValueError as error:
        raise _unusable(names, str(error)) from None


def _read(file: Path) -> Kubeconfig:
    """The errors of YAML and of pydantic quote the file, and so may quote a token. Only the line or field is shown."""
    try:
        return Kubeconfig.model_validate(yaml.safe_load(file.read_bytes()) or {}, context=file.absolute().parent)
    except OSError as error:
        raise _unusable(file, str(error.strerror)) from None
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = f"{field} is not valid ({first['msg']})" if field else "it is not a kubeconfig"
        raise _unusable(file, cause) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise _unusable(file, f"it is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None


def _of_context(files: list[Kubeconfig], name: str) -> Access:
    """The first file that has a name defines it. Entries of the same name are not merged field by field."""
    contexts = {each.name: each.context for file in reversed(files) for each in file.contexts}
    clusters = {each.name: each.cluster for file in reversed(files) for each in file.clusters}
    users = {each.name: each.user for file in reversed(files) for each in file.users}
    if name not in contexts:
        raise ValueError(f'it has no context "{name}" (it has: {", ".join(sorted(contexts)) or "none"})')
    context = contexts[name]
    if context.cluster not in clusters:
        raise ValueError(f'context "{name}" names the cluster "{context.cluster}", which is not defined')
    if context.user and context.user not in users:
        raise ValueError(f'context "{name}" names the user "{context.user}", which is not defined')
    cluster, user = clusters[context.cluster], users.get(context.user) or User()
    for subject, section in ((f'cluster "{context.cluster}"', cluster), (f'user "{context.user}"', user)):
        try:
            section.check()
        except ValueError as error:
            raise ValueError(f"{subject}: {error}") from None
    server = urlsplit(cluster.server)
    if server.scheme not in ("http", "https") or not server.hostname or server.port == 0:
        raise ValueError(f'cluster "{context.cluster}" has no server such as https://HOST:6443')
    cluster.server = server.geturl()  # The `kubernetes` package needs the scheme in lower case.
    if server.scheme == "http":  # Credentials are never sent in the clear.
        user = User.model_construct(**user.model_dump(include={"as_user", "as_uid", "as_groups", "as_user_extra"}))
    return Access(cluster, user, context.namespace or _default_namespace(), name)


def _is_in_pod() -> bool:
    has_address = os.environ.get("KUBERNETES_SERVICE_HOST") and os.environ.get("KUBERNETES_SERVICE_PORT")
    return bool(has_address) and (SERVICE_ACCOUNT / "token").is_file()


def _default_namespace() -> str:
    if not _is_in_pod():
        return "default"
    file = SERVICE_ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (file.is_file() and file.read_text().strip()) or "default"


def _unusable(source: str | Path, cause: str) -> NoCluster:
    return NoCluster(f"cannot use the kubeconfig {source}: {cause}; pass --kubeconfig, or set KUBECONFIG")
