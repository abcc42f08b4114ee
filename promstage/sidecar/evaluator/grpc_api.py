"""Hands Thanos Rule the results that have native histograms.

Over HTTP, Rule reads every histogram as 0. When an HTTP query fails it repeats the query over gRPC, where it reads
them whole, but where it gives the time only in seconds. So the query runs once, for HTTP, and its result waits here.
"""

from collections.abc import AsyncIterator
from datetime import datetime
from time import monotonic

import grpc

from monitoring.common.models import Json
from promstage.sidecar.evaluator.histograms import time_series
from promstage.sidecar.protobuf import leading_text_and_integer, nested

_KEPT_SECONDS = 60
_HAS_QUERY_API = nested(2, b"query") + nested(8, b"")


class HistogramResults:
    def __init__(self) -> None:
        self._waiting: dict[tuple[str, int], tuple[float, list[Json]]] = {}

    def offer(self, query: str, time: datetime, samples: list[Json]) -> None:
        self._waiting = {key: each for key, each in self._waiting.items() if monotonic() - each[0] < _KEPT_SECONDS}
        self._waiting[query, int(time.timestamp())] = monotonic(), samples

    async def serve(self, address: str) -> grpc.aio.Server:
        services: dict[str, dict[str, grpc.RpcMethodHandler[bytes, bytes]]] = {
            "thanos.info.Info": {"Info": grpc.unary_unary_rpc_method_handler(self._info)},
            "thanos.Query": {"Query": grpc.unary_stream_rpc_method_handler(self._query)},
        }
        server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler(*each) for each in services.items()])
        server.add_insecure_port(address)
        await server.start()
        return server

    async def _info(self, request: bytes, context: grpc.aio.ServicerContext[bytes, bytes]) -> bytes:
        return _HAS_QUERY_API

    async def _query(self, request: bytes, context: grpc.aio.ServicerContext[bytes, bytes]) -> AsyncIterator[bytes]:
        waiting = self._waiting.pop(leading_text_and_integer(request), None)
        if not waiting:
            await context.abort(grpc.StatusCode.ABORTED, "the query has failed over HTTP")
        for sample in waiting[1]:
            yield nested(2, time_series(sample))
