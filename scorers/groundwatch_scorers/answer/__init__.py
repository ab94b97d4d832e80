"""Reads an answer as clauses: its claims, with their citation markers, and what else it does."""

from groundwatch_scorers.answer.acts import Act
from groundwatch_scorers.answer.reading import Answer, Clause, extract_claims, read_answer
from groundwatch_scorers.answer.references import References, Target, document_of

__all__ = ["Act", "Answer", "Clause", "References", "Target", "document_of", "extract_claims", "read_answer"]
