"""Why the gateway does not serve a request. Every refusal has the form of an error of Prometheus's API."""

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

_ERROR_TYPES = {
    400: "bad_data",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    422: "execution",
    429: "too_many_requests",
    503: "unavailable",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@web.middleware
async def refusals_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        if request.writer.output_size:  # The caller must not take a part of the answer for the whole.
            if request.transport:
                request.transport.abort()
            return web.Response(status=refusal.status)
        body = {"status": "error", "errorType": _ERROR_TYPES[refusal.status], "error": str(refusal)}
        response = json_reply(body, refusal.status)
        if refusal.status == 401:  # A browser then asks for the token, as a password.
            response.headers["WWW-Authenticate"] = 'Basic realm="promstage"'
        return response


def json_reply(body: object, status: int = 200) -> web.Response:
    return web.Response(status=status, body=orjson.dumps(body), content_type="application/json")


def success(data: object, *warnings: str) -> web.Response:
    return json_reply({"status": "success", "data": data} | ({"warnings": warnings} if warnings else {}))
