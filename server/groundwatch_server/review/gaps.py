"""What the owner of the documents works from: questions with no answer, and documents that disagree."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from groundwatch import Passage
from groundwatch_scorers.score import Conflict
from groundwatch_server.documents import document_name
from groundwatch_server.review.values import Gap
from groundwatch_server.store import marks, traces
from groundwatch_server.store.marks import Marked
from groundwatch_server.store.reviews import verdicts
from groundwatch_server.store.tables import traces as trace_rows
from groundwatch_server.store.timeline import Scope

MOST_WORDINGS = 1000
MOST_PAIRS = 200
ALIKE = 0.5
_WORDINGS_A_GROUP = 100


@dataclass(frozen=True)
class KnowledgeGap:
    question: str
    """The commonest wording."""
    other_wordings: list[str]
    traces: int
    last_seen: datetime
    retrieval_misses: int
    """As marked by people, like `true_gaps`."""
    true_gaps: int
    keys: list[int]


@dataclass(frozen=True)
class Side:
    document: str
    passage: str
    quote: str
    version: str | None
    updated_at: str | None
    status: str | None
    ranks_first: bool


@dataclass(frozen=True)
class ConflictingPair:
    sides: list[Side]
    """From the latest trace that had the conflict, as is `question`."""
    question: str
    trace_id: str
    traces: int
    last_seen: datetime
    key: int


def knowledge_gaps(db: sa.Connection, scope: Scope) -> list[KnowledgeGap]:
    """The commonest first."""
    since = scope.period.since
    wordings = marks.most_frequent(db, marks.GAP, scope.service, scope.environment, since, MOST_WORDINGS)
    marked = marks.marks.c
    reviewed = sa.select(verdicts.c.trace_seq, verdicts.c.gap)
    reviewed = reviewed.where(scope.of(verdicts), verdicts.c.time >= since, verdicts.c.gap.is_not(None))
    verdict_on = {seq: Gap(gap) for seq, gap in db.execute(reviewed)}
    their_marks = marked.trace_seq.in_(reviewed.with_only_columns(verdicts.c.trace_seq))
    said: Counter[tuple[int, str]] = Counter()
    overruled: dict[int, float] = defaultdict(float)
    for mark in db.execute(sa.select(marked.trace_seq, marked.kind, marked.key, marked.weight).where(their_marks)):
        if mark.kind == marks.GAP and (gap := verdict_on.get(mark.trace_seq)):
            said[mark.key, gap] += 1
            overruled[mark.key] += mark.weight * (gap is Gap.NO_GAP)
    gaps = [
        KnowledgeGap(
            question=group[0].detail["question"],
            other_wordings=[wording.detail["question"] for wording in group[1:]],
            traces=round(sum(wording.traces - overruled[wording.key] for wording in group)),
            last_seen=_moment(max(wording.last_seen for wording in group)),
            retrieval_misses=sum(said[wording.key, Gap.RETRIEVAL_MISS] for wording in group),
            true_gaps=sum(said[wording.key, Gap.TRUE_GAP] for wording in group),
            keys=[wording.key for wording in group],
        )
        for group in group_alike([wording for wording in wordings if wording.traces - overruled[wording.key] >= 0.5])
    ]
    return sorted(gaps, key=lambda gap: (gap.traces, gap.last_seen), reverse=True)


def group_alike(wordings: Sequence[Marked]) -> list[list[Marked]]:
    """Each wording joins the commoner one whose stems are most like its own, with rare stems counting for more."""
    frequency = Counter(stem for wording in wordings for stem in wording.detail["stems"])
    weights = {stem: math.log(1 + (len(wordings) + 20) / n) for stem, n in frequency.items()}
    groups: list[list[Marked]] = []
    masses: list[float] = []
    groups_with: dict[str, list[int]] = defaultdict(list)
    for wording in wordings:
        stems = wording.detail["stems"]
        mass = sum(weights[stem] for stem in stems)
        shared: dict[int, float] = defaultdict(float)
        for stem in stems:
            for position in groups_with[stem][:50]:
                shared[position] += weights[stem]
        likeness, position = max(((both / (mass + masses[n] - both), n) for n, both in shared.items()), default=(0, 0))
        if likeness >= ALIKE and len(groups[position]) < _WORDINGS_A_GROUP:
            groups[position].append(wording)
        else:
            for stem in stems:
                groups_with[stem].append(len(groups))
            groups.append([wording])
            masses.append(mass)
    return groups


def conflicting_pairs(db: sa.Connection, scope: Scope, limit: int = MOST_PAIRS) -> list[ConflictingPair]:
    """The commonest first."""
    found = marks.most_frequent(db, marks.CONFLICT, scope.service, scope.environment, scope.period.since, limit)
    latest = traces.load(db, trace_rows.c.seq.in_([pair.latest_seq for pair in found]))
    by_seq = {stored.entry.seq: stored.trace for stored in latest}
    pairs = []
    for pair in found:
        if trace := by_seq.get(pair.latest_seq):
            conflict, passages = Conflict(**pair.detail["conflict"]), trace.sources
            sides = [_side(passages[side.position], side.span, conflict.ranks_first(side)) for side in conflict.sides]
            pairs.append(
                ConflictingPair(sides, trace.query, trace.id, round(pair.traces), _moment(pair.last_seen), pair.key)
            )
    return pairs


def _side(passage: Passage, span: tuple[int, int], ranks_first: bool) -> Side:
    quote = passage.text[slice(*span)]
    provenance = (passage.version, passage.updated_at, passage.status)
    return Side(document_name(passage), passage.id, quote, *provenance, ranks_first)


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(int(time), UTC)
