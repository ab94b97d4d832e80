"""What a span says, in the same words whatever its convention."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from groundwatch import Message
from groundwatch_collector.spans import Span

CUT = "\ufdd0"
"""Ends a value that the sender's length limit cut. Unicode reserves the character for such internal use."""
HIDDEN = "__REDACTED__"
"""What OpenInference writes in place of a text that it masks."""


class Kind(Enum):
    CALL = auto()
    """A call to the model."""
    RETRIEVAL = auto()
    """Reranking too."""
    TOOL = auto()
    CHAIN = auto()
    """Any other part of the chatbot. Its input may hold the question, and its output the answer."""
    OTHER = auto()


@dataclass(slots=True)
class Document:
    """Something retrieved, which may or may not have reached the model."""

    id: str | None = None
    text: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Step:
    span: Span
    kind: Kind
    input: Any = None
    """As sent, like `output`. Most are never needed, so they are parsed on demand."""
    output: Any = None
    hidden: bool = False
    config: dict[str, Any] = field(default_factory=dict)
    session_id: Any = None
    user_id: Any = None
    parent: "Step | None" = None

    documents: list[Document] | None = None
    """None when the span doesn't say; empty when nothing was found."""
    reranks: bool = False

    prompt: list[Message] = field(default_factory=list)
    prompt_whole: bool = True
    prompt_ends: bool = True
    """False when the latest messages, and so the question, were lost."""
    variables: dict[str, Any] = field(default_factory=dict)
    answer: str | None = None
    tool_arguments: list[Any] = field(default_factory=list)
    finish_reason: Any = None
    input_tokens: Any = None
    output_tokens: Any = None
