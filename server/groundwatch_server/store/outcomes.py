"""Recording what became of a trace: once, together with its score and its counts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_scorers.score import Score
from groundwatch_server.rates import tallies
from groundwatch_server.store import counts, marks, observations
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import scores, texts, traces
from groundwatch_server.store.traces import ENTRY_COLUMNS, SIGNAL_BITS, Entry, load

_what_is_judged = attrgetter("query", "answer", "context", "citations", "answer_status", "history")


@dataclass(frozen=True)
class Judged:
    entry: Entry
    trace: Trace
    score: Score
    weight: float = 1
    """The inverse of the chance that the trace had of being sampled."""


def settle(db: sa.Connection, judged: Sequence[Judged] = (), sampled_out: Sequence[Entry] = ()) -> list[Entry]:
    """Returns the traces that were settled now.

    One that already has an outcome changes nothing. One that was superseded while it was judged goes on waiting, and
    the assembler queues it again.
    """
    # The entries as they are now, since a better record may have moved one to another service or variant.
    locked = _lock(db, [*(entry.seq for entry in sampled_out), *(item.entry.seq for item in judged)])
    waiting = {entry.seq: entry for entry in locked if entry.outcome is None}
    settled = {
        entry.seq: replace(waiting[entry.seq], outcome=Outcome.SAMPLED_OUT.value)
        for entry in sampled_out
        if entry.seq in waiting
    }
    fresh = []
    for item in _not_superseded(db, [item for item in judged if item.entry.seq in waiting]):
        outcome = Outcome.SCORED if item.score.scored else Outcome.UNSCORABLE
        entry = replace(waiting[item.entry.seq], outcome=outcome.value, reason=item.score.reason, weight=item.weight)
        settled[entry.seq] = entry
        fresh.append(replace(item, entry=entry))
    if not settled:
        return []
    rows = [{"at": e.seq, "outcome": e.outcome, "reason": e.reason, "weight": e.weight} for e in settled.values()]
    db.execute(traces.update().where(traces.c.seq == sa.bindparam("at")), rows)

    _save_scores(db, fresh)
    scored = [item for item in fresh if item.score.scored]
    counts.add_scores(db, [(item.entry, item.score) for item in scored])
    counts.add_outcomes(db, settled.values())
    observations.add(db, [(item.entry, item.trace, item.score) for item in scored])
    return sorted(settled.values(), key=lambda entry: entry.seq)


def rescore(db: sa.Connection, judged: Sequence[Judged]) -> None:
    """Saves a further judge's scores for settled traces, once each. Outcomes, weights and `/metrics` stay.

    Only a trace of the original sample joins the new judge's counts: one scored because somebody asked is no sample.
    """
    saved = save_scores(db, [item for item in judged if item.entry.outcome])
    sampled = [(item.entry, item.score) for item in saved if item.entry.outcome == Outcome.SCORED]
    counts.add_scores(db, sampled, rescored=True)


def save_scores(db: sa.Connection, judged: Sequence[Judged]) -> list[Judged]:
    """Saves the scores of settled traces, and counts nothing. Returns those that were new."""
    _lock(db, [item.entry.seq for item in judged])
    return _save_scores(db, _not_superseded(db, judged))


def _lock(db: sa.Connection, seqs: Collection[int]) -> list[Entry]:
    """Until the transaction ends, nobody else settles or supersedes these traces."""
    rows = sa.select(*ENTRY_COLUMNS).where(traces.c.seq.in_(seqs)).order_by(traces.c.seq)
    return [Entry(*row) for row in db.execute(rows.with_for_update(key_share=True))]


def _not_superseded(db: sa.Connection, judged: Sequence[Judged]) -> list[Judged]:
    """Each trace once, unless its stored text is now another than the one that was judged."""
    by_seq = {item.entry.seq: item for item in judged}
    now = load(db, traces.c.seq.in_(by_seq)) if by_seq else []
    pairs = ((by_seq[stored.entry.seq], stored.trace) for stored in now)
    return [item for item, trace in pairs if trace is None or _what_is_judged(trace) == _what_is_judged(item.trace)]


def _save_scores(db: sa.Connection, judged: Sequence[Judged]) -> list[Judged]:
    """A score quotes its trace, so none is kept for a trace forgotten meanwhile."""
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
