"""Trace a RAG chatbot for Groundwatch."""

from groundwatch._values import AnswerStatus, Citation, InvalidTrace, Message, Passage, Trace

__all__ = ["AnswerStatus", "Citation", "InvalidTrace", "Message", "Passage", "Trace"]
