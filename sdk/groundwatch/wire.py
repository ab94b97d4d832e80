"""How the SDK writes a question as a span, for the collector that reads it back."""

SPAN_NAME = "groundwatch.question"

TRACE_ATTRIBUTE = "groundwatch.trace"
"""The Trace as JSON. One attribute, so no count limit on the way can drop a passage."""

CITATION_KEYS = (
    ("claim", "statement"),
    ("source_id", "source", "doc_id", "document_id", "id"),
    ("chunk_id", "chunk"),
    ("support_span", "quote", "span"),
)
"""Each field of a Citation, and then what chatbots also call it."""


RANKING_KEYS = ("source_type", "updated_at", "authority_level", "version", "supersedes", "status", "effective_from")
"""The fields of a Passage that are taken from a document's metadata."""
