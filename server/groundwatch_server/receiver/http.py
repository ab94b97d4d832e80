"""OTLP/HTTP, at the standard path and at Langfuse's."""

import anyio
from fastapi import APIRouter, Request, Response
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2
from starlette.requests import ClientDisconnect

from groundwatch_collector import otlp
from groundwatch_collector.otlp import BadRequest, BodyTooLarge, UnsupportedMedia
from groundwatch_server.errors import Unavailable
from groundwatch_server.receiver.receiver import Receiver

PROTOBUF, JSON = "application/x-protobuf", "application/json"
PARSERS = {PROTOBUF: otlp.parse_protobuf, "application/protobuf": otlp.parse_protobuf, JSON: otlp.parse_json}

# Enough to overlap the waits for the bus; each may hold a body of the largest size once decompressed.
WORKING_REQUESTS = 4
WAITING_BODIES = 2
"""How many bodies of the largest size fit in the memory for requests that wait."""
BODY_SECONDS = 60


def otlp_router(receiver: Receiver) -> APIRouter:
    router = APIRouter(tags=["OTLP"])
    max_bytes = receiver.limits.max_body_bytes
    working = anyio.CapacityLimiter(WORKING_REQUESTS)
    held_bytes = 0

    def receive(body: bytes, media_type: str, encoding: str) -> Message:
        return receiver.receive(PARSERS[media_type](otlp.decompress(body, encoding, max_bytes)))

    @router.post("/v1/traces")
    @router.post("/api/public/otel/v1/traces")
    async def export(request: Request) -> Response:
        """200 means that the spans are durable. 503 asks for another try; any other error is final."""
        nonlocal held_bytes
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        chunks: list[bytes] = []
        size = 0
        try:
            if media_type not in PARSERS:
                raise UnsupportedMedia(f"Content-Type should be {PROTOBUF} or {JSON}")
            if int(request.headers.get("content-length", 0)) > max_bytes:
                raise otlp.over_limit(max_bytes)
            with anyio.fail_after(BODY_SECONDS):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    size += len(chunk)
                    held_bytes += len(chunk)
                    if size > max_bytes:
                        raise otlp.over_limit(max_bytes)
                    if held_bytes > WAITING_BODIES * max_bytes:
                        raise Unavailable("too many requests are waiting")
            body, encoding = b"".join(chunks), request.headers.get("content-encoding", "")
            chunks.clear()
            return _reply(
                await anyio.to_thread.run_sync(receive, body, media_type, encoding, limiter=working), media_type
            )
        except BadRequest as error:
            receiver.note_refusal(error)
            status = {BodyTooLarge: 413, UnsupportedMedia: 415}.get(type(error), 400)
            return _reply(status_pb2.Status(code=code_pb2.INVALID_ARGUMENT, message=str(error)), media_type, status)
        except (Unavailable, TimeoutError, ClientDisconnect) as outage:
            receiver.note_refusal(outage)
            problem = status_pb2.Status(code=code_pb2.UNAVAILABLE, message=str(outage) or "the body never arrived")
            # Python's exporter drops the batch if this exceeds what is left of its ten seconds.
            return _reply(problem, media_type, 503, {"Retry-After": "1"})
        finally:
            held_bytes -= size

    return router


def _reply(message: Message, media_type: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    if media_type == JSON:
        return Response(json_format.MessageToJson(message, indent=None), status, headers, JSON)
    return Response(message.SerializeToString(), status, headers, PROTOBUF)
