"""The search index over questions, answers and passage ids: FTS5 in SQLite, GIN in PostgreSQL.

It holds short hashes of words and no order. Either database keeps a deleted entry until its index is next merged, so
the words themselves would outlive `forget`. The index only proposes traces; `Query.matches` decides.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from groundwatch import Trace

# Korean attaches particles and joins nouns, so these scripts are indexed by pairs of syllables.
_SYLLABLE = "가-힣ぁ-ヿ一-鿿"
_WORDS = re.compile(rf"[^\W_{_SYLLABLE}]+")
_FIRST_SYLLABLES = re.compile(rf"(?<![{_SYLLABLE}])[{_SYLLABLE}]")
_LONE_SYLLABLES = re.compile(rf"(?<![{_SYLLABLE}])[{_SYLLABLE}](?![{_SYLLABLE}])")
_PAIRS = re.compile(rf"(?=([{_SYLLABLE}]{{2}}))")
_TERMS = re.compile(r'["“]([^"”]+)["”]|([^\s"“”]+)')

# Its migration makes this table, differently for each database.
search = sa.table("search", sa.column("rowid"), sa.column("keys"))


class Query:
    """Every word and quoted phrase must be there. Case and a plural's "s" don't matter."""

    def __init__(self, text: str) -> None:
        text = _plain(text)
        self.keys = _keys(text, _LONE_SYLLABLES)
        terms = (phrase or word.strip(".,?!") for phrase, word in _TERMS.findall(text))
        self._terms = [" ".join(term.split()).removesuffix("s") for term in terms]

    def matches(self, trace: Trace) -> bool:
        text = " ".join(_searchable(trace).split())
        return all(term in text for term in self._terms)

    def candidates(self, db: sa.Connection, first_seq: int, last_seq: int) -> sa.Select[int]:
        if db.dialect.name == "postgresql":
            has_keys = search.c["keys"].op("@>")(sa.cast(self.keys, postgresql.ARRAY(sa.Integer)))
        else:
            has_keys = sa.column(search.name).op("MATCH")(" ".join(map(str, self.keys)))
        return sa.select(search.c.rowid).where(has_keys, search.c.rowid.between(first_seq, last_seq))


def index(db: sa.Connection, stored: Sequence[tuple[int, Trace]]) -> None:
    """Takes each trace with its `seq`, once its text is stored. The entry goes when the text goes."""
    if not stored:
        return
    layout = "{%s}" if db.dialect.name == "postgresql" else "%s"
    keys = sorted((seq, _keys(_searchable(trace), _FIRST_SYLLABLES)) for seq, trace in stored)
    db.execute(search.insert(), [{"rowid": seq, "keys": layout % ",".join(map(str, own))} for seq, own in keys])


def _searchable(trace: Trace) -> str:
    return _plain(" ".join([trace.query, trace.answer, *(passage.id for passage in trace.context or ())]))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _keys(text: str, single_syllables: re.Pattern[str]) -> list[int]:
    tokens = {word.removesuffix("s") for word in _WORDS.findall(text)}
    if not text.isascii():
        tokens.update(_PAIRS.findall(text), single_syllables.findall(text))
    return sorted({zlib.crc32(token.encode()) >> 8 for token in tokens})
