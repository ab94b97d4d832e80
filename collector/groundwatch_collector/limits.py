"""How much is accepted, and how long it is waited for. Past a limit, the sender is told which one it hit."""

from dataclasses import dataclass

MIB = 2**20

MAX_JSON_DEPTH = 64
MAX_REQUEST_SPANS = 100_000
MAX_REQUEST_VALUES = 4_000_000
"""Keys, values and list items. An attribute or an event counts as two."""
MAX_REQUEST_RESOURCE_BYTES = 128 * MIB
"""Resource attributes, counted once for each span. An OpenTelemetry Collector's usual batch of 8,192 spans may run
over, so this is twice what it comes to with the largest resource that is kept."""


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 64 * MIB
    """Applies to a request as sent, and after decompression."""
    max_span_bytes: int = 8 * MIB
    max_trace_spans: int = 10_000
    max_trace_bytes: int = 32 * MIB
    max_passages: int = 1_000
    max_text_chars: int = 2_000_000
    """The question, answer, passages and history of one trace together."""


@dataclass(frozen=True)
class Waits:
    """Seconds of quiet, in the partition's time, after which a trace closes."""

    complete: float = 2
    plausible: float = 10
    """Twice the five seconds between an OpenTelemetry SDK's batches. Time for a further model call is added."""
    incomplete: float = 600

    @property
    def longest(self) -> float:
        """A trace that never falls quiet must not hold its partition's offset for ever."""
        return 3 * self.incomplete
