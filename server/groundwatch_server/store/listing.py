"""Filtered lists of stored traces, newest first, a page at a time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from groundwatch.checks import Check, Outcome
from groundwatch_server.review.values import Queue
from groundwatch_server.store import marks, review_sample
from groundwatch_server.store.counts import BucketSize
from groundwatch_server.store.filters import ALL_TIME, TraceFilter
from groundwatch_server.store.reviews import verdicts
from groundwatch_server.store.search import Query
from groundwatch_server.store.tables import outcome_counts, texts, traces
from groundwatch_server.store.traces import SIGNAL_BITS, StoredTrace, load

SEARCH_SECONDS = 0.15
"""After this long a search returns what it has, with the cursor to go on from."""
_FIRST_WINDOW, _WIDEST_WINDOW = 2000, 64_000
_RARE = 10
_WAITING = traces.c.outcome.is_(None) & (traces.c.received_at >= 0)  # in the terms of their index


class UnknownCursor(ValueError):
    pass


@dataclass(frozen=True)
class Page:
    items: list[StoredTrace]
    next: int | None
    """The cursor of the next page. A search may give one with a short or empty page."""


def find(db: sa.Connection, wanted: TraceFilter, limit: int, cursor: int | None = None) -> Page:
    """Only traces that still have their text. A search goes by order of arrival, the rest by the trace's time."""
    if wanted.q:
        return _search(db, wanted, Query(wanted.q), limit, cursor)
    seqs = db.scalars(_newest(db, wanted, cursor).limit(limit + 1)).all()
    items = sorted(_with_text(db, seqs[:limit]), key=lambda item: (item.entry.time, item.entry.seq), reverse=True)
    return Page(items, seqs[limit - 1] if len(seqs) > limit else None)


def _newest(db: sa.Connection, wanted: TraceFilter, cursor: int | None) -> sa.Select[int]:
    when: sa.ColumnElement[float] = traces.c.time
    seq, few = traces.c.seq, _few(wanted)
    first, last = wanted.span
    if few is not None:
        query = sa.select(seq).where(seq.in_(few), *conditions(wanted, indexed=False))
        when += 0  # sorting the few beats walking an index of all
    elif wanted.queue:
        when, seq = marks.marks.c.time, marks.marks.c.trace_seq
        query = _marked(wanted, wanted.queue, [0]).join(traces, traces.c.seq == seq)
        query = query.where(*conditions(wanted.model_copy(update={"queue": None}), indexed=False))
    else:
        query = sa.select(seq).where(*conditions(wanted))
        counted_from, counted_to = _counted_span(db, wanted)
        first, last = max(first, counted_from, _oldest_text(db)), min(last, counted_to)
    if cursor is not None:
        at = db.scalar(sa.select(traces.c.time).where(traces.c.seq == cursor))
        if at is None:
            raise UnknownCursor("This cursor is not the `next` of any page. Start again without it.")
        query, last = query.where((when < at) | (seq < cursor)), min(last, at)
    has_text = sa.select(texts.c.trace_seq).where(texts.c.trace_seq == traces.c.seq).scalar_subquery().is_not(None)
    # One pair of bounds: of several, SQLite would seek by one and test every row against the others.
    return query.where(when.between(first, last), has_text).order_by(when.desc(), seq.desc())


def _search(db: sa.Connection, wanted: TraceFilter, query: Query, limit: int, cursor: int | None) -> Page:
    """Goes back in growing windows, so that a common word costs no more than a rare one."""
    deadline = time.monotonic() + SEARCH_SECONDS
    oldest = db.scalar(sa.select(sa.func.min(texts.c.trace_seq))) or 1
    newest = db.scalar(sa.select(sa.func.max(texts.c.trace_seq))) or 0
    last = newest if cursor is None else min(newest, cursor - 1)
    rest = [*conditions(wanted, indexed=False), (traces.c.time + 0).between(*wanted.span)]
    if (few := _few(wanted)) is not None:
        rest.append((traces.c.seq + 0).in_(few))
    found: list[StoredTrace] = []
    window = _FIRST_WINDOW
    while last >= oldest:
        first = last - window + 1
        proposed = query.candidates(db, first, last)
        candidates = sa.select(traces.c.seq).where(traces.c.seq.in_(proposed), *rest)
        if db.dialect.name == "postgresql":
            candidates = candidates.where(traces.c.seq.between(first, last))  # it doesn't infer this
        seqs = db.scalars(candidates.order_by((traces.c.seq + 0).desc()).limit(limit + 1)).all()
        found += [item for item in reversed(_with_text(db, seqs)) if item.trace and query.matches(item.trace)]
        if len(found) > limit:
            return Page(found[:limit], found[limit - 1].entry.seq)
        if len(seqs) > limit:
            last, window = seqs[-1] - 1, _FIRST_WINDOW
        elif window == _FIRST_WINDOW and len(db.scalars(proposed).all()) < _RARE:
            last = window = first - 1  # The words are rare, so the index finds all the rest at once.
        else:
            last, window = first - 1, min(4 * window, _WIDEST_WINDOW)
        if last >= oldest and time.monotonic() > deadline:
            return Page(found, last + 1)
    return Page(found, None)


def _with_text(db: sa.Connection, seqs: Sequence[int]) -> list[StoredTrace]:
    return [item for item in load(db, traces.c.seq.in_(seqs)) if item.trace] if seqs else []


def _marked(wanted: TraceFilter, kind: str, keys: list[int]) -> sa.Select[int]:
    return sa.select(marks.marks.c.trace_seq).where(
        marks.marks.c.kind == kind, marks.marks.c.key.in_(keys), *_same(marks.marks, wanted, "service", "environment")
    )


def _same(table: sa.Table, wanted: TraceFilter, *names: str) -> list[sa.ColumnElement[bool]]:
    return [table.c[name] == str(value) for name in names if (value := getattr(wanted, name))]


def _few(wanted: TraceFilter) -> sa.Select[int] | sa.CompoundSelect[int] | None:
    """The traces of the filters that have a small table or index of their own."""
    sets = [sa.select(texts.c.trace_seq).where(same) for same in _same(texts, wanted, "session_id", "user_id")]
    if wanted.gap:
        sets.append(_marked(wanted, marks.GAP, wanted.gap))
    if wanted.conflict is not None:
        sets.append(_marked(wanted, marks.CONFLICT, [wanted.conflict]))
    if wanted.reviewed:
        sets.append(sa.select(verdicts.c.trace_seq))
    if wanted.queue is Queue.RANDOM:
        sets.append(sa.select(review_sample.taken.c.trace_seq))
    if wanted.outcome == "waiting":
        sets.append(sa.select(traces.c.seq).where(_WAITING).correlate(None))
    return sa.intersect(*sets) if len(sets) > 1 else next(iter(sets), None)


def conditions(wanted: TraceFilter, indexed: bool = True) -> list[sa.ColumnElement[bool]]:
    """All but the time and the search. Unless `indexed`, no index fits them: the caller has a better way in."""
    column = traces.c
    found = _same(traces, wanted, "environment", "language", "reason")
    if wanted.service:
        found.append((column.service if indexed else column.service.concat("")) == wanted.service)
    if wanted.variant:
        found.append(column.variant.in_(wanted.variant))
    if wanted.status:
        found.append(column.answer_status == wanted.status.value)
    if wanted.check:
        bits = sum(SIGNAL_BITS[check] for check in Check) if wanted.check == "any" else SIGNAL_BITS[wanted.check]
        found.append(column.signals.bitwise_and(bits) != 0)
    if wanted.outcome and wanted.outcome != "waiting":
        found.append(column.outcome == wanted.outcome.value)
    if wanted.reviewed is False:
        found.append(~sa.exists().where(verdicts.c.trace_seq == column.seq))
    if wanted.queue not in (None, Queue.RANDOM):
        found.append(sa.exists().where(marks.marks.c.trace_seq == column.seq, marks.marks.c.kind == wanted.queue))
    # These two follow from the others, and open the partial indexes.
    if indexed and (wanted.check or wanted.status or wanted.language):
        found.append(column.judge.is_not(None))
    if indexed and (wanted.reason or wanted.outcome == Outcome.UNSCORABLE):
        found.append(column.reason.is_not(None))
    return found


def _counted_span(db: sa.Connection, wanted: TraceFilter) -> tuple[float, float]:
    """From the first day on which the counts have such traces to the last, widened to those not counted yet."""
    if not (wanted.outcome or wanted.reason or wanted.variant or wanted.environment or wanted.service):
        return ALL_TIME
    counted = outcome_counts.c
    same = _same(outcome_counts, wanted, "service", "environment", "outcome", "reason")
    same += [counted.variant.in_(wanted.variant)] if wanted.variant else []
    bounds: list[float | None] = []
    # First, or a trace that is settled between the two reads would be in neither.
    if not (wanted.outcome or wanted.reason):
        waiting = sa.select(sa.func.min(traces.c.time + 0), sa.func.max(traces.c.time + 0))
        bounds += db.execute(waiting.where(_WAITING, *conditions(wanted, indexed=False))).one()
    days = sa.select(sa.func.min(counted.start), sa.func.max(counted.start) + BucketSize.DAY.value)
    bounds += db.execute(days.where(counted.resolution == BucketSize.DAY.value, *same)).one()
    known = [bound for bound in bounds if bound is not None] or [0]
    return min(known), max(known)


def _oldest_text(db: sa.Connection) -> float:
    """Years of traces without text may lie before it."""
    expiring = db.scalar(sa.select(sa.func.min(texts.c.expires_from)))
    reviewed = db.scalar(sa.select(sa.func.min(verdicts.c.time)))
    return float(min((moment for moment in (expiring, reviewed) if moment is not None), default=time.time()))
