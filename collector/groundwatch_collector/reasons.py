"""Why the spans of a question can't be scored, and what to change."""

from enum import StrEnum


class Reason(StrEnum):
    """The values are metric labels, so the set stays small and fixed."""

    CONTENT_NOT_CAPTURED = "content_not_captured"
    CONTENT_HIDDEN = "content_hidden"
    CONTEXT_NOT_CAPTURED = "context_not_captured"
    TRUNCATED = "truncated"
    ANSWER_CUT_OFF = "answer_cut_off"
    REQUEST_FAILED = "request_failed"
    INCOMPLETE = "incomplete"
    TOO_LARGE = "too_large"
    MALFORMED = "malformed"

    @property
    def fix(self) -> str:
        return _FIXES[self]


_FIXES = {
    Reason.CONTENT_NOT_CAPTURED: (
        "The spans carry no prompt or answer. With OpenTelemetry's GenAI instrumentation, set "
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY (openai-v2 also needs "
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental); with OpenLLMetry, TRACELOOP_TRACE_CONTENT=true; "
        "with Langfuse, leave capture_input and capture_output on."
    ),
    Reason.CONTENT_HIDDEN: (
        "The instrumentation masks the text. Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other "
        "OPENINFERENCE_HIDE_* variables; Groundwatch replaces personal data before it stores anything."
    ),
    Reason.CONTEXT_NOT_CAPTURED: (
        "The passages that the model was given are not in the spans. Instrument the retriever, number the passages in "
        "the prompt ([1], [2], ...), or record them with the SDK's trace.context(passages)."
    ),
    Reason.TRUNCATED: (
        "The OpenTelemetry SDK cut the spans. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), and raise or "
        "unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT."
    ),
    Reason.ANSWER_CUT_OFF: "The model was stopped before it finished the answer. Raise max_tokens in the model call.",
    Reason.REQUEST_FAILED: "The request failed before there was an answer. Look for the error in the chatbot's log.",
    Reason.INCOMPLETE: (
        "No answer arrived: the stream was abandoned, or spans were lost. Instrument the model call or call "
        "trace.answer(), flush before the process exits, and raise OTEL_BSP_MAX_QUEUE_SIZE if the exporter drops spans."
    ),
    Reason.TOO_LARGE: (
        "The trace is past a size limit. Send less, or raise GROUNDWATCH_MAX_SPAN_BYTES, GROUNDWATCH_MAX_TRACE_SPANS, "
        "GROUNDWATCH_MAX_TRACE_BYTES, GROUNDWATCH_MAX_PASSAGES or GROUNDWATCH_MAX_TEXT_CHARS."
    ),
    Reason.MALFORMED: "A span holds a value that can't be read. Correct the field that the trace's page names.",
}


class Unscorable(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
