"""A variant is one configuration of a service, named by a short hash."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import metadata, text_columns

variants = sa.Table(
    "variants",
    metadata,
    *text_columns("service", "environment", "variant", primary_key=True),
    sa.Column("config", sa.JSON, nullable=False),
    sa.Column("first_seen", sa.Double, nullable=False),
    sa.Column("last_seen", sa.Double, nullable=False),
)


def variant_of(config: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:8]


def assign(db: sa.Connection, arrivals: Sequence[tuple[Trace, float]]) -> list[tuple[Trace, str]]:
    """For each trace and its time: the trace as it may be stored, and its variant. Records the variants as seen."""
    assigned = [(trace, variant_of(trace.config)) for trace, _ in arrivals]
    rows: dict[tuple[str, str, str], dict[str, Any]] = {}
    for (trace, variant), (_, time) in zip(assigned, arrivals, strict=True):
        key = {"service": trace.service, "environment": trace.environment, "variant": variant}
        first = key | {"config": dict(trace.config), "first_seen": time, "last_seen": time}
        row = rows.setdefault((trace.service, trace.environment, variant), first)
        row["first_seen"], row["last_seen"] = min(row["first_seen"], time), max(row["last_seen"], time)
    statement = insert(db, variants)
    old, new = variants.c, statement.excluded
    seen = {
        "first_seen": sa.case((new.first_seen < old.first_seen, new.first_seen), else_=old.first_seen),
        "last_seen": sa.case((new.last_seen > old.last_seen, new.last_seen), else_=old.last_seen),
    }
    upsert = statement.on_conflict_do_update(index_elements=list(variants.primary_key), set_=seen)
    db.execute(upsert, [rows[key] for key in sorted(rows)])
    return assigned
