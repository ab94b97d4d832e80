"""Connecting kafka-python's clients, and turning their errors into outages."""

import logging
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar

from kafka.errors import KafkaError, KafkaTimeoutError, RequestTimedOutError
from kafka.net.compat import KafkaNetClient

from groundwatch_server.errors import BusUnavailable, UserError
from groundwatch_server.settings import Settings

TIMEOUT_SECONDS = 5
"""An OTLP exporter allows a request ten seconds in all, and needs time left for a retry."""
TIMEOUT_MS = TIMEOUT_SECONDS * 1000
RECONNECT_SECONDS = 1


class _LastRefusal(logging.Handler):
    """kafka-python raises a bare timeout for a wrong password or certificate, and only logs the cause."""

    cause = "no answer"

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            if isinstance(argument, Exception) and not isinstance(argument, KafkaTimeoutError | RequestTimedOutError):
                self.cause = str(argument)


_last_refusal = _LastRefusal()
# Its log stays out of ours: in an outage it has a line for every attempt, and at debug level the records themselves.
logging.getLogger("kafka").propagate = False
logging.getLogger("kafka.net.manager").addHandler(_last_refusal)


class Cluster:
    """How to reach the brokers."""

    def __init__(self, settings: Settings) -> None:
        self._address = ",".join(settings.kafka_brokers)
        self._refused_until = 0.0
        self._refusal = ""
        protocol = "SSL" if settings.kafka_tls else "PLAINTEXT"
        self._options = {
            "bootstrap_servers": list(settings.kafka_brokers),
            "client_id": settings.kafka_prefix,
            "bootstrap_timeout_ms": TIMEOUT_MS,
            "reconnect_backoff_max_ms": 1000,
            "security_protocol": f"SASL_{protocol}" if settings.kafka_sasl else protocol,
            "ssl_context": _tls_context(settings) if settings.kafka_tls else None,
            "sasl_mechanism": settings.kafka_sasl,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password and settings.kafka_password.get_secret_value(),
        }

    def connect(self, client_type: Callable[..., Any], **options: Any) -> Any:
        # Those who queued behind a failed attempt share its answer, or each would wait as long again.
        if time.monotonic() < self._refused_until:
            raise BusUnavailable(self._refusal)
        transports = []

        def remember(**config: Any) -> Any:
            transports.append(KafkaNetClient(**config))
            return transports[-1]

        _last_refusal.cause = _LastRefusal.cause
        try:
            return client_type(**self._options, **options, kafka_client=remember)
        except KafkaError as error:
            # A constructor that fails leaves its network thread running.
            for transport in transports:
                transport.close()
            self._refusal = f"cannot connect to Kafka at {self._address}: {_last_refusal.cause}"
            if "disconnected" in self._refusal:
                self._refusal += " (a broker hangs up on a failed TLS or SASL authentication)"
            self._refused_until = time.monotonic() + RECONNECT_SECONDS
            raise BusUnavailable(self._refusal) from error

    @contextmanager
    def outages(self) -> Iterator[None]:
        try:
            yield
        except KafkaError as error:
            raise BusUnavailable(f"Kafka at {self._address}: {error}") from error


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_certificate_file:
            context.load_cert_chain(settings.kafka_certificate_file, settings.kafka_key_file)
    except OSError as error:
        raise UserError(f"the Kafka certificates and key should be PEM files that we may read: {error}") from None
    return context


class Closeable(Protocol):
    def close(self) -> None: ...


Client = TypeVar("Client", bound=Closeable)


class Reconnecting(Generic[Client]):
    """A client that connects on first use, and afresh after an outage, so that it keeps no backlog of its own."""

    def __init__(self, cluster: Cluster, connect: Callable[[], Client]) -> None:
        self._cluster = cluster
        self._connect = connect
        self._client: Client | None = None
        self._lock = threading.RLock()

    @contextmanager
    def shared(self) -> Iterator[Client]:
        with self._cluster.outages():
            with self._locked():
                client = self._client = self._client or self._connect()
            try:
                yield client
            except KafkaError:
                self._drop(client)
                raise

    @contextmanager
    def exclusive(self) -> Iterator[Client]:
        with self._locked(), self.shared() as client:
            yield client

    def close(self) -> None:
        if self._client:
            self._drop(self._client)

    def _drop(self, client: Client) -> None:
        if self._client is client:
            self._client = None
            client.close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=TIMEOUT_SECONDS):
            raise BusUnavailable("still waiting for Kafka")
        try:
            yield
        finally:
            self._lock.release()
