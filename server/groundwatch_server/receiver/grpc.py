"""OTLP/gRPC."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from groundwatch_collector import otlp
from groundwatch_server.errors import Unavailable, UserError
from groundwatch_server.receiver.http import WORKING_REQUESTS
from groundwatch_server.receiver.receiver import Receiver
from groundwatch_server.runtime import Runtime
from groundwatch_server.settings import Settings
from groundwatch_server.web.access import authorised

SERVICE = "opentelemetry.proto.collector.trace.v1.TraceService"
GRACE_SECONDS = 5


def start_grpc(receiver: Receiver, settings: Settings) -> Callable[[Runtime], None]:
    """Listens at once, so that a taken port stops the start. Returns the worker that ends it."""

    def export(body: bytes, context: grpc.ServicerContext) -> ExportTraceServiceResponse:
        authorization = dict(context.invocation_metadata()).get("authorization")
        if not authorised(str(authorization or ""), settings.send_token):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "This needs the send token, as a bearer token.")
        try:
            return receiver.receive(otlp.parse_protobuf(body))
        except (otlp.BadRequest, Unavailable) as error:
            receiver.note_refusal(error)
            retry = isinstance(error, Unavailable)
            context.abort(grpc.StatusCode.UNAVAILABLE if retry else grpc.StatusCode.INVALID_ARGUMENT, str(error))

    handler: grpc.RpcMethodHandler[bytes, ExportTraceServiceResponse] = grpc.unary_unary_rpc_method_handler(
        export, response_serializer=ExportTraceServiceResponse.SerializeToString
    )
    # gRPC applies the size limit after decompression too. A request that waits for a thread isn't read yet.
    server = grpc.server(
        ThreadPoolExecutor(WORKING_REQUESTS),
        handlers=[grpc.method_handlers_generic_handler(SERVICE, {"Export": handler})],
        options=[
            ("grpc.max_receive_message_length", min(settings.max_body_bytes, 2**31 - 1)),
            ("grpc.so_reuseport", 0),
        ],
    )
    address = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        server.add_insecure_port(f"{address}:{settings.grpc_port}")
    except RuntimeError:
        raise UserError(
            f"cannot listen on {address}:{settings.grpc_port} for gRPC. Choose another with GROUNDWATCH_GRPC_PORT."
        ) from None
    server.start()

    def serve_until_stopped(runtime: Runtime) -> None:
        runtime.stop.wait()
        server.stop(GRACE_SECONDS).wait()

    return serve_until_stopped
