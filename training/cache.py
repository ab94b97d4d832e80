"""The real models, with every output kept on disk, so that refitting costs no model time."""

import hashlib
import pickle
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from groundwatch_scorers.models import Models


def cached_models(path: Path = Path(".bench/model-outputs.sqlite")) -> Models:
    models = Models.load()
    path.parent.mkdir(exist_ok=True)
    database = sqlite3.connect(path, timeout=120, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")

    def remembered(name: str, read: Callable[..., Any]) -> Any:
        def lookup(*arguments: object, **options: object) -> Any:
            key = hashlib.sha256(repr((models.version, name, *arguments, *options.values())).encode()).digest()
            if row := database.execute("SELECT value FROM outputs WHERE key = ?", (key,)).fetchone():
                return pickle.loads(row[0])
            value = read(*arguments, **options)
            database.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?)", (key, pickle.dumps(value)))
            return value

        return lookup

    models.entailment.read = remembered("entailment", models.entailment.read)
    models.reranker.read = remembered("reranker", models.reranker.read)
    return models
