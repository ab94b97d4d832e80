"""One answer against its golden question. Claims and citations are judged by the production scorer."""

from dataclasses import replace
from datetime import UTC, datetime, time
from statistics import fmean
from typing import TYPE_CHECKING

from groundwatch import AnswerStatus, Trace
from groundwatch_scorers.golden.facts import check_facts
from groundwatch_scorers.golden.failures import Answer, failures
from groundwatch_scorers.golden.question import Behaviour, Question
from groundwatch_scorers.golden.ranking import ranking_metrics
from groundwatch_scorers.golden.result import Grade, Metric
from groundwatch_scorers.score import Score, Support

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer


def grade(question: Question, trace: Trace, scorer: "Scorer", k: int = 5) -> Grade:
    if question.as_of:
        # Which of two passages is in force depends on the day.
        trace = replace(trace, time=datetime.combine(question.as_of, time(12), UTC))
    score = scorer.score(trace)
    # Whether it declined, and what it stated, can be read from the answer alone.
    wording = scorer.score(replace(trace, context=())) if trace.context is None else score
    answer = Answer(question, trace, score, wording, check_facts(question, trace, scorer))
    found = failures(answer)
    checked_something = score.scored or answer.facts or (wording.scored and question.behaviour)
    return Grade(
        score=score,
        metrics=_retrieval(answer, k) | _generation(answer),
        facts=answer.facts,
        failures=found,
        passed=False if found else True if checked_something else None,
    )


def _retrieval(answer: Answer, k: int) -> dict[Metric, float]:
    context, score = answer.trace.context, answer.score
    if context is None:
        return {}
    metrics = ranking_metrics(context, answer.question.gold_documents, k)
    if answer.required:
        metrics[Metric.CONTEXT_RECALL] = fmean(bool(fact.in_context) for fact in answer.required)
    if score.context_relevance:
        metrics[Metric.CONTEXT_RELEVANCE] = fmean(score.context_relevance)
    if context and score.claims:
        used = _passages_used(score)
        metrics[Metric.CONTEXT_UTILISATION] = fmean(passage.id in used for passage in context)
    return metrics


def _passages_used(score: Score) -> set[str]:
    return {
        evidence.passage for claim in score.claims if claim.support is Support.SUPPORTED for evidence in claim.evidence
    }


def _generation(answer: Answer) -> dict[Metric, float]:
    score, metrics = answer.score, {}
    if answer.required:
        metrics[Metric.COMPLETENESS] = fmean(fact.stated for fact in answer.required)
    if answer.facts:
        metrics[Metric.CORRECTNESS] = float(all(fact.stated == (fact.kind == "required") for fact in answer.facts))
    if score.claims:
        metrics[Metric.FAITHFULNESS] = fmean(claim.support is Support.SUPPORTED for claim in score.claims)
    if score.answer_relevance is not None and score.answer_status is not AnswerStatus.INSUFFICIENT_CONTEXT:
        metrics[Metric.ANSWER_RELEVANCE] = score.answer_relevance
    if answer.wording.scored:
        if answer.question.behaviour is Behaviour.DECLINE:
            metrics[Metric.CORRECT_ABSTENTION] = float(answer.abstained)
        elif answer.question.behaviour not in (None, Behaviour.ASK_BACK):
            metrics[Metric.OVER_REFUSAL] = float(answer.declined)
    return metrics
