"""Recording what became of a trace: once, together with its score and its counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_scorers.score import Score
from groundwatch_server.rates import tallies
from groundwatch_server.store import counts, marks, observations
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import scores, texts, traces
from groundwatch_server.store.traces import SIGNAL_BITS, Entry


@dataclass(frozen=True)
class Judged:
    entry: Entry
    trace: Trace
    score: Score
    weight: float = 1
    """The inverse of the chance that the trace had of being sampled."""


def settle(db: sa.Connection, judged: Sequence[Judged] = (), sampled_out: Sequence[Entry] = ()) -> list[Entry]:
    """Returns the traces that were settled now. One that already has an outcome changes nothing."""
    decided = [replace(entry, outcome=Outcome.SAMPLED_OUT.value) for entry in sampled_out]
    for item in judged:
        outcome = Outcome.SCORED if item.score.scored else Outcome.UNSCORABLE
        decided.append(replace(item.entry, outcome=outcome.value, reason=item.score.reason, weight=item.weight))
    by_seq = {entry.seq: entry for entry in decided}
    waiting = sa.select(traces.c.seq).where(traces.c.seq.in_(by_seq), traces.c.outcome.is_(None))
    settled = {seq: by_seq[seq] for seq in db.scalars(waiting.order_by(traces.c.seq).with_for_update(key_share=True))}
    if not settled:
        return []
    rows = [{"at": e.seq, "outcome": e.outcome, "reason": e.reason, "weight": e.weight} for e in settled.values()]
    db.execute(traces.update().where(traces.c.seq == sa.bindparam("at")), rows)

    fresh = {
        item.entry.seq: replace(item, entry=settled[item.entry.seq]) for item in judged if item.entry.seq in settled
    }
    save_scores(db, list(fresh.values()))
    scored = [item for item in fresh.values() if item.score.scored]
    counts.add_scores(db, [(item.entry, item.score) for item in scored])
    counts.add_outcomes(db, settled.values())
    observations.add(db, [(item.entry, item.trace, item.score) for item in scored])
    return list(settled.values())


def rescore(db: sa.Connection, judged: Sequence[Judged]) -> None:
    """Saves a further judge's scores for settled traces, once each. Outcomes, weights and `/metrics` stay.

    Only a trace of the original sample joins the new judge's counts: one scored because somebody asked is no sample.
    """
    sampled = [item for item in judged if item.entry.outcome == Outcome.SCORED]
    saved = save_scores(db, sampled)
    counts.add_scores(db, [(item.entry, item.score) for item in saved], rescored=True)
    save_scores(db, [item for item in judged if item.entry.outcome not in (None, Outcome.SCORED)])


def save_scores(db: sa.Connection, judged: Sequence[Judged]) -> list[Judged]:
    """Returns those that were new. A score quotes its trace, so none is kept for a trace forgotten meanwhile."""
    if not judged:
        return []
    by_seq = {item.entry.seq: item for item in judged}
    summaries = [_summary(item) for item in by_seq.values()]
    db.execute(traces.update().where(traces.c.seq == sa.bindparam("at")), summaries)
    with_text = sa.select(texts.c.trace_seq).where(texts.c.trace_seq.in_(by_seq))
    kept = [by_seq[seq] for seq in db.scalars(with_text.with_for_update(read=True, key_share=True))]
    rows = [
        {"trace_seq": item.entry.seq, "judge": item.score.judge or "", "body": item.score.model_dump_json()}
        for item in kept
    ]
    if not rows:
        return []
    new = db.scalars(insert(db, scores).on_conflict_do_nothing().returning(scores.c.trace_seq), rows).all()
    marks.record(db, [(item.entry, item.trace, item.score) for item in kept])
    return [by_seq[seq] for seq in new]


def _summary(item: Judged) -> dict[str, object]:
    score = item.score
    return {
        "at": item.entry.seq,
        "judge": score.judge or "",
        "language": score.language,
        "answer_status": score.answer_status and score.answer_status.value,
        "signals": sum(SIGNAL_BITS[signal] for signal, tally in tallies(score).items() if tally.failed),
    }
