"""The real models, with every output kept on disk, so that refitting costs no model time."""

import hashlib
import pickle
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from groundwatch_scorers.models import Models


def cached_models(entailment: str | None = None, path: Path = Path(".bench/model-outputs.sqlite")) -> Models:
    models = Models.load(entailment=entailment)
    path.parent.mkdir(exist_ok=True)
    database = sqlite3.connect(path, timeout=120, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")

    def remembered(model: str, read: Callable[..., Any]) -> Any:
        def lookup(*arguments: object, **options: object) -> Any:
            key = hashlib.sha256(repr((model, *map(_whole, arguments), *options.values())).encode()).digest()
            if row := database.execute("SELECT value FROM outputs WHERE key = ?", (key,)).fetchone():
                return pickle.loads(row[0])
            value = read(*arguments, **options)
            database.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?)", (key, pickle.dumps(value)))
            return value

        return lookup

    for name, model in zip(models.version.split(), (models.entailment, models.skimmer, models.reranker), strict=True):
        model.read = remembered(name, model.read)
    return models


def _whole(argument: object) -> object:
    """An array's repr leaves out its middle."""
    return argument.tobytes() if isinstance(argument, np.ndarray) else argument
