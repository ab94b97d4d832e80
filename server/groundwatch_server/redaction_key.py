"""The one key behind all pseudonyms."""

import hashlib
import os
import secrets

from filelock import FileLock

from groundwatch_collector.redaction import Redactor
from groundwatch_server.datadir import data_file
from groundwatch_server.errors import UserError
from groundwatch_server.settings import Settings
from groundwatch_server.store import Store, shared

KEY_FILE = "redaction.key"
UNCHECKED_KEY = "unchecked_key"
"""A header of spans that were redacted before the database could confirm the key. It holds the fingerprint."""
_FINGERPRINT = "redaction_key_fingerprint"


def open_redactor(settings: Settings, store: Store) -> Redactor:
    """Raises `UserError` unless the key is the database's."""
    key = redaction_key(settings)
    require_key(store, key)
    return Redactor(key, settings.redact_patterns)


def redaction_key(settings: Settings) -> bytes:
    return (settings.redaction_key.get_secret_value() if settings.redaction_key else _from_file(settings)).encode()


def fingerprint_of(key: bytes) -> str:
    """All that the database keeps: with the key, a dump would give up phone numbers to brute force."""
    return hashlib.sha256(b"groundwatch redaction key:" + key).hexdigest()


def accepts(store: Store, fingerprint: str) -> bool:
    """A database that has no key yet takes the first that it is offered."""
    with store.write() as db:
        return bool(shared.put_first(db, _FINGERPRINT, fingerprint) == fingerprint)


def require_key(store: Store, key: bytes) -> None:
    """Raises `UserError` unless the database accepts it."""
    if not accepts(store, fingerprint_of(key)):
        raise UserError(
            "the redaction key is not the one that this database was started with, so equal values would no longer"
            f" match. Set GROUNDWATCH_REDACTION_KEY to the first key, or to the text of the first {KEY_FILE}."
        )


def has_key(store: Store) -> bool:
    """Whoever only reads asks this first, so as not to choose the key of a new database."""
    with store.read() as db:
        return bool(shared.get(db, _FINGERPRINT))


def _from_file(settings: Settings) -> str:
    path = data_file(settings, KEY_FILE)
    with FileLock(data_file(settings, f"{KEY_FILE}.lock")):
        if not path.stat().st_size:
            with path.open("w") as file:
                file.write(secrets.token_hex(32))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
