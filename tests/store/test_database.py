import importlib
import pkgutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import groundwatch_server.store
from groundwatch_server.errors import StoreUnavailable, UserError
from groundwatch_server.settings import load_settings
from groundwatch_server.store import open_store
from groundwatch_server.store.tables import metadata
from tests.support.server import free_port, run_command, store_of


def test_the_migrations_build_the_declared_tables(store):
    for module in pkgutil.iter_modules(groundwatch_server.store.__path__, "groundwatch_server.store."):
        importlib.import_module(module.name)
    with store.read() as db:
        # The search index has no declaration: its migration builds it differently for each database.
        declared = {"include_name": lambda name, kind, _: not (kind == "table" and name.startswith("search"))}
        assert compare_metadata(MigrationContext.configure(db, opts=declared), metadata) == []


def test_several_processes_can_migrate_at_once(settings):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: run_command("migrate", **store_of(settings)), range(4)))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 4


def test_a_newer_database_is_refused(store):
    with store.write() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer Groundwatch"):
        store.migrate()


def test_an_outage_names_the_database_but_not_its_password():
    with pytest.raises(StoreUnavailable, match=r"127\.0\.0\.1") as outage:
        open_store(load_settings(database_url=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db"))
    assert "hunter2" not in str(outage.value)
