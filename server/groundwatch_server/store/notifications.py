"""Notifications that wait to be sent. One is queued in the transaction that finds its cause, so none is lost."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from groundwatch_server.store.tables import Serial, metadata, text_columns

notifications = sa.Table(
    "notifications",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("destination", sa.Text, nullable=False),  # a hash: the URL is a secret
    *text_columns("subject", "body"),
    sa.Column("queued_at", sa.Double, nullable=False),
    sa.Column("next_try", sa.Double, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
)


def add(db: sa.Connection, destinations: Iterable[str], subject: str, body: str, now: float) -> None:
    for destination in destinations:
        row = {"destination": destination, "subject": subject, "body": body, "queued_at": now, "next_try": now}
        db.execute(notifications.insert(), row)


def next_due(db: sa.Connection, destination: str, now: float) -> sa.Row[Any] | None:
    """Those of one subject go in order, so that "resolved" never overtakes its alert."""
    column = notifications.c
    firsts = sa.select(sa.func.min(column.seq)).where(column.destination == destination).group_by(column.subject)
    return db.execute(
        notifications.select().where(column.seq.in_(firsts), column.next_try <= now).order_by(column.seq).limit(1)
    ).first()


def claim(db: sa.Connection, due: sa.Row[Any], until: float) -> bool:
    """False if another monitor has taken it."""
    untouched = (notifications.c.seq == due.seq) & (notifications.c.tries == due.tries)
    same = untouched & (notifications.c.queued_at == due.queued_at)
    return bool(db.execute(notifications.update().where(same).values(next_try=until, tries=due.tries + 1)).rowcount)


def retry_at(db: sa.Connection, seq: int, time: float) -> None:
    db.execute(notifications.update().where(notifications.c.seq == seq).values(next_try=time))


def remove(db: sa.Connection, seq: int) -> None:
    db.execute(notifications.delete().where(notifications.c.seq == seq))


def remove_older(db: sa.Connection, time: float) -> int:
    return db.execute(notifications.delete().where(notifications.c.queued_at < time)).rowcount
