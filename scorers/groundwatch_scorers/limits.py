"""Traces that the scorer refuses at once, with a reason fit for a metric label and a detail for a person."""

from groundwatch import AnswerStatus, Trace

MAX_ANSWER_CHARACTERS = 50_000
MAX_CONTEXT_CHARACTERS = 1_000_000
"""Passages, and system and tool messages, together."""
MAX_PASSAGES = 1_000
MAX_CITATIONS = 500
MAX_CLAUSES = 400


class Unscorable(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def check_scorable(trace: Trace) -> None:
    """Raises `Unscorable`."""
    if trace.context is None or (trace.context and not any(passage.text.strip() for passage in trace.context)):
        raise Unscorable(
            "context_not_captured",
            'The passages\' text was not captured. Record it under "context"; use [] when retrieval found nothing.',
        )
    if not trace.answer.strip() and trace.answer_status in (None, AnswerStatus.ANSWERED):
        raise Unscorable("empty_answer", "The answer is empty, so there is nothing to check.")
    messages = [message.content for message in trace.history if message.role in ("system", "tool")]
    quoted = sum(len(entry.claim or "") + len(entry.support_span or "") for entry in trace.citations)
    check_size("characters in the answer", len(trace.answer), MAX_ANSWER_CHARACTERS)
    check_size("passages", len(trace.context) + len(messages), MAX_PASSAGES)
    size = sum(len(passage.text) for passage in trace.context) + sum(map(len, messages))
    check_size("characters of context", size, MAX_CONTEXT_CHARACTERS)
    check_size("citations", len(trace.citations), MAX_CITATIONS)
    check_size("characters in its citations", quoted, 2 * MAX_ANSWER_CHARACTERS)


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise Unscorable("too_large", f"The trace has {size:,} {what}; the judge reads up to {limit:,}.")
