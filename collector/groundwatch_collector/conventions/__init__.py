"""One reader for each span convention. A span's own keys choose its reader, since one trace can mix several."""

from groundwatch_collector.conventions import genai, langfuse, openinference, openllmetry
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import Kind, Step

# The others may write `gen_ai.*` beside their own keys, so GenAI comes last.
_READERS = (openinference.read, langfuse.read, openllmetry.read, genai.read)

_READ = (
    *("groundwatch.", "session.id", "user.id", "enduser.id", "gen_ai.", "traceloop.", "langfuse.", "openinference."),
    *("input.value", "output.value", "metadata", "llm.", "retrieval.", "reranker."),
)
_UNREAD = ("gen_ai.task.", "gen_ai.tool.definitions", "llm.tools.", "llm.request.functions", "reranker.input_documents")


def is_read(key: str) -> bool:
    """Whether any reader looks at an attribute of a span."""
    return key.startswith(_READ) and not key.startswith(_UNREAD)


def read(span: Span) -> Step:
    attributes = span.attributes
    for reader in _READERS:
        if step := reader(span):
            break
    else:
        step = Step(span, Kind.OTHER)
    step.session_id = attributes.get("session.id") or attributes.get("gen_ai.conversation.id") or step.session_id
    step.user_id = attributes.get("user.id") or attributes.get("enduser.id") or step.user_id
    return step
