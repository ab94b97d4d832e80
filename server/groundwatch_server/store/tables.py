"""The tables of traces and counts. Times are seconds since the epoch."""

import sqlalchemy as sa

from groundwatch_server.rates import SUMS

metadata = sa.MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""SQLite numbers only INTEGER keys by itself."""


def trace_seq(primary_key: bool = True) -> sa.Column[int]:
    return sa.Column("trace_seq", Serial, sa.ForeignKey("traces.seq"), primary_key=primary_key, nullable=False)


def partial_index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def text_columns(*names: str, primary_key: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=primary_key, nullable=False) for name in names]


def of_series(table: sa.Table, service: str, environment: str) -> sa.ColumnElement[bool]:
    return (table.c.service == service) & (table.c.environment == environment)


_VERDICT = ("seq", "signals", "language", "answer_status", "variant")

# One row a trace, for ever and without text: it is what makes a replay count nothing twice.
traces = sa.Table(
    "traces",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("question_key", sa.Text, nullable=False),  # tells apart the questions of one OpenTelemetry trace
    *text_columns("service", "environment", "variant"),
    sa.Column("time", sa.Double, nullable=False),  # the trace's own, no later than its arrival
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("imported", sa.Boolean, nullable=False),
    sa.Column("outcome", sa.Text),  # null while it waits for a scorer, then written once
    sa.Column("reason", sa.Text),
    sa.Column("weight", sa.Double),
    # From the latest score, for filtering.
    sa.Column("judge", sa.Text),
    sa.Column("language", sa.Text),
    sa.Column("answer_status", sa.Text),
    sa.Column("signals", sa.Integer, nullable=False, server_default="0"),  # a bit for each signal that failed
    sa.Column("latency_ms", sa.Double),
    sa.Column("input_tokens", sa.Integer),
    sa.Column("output_tokens", sa.Integer),
    sa.Index(None, "service", "environment", "time"),
    partial_index("ix_traces_pending", "received_at", where="outcome IS NULL"),
    # For the list of traces. A filter on the verdict reads only these two, which only the judge's work adds to.
    partial_index("ix_traces_judged", "time", *_VERDICT, "service", "environment", "judge", where="judge IS NOT NULL"),
    partial_index(
        "ix_traces_service_judged", "service", "environment", "time", *_VERDICT, "judge", where="judge IS NOT NULL"
    ),
    partial_index("ix_traces_unscorable", "time", where="reason IS NOT NULL"),
    sa.Index(None, "time"),
)

# Expiry and `forget` delete this row. Every table that holds a trace's text hangs on it, by `text_seq`.
texts = sa.Table(
    "texts",
    metadata,
    trace_seq(),
    sa.Column("expires_from", sa.Double, index=True),  # the trace's time; null keeps it, as for a reviewed trace
    sa.Column("session_id", sa.Text),
    sa.Column("user_id", sa.Text),
    sa.Column("detail", sa.Text),  # why it is unscorable, for a person
    sa.Column("body", sa.Text, nullable=False),  # the Trace as JSON
    partial_index("ix_texts_session_id", "session_id", where="session_id IS NOT NULL"),
    partial_index("ix_texts_user_id", "user_id", where="user_id IS NOT NULL"),
)


def text_seq(primary_key: bool = True) -> sa.Column[int]:
    """A trace's `seq` in a table whose rows go when the trace's text goes."""
    key = sa.ForeignKey("texts.trace_seq", ondelete="CASCADE")
    return sa.Column("trace_seq", Serial, key, primary_key=primary_key, nullable=False, index=not primary_key)


scores = sa.Table(
    "scores",
    metadata,
    text_seq(),
    sa.Column("judge", sa.Text, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),  # the Score as JSON
)


def _bucket_columns() -> list[sa.Column[int] | sa.Column[str]]:
    return [
        sa.Column("resolution", sa.Integer, primary_key=True),
        *text_columns("service", "environment", primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("variant", sa.Text, primary_key=True),
    ]


counts = sa.Table(
    "counts",
    metadata,
    *_bucket_columns(),
    *text_columns("judge", "signal", primary_key=True),
    *(sa.Column(name, sa.Double, nullable=False) for name in SUMS),
    sqlite_with_rowid=False,
)

outcome_counts = sa.Table(
    "outcome_counts",
    metadata,
    *_bucket_columns(),
    *text_columns("outcome", "reason", primary_key=True),
    sa.Column("traces", sa.BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# What the pipeline itself did, such as dead letters by topic or seconds spent judging.
pipeline_counts = sa.Table(
    "pipeline_counts",
    metadata,
    *text_columns("name", "label", primary_key=True),
    sa.Column("value", sa.Double, nullable=False),
)

# Subjects of `forget`, as hashes, so that their traces still on the bus are stored without text.
forgotten = sa.Table(
    "forgotten",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
)

# What all replicas must agree on, such as the redaction key's fingerprint.
shared_values = sa.Table(
    "shared_values",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.JSON, nullable=False),
)
