"""Regressions as they are reported, and the detectors' saved state."""

from collections.abc import Sequence

import sqlalchemy as sa

from groundwatch_server.regression.values import Regression, Standing, State
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import metadata, of_series, text_columns, texts, traces
from groundwatch_server.store.traces import SIGNAL_BITS

regressions = sa.Table(
    "regressions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    *text_columns("incident", "service", "environment", "state"),
    sa.Column("fired_at", sa.Double, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),  # within its incident; the leading check is first
    sa.Column("body", sa.Text, nullable=False),  # the Regression as JSON
    sa.Index(None, "state", "fired_at"),
    sa.Index(None, "incident"),
)

detectors = sa.Table(
    "detectors",
    metadata,
    *text_columns("service", "environment", primary_key=True),
    sa.Column("state", sa.Text, nullable=False),  # the Series as JSON: sums and hashes, no text
)


def list_regressions(
    db: sa.Connection,
    *,
    service: str | None = None,
    environment: str | None = None,
    state: State | None = None,
    limit: int = 200,
    offset: int = 0,
) -> list[Regression]:
    """Those that are firing first, then the newest."""
    column = regressions.c
    query = _filtered(sa.select(column.body), service=service, environment=environment, state=state and state.value)
    query = query.order_by(column.state, column.fired_at.desc(), column.incident, column.position)
    return list(map(Regression.model_validate_json, db.scalars(query.limit(limit).offset(offset))))


def get_regression(db: sa.Connection, id: str) -> Regression | None:
    body = db.scalar(_filtered(sa.select(regressions.c.body), id=id))
    return Regression.model_validate_json(body) if body else None


def list_standings(db: sa.Connection, *, service: str | None = None, environment: str | None = None) -> list[Standing]:
    """Each service's recent variants, newest first."""
    from groundwatch_server.regression.series import Series
    from groundwatch_server.regression.standings import standings

    query = _filtered(detectors.select(), service=service, environment=environment).order_by(*detectors.primary_key)
    rows = db.execute(query).all()
    return [item for row in rows for item in standings(Series.from_json(row.state), row.service, row.environment)]


def of_incident(db: sa.Connection, incident: str) -> list[Regression]:
    query = sa.select(regressions.c.body).where(regressions.c.incident == incident).order_by(regressions.c.position)
    return list(map(Regression.model_validate_json, db.scalars(query)))


def save_incident(db: sa.Connection, checks: Sequence[Regression]) -> None:
    rows = [
        item.model_dump(include={"id", "incident", "service", "environment", "state"}, mode="json")
        | {"fired_at": item.fired_at.timestamp(), "position": position, "body": item.model_dump_json()}
        for position, item in enumerate(checks)
    ]
    statement = insert(db, regressions)
    db.execute(
        statement.on_conflict_do_update(
            index_elements=["id"], set_={c: statement.excluded[c] for c in ("state", "body")}
        ),
        rows,
    )


def firing_series(db: sa.Connection) -> set[tuple[str, str]]:
    query = sa.select(regressions.c.service, regressions.c.environment).where(regressions.c.state == State.FIRING.value)
    return {(service, environment) for service, environment in db.execute(query)}


def failing_traces(
    db: sa.Connection, series: tuple[str, str], variants: Sequence[str], check: str, since: float, limit: int
) -> tuple[str, ...]:
    query = (
        sa.select(traces.c.id)
        .join_from(traces, texts)
        .where(of_series(traces, *series), traces.c.judge.is_not(None), traces.c.time >= since)
        .where(traces.c.variant.in_(variants), traces.c.signals.bitwise_and(SIGNAL_BITS[check]) != 0)
    )
    return tuple(db.scalars(query.order_by(traces.c.time.desc()).limit(limit)))


def load_detector(db: sa.Connection, service: str, environment: str) -> str | None:
    state: str | None = db.scalar(sa.select(detectors.c.state).where(of_series(detectors, service, environment)))
    return state


def save_detector(db: sa.Connection, service: str, environment: str, state: str) -> None:
    statement = insert(db, detectors).values(service=service, environment=environment, state=state)
    db.execute(
        statement.on_conflict_do_update(
            index_elements=list(detectors.primary_key), set_={"state": statement.excluded.state}
        )
    )


def _filtered(query: sa.Select, **wanted: str | None) -> sa.Select:  # type: ignore[type-arg]
    given = {name: value for name, value in wanted.items() if value is not None}
    return query.where(sa.false()) if any("\0" in value for value in given.values()) else query.filter_by(**given)
