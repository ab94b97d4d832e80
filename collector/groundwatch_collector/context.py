"""The passages that a model call was really given, in the order that it saw them."""

import json
import re
from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from groundwatch import Message
from groundwatch_collector import _shapes, prompts
from groundwatch_collector.prompts import Block
from groundwatch_collector.steps import CUT, Document, Step

CONTEXT_VARIABLES = ("context", "context_str", "context_msg", "sources", "documents", "docs", "summaries")

# Shorter texts turn up in a prompt by chance.
_DISTINCTIVE_CHARS = 12
_WORD = re.compile(r"\w")


@dataclass(slots=True)
class Given:
    """A passage in a prompt."""

    document: Document
    label: str | None = None


@dataclass
class Recovered:
    passages: list[Given] = field(default_factory=list)
    rest: list[Message] = field(default_factory=list)
    """The prompt without the passages."""


def recover(call: Step, candidates: list[Document], *, complete: bool) -> Recovered:
    """Looks for each retrieved candidate in the prompt, and takes what else is laid out as a passage.

    `complete` says that the candidates are all that was retrieved, so that text around them is just instructions.
    """
    candidates = _longest_first(candidates)
    asked = max((n for n, message in enumerate(call.prompt) if message.role == "user"), default=0)
    passages: list[tuple[Given, bool]] = []
    rest = []
    for position, message in enumerate(call.prompt):
        found = [] if message.role == "assistant" else _in_message(message, candidates, call.variables, complete)
        passages += [(given, position < asked and message.role != "system") for _, given in found]
        rest.append(Message(message.role, _without(message.content, found)) if found else message)
    return Recovered(_without_stale(passages), rest)


def recover_from_text(text: str, candidates: list[Document]) -> list[Given]:
    """The same for a text that is nothing but the context, such as a template's variable."""
    found = _in_message(Message("user", text), _longest_first(candidates), {"context": text}, complete=False)
    return [given for _, given in found]


def _longest_first(candidates: list[Document]) -> list[Document]:
    """Of two with the same text, the one with an id. Otherwise a repeat would be looked for twice."""
    unique = {(item.id, item.text): item for item in candidates if item.text}
    named = {text for identifier, text in unique if identifier}
    return sorted(
        (item for item in unique.values() if item.id or item.text not in named), key=lambda item: -len(item.text or "")
    )


def tool_results(call: Step) -> Iterator[Given]:
    """What tools returned since the question: the context of an agent whose search has no span of its own."""
    for message in reversed(call.prompt):
        if message.role == "user":
            return
        if message.role == "tool" and message.content:
            yield Given(Document(text=message.content))


def _without_stale(passages: list[tuple[Given, bool]]) -> list[Given]:
    """Takes each with whether an earlier turn showed it. This turn has the last word on a passage and on a label."""
    texts = {given.document.text for given, earlier in passages if not earlier}
    labels = {given.label for given, earlier in passages if not earlier}
    return [
        Given(given.document) if earlier and given.label in labels else given
        for given, earlier in passages
        if not (earlier and given.document.text in texts)
    ]


def _in_message(
    message: Message, candidates: list[Document], variables: dict[str, Any], complete: bool
) -> list[tuple[Block, Given]]:
    text = message.content
    found = _locate(text, candidates)
    if message.role == "tool" and not found and (listed := _shapes.documents(text)):
        return [(Block(0, 0, len(text)), Given(item)) for item in listed if item.text]
    if found and not _room_for_more(text, found):
        return found
    if not found and "\n" not in text and message.role != "tool" and not _variable_region(text, variables):
        return []
    starts = [block.start for block, _ in found]
    located = list(found)
    for block in prompts.blocks(text, holds_question=message.role == "user", region=_variable_region(text, variables)):
        before = bisect_right(starts, block.end - 1) - 1
        if before >= 0 and located[before][0].end > block.start:
            inside = located[before]
            if block.label and not inside[1].label and (before == 0 or located[before - 1][0].end <= block.start):
                inside[1].label = block.label
        elif block.label or not (located and complete and message.role == "system"):
            found.append((block, Given(_identify(text[block.start : block.end], block, candidates), block.label)))
    return sorted(found, key=lambda item: item[0].start)


def _locate(text: str, candidates: list[Document]) -> list[tuple[Block, Given]]:
    """Longer candidates choose first, so that one which is part of another doesn't take its place."""
    taken: list[tuple[int, int, int]] = []
    for number, candidate in enumerate(candidates):
        for written in _spellings((candidate.text or "").strip(), text):
            if (start := _free_place(text, written, taken)) is not None:
                insort(taken, (start, start + len(written), number))
                break
    found, previous = [], 0
    for start, end, number in taken:
        lead, label = prompts.label_before(text, previous, start)
        found.append((Block(lead, start, end), Given(candidates[number], label)))
        previous = end
    return found


def _spellings(passage: str, text: str) -> Iterator[str]:
    if passage and not passage.endswith(CUT):
        yield passage
        if "\n" in passage:
            yield passage.replace("\n", " ")
            yield " ".join(passage.split())
        if "\\" in text:
            yield json.dumps(passage, ensure_ascii=False)[1:-1]
            yield json.dumps(passage)[1:-1]
            yield repr(passage)[1:-1]


def _free_place(text: str, written: str, taken: list[tuple[int, int, int]]) -> int | None:
    start = text.find(written)
    while start >= 0:
        end = start + len(written)
        before = bisect_right(taken, (end, -1, -1)) - 1
        if before >= 0 and taken[before][1] > start:
            start = text.find(written, taken[before][1])
        elif len(written) < _DISTINCTIVE_CHARS and (len(written) == len(text) or text[end : end + 1] not in '\n"<'):
            start = text.find(written, end)
        else:
            return start
    return None


def _room_for_more(text: str, found: list[tuple[Block, Given]]) -> bool:
    """False in the usual case, which needs no look at the layout: passages numbered from 1 that end the message."""
    previous = found[0][0].lead
    for number, (block, given) in enumerate(found, 1):
        if given.label != str(number) or _WORD.search(text, previous, block.lead):
            return True
        previous = block.end
    return _WORD.search(text, previous) is not None


def _variable_region(text: str, variables: dict[str, Any]) -> tuple[int, int] | None:
    for name in CONTEXT_VARIABLES:
        if isinstance(value := variables.get(name), str) and value.strip() and (start := text.rfind(value)) >= 0:
            return start, start + len(value)
    return None


def _identify(text: str, block: Block, candidates: list[Document]) -> Document:
    """A retrieved passage may have been clipped or divided on its way, or kept under a key that we don't know."""
    if len(piece := text.rstrip(".… " + CUT)) >= _DISTINCTIVE_CHARS:
        for candidate in candidates:
            whole = candidate.text or ""
            if piece in whole or (whole.endswith(CUT) and text.startswith(whole[:-1])):
                return Document(candidate.id, text, candidate.metadata)
    return Document(text=text, metadata=block.metadata)


def _without(text: str, found: list[tuple[Block, Given]]) -> str:
    pieces, done = [], 0
    for block, _ in found:
        pieces.append(text[done : block.lead])
        done = block.end
    return "\n".join(filter(None, map(str.strip, [*pieces, text[done:]])))
