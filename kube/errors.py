"""The ways in which talking to the API server fails."""

from http.client import responses

from kube.resources import Json

_LONGEST_RETRY_AFTER = 300


class NoCluster(Exception):
    """There is no usable kubeconfig or service account."""


class ApiError(Exception):
    """`status` is the HTTP status, or 0 when no whole reply came. `details` is that field of the server's Status."""

    def __init__(self, status: int, message: str, retry_after: float = 0, details: Json | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.details = details

    def without_traceback(self) -> "ApiError":
        """A copy to keep or to raise again. A traceback holds the whole request, and grows with each raise."""
        return ApiError(self.status, str(self), self.retry_after)

    @property
    def needs_a_person(self) -> bool:
        return self.status in (401, 403, 404)

    @property
    def patch_does_not_apply(self) -> bool:
        """A JSON patch failed a test, or lacked a parent.

        Only that 422 has empty details. Validation and admission policies list causes, and a webhook gives no details.
        """
        return self.status == 422 and self.details == {}

    def says_not_found(self, name: str) -> bool:
        """Whether this object does not exist. A missing CRD and a proxy also answer 404, but name no object."""
        return self.status == 404 and (self.details or {}).get("name") == name


class NoCredentials(ApiError):
    """The request was not sent, since the user's credentials could not be read or obtained."""

    def __init__(self, message: str) -> None:
        super().__init__(401, message)


class ProxiedError(ApiError):
    """The program behind the API server's proxy answered with an error. `body` is its reply."""

    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(status, f"the answer is {status} {responses.get(status, '')}".strip())
        self.body = body


def parse_retry_after(value: object) -> int | None:
    """The seconds of a Retry-After header, or None if it gives none."""
    return min(int(str(value)), _LONGEST_RETRY_AFTER) if str(value).isdecimal() else None


def version_of_event(event: Json) -> str:
    """The resource version of a watch event. Raises `ApiError` if the event reports an error."""
    obj = event["object"]
    if event["type"] == "ERROR":
        wait = parse_retry_after(obj.get("details", {}).get("retryAfterSeconds"))
        raise ApiError(obj.get("code", 500), obj.get("message", "the watch failed"), wait or 0)
    return str(obj["metadata"]["resourceVersion"])
