"""One row of a golden set."""

import hashlib
import unicodedata
from datetime import date
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from groundwatch import Passage

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Wordings = Annotated[tuple[_Text, ...], Field(min_length=1, max_length=100)]
"""The ways to state one fact; any of them will do."""


class Behaviour(StrEnum):
    ANSWER = "answer"
    ANSWER_IN_PART = "answer_in_part"
    ASK_BACK = "ask_back"
    DECLINE = "decline"
    DISCLOSE_CONFLICT = "disclose_conflict"


class Split(StrEnum):
    PUBLIC = "public"
    HOLDOUT = "holdout"


class FailureCode(StrEnum):
    """Causes come before their effects, so a question's first code says where to look."""

    CALL_FAILED = "call_failed"
    OUTDATED_DOCUMENT = "outdated_document"
    RETRIEVAL_MISS = "retrieval_miss"
    FABRICATED = "fabricated"
    OVER_REFUSAL = "over_refusal"
    WRONG_BEHAVIOUR = "wrong_behaviour"
    WRONG_FACT = "wrong_fact"
    MISSING_FACT = "missing_fact"
    UNSUPPORTED = "unsupported"
    WRONG_CITATION = "wrong_citation"
    UNSTABLE = "unstable"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class GoldDocument(Value):
    id: _Text
    """A passage's id, or a document's: `LEAVE` takes in `LEAVE#3.1`."""
    version: _Text | None = None

    def __str__(self) -> str:
        return f"{self.id}@{self.version}" if self.version else self.id

    def includes(self, passage: Passage) -> bool:
        """In whatever version."""
        names: list[object] = [passage.id, passage.id.partition("#")[0]]
        names += [passage.metadata.get(key) for key in ("source_id", "document_id", "doc_id", "source")]
        return _composed(self.id) in [_composed(str(name)) for name in names if name is not None]

    def matches(self, passage: Passage) -> bool:
        """A passage that states no version is given the benefit of the doubt."""
        return self.includes(passage) and (None in (self.version, passage.version) or self.version == passage.version)


class Question(Value):
    id: str = ""
    """Made from the question when absent, so that reordering the rows changes nothing."""
    question: _Text
    rephrasings: tuple[_Text, ...] = Field((), max_length=100)
    type: _Text | None = None
    importance: _Text | None = None
    """Any failure of a question whose importance is `critical` is a critical failure."""
    answerable: bool | None = None
    expected_behaviour: Behaviour | None = None
    as_of: date | None = None
    gold_documents: tuple[GoldDocument, ...] = Field((), max_length=100)
    required_facts: tuple[Wordings, ...] = Field((), max_length=100)
    forbidden_statements: tuple[Wordings, ...] = Field((), max_length=100)
    outdated_statements: tuple[Wordings, ...] = Field((), max_length=100)
    allowed_citations: tuple[GoldDocument, ...] = Field((), max_length=100)
    critical_failures: tuple[FailureCode, ...] = ()
    approved_by: _Text | None = None
    approved_on: date | None = None
    split: Split = Split.PUBLIC

    @model_validator(mode="after")
    def _with_id(self) -> Self:
        if not self.id:
            object.__setattr__(self, "id", "q-" + hashlib.sha256(_composed(self.question).encode()).hexdigest()[:8])
        return self

    @property
    def phrasings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.question, *self.rephrasings)))

    @property
    def behaviour(self) -> Behaviour | None:
        """As stated, or as the other fields imply. None when the row doesn't say."""
        if self.expected_behaviour:
            return self.expected_behaviour
        if self.answerable is False:
            return Behaviour.DECLINE
        return Behaviour.ANSWER if self.answerable or self.required_facts or self.gold_documents else None

    def is_critical(self, code: FailureCode) -> bool:
        return code in self.critical_failures or (self.importance or "").casefold() == "critical"


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
