"""Which verdicts are most worth a person's time."""

from collections.abc import Mapping

from groundwatch import Trace
from groundwatch_scorers.options import DEFAULT_THRESHOLDS
from groundwatch_scorers.score import CitationVerdict, Score, Support
from groundwatch_server.documents import document_name
from groundwatch_server.review.values import Queue

UNSURE_ODDS = 65 / 35
"""By odds, since a fixed margin around a threshold near 0 or 1 would take in verdicts that are certain."""


def doubts(trace: Trace, score: Score, calibrated: Mapping[str, float]) -> list[Queue]:
    lacks_answer = score.context_lacks_answer_probability
    documents = [document_name(passage) for passage in trace.sources]
    found = {
        Queue.BORDERLINE: any(
            _unsure(tally.probability, calibrated.get(check, DEFAULT_THRESHOLDS[check]))
            for check, tally in score.checks.items()
        ),
        Queue.AMBIGUOUS: (lacks_answer is not None and _unsure(lacks_answer))
        or any(claim.support is Support.PARTIALLY_SUPPORTED for claim in score.claims)
        or any(c.verdict is CitationVerdict.AMBIGUOUS for claim in score.claims for c in claim.citations),
        Queue.MULTI_DOCUMENT: bool(score.conflicts)
        or any(len({documents[quote.position] for quote in claim.evidence}) > 1 for claim in score.claims),
    }
    return [queue for queue, applies in found.items() if applies]


def _unsure(probability: float, threshold: float = 0.5) -> bool:
    above, below = probability * (1 - threshold), threshold * (1 - probability)
    return max(above, below) <= UNSURE_ODDS * min(above, below)
