"""The fields of a kubeconfig that the client reads. Others are ignored, as by kubectl."""

from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel

from kube.resources import Json

EXEC_V1, EXEC_V1BETA1 = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"


def _from_folder(path: str, info: ValidationInfo) -> str:
    """A relative path starts at the folder of the kubeconfig that has it."""
    return str(Path(info.context or "") / path)


def _command(command: str, info: ValidationInfo) -> str:
    return _from_folder(command, info) if "/" in command else command


def _content(file: str, data: bytes) -> bytes:
    return Path(file).read_bytes() if file else data


File = Annotated[str, AfterValidator(_from_folder)]
Data = Annotated[bytes, BeforeValidator(lambda value: b64decode(str(value)))]


class KubeconfigSection(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, fields: Any) -> Any:
        """kubectl writes null and "" for fields that are not set."""
        return {k: v for k, v in fields.items() if v not in (None, "")} if isinstance(fields, dict) else fields

    def _refuse_both(self, first: str, second: str) -> None:
        if getattr(self, first) and getattr(self, second):
            raise ValueError(f"it has both {first} and {second}, and may have only one".replace("_", "-"))


class Cluster(KubeconfigSection):
    server: str = ""
    certificate_authority: File = ""
    certificate_authority_data: Data = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[Json] = Field(default_factory=list)

    def authority(self) -> bytes:
        return _content(self.certificate_authority, self.certificate_authority_data)

    def check(self) -> None:
        self._refuse_both("certificate_authority", "certificate_authority_data")
        self._refuse_both("certificate_authority", "insecure_skip_tls_verify")
        self._refuse_both("certificate_authority_data", "insecure_skip_tls_verify")


class Variable(KubeconfigSection):
    name: str
    value: str = ""


class Exec(KubeconfigSection):
    model_config = ConfigDict(alias_generator=to_camel)

    command: Annotated[str, AfterValidator(_command)] = ""
    args: list[str] = Field(default_factory=list)
    env: list[Variable] = Field(default_factory=list)
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["Never", "IfAvailable", "Always"] | None = None

    def check(self) -> None:
        if not self.command:
            raise ValueError("exec.command is missing")
        if self.api_version not in (EXEC_V1, EXEC_V1BETA1):
            raise ValueError(f"exec.apiVersion must be {EXEC_V1} or {EXEC_V1BETA1}")
        if self.api_version == EXEC_V1 and not self.interactive_mode:
            raise ValueError("exec.interactiveMode is missing; set it to IfAvailable, Never or Always")


class AuthProvider(KubeconfigSection):
    name: str = ""
    config: Json = Field(default_factory=dict)


class User(KubeconfigSection):
    token: str = ""
    token_file: File = Field(default="", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: File = ""
    client_certificate_data: Data = b""
    client_key: File = ""
    client_key_data: Data = b""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = Field(default="", alias="as")
    as_uid: str = ""
    as_groups: list[str] = Field(default_factory=list)
    as_user_extra: dict[str, list[str]] = Field(default_factory=dict)

    def certificate(self) -> bytes:
        """The client certificate and its key as PEM, or empty."""
        pem = _content(self.client_certificate, self.client_certificate_data)
        return pem and pem + b"\n" + _content(self.client_key, self.client_key_data)

    def check(self) -> None:
        self._refuse_both("client_certificate", "client_certificate_data")
        self._refuse_both("client_key", "client_key_data")
        self._refuse_both("token", "username")
        self._refuse_both("exec", "auth_provider")
        if (self.client_certificate or self.client_certificate_data) and not (self.client_key or self.client_key_data):
            raise ValueError("it has a client certificate, but neither client-key nor client-key-data")
        if (self.as_uid or self.as_groups or self.as_user_extra) and not self.as_user:
            raise ValueError("as-uid, as-groups and as-user-extra need a user name in `as`")
        if self.auth_provider and self.auth_provider.name != "oidc":
            raise ValueError(f"kubectl no longer has the auth-provider {self.auth_provider.name}; use its exec plugin")
        if self.exec:
            self.exec.check()


class Context(KubeconfigSection):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class Entry(KubeconfigSection):
    """An entry of one of the three lists. It has the field that belongs to its list."""

    name: str = ""
    cluster: Cluster = Field(default_factory=Cluster)
    user: User = Field(default_factory=User)
    context: Context = Field(default_factory=Context)


class Kubeconfig(KubeconfigSection):
    current_context: str = ""
    clusters: list[Entry] = Field(default_factory=list)
    users: list[Entry] = Field(default_factory=list)
    contexts: list[Entry] = Field(default_factory=list)
