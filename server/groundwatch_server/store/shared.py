"""Small JSON values that all replicas agree on. Each is in a list, since SQLite won't keep a bare number as JSON."""

from typing import Any

import sqlalchemy as sa

from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import shared_values


def get(db: sa.Connection, name: str) -> Any:
    (value,) = db.scalar(sa.select(shared_values.c.value).where(shared_values.c.name == name)) or [None]
    return value


def put(db: sa.Connection, name: str, value: Any) -> None:
    statement = insert(db, shared_values).values(name=name, value=[value])
    db.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": statement.excluded.value}))


def put_first(db: sa.Connection, name: str, value: Any) -> Any:
    """The first value ever offered stays, and is returned."""
    db.execute(insert(db, shared_values).values(name=name, value=[value]).on_conflict_do_nothing())
    return get(db, name)


def names(db: sa.Connection, prefix: str) -> set[str]:
    return set(db.scalars(sa.select(shared_values.c.name).where(shared_values.c.name.startswith(prefix))))
