"""Which passages a reference in an answer means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from groundwatch import Citation, Passage
from groundwatch_scorers.text import normalise

ID_SHAPE = re.compile(
    r"[^\s#]{2,}#\S+|[A-Z][A-Z\d]+(?:[-_][A-Z\d.]+)+|\S+\.(?:pdf|md|docx?|html?|txt|hwp)|(?i:doc|kb)[-_]\S+"
)
_NAMING_METADATA = ("title", "name", "url", "source", "file_name", "filename", "document_id", "doc_id")
_CHUNK = re.compile(r"#.*|(?:::?|/|[_-]chunk[_-]?)\d[\d.]*$")
_TOKEN = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_SECTION_WORD = re.compile(r"(?<=\W)(?:section|sec\.|chunk|article|제)(?= ?\d)|(?<=\d)[조항절]")
_MAX_NAME_TOKENS = 40

_Name = tuple[str, ...]


@dataclass(frozen=True)
class Target:
    passages: tuple[int, ...] = ()
    """Positions in the context. Empty when the reference is not in the context, or is ambiguous."""
    whole_document: bool = False
    ambiguous: bool = False


def document_of(passage: Passage) -> str:
    """`LEAVE` for the passage `LEAVE#3.1`."""
    return _CHUNK.sub("", passage.id) or passage.id


class References:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._labels = {passage.label: n for n, passage in enumerate(passages) if passage.label}
        self._headings = [_name(passage.text[:100]) for passage in passages]
        self._titled = any("title" in passage.metadata for passage in passages)
        self._named = any(not is_number(passage.id) or "url" in passage.metadata for passage in passages)
        self._chunks: dict[_Name, list[int]] = defaultdict(list)
        self._documents: dict[_Name, list[int]] = defaultdict(list)
        for n, passage in enumerate(passages):
            for name in {_name(passage.id), _name(passage.label or passage.id)}:
                self._chunks[name].append(n)
            titles = (passage.metadata.get(key) for key in _NAMING_METADATA)
            for name in {_name(title) for title in (document_of(passage), *titles) if isinstance(title, str) and title}:
                self._documents[name].append(n)

    @property
    def labelled(self) -> bool:
        """Whether the labels that the prompt showed are known."""
        return bool(self._labels)

    def has_id(self, reference: str) -> bool:
        return _name(reference) in self._chunks

    def by_number(self, number: str, all_numbers: Iterable[str]) -> Target:
        """`all_numbers` are those of the whole answer: they are all ids, or all positions."""
        if any(label.isdecimal() for label in self._labels):
            return Target((self._labels[number],)) if number in self._labels else Target()
        if ("0",) in self._chunks and not self._ids_are_certain(all_numbers):
            return Target(ambiguous=True)
        if all((other,) in self._chunks for other in all_numbers):
            return Target(tuple(self._chunks[(number,)]))
        if "0" in all_numbers and self._passages:
            return Target(ambiguous=True)
        return Target((int(number) - 1,)) if 1 <= int(number) <= len(self._passages) else Target()

    def _ids_are_certain(self, all_numbers: Iterable[str]) -> bool:
        """With ids from 0, `[1]` may be either of two passages, unless the answer also cites `[0]`."""
        return "0" in all_numbers and all((number,) in self._chunks for number in all_numbers)

    def by_name(self, reference: str) -> Target:
        """Finds an id, a document, a title or a URL in the reference, whatever its case and punctuation."""
        tokens = _name(unquote(reference))[-_MAX_NAME_TOKENS:]
        for size in range(len(tokens), 0, -1):
            for start in range(len(tokens) - size + 1):
                name, rest = tokens[start : start + size], tokens[start + size :]
                if size < len(tokens) and not any(token.isalpha() for token in name):
                    continue
                if name in self._chunks and not (rest and rest[0][0].isdecimal()):
                    return Target(tuple(self._chunks[name]))
                if name in self._documents:
                    return self._within(self._documents[name], rest, names_chunk="#" in reference)
        return self._by_content(reference, tokens)

    def _by_content(self, reference: str, tokens: _Name) -> Target:
        """A name that only the passages' text shows. One that we can't see at all may still be right."""
        if "://" in reference:
            found = tuple(n for n, passage in enumerate(self._passages) if reference in passage.text)
            return Target(found, ambiguous=not found and bool(self._passages) and not self._named)
        if ID_SHAPE.match(reference) or not self._passages:
            return Target()
        found = tuple(
            n for n, heading in enumerate(self._headings) if len(tokens) > 1 and heading[: len(tokens)] == tokens
        )
        return Target(found, ambiguous=not found and not self._titled)

    def _within(self, document: list[int], rest: _Name, names_chunk: bool) -> Target:
        chunks = {n: _name(self._passages[n].id)[len(_name(document_of(self._passages[n]))) :] for n in document}
        if not rest or not any(chunks.values()):
            return Target(tuple(document), whole_document=len(document) > 1 or any(chunks.values()))
        if named := tuple(n for n, chunk in chunks.items() if chunk and rest[: len(chunk)] == chunk):
            return Target(named)
        if section := tuple(n for n, chunk in chunks.items() if chunk and chunk[0].startswith(rest[0] + ".")):
            return Target(section, whole_document=True)
        if names_chunk or rest[0][0].isdecimal():
            return Target()
        return Target(tuple(document), whole_document=True)

    def by_entry(self, citation: Citation) -> Target:
        """A structured citation, whose chunk id may be complete or relative to its source."""
        source, chunk = citation.source_id, citation.chunk_id
        if source and chunk:
            if self.has_id(f"{source}#{chunk}"):
                return self.by_name(f"{source}#{chunk}")
            return self.by_name(chunk if self.has_id(chunk) else f"{source}#{chunk}")
        reference = source or chunk or ""
        if is_number(reference) and not self.has_id(reference):
            return self.by_number(reference, [reference])
        return self.by_name(reference)


def is_number(reference: str) -> bool:
    return reference.isascii() and reference.isdecimal() and len(reference) < 10


def _name(text: str) -> _Name:
    return tuple(_TOKEN.findall(_SECTION_WORD.sub(" ", normalise(text).casefold())))
