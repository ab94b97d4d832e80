"""The SDK's entry points. None of them raises."""

import atexit
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from groundwatch import shapes
from groundwatch._recording import Recording, harmless, log, warn_once
from groundwatch.wire import SPAN_NAME

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from groundwatch._delivery import Delivery

DEFAULT_ENDPOINT = "http://localhost:4318"
EXIT_SECONDS = 2


@dataclass(frozen=True)
class _Client:
    tracer: "Tracer"
    delivery: "Delivery"
    config: dict[str, Any]


_client: _Client | None = None
_deliveries: dict[tuple[str, str | None], "Delivery"] = {}
"""One queue for each destination, so that a second `init` loses nothing of the first."""


def init(
    service: str | None = None,
    config: Mapping[str, Any] | None = None,
    *,
    environment: str | None = None,
    endpoint: str | None = None,
    token: str | None = None,
) -> None:
    """Call at start-up, and again if the config changes.

    `config` holds whatever may change the answers: model, prompt version, retriever settings, index version.
    `endpoint` is a base URL, else `GROUNDWATCH_ENDPOINT`. `token` is else `GROUNDWATCH_SEND_TOKEN`.
    """
    global _client
    try:
        # Imported here, so that code which needs only the value types starts quickly.
        from groundwatch._delivery import Delivery
        from groundwatch._provider import create_tracer

        destination = (
            endpoint or os.environ.get("GROUNDWATCH_ENDPOINT") or DEFAULT_ENDPOINT,
            token or os.environ.get("GROUNDWATCH_SEND_TOKEN"),
        )
        if destination not in _deliveries:
            _deliveries[destination] = Delivery(*destination)
        tracer = create_tracer(service, environment, _deliveries[destination])
        _client = _Client(tracer, _deliveries[destination], shapes.config(config))
    except Exception as error:
        _client = None
        log.error("groundwatch.init() failed, so nothing will be traced: %s", error)


def trace(
    question: Any,
    *,
    session_id: object = None,
    user_id: object = None,
    history: Iterable[Any] | None = None,
    config: Mapping[str, Any] | None = None,
) -> Recording:
    """Starts recording one question. `config` overrides keys of `init`'s for this request."""
    if _client is None:
        warn_once("groundwatch.trace() records nothing until groundwatch.init() has been called")
        return Recording()
    return _start(_client, question, session_id, user_id, history, config) or Recording()


@harmless
def _start(
    client: _Client,
    question: Any,
    session_id: object,
    user_id: object,
    history: Iterable[Any] | None,
    config: Mapping[str, Any] | None,
) -> Recording:
    fields: dict[str, Any] = {
        "query": shapes.question(question),
        "config": client.config | shapes.config(config) if config else client.config,
    }
    for name, value in (("session_id", session_id), ("user_id", user_id)):
        if value is not None:
            fields[name] = str(value)
    if history is not None:
        fields["history"] = list(shapes.messages(history))
    return Recording(client.tracer.start_span(SPAN_NAME), fields)


def flush(timeout_seconds: float = 10) -> bool:
    """Waits for delivery. True means that the collector has every trace that ended since the last flush."""
    return _client is not None and _client.delivery.force_flush(int(timeout_seconds * 1000))


@atexit.register
def _flush_at_exit() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for delivery in _deliveries.values():
        delivery.force_flush(int((deadline - time.monotonic()) * 1000))
