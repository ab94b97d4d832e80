"""Our own tracer provider. It is never made global, so the application's exporters see nothing of ours."""

import secrets

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Tracer


class _UnseededIds(IdGenerator):
    """The usual ids come from `random`: in an application that seeds it they repeat, and repeats count once."""

    def generate_span_id(self) -> int:
        return secrets.randbits(64) or 1

    def generate_trace_id(self) -> int:
        return secrets.randbits(128) or 1


def create_tracer(service: str | None, environment: str | None, delivery: SpanProcessor) -> Tracer:
    named = {"service.name": service, "deployment.environment.name": environment}
    provider = TracerProvider(
        sampler=ALWAYS_ON,
        resource=Resource.create({key: str(value) for key, value in named.items() if value}),
        id_generator=_UnseededIds(),
        span_limits=SpanLimits(max_span_attributes=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET),
        shutdown_on_exit=False,
    )
    provider.add_span_processor(delivery)
    return provider.get_tracer("groundwatch")
