import re

from pydantic import BaseModel, Field, SecretStr, field_validator

from groundwatch_collector.limits import Limits, Waits


class IngestSettings(BaseModel):
    """Receiving and redaction"""

    grpc_port: int | None = Field(None, ge=1, le=65535, description="Also take OTLP/gRPC on this port, often 4317.")
    redaction_key: SecretStr | None = Field(
        None, description="Keys the pseudonyms; the same on every replica. Without it, a file in the data folder."
    )
    redact_patterns: dict[str, str] = Field(
        {}, description='More to replace, as names and regular expressions: `{"EMPLOYEE": "E[0-9]{6}"}`.'
    )
    max_body_bytes: int = Field(
        Limits.max_body_bytes, ge=1024, description="The largest OTLP request, as sent and after decompression."
    )
    max_span_bytes: int = Field(Limits.max_span_bytes, ge=1024, description="The largest span.")
    max_trace_spans: int = Field(Limits.max_trace_spans, ge=1, description="The most spans in one trace.")
    max_trace_bytes: int = Field(Limits.max_trace_bytes, ge=1024, description="The most that one trace's spans hold.")
    max_passages: int = Field(Limits.max_passages, ge=1, description="The most passages in one context.")
    max_text_chars: int = Field(
        Limits.max_text_chars, ge=1, description="The most text in a question, its answer, passages and history."
    )
    assembly_quiet_seconds: float = Field(
        Waits.complete, ge=0, description="How long a complete trace from other instrumentation waits for stray spans."
    )
    assembly_batch_seconds: float = Field(
        Waits.plausible,
        ge=0,
        description="The same when its root or retriever is missing. Keep it above the senders' batch delay.",
    )
    assembly_incomplete_seconds: float = Field(
        Waits.incomplete, gt=0, description="How long a trace with no answer waits before it is counted as incomplete."
    )
    assembly_max_megabytes: int = Field(
        64, ge=1, description="Memory for open traces. Past it, the oldest are closed as they stand."
    )

    @field_validator("redact_patterns")
    @classmethod
    def _patterns_compile(cls, patterns: dict[str, str]) -> dict[str, str]:
        for name, pattern in patterns.items():
            if not re.fullmatch("[A-Za-z]{1,20}", name):
                raise ValueError(f"{name!r} starts the pseudonyms, so use up to 20 letters, such as EMPLOYEE")
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"the pattern {name} is not a regular expression: {error}") from None
        return patterns

    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.__dataclass_fields__})

    def waits(self) -> Waits:
        return Waits(self.assembly_quiet_seconds, self.assembly_batch_seconds, self.assembly_incomplete_seconds)
