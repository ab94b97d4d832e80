"""Trace a RAG chatbot for Groundwatch.

groundwatch.init(service="hr-bot", config={"model": "m1", "top_k": 4})

with groundwatch.trace(question) as trace:
    trace.context(passages)
    trace.answer(text)
"""

from groundwatch._recording import Recording
from groundwatch._tracing import flush, init, trace
from groundwatch._values import AnswerStatus, Citation, InvalidTrace, Message, Passage, Trace

__all__ = [
    "AnswerStatus",
    "Citation",
    "InvalidTrace",
    "Message",
    "Passage",
    "Recording",
    "Trace",
    "flush",
    "init",
    "trace",
]
