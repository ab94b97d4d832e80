"""The search index, in each database's own form."""

from alembic import op

revision = "0002"
down_revision = "0001"

SQLITE = (
    "CREATE VIRTUAL TABLE search USING fts5(keys, tokenize = ascii, detail = none, columnsize = 0)",
    "CREATE TRIGGER search_erase AFTER DELETE ON texts BEGIN DELETE FROM search WHERE rowid = old.trace_seq; END",
)
POSTGRESQL = (
    "CREATE TABLE search (rowid bigint PRIMARY KEY REFERENCES texts ON DELETE CASCADE, keys integer[] NOT NULL)",
    # Every search reads the whole list of pending entries, so it is kept short.
    "CREATE INDEX ix_search_keys ON search USING gin (keys) WITH (gin_pending_list_limit = 1024)",
)


def upgrade() -> None:
    for statement in POSTGRESQL if op.get_bind().dialect.name == "postgresql" else SQLITE:
        op.execute(statement)
