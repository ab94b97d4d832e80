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
FINGERPRINT = "redaction_key_fingerprint"


def open_redactor(settings: Settings, store: Store) -> Redactor:
    return Redactor(redaction_key(settings, store), settings.redact_patterns)


def redaction_key(settings: Settings, store: Store) -> bytes:
    """The database keeps only a fingerprint: with the key, a dump would give up phone numbers to brute force."""
    key = (settings.redaction_key.get_secret_value() if settings.redaction_key else _from_file(settings)).encode()
    fingerprint = hashlib.sha256(b"groundwatch redaction key:" + key).hexdigest()
    with store.write() as db:
        if shared.put_first(db, FINGERPRINT, fingerprint) != fingerprint:
            raise UserError(
                "the redaction key is not the one that this database was started with, so equal values would no longer"
                f" match. Set GROUNDWATCH_REDACTION_KEY to the first key, or to the text of the first {KEY_FILE}."
            )
    return key


def check_redaction_key(settings: Settings, store: Store) -> None:
    """Raises `UserError` on a mismatch, but never chooses the key of a database that has none yet."""
    with store.read() as db:
        chosen = shared.get(db, FINGERPRINT)
    if chosen:
        redaction_key(settings, store)


def _from_file(settings: Settings) -> str:
    path = data_file(settings, KEY_FILE)
    with FileLock(data_file(settings, f"{KEY_FILE}.lock")):
        if not path.stat().st_size:
            with path.open("w") as file:
                file.write(secrets.token_hex(32))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
