"""The collector role: OTLP over HTTP, gRPC or a Kafka topic in, redacted spans on the bus out."""

from collections.abc import Callable
from functools import partial

from fastapi import FastAPI

from groundwatch_server.receiver.http import otlp_router
from groundwatch_server.receiver.raw_topic import read_raw_topic
from groundwatch_server.receiver.receiver import Receiver, use_database
from groundwatch_server.runtime import Runtime


def add_collector(runtime: Runtime, app: FastAPI) -> list[Callable[[Runtime], None]]:
    """Adds the OTLP routes, and returns the workers to run beside them."""
    receiver = Receiver(runtime)
    app.include_router(otlp_router(receiver))
    workers: list[Callable[[Runtime], None]] = [partial(use_database, receiver)]
    if runtime.settings.kafka_brokers:
        workers.append(partial(read_raw_topic, receiver))
    if runtime.settings.grpc_port:
        from groundwatch_server.receiver.grpc import start_grpc

        workers.append(start_grpc(receiver, runtime.settings))
    return workers
