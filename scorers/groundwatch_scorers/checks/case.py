"""One trace, with what every grader needs to know about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from groundwatch import Passage, Trace
from groundwatch_scorers.answer import Answer, Clause, References
from groundwatch_scorers.checks.question import parts
from groundwatch_scorers.checks.relevance import Search
from groundwatch_scorers.models import Models
from groundwatch_scorers.score import Support
from groundwatch_scorers.support import AnswerSupport, Reading, Verdict
from groundwatch_scorers.text import Word

_SHORT_ANSWER_WORDS = 55


@dataclass(frozen=True)
class Case:
    trace: Trace
    question: str
    """Normalised, and readable without the turns before it. Empty if none was captured."""
    passages: Sequence[Passage]
    """The context, then the system and tool messages."""
    references: References
    answer: Answer
    reading: Reading
    support: AnswerSupport
    models: Models
    _searches: dict[str, Search] = field(default_factory=dict)

    @property
    def retrieved(self) -> int:
        """How many of the passages are the context's."""
        return len(self.trace.context or ())

    @property
    def claims(self) -> Sequence[Clause]:
        return self.answer.claims

    @property
    def verdicts(self) -> Sequence[Verdict]:
        return self.support.verdicts

    @cached_property
    def parts(self) -> list[str]:
        return parts(self.question)

    @property
    def is_long(self) -> bool:
        return sum(len(claim.statement.split()) for claim in self.claims) > _SHORT_ANSWER_WORDS

    @property
    def failed_claims(self) -> list[int]:
        return [n for n, verdict in enumerate(self.verdicts) if verdict.support is not Support.SUPPORTED]

    def revised(self, verdicts: Mapping[int, Verdict], probability: float | None = None) -> Self:
        """With these claims' verdicts replaced. The answer's probability follows its weakest claim unless given."""
        if not verdicts:
            return self
        merged = tuple(verdicts.get(n, verdict) for n, verdict in enumerate(self.verdicts))
        if probability is None:
            probability = max(doubt(verdict) for verdict in merged)
        return replace(self, support=AnswerSupport(merged, probability))

    def search(self, question: str | None = None) -> Search:
        """For the whole question unless a part is given."""
        question = question or self.question
        if question not in self._searches:
            self._searches[question] = Search(question, self.reading, self.models)
        return self._searches[question]

    def echoes(self, these: Sequence[Word], those: Sequence[Word]) -> list[float]:
        """How far each of `these` recurs among `those`, from 0 to 1."""
        if not these or not those:
            return [0.0] * len(these)
        vectors = self.models.embeddings.of
        alike = (vectors([word.text.lower() for word in these]) @ vectors([w.text.lower() for w in those]).T).max(
            axis=1
        )
        stems = {word.stem for word in those}
        joined = " ".join(stems)
        return [
            1.0
            if word.stem in stems or (not word.stem.isascii() and len(word.stem) > 1 and word.stem[:2] in joined)
            else max(0.0, min(1.0, (float(similarity) - 0.2) / 0.6))
            for word, similarity in zip(these, alike, strict=True)
        ]


def mean(values: Sequence[float], empty: float = 0) -> float:
    return sum(values) / len(values) if len(values) else empty


def doubt(verdict: Verdict) -> float:
    """The probability that the claim fails, on the side of one half that its verdict is on."""
    failing = 1 - verdict.probability
    return min(failing, 0.499) if verdict.support is Support.SUPPORTED else max(failing, 0.5)
