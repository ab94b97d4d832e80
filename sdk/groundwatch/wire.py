"""How the SDK writes a question as a span, for the collector that reads it back."""

SPAN_NAME = "groundwatch.question"

TRACE_ATTRIBUTE = "groundwatch.trace"
"""The Trace as JSON. One attribute, so no count limit on the way can drop a passage."""
