"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counts",
        sa.Column("resolution", sa.Integer(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("signal", sa.Text(), nullable=False),
        sa.Column("scored", sa.Double(), nullable=False),
        sa.Column("scored_with_checks", sa.Double(), nullable=False),
        sa.Column("answers", sa.Double(), nullable=False),
        sa.Column("failed_answers", sa.Double(), nullable=False),
        sa.Column("checked", sa.Double(), nullable=False),
        sa.Column("failed", sa.Double(), nullable=False),
        sa.Column("answers_squared", sa.Double(), nullable=False),
        sa.Column("failed_answers_squared", sa.Double(), nullable=False),
        sa.Column("checked_squared", sa.Double(), nullable=False),
        sa.Column("failed_squared", sa.Double(), nullable=False),
        sa.Column("checked_by_failed", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("resolution", "service", "environment", "start", "variant", "judge", "signal"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "detectors",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("service", "environment"),
    )
    op.create_table(
        "forgotten",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("subject"),
    )
    op.create_table(
        "ignored_keys",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("service", "environment", "key"),
    )
    op.create_table(
        "notifications",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("queued_at", sa.Double(), nullable=False),
        sa.Column("next_try", sa.Double(), nullable=False),
        sa.Column("tries", sa.Integer(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_table(
        "outcome_counts",
        sa.Column("resolution", sa.Integer(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("traces", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("resolution", "service", "environment", "start", "variant", "outcome", "reason"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pipeline_counts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "label"),
    )
    op.create_table(
        "regressions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("incident", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("fired_at", sa.Double(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_regressions_incident"), "regressions", ["incident"], unique=False)
    op.create_index(op.f("ix_regressions_state_fired_at"), "regressions", ["state", "fired_at"], unique=False)
    op.create_table(
        "shared_values",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "traces",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("question_key", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=True),
        sa.Column("judge", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("answer_status", sa.Text(), nullable=True),
        sa.Column("signals", sa.Integer(), server_default="0", nullable=False),
        sa.Column("latency_ms", sa.Double(), nullable=True),
        sa.Column("input_tokens", sa.Integer(), nullable=True),
        sa.Column("output_tokens", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
        sa.UniqueConstraint("id"),
    )
    op.create_index(
        "ix_traces_judged",
        "traces",
        ["time", "seq", "signals", "language", "answer_status", "variant", "service", "environment", "judge"],
        unique=False,
        sqlite_where=sa.text("judge IS NOT NULL"),
        postgresql_where=sa.text("judge IS NOT NULL"),
    )
    op.create_index(
        "ix_traces_pending",
        "traces",
        ["received_at"],
        unique=False,
        sqlite_where=sa.text("outcome IS NULL"),
        postgresql_where=sa.text("outcome IS NULL"),
    )
    op.create_index(
        op.f("ix_traces_service_environment_time"), "traces", ["service", "environment", "time"], unique=False
    )
    op.create_index(
        "ix_traces_service_judged",
        "traces",
        ["service", "environment", "time", "seq", "signals", "language", "answer_status", "variant", "judge"],
        unique=False,
        sqlite_where=sa.text("judge IS NOT NULL"),
        postgresql_where=sa.text("judge IS NOT NULL"),
    )
    op.create_index(op.f("ix_traces_time"), "traces", ["time"], unique=False)
    op.create_index(
        "ix_traces_unscorable",
        "traces",
        ["time"],
        unique=False,
        sqlite_where=sa.text("reason IS NOT NULL"),
        postgresql_where=sa.text("reason IS NOT NULL"),
    )
    op.create_table(
        "variants",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("first_seen", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("last_received", sa.Double(), nullable=True),
        sa.Column("traces", sa.BigInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("service", "environment", "variant"),
    )
    op.create_table(
        "observations",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("rescored", sa.Boolean(), nullable=False),
        sa.Column("question", sa.BigInteger(), nullable=False),
        sa.Column("tallies", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trace_seq"],
            ["traces.seq"],
        ),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index(
        op.f("ix_observations_service_environment_seq"), "observations", ["service", "environment", "seq"], unique=False
    )
    op.create_table(
        "origins",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("later_in", sa.Text(), nullable=True),
        sa.Column("source", sa.SmallInteger(), nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.Column("ended", sa.Double(), nullable=False),
        sa.Column("query_hash", sa.Integer(), nullable=False),
        sa.Column("answer_hash", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trace_seq"],
            ["traces.seq"],
        ),
        sa.PrimaryKeyConstraint("trace_seq"),
    )
    op.create_index(
        "ix_origins_later_in",
        "origins",
        ["later_in"],
        unique=False,
        sqlite_where=sa.text("later_in IS NOT NULL"),
        postgresql_where=sa.text("later_in IS NOT NULL"),
    )
    op.create_index(op.f("ix_origins_source_ended"), "origins", ["source", "ended"], unique=False)
    op.create_table(
        "texts",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("expires_from", sa.Double(), nullable=True),
        sa.Column("session_id", sa.Text(), nullable=True),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["trace_seq"],
            ["traces.seq"],
        ),
        sa.PrimaryKeyConstraint("trace_seq"),
    )
    op.create_index(op.f("ix_texts_expires_from"), "texts", ["expires_from"], unique=False)
    op.create_index(
        "ix_texts_session_id",
        "texts",
        ["session_id"],
        unique=False,
        sqlite_where=sa.text("session_id IS NOT NULL"),
        postgresql_where=sa.text("session_id IS NOT NULL"),
    )
    op.create_index(
        "ix_texts_user_id",
        "texts",
        ["user_id"],
        unique=False,
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
    op.create_table(
        "marks",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq", "kind", "key"),
    )
    op.create_index(
        "ix_marks_kind", "marks", ["kind", "service", "environment", "key", "time", "weight", "trace_seq"], unique=False
    )
    op.create_table(
        "rescore_requests",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("claimed_until", sa.Double(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq", "judge"),
    )
    op.create_table(
        "review_draws",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("draw", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq"),
    )
    op.create_index(
        op.f("ix_review_draws_service_environment_draw"),
        "review_draws",
        ["service", "environment", "draw"],
        unique=False,
    )
    op.create_table(
        "review_sample",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq"),
    )
    op.create_table(
        "reviews",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index(op.f("ix_reviews_trace_seq"), "reviews", ["trace_seq"], unique=False)
    op.create_table(
        "scores",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq", "judge"),
    )
    op.create_table(
        "verdicts",
        sa.Column("trace_seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("gap", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_seq"], ["texts.trace_seq"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_seq"),
    )
    op.create_index(op.f("ix_verdicts_time"), "verdicts", ["time"], unique=False)
