"""Asks the API server who a caller is, and what it may do. Without an answer, the request is refused."""

from dataclasses import dataclass
from hashlib import sha256
from time import time
from typing import NamedTuple

from aiohttp import web

from kube.client import Client
from kube.errors import ApiError
from kube.resources import Json
from promstage.gateway.cache import Cache
from promstage.gateway.errors import Refusal
from promstage.gateway.fairness import Slots
from promstage.gateway.tokens import EDITOR_AUDIENCE, Claims, token_of
from promstage.sidecar.log import LoopProblem

GROUP = "promstage"
_TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
_ALLOWED_SECONDS, _DENIED_SECONDS = 10, 1
_EDITOR_TOKEN_SECONDS = 600
_POD_NAME = "authentication.kubernetes.io/pod-name"


class Permission(NamedTuple):
    """No object has these resources. Outside a namespace each has another name, with `cluster` in front.

    A ClusterRoleBinding to the role `view` therefore opens each namespace, but not the series that have none.
    """

    verb: str
    resource: str

    def attributes(self, namespace: str) -> Json:
        resource = self.resource if namespace else f"cluster{self.resource}"
        return {"group": GROUP, "resource": resource, "verb": self.verb, "namespace": namespace}

    def role(self, namespace: str) -> str:
        """The role that grants it."""
        if namespace:
            return f"the role {'view' if self.verb == 'get' else 'edit'} in that namespace"
        if self == ("create", "metrics"):
            return "the ClusterRole promstage:write"
        return f"the ClusterRole promstage:{'view' if self.verb == 'get' else 'edit'}-all, or use /namespaces/NAME/"


@dataclass(frozen=True)
class User:
    """`subject` is the user as a SubjectAccessReview names one. `edits` is the namespace of an editor's token."""

    subject: Json
    edits: str = ""

    @property
    def name(self) -> str:
        return str(self.subject["user"])

    @property
    def namespace(self) -> str:
        """That of a ServiceAccount, and otherwise empty."""
        return self.name.split(":")[2] if self.name.startswith("system:serviceaccount:") else ""


class Forbidden(Refusal):
    def __init__(self, user: User, message: str) -> None:
        super().__init__(403, message)
        self.user = user


class Access:
    """With `takes_editor_tokens`, whoever can make a token for a namespace's ServiceAccount `default` may edit it.

    That is how a user with a client certificate gets in, since only the API server sees that certificate.
    """

    def __init__(self, client: Client, *, takes_editor_tokens: bool) -> None:
        self._client, self._takes_editor_tokens = client, takes_editor_tokens
        self._users = Cache[User | None](lambda user: _ALLOWED_SECONDS if user else _DENIED_SECONDS)
        self._decisions = Cache[bool](lambda is_allowed: _ALLOWED_SECONDS if is_allowed else _DENIED_SECONDS)
        self._per_caller = Slots(2, 100, 10, "too many of this caller's tokens or rights wait for a check; slow down")
        self._per_address = Slots(8, 1000, 10, "too many tokens from this address wait for a check; slow down")
        self._problem, self._has_worked = LoopProblem(), False

    async def require(self, request: web.Request, permission: Permission, namespace: str) -> User:
        token = token_of(request)
        digest = sha256(token.encode()).digest()
        user = await self._users.get(digest, lambda: self._authenticate(request, token))
        if not user:
            raise Refusal(401, "the API server does not accept this token, or it is too old; get a new one")
        if namespace and user.edits == namespace:
            return user
        key = digest, permission, namespace
        if not await self._decisions.get(key, lambda: self._authorize(user, permission.attributes(namespace))):
            where = f"the namespace {namespace}" if namespace else "all namespaces"
            what = f"{permission.verb} {permission.resource} in {where}"
            raise Forbidden(user, f"{user.name} may not {what}; ask for {permission.role(namespace)}")
        return user

    async def problem(self) -> str:
        """Why no caller can be checked. Until a review has worked, it tries one of each kind."""
        if self._has_worked and not self._problem.text:
            return ""
        try:
            await self._review(_TOKEN_REVIEWS, {"token": "probe"})
            await self._review(
                _ACCESS_REVIEWS, {"user": "probe", "nonResourceAttributes": {"path": "/", "verb": "get"}}
            )
        except Refusal:
            return self._problem.text or ""
        self._has_worked = True
        self._problem.set(None)
        return ""

    async def _authenticate(self, request: web.Request, token: str) -> User | None:
        claims = Claims.of(token)
        spec = {"token": token, "audiences": [claims.audience] if claims.audience else []}
        # All who come through the API server have its address. It appends theirs to this header.
        behind_proxy = request.headers.get("X-Forwarded-For", "").rpartition(",")[2]
        async with self._per_caller.hold((request.remote, behind_proxy)), self._per_address.hold(request.remote):
            status = await self._review(_TOKEN_REVIEWS, spec)
        if not status.get("authenticated") or (claims.audience and claims.audience not in status.get("audiences", ())):
            return None
        info = status["user"]
        subject = {"user": info["username"], **{key: info[key] for key in ("uid", "groups", "extra") if key in info}}
        if claims.audience != EDITOR_AUDIENCE:
            return User(subject)
        if time() - claims.issued_at > _EDITOR_TOKEN_SECONDS:
            return None
        return User(subject, _edited_namespace(info) if self._takes_editor_tokens else "")

    async def _authorize(self, user: User, attributes: Json) -> bool:
        async with self._per_caller.hold(user.name):
            status = await self._review(_ACCESS_REVIEWS, user.subject | {"resourceAttributes": attributes})
        return status.get("allowed") is True

    async def _review(self, path: str, spec: Json) -> Json:
        try:
            return dict((await self._client.request("POST", path, {"spec": spec}))["status"])
        except ApiError as error:
            self._problem.set(f"it cannot check any caller: {error}")
            raise Refusal(503, "the gateway cannot ask the API server about this caller; try again") from None


def _edited_namespace(user: Json) -> str:
    """A pod can ask the kubelet for a token with any audience, so one that is bound to a pod proves nothing."""
    match user["username"].split(":"):
        case ["system", "serviceaccount", namespace, "default"] if _POD_NAME not in user.get("extra", {}):
            return str(namespace)
    return ""
