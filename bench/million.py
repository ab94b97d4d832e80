"""Fills a store with a month of traffic, cheaply: a thousand traces go in the usual way, and SQL copies them.

The texts are the demo chatbot's. Their scores are made up, since only their size and mix matter to a page.
"""

import random
import time
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

import sqlalchemy as sa

from groundwatch import AnswerStatus, Trace
from groundwatch.checks import Check
from groundwatch_scorers.score import Conflict, Evidence, Score, ScoredClaim, Support, Tally
from groundwatch_scorers.text import is_korean, sentences
from groundwatch_server.demo.generator import generate
from groundwatch_server.demo.retriever import retrieve
from groundwatch_server.demo.traffic import questions
from groundwatch_server.rates import SUMS
from groundwatch_server.regression.values import Regression, Share
from groundwatch_server.review import recording
from groundwatch_server.review.values import Decision, Gap
from groundwatch_server.store import Store, intake, marks, outcomes, review_sample
from groundwatch_server.store import traces as stored
from groundwatch_server.store.counts import BucketSize
from groundwatch_server.store.erasure import BUCKET_LIFE_SECONDS
from groundwatch_server.store.observations import observations
from groundwatch_server.store.regressions import save_incident
from groundwatch_server.store.search import search
from groundwatch_server.store.tables import counts, outcome_counts, scores, texts, traces
from groundwatch_server.store.variants import variants

SEEDS = 1000
DAYS = 29
REVIEWS = 2000
SERVICES = {"handbook-bot": 90, "sales-bot": 9, "legal-bot": 1}
NEEDLE = "Where do I leave my xylophone? 실로폰은 어디에 두나요?"
"""The question of the oldest trace, and of no other. That trace has the passages and answers of ten."""


def fill(store: Store, total: int) -> None:
    span = DAYS * 86400
    start, gap = time.time() - span, span / total
    with store.write() as db:
        _seed(db, start, gap)
        _copy(db, total // SEEDS, start, gap)
        _spread_counts(db, start, total)
    with store.write() as db:
        _review(db, total)
        _regress(db)
    if store.engine.dialect.name == "postgresql":
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have, over a month
    store.drop_deleted_text()


def _seed(db: sa.Connection, start: float, gap: float) -> None:
    chance = random.Random(0)
    arrivals = []
    for n, (question, user) in enumerate([(NEEDLE, "nobody"), *islice(questions(0), SEEDS)]):
        asked = [question] if n else [text for text, _ in islice(questions(1), 10)]
        passages = [passage for text in asked for passage in retrieve(text, 4)]
        answer = " ".join(generate(text, retrieve(text, 4)) for text in asked)
        given = {"query": question, "context": passages, "answer": answer, "user_id": user}
        service = chance.choices(list(SERVICES), list(SERVICES.values()))[0] if n else "handbook-bot"
        moment = datetime.fromtimestamp(start + n * gap, UTC)
        trace = replace(Trace.from_dict(given), id=chance.randbytes(12).hex(), service=service, time=moment)
        trace = replace(trace, latency_ms=chance.uniform(400, 2000), input_tokens=900, output_tokens=60)
        arrivals.append(intake.Arrival(trace, moment.timestamp(), reason="incomplete" if n % 100 == 99 else None))
    by_id = {arrival.trace.id: arrival.trace for arrival in arrivals}
    waiting = intake.admit(db, arrivals, max_variants=20)
    outcomes.settle(db, [outcomes.Judged(e, by_id[e.id], _score(by_id[e.id], chance)) for e in waiting])


def _score(trace: Trace, chance: random.Random) -> Score:
    assert trace.context is not None
    evidence = [Evidence(passage=p.id, position=n, span=(0, len(p.text) // 2)) for n, p in enumerate(trace.context)]
    claims = [
        ScoredClaim(
            text=trace.answer[slice(*span)],
            span=span,
            key=True,
            support=Support.UNSUPPORTED if chance.random() < 0.1 else Support.SUPPORTED,
            probability=chance.random(),
            reason="The evidence bears it out.",
            evidence=tuple(evidence[:1]),
        )
        for span in sentences(trace.answer)
    ]
    # No answer is a needless refusal, so that filter has to look at every trace.
    failed = {check: int(chance.random() < 0.03 and check is not Check.OVER_REFUSAL) for check in Check}
    failed[Check.UNSUPPORTED_CLAIM] = sum(claim.support is Support.UNSUPPORTED for claim in claims)
    checks = {
        check: Tally(checked=max(1, len(claims)), failed=n, probability=chance.uniform(*(0.5, 1) if n else (0, 0.36)))
        for check, n in failed.items()
    }
    conflicting = len(evidence) > 1 and chance.random() < 0.03
    return Score(
        id=trace.id,
        judge="bench",
        language="ko" if is_korean(trace.answer) else "en",
        answer_status=AnswerStatus.ANSWERED,
        claims=tuple(claims),
        checks=checks,
        context_lacks_answer=chance.random() < 0.1,
        conflicts=(Conflict(sides=(evidence[0], evidence[1])),) if conflicting else (),
        context_relevance=tuple(chance.random() for _ in evidence),
        answer_relevance=chance.random(),
    )


def _numbers(first: int, last: int) -> sa.CTE:
    numbers = sa.select(sa.cast(first, sa.BigInteger).label("n")).cte(recursive=True, nesting=True)
    return numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < last))


def variant_on(day: sa.ColumnElement[int]) -> sa.ColumnElement[str]:
    """A deploy a day."""
    return sa.literal("day-") + sa.cast(day, sa.Text)


def _copy(db: sa.Connection, copies: int, start: float, gap: float) -> None:
    def copy(table: sa.TableClause, seq: str, changes: dict[str, sa.ColumnElement[object]], every: int = 1) -> None:
        changes[seq] = table.c[seq] + n * SEEDS
        source = sa.select(*(changes.get(column.name, column) for column in table.c))
        source = source.where(table.c[seq].between(2, SEEDS + 1))
        for first in range(1, copies, every):
            db.execute(table.insert().from_select(table.c.keys(), source), {"copy": first})

    n = sa.cast(sa.bindparam("copy"), sa.BigInteger)
    later = n * (SEEDS * gap)
    postgres = db.dialect.name == "postgresql"
    variant = variant_on(n * DAYS // copies)
    renamed = {"id": traces.c.id + sa.cast(n + 10_000_000, sa.Text), "variant": variant}
    copy(traces, "seq", renamed | {"time": traces.c.time + later, "received_at": traces.c.time + later})
    # Enough for the monitor to give each day's variant a standing.
    copy(observations, "seq", {"time": observations.c.time + later, "variant": variant}, every=max(1, copies // DAYS))
    user = texts.c.user_id + "-" + sa.cast(n, sa.Text)
    copy(texts, "trace_seq", {"expires_from": texts.c.expires_from + later, "user_id": user})
    copy(scores, "trace_seq", {})
    if postgres:
        index = db.scalar(sa.text("SELECT indexdef FROM pg_indexes WHERE indexname = 'ix_search_keys'"))
        db.exec_driver_sql("DROP INDEX ix_search_keys")
    copy(search, "rowid", {})
    if postgres:
        db.exec_driver_sql(index)
        db.execute(sa.select(sa.func.setval("traces_seq_seq", copies * SEEDS + 1)))
    # Half of the unanswered questions are worded as never before.
    marked = marks.marks.c
    key = sa.case(((marked.kind == marks.GAP) & (marked.trace_seq % 2 == 0), marked.key + n), else_=marked.key)
    copy(marks.marks, "trace_seq", {"time": marked.time + later, "key": key})
    draw = (review_sample.draws.c.trace_seq + n * SEEDS) * 2654435761 % 2**32 / float(2**32)
    copy(review_sample.draws, "trace_seq", {"draw": draw})
    rows = [
        {"service": service, "environment": "production", "variant": f"day-{day}", "config": {"release": day}}
        | {"first_seen": start + day * 86400, "last_seen": start + (day + 1) * 86400}
        for service in SERVICES
        for day in range(DAYS)
    ]
    db.execute(variants.insert(), rows)


def _spread_counts(db: sa.Connection, start: float, total: int) -> None:
    """Gives every bucket that expiry would have left its share of the seeds' counts."""
    now = start + DAYS * 86400
    for table, sums in ((counts, SUMS), (outcome_counts, ["traces"])):
        db.execute(table.delete().where(table.c.resolution != 0))
        seeds = table.alias()
        for resolution in BucketSize:
            step = resolution.value or 86400
            first = max(start, now - BUCKET_LIFE_SECONDS.get(resolution, now))
            buckets = _numbers(int(first // step) + 1, int(now // step))
            share = total / SEEDS * step / (DAYS * 86400)
            changes = {name: seeds.c[name] * share for name in sums} | {
                "resolution": sa.literal(resolution.value),
                "start": buckets.c.n * resolution.value,
                "variant": variant_on((buckets.c.n * step - int(start)) // 86400),
            }
            source = sa.select(*(changes.get(column.name, column) for column in seeds.c))
            source = source.join_from(seeds, buckets, sa.true()).where(seeds.c.resolution == 0)
            db.execute(table.insert().from_select(table.c.keys(), source.where(~seeds.c.variant.startswith("day-"))))


def _review(db: sa.Connection, total: int) -> None:
    chance = random.Random(1)
    wanted = min(REVIEWS, total // 10)
    seqs = [seq for seq, _ in review_sample.upcoming(db, "handbook-bot", "production", wanted // 2)]
    for item in stored.load(db, traces.c.seq.in_(seqs + chance.sample(range(1, total), wanted // 2))):
        if item.score and item.score.scored:
            overruled = {Check.WRONG_CITATION: True} if chance.random() < 0.05 else {}
            gap = Gap.TRUE_GAP if item.score.context_lacks_answer else None
            decision = Decision(trace_id=item.entry.id, reviewer="bench", checks=overruled, gap=gap, confirm=True)
            recording.record(db, item.entry, item.score, decision)


def _regress(db: sa.Connection) -> None:
    """A resolved regression for each earlier day."""
    for day in range(1, DAYS):
        began = time.time() - (DAYS - day) * 86400
        share = Share(value=0.1, low=0.08, high=0.12, failed=100, answers=1000)
        fields = {"id": f"r{day}", "incident": f"i{day}", "leading": True, "check": Check.UNSUPPORTED_CLAIM}
        fields |= {"service": "handbook-bot", "environment": "production", "state": "resolved", "kind": "variant"}
        fields |= {"variant": f"day-{day}", "variants": [f"day-{day}"], "changed": {"release": (day - 1, day)}}
        fields |= {"reference_variant": f"day-{day - 1}", "reference_variants": [f"day-{day - 1}"], "judge": "bench"}
        fields |= {"before": share, "after": share, "cause": "generation", "advice": "", "answers_to_fire": 100}
        fields |= {"reference_since": began - 86400, "began_at": began, "fired_at": began, "resolved_at": began + 86400}
        save_incident(db, [Regression.model_validate(fields)])
