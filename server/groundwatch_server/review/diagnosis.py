"""What differs between the traces before a regression and those after, from the latest of each."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, quantiles

import sqlalchemy as sa

from groundwatch import Passage, Trace
from groundwatch.checks import Outcome
from groundwatch_scorers.score import Score, Support
from groundwatch_server.documents import document_name, passage_name
from groundwatch_server.rates import tallies
from groundwatch_server.regression.values import Kind, Regression
from groundwatch_server.store.filters import TraceFilter
from groundwatch_server.store.listing import find
from groundwatch_server.store.traces import StoredTrace

SAMPLE = 150
_LISTED = 6

Scored = tuple[Trace, Score]


@dataclass(frozen=True)
class Involved:
    """In how many answers a passage or document had a part."""

    name: str
    text: str
    failing: int
    passing: int


@dataclass(frozen=True)
class Diagnosis:
    before_traces: int
    after_traces: int
    failing_traces: int
    measures: dict[str, tuple[float | None, float | None]]
    """Before and after."""
    lost_passages: list[Involved]
    """Evidence for the same question before, and missing from the context of a failing answer now."""
    passages: list[Involved]
    documents: list[Involved]


def filters(regression: Regression) -> tuple[TraceFilter, TraceFilter]:
    """The scored traces before it, and those after."""
    both = {"service": regression.service, "environment": regression.environment, "outcome": Outcome.SCORED}
    # A canary's reference goes on beside it.
    apart = regression.kind is Kind.VARIANT and not set(regression.variants) & set(regression.reference_variants)
    before = {"variant": list(regression.reference_variants), "since": regression.reference_since}
    after = {"variant": list(regression.variants), "since": regression.began_at, "until": regression.resolved_at}
    return (
        TraceFilter().model_copy(
            update=both | before | {"until": regression.fired_at if apart else regression.began_at}
        ),
        TraceFilter().model_copy(update=both | after),
    )


def diagnose(db: sa.Connection, regression: Regression) -> Diagnosis:
    before, after = (_scored(find(db, wanted, SAMPLE).items) for wanted in filters(regression))
    failing = [item for item in after if fails(item[1], regression.check)]
    passing = [item for item in after if not fails(item[1], regression.check)]
    old, new = _measures(before), _measures(after)
    return Diagnosis(
        before_traces=len(before),
        after_traces=len(after),
        failing_traces=len(failing),
        measures={name: (old[name], new[name]) for name in old},
        lost_passages=_lost(before, failing, passing),
        passages=_ranked(_contexts(failing), _contexts(passing), passage_name),
        documents=_ranked(_contexts(failing), _contexts(passing), document_name),
    )


def fails(score: Score, signal: str) -> bool:
    tally = tallies(score).get(signal)
    return bool(tally and tally.failed)


def _scored(items: Iterable[StoredTrace]) -> list[Scored]:
    return [(item.trace, item.score) for item in items if item.trace and item.score and item.score.scored]


def _measures(sample: Sequence[Scored]) -> dict[str, float | None]:
    def summary(how: Callable[[list[float]], float], values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return float(how(known)) if known else None

    def supported(scores: Iterable[Score]) -> float | None:
        return summary(fmean, (claim.support is Support.SUPPORTED for score in scores for claim in score.claims))

    def slow(values: list[float]) -> float:
        return quantiles(values, n=20, method="inclusive")[-1] if values[1:] else values[0]

    traces, scores = [trace for trace, _ in sample], [score for _, score in sample]
    lacks = summary(fmean, (score.context_lacks_answer for score in scores))
    return {
        "context_holds_answer": None if lacks is None else 1 - lacks,
        "context_relevance": summary(fmean, (max(score.context_relevance, default=None) for score in scores)),
        "passages": summary(fmean, (len(trace.context or ()) for trace in traces)),
        "groundedness": supported(scores),
        "grounded_when_answerable": supported(score for score in scores if score.context_lacks_answer is False),
        "answer_relevance": summary(fmean, (score.answer_relevance for score in scores)),
        "latency_ms": summary(median, (trace.latency_ms for trace in traces)),
        "slow_latency_ms": summary(slow, (trace.latency_ms for trace in traces)),
        "input_tokens": summary(median, (trace.input_tokens for trace in traces)),
        "output_tokens": summary(median, (trace.output_tokens for trace in traces)),
    }


def _contexts(sample: Iterable[Scored]) -> list[Sequence[Passage]]:
    return [trace.context or () for trace, _ in sample]


def _lost(before: Sequence[Scored], failing: Sequence[Scored], passing: Sequence[Scored]) -> list[Involved]:
    """A query may ask several things, so a question's evidence is what every earlier answer to it rested on."""
    evidence: dict[str, dict[str, Passage]] = {}
    certain: set[str] = set()
    for trace, score in before:
        quoted = {q.position for claim in score.claims if claim.support is Support.SUPPORTED for q in claim.evidence}
        used = {passage_name(passage): passage for n, passage in enumerate(trace.sources) if n in quoted}
        asked = _questions(trace)
        for question in asked if used and not score.context_lacks_answer else ():
            earlier = evidence.get(question, used)
            evidence[question] = {name: passage for name, passage in used.items() if name in earlier}
            if len(asked) == 1 or len(evidence[question]) < len(used):
                certain.add(question)

    def missing(trace: Trace) -> list[Passage]:
        present = {passage_name(passage) for passage in trace.sources}
        known = [evidence[question] for question in _questions(trace) if question in certain]
        return [passage for passages in known for name, passage in passages.items() if name not in present]

    return _ranked([missing(trace) for trace, _ in failing], [missing(trace) for trace, _ in passing], passage_name)


def _questions(trace: Trace) -> list[str]:
    return re.findall(r"[^?\s][^?]*", trace.query.casefold())


def _ranked(
    failing: Sequence[Sequence[Passage]], passing: Sequence[Sequence[Passage]], name: Callable[[Passage], str]
) -> list[Involved]:
    """By how many more failing answers have it than if it were as common there as in the passing ones."""
    named = [{name(passage): passage.text for passage in passages} for passages in failing]
    texts = {key: text for found in named for key, text in found.items()}
    in_failing = Counter(key for found in named for key in found)
    in_passing = Counter(key for passages in passing for key in set(map(name, passages)))
    excess = {key: n - in_passing[key] * len(failing) / max(1, len(passing)) for key, n in in_failing.items()}
    top = sorted((key for key in excess if excess[key] > 0), key=lambda key: (-excess[key], key))[:_LISTED]
    return [Involved(key, texts[key][:200], in_failing[key], in_passing[key]) for key in top]
