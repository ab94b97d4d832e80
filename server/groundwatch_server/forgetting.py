"""Erasing a subject's text from the store and from the dead letters."""

import re
import time
from collections.abc import Mapping, Sequence

import orjson

from groundwatch_server.bus import Record
from groundwatch_server.redaction_key import open_redactor
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import erasure
from groundwatch_server.store.intake import stored_name


def forget(runtime: Runtime, subjects: Mapping[erasure.Kind, Sequence[str]]) -> tuple[int, int]:
    """Returns how many traces and dead letters were erased. Safe to repeat."""
    # An id that is an email address or a phone number was stored as its pseudonym.
    redactor = open_redactor(runtime.settings, runtime.store)
    erased: set[str] = set()
    spellings: set[str] = set()
    for kind, values in subjects.items():
        for value in values:
            stored = (
                value.lower()
                if kind == "trace" and erasure.is_otel_id(value.lower())
                else stored_name(redactor.text(value))
            )
            spellings |= {value, stored}
            with runtime.store.write() as db:
                erased.update(erasure.forget(db, kind, stored, time.time()))
    runtime.store.drop_deleted_text()

    keys = spellings | {trace_id.partition("-")[0] for trace_id in erased}
    # A dead letter could not be parsed, so look for the id as a whole word in its bytes.
    forms = {form for value in spellings for form in (value.encode(), orjson.dumps(value)[1:-1])}
    mention = re.compile(rb"(?<![\w-])(?:%b)(?![\w-])" % b"|".join(map(re.escape, forms)))

    def belongs(record: Record) -> bool:
        return record.key in keys or mention.search(record.value) is not None

    return len(erased), runtime.bus.erase_dead_letters(belongs)
