"""Filtered lists of stored traces, newest first, a page at a time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from groundwatch import AnswerStatus
from groundwatch.checks import Check, Outcome
from groundwatch_server.review.values import Queue
from groundwatch_server.store import marks, review_sample
from groundwatch_server.store.counts import Resolution
from groundwatch_server.store.reviews import verdicts
from groundwatch_server.store.search import Query
from groundwatch_server.store.tables import outcome_counts, texts, traces
from groundwatch_server.store.traces import SIGNAL_BITS, StoredTrace, load

SEARCH_SECONDS = 0.15
"""After this long a search returns what it has, with the cursor to go on from."""
_FIRST_WINDOW, _WIDEST_WINDOW = 2000, 64_000


def _known_check(name: str) -> str:
    if name not in (*SIGNAL_BITS, "any"):
        raise ValueError(f"it should be one of {', '.join(SIGNAL_BITS)} or any")
    return name


def _searchable(text: str) -> str:
    if not Query(text).keys:
        raise ValueError("a search needs a letter or a digit")
    return text


Moment = Annotated[datetime, AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC))]
Number = Annotated[int, Field(ge=0, lt=2**62)]


class TraceFilter(BaseModel):
    """All that is given must hold."""

    model_config = ConfigDict(extra="forbid")

    service: str | None = None
    environment: str | None = None
    variant: list[str] = Field([], max_length=200, description="Any of these.")
    check: Annotated[str, AfterValidator(_known_check)] | None = Field(
        None, description="A check that failed, `context_lacks_answer`, or `any` for any failed check."
    )
    status: AnswerStatus | None = Field(None, description="As the judge read the answer.")
    outcome: Outcome | Literal["waiting"] | None = None
    reason: str | None = Field(None, description="Why it is unscorable.")
    language: Literal["en", "ko"] | None = None
    since: Moment | None = Field(None, description="ISO 8601, UTC unless it says otherwise, or time since the epoch.")
    until: Moment | None = Field(None, description="Exclusive.")
    q: Annotated[str, Field(max_length=200), AfterValidator(_searchable)] | None = Field(
        None, description="Words and quoted phrases, all in the question, the answer or a passage's id."
    )
    session_id: str | None = None
    user_id: str | None = None
    reviewed: bool | None = None
    queue: Queue | None = Field(None, description="Waiting in this review queue; for `random`, reviewed in it.")
    gap: list[Number] = Field([], max_length=200, description="The `keys` of a knowledge gap.")
    conflict: Number | None = Field(None, description="The `key` of a pair of conflicting documents.")

    @model_validator(mode="before")
    @classmethod
    def _blank_means_any(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Forms and dashboards send every field, filled or not."""
        lists = {name: [item for item in value if item != ""] for name, value in given.items() if type(value) is list}
        return {name: value for name, value in (given | lists).items() if value != [] and str(value).strip()}

    @model_validator(mode="after")
    def _in_order(self) -> "TraceFilter":
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since should be earlier than until")
        return self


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
    few = _few(wanted)
    query = sa.select(traces.c.seq).where(*conditions(wanted, indexed=few is None))
    when, seq = traces.c.time, traces.c.seq
    if few is not None:
        query = query.where(traces.c.seq.in_(few))
        when += 0  # sorting the few beats walking an index of all
    elif wanted.queue:
        queued = marks.marks
        query = sa.select(queued.c.trace_seq).join_from(queued, traces, traces.c.seq == queued.c.trace_seq)
        scope = [queued.c[name] == value for name in ("service", "environment") if (value := getattr(wanted, name))]
        query = query.where(queued.c.kind == wanted.queue, queued.c.key == 0, *scope)
        query = query.where(*conditions(wanted.model_copy(update={"queue": None}), indexed=False))
        when, seq = queued.c.time, queued.c.trace_seq
    else:
        query = query.where(traces.c.time >= _oldest_text(db), *_shortcuts(db, wanted))
    if cursor is not None:
        at = db.scalar(sa.select(traces.c.time).where(traces.c.seq == cursor)) or 0
        query = query.where(when <= at, (when < at) | (seq < cursor))
    has_text = sa.select(texts.c.trace_seq).where(texts.c.trace_seq == traces.c.seq).scalar_subquery()
    return query.where(has_text.is_not(None)).order_by(when.desc(), seq.desc())


def _search(db: sa.Connection, wanted: TraceFilter, query: Query, limit: int, cursor: int | None) -> Page:
    """Goes back in growing windows, so that a common word costs no more than a rare one."""
    deadline = time.monotonic() + SEARCH_SECONDS
    oldest = db.scalar(sa.select(sa.func.min(texts.c.trace_seq))) or 1
    newest = db.scalar(sa.select(sa.func.max(texts.c.trace_seq))) or 0
    last = newest if cursor is None else min(newest, cursor - 1)
    rest = conditions(wanted, indexed=False)
    if (few := _few(wanted)) is not None:
        rest.append((traces.c.seq + 0).in_(few))
    found: list[StoredTrace] = []
    window = _FIRST_WINDOW
    while last >= oldest:
        first = last - window + 1
        candidates = sa.select(traces.c.seq).where(traces.c.seq.in_(query.candidates(db, first, last)), *rest)
        candidates = candidates.where(traces.c.seq.between(first, last)) if db.dialect.name != "sqlite" else candidates
        seqs = db.scalars(candidates.order_by((traces.c.seq + 0).desc()).limit(limit + 1)).all()
        found += [item for item in reversed(_with_text(db, seqs)) if item.trace and query.matches(item.trace)]
        if len(found) > limit:
            return Page(found[:limit], found[limit - 1].entry.seq)
        last, window = (
            (seqs[-1] - 1, _FIRST_WINDOW) if len(seqs) > limit else (first - 1, min(4 * window, _WIDEST_WINDOW))
        )
        if last >= oldest and time.monotonic() > deadline:
            return Page(found, last + 1)
    return Page(found, None)


def _with_text(db: sa.Connection, seqs: Any) -> list[StoredTrace]:
    return [item for item in load(db, traces.c.seq.in_(seqs)) if item.trace] if seqs else []


def _few(wanted: TraceFilter) -> sa.Select[int] | sa.CompoundSelect[int] | None:
    """The traces of the filters that have a small table or index of their own."""
    sets = [
        sa.select(texts.c.trace_seq).where(texts.c[name] == value)
        for name in ("session_id", "user_id")
        if (value := getattr(wanted, name))
    ]
    conflicts = [] if wanted.conflict is None else [wanted.conflict]
    for kind, keys in ((marks.GAP, wanted.gap), (marks.CONFLICT, conflicts)):
        if keys:
            column = marks.marks.c
            scope = [column[name] == value for name in ("service", "environment") if (value := getattr(wanted, name))]
            sets.append(sa.select(column.trace_seq).where(column.kind == kind, column.key.in_(keys), *scope))
    if wanted.reviewed:
        sets.append(sa.select(verdicts.c.trace_seq))
    if wanted.queue is Queue.RANDOM:
        sets.append(sa.select(review_sample.taken.c.trace_seq))
    return sa.intersect(*sets) if len(sets) > 1 else next(iter(sets), None)


def conditions(wanted: TraceFilter, indexed: bool = True) -> list[sa.ColumnElement[bool]]:
    """Unless `indexed`, they are written so that no index of `traces` fits: the caller has a better way in."""
    column = traces.c
    service, when = (column.service, column.time) if indexed else (column.service.concat(""), column.time + 0)
    equal = [
        (service, wanted.service),
        (column.environment, wanted.environment),
        (column.answer_status, wanted.status),
        (column.language, wanted.language),
        (column.reason, wanted.reason),
    ]
    found = [left == str(value) for left, value in equal if value]
    if wanted.variant:
        found.append(column.variant.in_(wanted.variant))
    if wanted.check:
        bits = sum(SIGNAL_BITS[check] for check in Check) if wanted.check == "any" else SIGNAL_BITS[wanted.check]
        found.append(column.signals.bitwise_and(bits) != 0)
    if wanted.outcome:
        found.append(column.outcome.is_(None) if wanted.outcome == "waiting" else column.outcome == wanted.outcome)
    if wanted.since:
        found.append(when >= wanted.since.timestamp())
    if wanted.until:
        found.append(when < wanted.until.timestamp())
    if wanted.reviewed is False:
        found.append(~sa.exists().where(verdicts.c.trace_seq == column.seq))
    if wanted.queue not in (None, Queue.RANDOM):
        found.append(sa.exists().where(marks.marks.c.trace_seq == column.seq, marks.marks.c.kind == wanted.queue))
    return found


def _shortcuts(db: sa.Connection, wanted: TraceFilter) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that follow from the others, and lead the planner to a narrow index or range."""
    judged = wanted.check or wanted.status or wanted.language or wanted.outcome == Outcome.SCORED
    if judged:
        yield traces.c.judge.is_not(None)
    if wanted.reason or wanted.outcome == Outcome.UNSCORABLE:
        yield traces.c.reason.is_not(None)
    if wanted.outcome == "waiting" or not (wanted.outcome or wanted.reason or wanted.variant or wanted.environment):
        return
    # The days on which the counts have such traces, and the time since the oldest that is not counted yet.
    counted = outcome_counts.c
    names = ("service", "environment", "outcome", "reason")
    same = [counted[name] == str(value) for name in names if (value := getattr(wanted, name))]
    same += [counted.variant.in_(wanted.variant)] if wanted.variant else []
    days = sa.select(sa.func.min(counted.start), sa.func.max(counted.start) + Resolution.DAY.value)
    bounds = list(db.execute(days.where(counted.resolution == Resolution.DAY.value, *same)).one())
    if not (judged or wanted.outcome or wanted.reason):
        waiting = sa.select(sa.func.min(traces.c.time + 0), sa.func.max(traces.c.time + 0) + 1)
        bounds += db.execute(waiting.where(traces.c.outcome.is_(None), traces.c.received_at > 0)).one()
    known = [bound for bound in bounds if bound is not None]
    yield traces.c.time.between(min(known), max(known)) if known else sa.false()


def _oldest_text(db: sa.Connection) -> float:
    """Years of traces without text may lie before it."""
    expiring = db.scalar(sa.select(sa.func.min(texts.c.expires_from)))
    kept = traces.c.seq.in_(sa.select(texts.c.trace_seq).where(texts.c.expires_from.is_(None)))
    oldest_kept = db.scalar(sa.select(sa.func.min(traces.c.time + 0)).where(kept))
    return float(min((moment for moment in (expiring, oldest_kept) if moment is not None), default=time.time()))
