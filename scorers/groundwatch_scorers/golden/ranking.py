"""How well the context's order matches the gold documents."""

from collections.abc import Sequence

from groundwatch import Passage
from groundwatch_scorers.golden.question import GoldDocument
from groundwatch_scorers.golden.result import Metric


def ranking_metrics(context: Sequence[Passage], gold: Sequence[GoldDocument], k: int) -> dict[Metric, float]:
    """Recall counts gold documents and precision counts passages, so two chunks of one document find it once."""
    gold = list(dict.fromkeys(gold))
    if not gold or not can_be_matched(context, gold):
        return {}
    relevant = [any(document.matches(passage) for document in gold) for passage in context]
    found = sum(any(map(document.matches, context[:k])) for document in gold)
    return {
        Metric.RECALL: found / len(gold),
        Metric.PRECISION: sum(relevant[:k]) / k,
        Metric.HIT: float(found > 0),
        Metric.CONTEXT_PRECISION: context_precision(relevant),
    }


def can_be_matched(context: Sequence[Passage], gold: Sequence[GoldDocument]) -> bool:
    """Passages recorded as bare text have only their positions for ids, which say nothing of their documents."""
    named = any(passage.id != str(position) or passage.metadata for position, passage in enumerate(context, 1))
    return named or not context or any(document.id.isdecimal() for document in gold)


def context_precision(relevant: Sequence[bool]) -> float:
    """The mean of the precision at each relevant rank; 0 when none is relevant."""
    ranks = [rank for rank, is_relevant in enumerate(relevant, 1) if is_relevant]
    return sum(count / rank for count, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0
