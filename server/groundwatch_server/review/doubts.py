"""Which verdicts are most worth a person's time."""

from groundwatch import Trace
from groundwatch_scorers.score import CitationVerdict, Score, Support
from groundwatch_server.documents import document_name, passages_by_id
from groundwatch_server.review.values import Queue

UNSURE_FROM, UNSURE_TO = 0.35, 0.65


def doubts(trace: Trace, score: Score) -> list[Queue]:
    lacks_answer = score.context_lacks_answer_probability
    documents = {id_: document_name(passage) for id_, passage in passages_by_id(trace).items()}
    found = {
        Queue.BORDERLINE: any(tally.checked and _unsure(tally.probability) for tally in score.checks.values()),
        Queue.AMBIGUOUS: (lacks_answer is not None and _unsure(lacks_answer))
        or any(claim.support is Support.PARTIALLY_SUPPORTED for claim in score.claims)
        or any(c.verdict is CitationVerdict.AMBIGUOUS for claim in score.claims for c in claim.citations),
        Queue.MULTI_DOCUMENT: bool(score.conflicts)
        or any(len({documents.get(quote.passage) for quote in claim.evidence}) > 1 for claim in score.claims),
    }
    return [queue for queue, applies in found.items() if applies]


def _unsure(probability: float) -> bool:
    return UNSURE_FROM <= probability <= UNSURE_TO
