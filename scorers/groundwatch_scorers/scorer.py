"""Composes the graders."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from groundwatch import AnswerStatus, Passage, Trace
from groundwatch.checks import Check
from groundwatch_scorers.answer import References, read_answer
from groundwatch_scorers.checks.case import Case
from groundwatch_scorers.checks.findings import examine
from groundwatch_scorers.checks.grading import grade, scored_claim
from groundwatch_scorers.checks.question import standalone
from groundwatch_scorers.limits import Unscorable, check_scorable
from groundwatch_scorers.models import Models
from groundwatch_scorers.options import DEFAULT_THRESHOLDS, JudgeOptions, LlmJudgeOptions
from groundwatch_scorers.score import Score, ScoredClaim
from groundwatch_scorers.support import Claim, SupportJudge

if TYPE_CHECKING:
    from groundwatch_scorers.llm import LlmJudge


class Scorer:
    """Safe to share between threads. A verdict depends on its own trace alone."""

    def __init__(self, models: Models, options: JudgeOptions, llm: "LlmJudge | None" = None) -> None:
        self.thresholds: Mapping[Check, float] = {**DEFAULT_THRESHOLDS, **options.thresholds}
        self._models = models
        self._options = options
        self._judge = SupportJudge(models)
        self._llm = llm
        second_opinion = options.llm and (options.llm.model, options.llm.claims)
        identity = (models.version, _code_version(), [float(self.thresholds[check]) for check in Check], second_opinion)
        self.version = hashlib.sha256(repr(identity).encode()).hexdigest()[:8]
        """Changes with the models, the fitted weights, the thresholds or the code."""

    @classmethod
    def load(cls, options: JudgeOptions | None = None) -> Self:
        """Fetches the models on first use. Raises `ModelUnavailable`."""
        options = options or JudgeOptions()
        scorer = cls(Models.load(options.models_dir, options.entailment_model, options.threads), options)
        return scorer.with_llm(options.llm) if options.llm else scorer

    def with_llm(self, options: LlmJudgeOptions) -> Self:
        """Shares the loaded models."""
        from groundwatch_scorers.llm import LlmJudge

        return type(self)(self._models, replace(self._options, llm=options), LlmJudge(options))

    def with_thresholds(self, thresholds: Mapping[Check, float]) -> Self:
        """Shares the loaded models. Checks that are not named keep this scorer's thresholds."""
        return type(self)(self._models, replace(self._options, thresholds={**self.thresholds, **thresholds}), self._llm)

    def score(self, trace: Trace, *, check_citations: bool = True) -> Score:
        """A trace that can't be scored gives a Score with the reason.

        Without `check_citations` the two citation checks are left out, but each claim still shows its citations.
        """
        try:
            findings = examine(self.open_case(trace), self.thresholds)
            if self._llm and findings.case.reading.sentences:
                findings = replace(findings, case=_reviewed(findings.case, self._llm))
            return grade(findings, self.thresholds, check_citations, self.version)
        except Unscorable as error:
            return Score.unscorable(trace.id, error.reason, str(error), self.version)

    def verify(self, statements: Sequence[str], passages: Sequence[Passage], query: str = "") -> list[ScoredClaim]:
        """One verdict for each statement, whole and by itself, from the local judge."""
        reading = self._judge.read(query, passages)
        claims = [Claim(text, (0, len(text))) for text in statements]
        return [scored_claim(claim.text, claim.span, True, reading.judge([claim]).verdicts[0]) for claim in claims]

    def open_case(self, trace: Trace) -> Case:
        """Reads the answer and judges its claims, which every grader builds on. Raises `Unscorable`."""
        check_scorable(trace)
        context = trace.context or ()
        references = References(context)
        answer = read_answer(
            trace.answer, references, self._models.reranker, trace.answer_status is AnswerStatus.INSUFFICIENT_CONTEXT
        )
        passages = trace.sources
        question = standalone(trace.query, trace.history)
        reading = self._judge.read(question, passages)
        support = reading.judge([clause.claim for clause in answer.claims])
        return Case(trace, question, passages, references, answer, reading, support, self._models)


def _reviewed(case: Case, llm: "LlmJudge") -> Case:
    reviewed = {}
    for n, (claim, verdict) in enumerate(zip(case.claims, case.verdicts, strict=True)):
        if llm.wants(verdict):
            found = zip(verdict.sources, verdict.evidence, strict=True)
            evidence = [case.passages[source].text[slice(*piece.span)] for source, piece in found]
            whole = [case.passages[source].text for source in dict.fromkeys([*verdict.sources, *case.search().ranking])]
            statement = f"{claim.lead}: {claim.statement}" if claim.lead else claim.statement
            reviewed[n] = llm.review(case.question, statement, [*evidence, *whole], verdict)
    return case.revised(reviewed)


@cache
def _code_version() -> str:
    """A hash of this package's code and weights. Golden-set code changes no verdict, so it is left out."""
    root = Path(__file__).parent
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.suffix in (".py", ".npz") and path.relative_to(root).parts[0] != "golden":
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
