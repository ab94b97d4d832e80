"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa

from groundwatch_server.datadir import DATABASE_FILE, data_file
from groundwatch_server.errors import StoreUnavailable, UserError
from groundwatch_server.settings import Settings
from groundwatch_server.store.sql import lock

MIGRATIONS = Path(__file__).with_name("migrations")

_URL_FORM = "GROUNDWATCH_DATABASE_URL should look like postgresql://user:password@host:5432/name"
_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 30,
    "client_encoding": "utf8",
    "application_name": "groundwatch",
}


class Store:
    """Safe to share between threads. An outage raises `StoreUnavailable`."""

    def __init__(self, url: sa.URL) -> None:
        self._sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            connect_args={"timeout": 30, "isolation_level": None} if self._sqlite else _POSTGRES_OPTIONS,
            pool_pre_ping=not self._sqlite,
            hide_parameters=True,  # they are users' text, and errors get logged
            json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS).decode(),
            json_deserializer=orjson.loads,
        )
        if self._sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        # SQLite's own waiting polls with long sleeps; between our threads a lock is fairer and quicker.
        self._writer: AbstractContextManager[object] = threading.Lock() if self._sqlite else nullcontext()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._outages(), self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, durable on leaving. Keep it short and don't nest it: SQLite has one writer."""
        with self._outages(), self._writer, self.engine.begin() as db:
            if self._sqlite:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def migrate(self) -> None:
        """Brings the schema up to date. Safe when several processes call it at once."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        with self.write() as db:
            lock(db, "migrations")
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise UserError(f"a newer Groundwatch wrote this database, so upgrade this one ({error})") from None

    def check(self) -> None:
        with self.read() as db:
            db.execute(sa.select(1))

    def drop_deleted_text(self) -> None:
        """SQLite's write-ahead log holds deleted rows until it is cut."""
        if self._sqlite:
            with self.read() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreUnavailable(f"the database at {self.engine.url} is unavailable: {cause}") from error


def open_store(settings: Settings, *, migrate: bool = True) -> Store:
    """Connects only in order to migrate."""
    store = Store(database_url(settings))
    try:
        if migrate:
            store.migrate()
    except BaseException:
        store.close()
        raise
    return store


def database_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(data_file(settings, DATABASE_FILE)))
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise UserError(_URL_FORM) from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise UserError(_URL_FORM)
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: Any, _record: object) -> None:
    # FULL, because the bus deletes a record as soon as the store has it.
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;"
    )
