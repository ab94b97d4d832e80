"""Running the judge again on stored traces, to calibrate it or to apply a new version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from groundwatch.checks import Check
from groundwatch_server.errors import UserError
from groundwatch_server.judge import Judge
from groundwatch_server.review.calibration import Example, Refit, refit
from groundwatch_server.review.values import Verdicts
from groundwatch_server.store import Store, listing, outcomes, shared
from groundwatch_server.store.filters import TraceFilter
from groundwatch_server.store.reviews import THRESHOLDS, calibrated_thresholds, verdicts
from groundwatch_server.store.tables import texts, traces
from groundwatch_server.store.traces import StoredTrace, load

_BATCH = 16


def stored_thresholds(store: Store) -> dict[str, float]:
    with store.read() as db:
        return calibrated_thresholds(db)


def set_thresholds(store: Store, thresholds: dict[str, float]) -> None:
    with store.write() as db:
        shared.put(db, THRESHOLDS, thresholds)


def refit_on_reviews(store: Store, judge: Judge) -> dict[Check, Refit]:
    """Saves nothing. Reviewed traces are no fair sample, so their new scores must stay out of the counts."""
    with store.read() as db:
        said = {row.trace_seq: row.body for row in db.execute(verdicts.select())}
    if not said:
        raise UserError("there are no reviews yet. Review some traces on the Review page, then run this again.")
    examples = defaultdict(list)
    for stored in (stored for batch in _batches(store, sorted(said)) for stored in batch):
        if stored.trace and stored.score:
            score = stored.score if stored.score.judge == judge.scorer.version else judge.judge(stored).score
            for check, failed in Verdicts.model_validate_json(said[stored.entry.seq]).checks.items():
                if tally := score.checks.get(check):
                    question = stored.trace.query or stored.trace.answer
                    examples[check].append(Example(question, tally.probability, failed))
    return {check: refit(examples[check], judge.scorer.thresholds[check]) for check in Check}


def out_of_date(store: Store, wanted: TraceFilter, version: str) -> list[int]:
    """Newest first, since those matter most if the run is cut short."""
    with store.read() as db:
        stale = sa.select(traces.c.seq).join(texts).where(traces.c.judge != version, *listing.conditions(wanted))
        stale = stale.where(traces.c.time.between(*wanted.span))
        return list(db.scalars(stale.order_by(traces.c.time.desc())))


def rescore(store: Store, judge: Judge, seqs: Sequence[int]) -> Iterator[bool]:
    """Yields for each trace, once it is saved, whether it now has other failures."""
    for batch in _batches(store, seqs):
        pairs = [(stored.score, judge.judge(stored)) for stored in batch if stored.trace]
        with store.write() as db:
            outcomes.rescore(db, [judged for _, judged in pairs])
        yield from ((old.failures if old else []) != new.score.failures for old, new in pairs)


def _batches(store: Store, seqs: Sequence[int]) -> Iterator[list[StoredTrace]]:
    for start in range(0, len(seqs), _BATCH):
        with store.read() as db:
            batch = load(db, traces.c.seq.in_(seqs[start : start + _BATCH]))
        yield batch
