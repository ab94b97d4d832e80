"""People's reviews. They are only ever added, and go when their trace is forgotten."""

from collections import defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from groundwatch_server.review.values import Review, Verdicts
from groundwatch_server.store import shared
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import Serial, metadata, text_columns, text_seq
from groundwatch_server.store.traces import Entry

THRESHOLDS = "calibrated_thresholds"

reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    text_seq(primary_key=False),
    sa.Column("body", sa.Text, nullable=False),  # the Review as JSON
)

# What each trace's reviews come to.
verdicts = sa.Table(
    "verdicts",
    metadata,
    text_seq(),
    *text_columns("service", "environment", "variant"),
    sa.Column("time", sa.Double, nullable=False, index=True),  # the trace's
    sa.Column("finished", sa.Boolean, nullable=False),  # every check has a person's verdict
    sa.Column("gap", sa.Text),
    sa.Column("body", sa.Text, nullable=False),  # the Verdicts as JSON
)


def append(db: sa.Connection, entry: Entry, review: Review, final: Verdicts, finished: bool) -> None:
    db.execute(reviews.insert().values(trace_seq=entry.seq, body=review.model_dump_json()))
    values = {"finished": finished, "gap": final.gap, "body": final.model_dump_json()}
    own = {name: getattr(entry, name) for name in ("service", "environment", "variant", "time")}
    upsert = insert(db, verdicts).values(trace_seq=entry.seq, **own, **values)
    db.execute(upsert.on_conflict_do_update(index_elements=["trace_seq"], set_=values))


def of_traces(db: sa.Connection, trace_seqs: Collection[int]) -> dict[int, list[Review]]:
    """Oldest first; an empty list for a trace that has none."""
    found = defaultdict(list)
    query = sa.select(reviews.c.trace_seq, reviews.c.body).where(reviews.c.trace_seq.in_(trace_seqs))
    for seq, body in db.execute(query.order_by(reviews.c.seq)):
        found[seq].append(Review.model_validate_json(body))
    return found


def calibrated_thresholds(db: sa.Connection) -> dict[str, float]:
    """By check. One that was never refitted on reviews is absent."""
    return shared.get(db, THRESHOLDS) or {}
