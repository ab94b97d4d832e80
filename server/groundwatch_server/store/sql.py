"""The few statements that SQLite and PostgreSQL spell differently."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite


def insert(db: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return postgresql.insert(table) if db.dialect.name == "postgresql" else sqlite.insert(table)


def add_to(db: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Adds each row's other columns to the stored row with the same primary key."""
    if not rows:
        return
    keys = [column.name for column in table.primary_key]
    statement = insert(db, table)
    sums = {name: table.c[name] + statement.excluded[name] for name in rows[0] if name not in keys}
    # Writers that lock rows in one order can't deadlock.
    ordered = sorted(rows, key=lambda row: [row[key] for key in keys])
    db.execute(statement.on_conflict_do_update(index_elements=keys, set_=sums), ordered)


def lock(db: sa.Connection, name: str, shared: bool = False) -> None:
    """Holds a named lock until the write transaction ends. In SQLite the transaction already excludes all others."""
    if db.dialect.name == "postgresql":
        take = sa.func.pg_advisory_xact_lock_shared if shared else sa.func.pg_advisory_xact_lock
        db.execute(sa.select(take(sa.cast(zlib.crc32(name.encode()), sa.BigInteger))))
