"""The passages and the question inside a filled prompt template, found by layout alone."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

_SOURCE = r"source|document|doc|passage|chunk|context|reference|excerpt|문서|자료|출처|근거"
_LABEL = (
    rf"\[(?:(?:{_SOURCE})[ ]?(?=\d))?(?P<bracketed>[^\[\]\s]{{1,100}})\](?![(\[]):?"
    rf"|(?:\#{{1,4}}[ ]|\*\*)?(?:{_SOURCE})[ ]?[\#\[]?(?P<named>\d{{1,4}})\]?(?:\*\*)?(?:[ ]?[:.)](?:\*\*)?|(?=\n))"
    rf"""|<(?:{_SOURCE})[ ](?:[^<>\n]{{0,200}}[ ])?(?:id|index)=["']?(?P<tagged>[^"'<>\s]{{1,100}})[^<>\n]{{0,300}}>"""
)
_LABEL_LINE = re.compile(rf"(?:^|(?<=context: )|(?<=sources: ))[ ]{{0,8}}(?:{_LABEL})", re.IGNORECASE | re.MULTILINE)
_LIST_ITEM = re.compile(r"^[ ]{0,8}\(?(?P<named>\d{1,3})[.)][ ]", re.MULTILINE)
_ANY_LABEL = re.compile(rf"{_LABEL}|^[ ]{{0,8}}\(?(?P<listed>\d{{1,3}})[.)][ ]", re.IGNORECASE | re.MULTILINE)

_CONTEXT = (
    r"(?:(?:new|retrieved|relevant|reference)[ ])?(?:contexts?|sources|documents|passages|excerpts|search[ _]results)"
    r"|(?:참고|참조|검색된|관련)[ ]?(?:문서|자료|내용|정보)|문서|자료|문맥|컨텍스트|검색[ ]?결과"
)
_HEADING = re.compile(
    rf"^[ \#*]{{0,8}}(?:(?:{_CONTEXT})[* ]{{0,3}}(?::\**|$)|\[(?:{_CONTEXT})\]:?$)", re.IGNORECASE | re.MULTILINE
)
_OPENING_TAG = re.compile(r"<(context|documents|sources|passages|search_results)>(?=\s|<)", re.IGNORECASE)
_RULE = re.compile(r"^(?:-{3,}|={3,})[ ]*$", re.MULTILINE)
_INTRODUCES_CONTEXT = re.compile(rf"{_CONTEXT}|information", re.IGNORECASE)
_EXAMPLE = re.compile(r"example|예시|예를", re.IGNORECASE)

_QUESTION = r"(?:user[ ])?question|query|follow[ -]up[ ](?:input|message|question)|(?:사용자[ ]?)?질문"
_QUESTION_LINE = re.compile(
    rf"^[ \#*]{{0,8}}(?:(?:{_QUESTION})\**[ ]?(?::\**|$)|<(?:{_QUESTION})>|\[(?:{_QUESTION})\])", re.I | re.MULTILINE
)
_ANSWER = r"(?:\w{1,10}[ ])?answer|standalone[ ]question|답변|답"
_ANSWER_LINE = re.compile(rf"^[ \#*]{{0,8}}(?:{_ANSWER})\**[ ]?:|^<(?:{_ANSWER})>|</(?:{_QUESTION})>", re.I | re.M)
_ANSWER_CUE = re.compile(rf"\n[ \#*]{{0,8}}(?:{_ANSWER})\**[ ]?:\**\s*\Z", re.IGNORECASE)
_CLOSING = re.compile(
    rf"^(?:-{{3,}}|={{3,}})[ ]*$|</(?:{_SOURCE})s?>|</search_results>"
    r"|\n\n(?:answer (?:the|in|only|using|with)\b|(?:given|using|based on|use) (?:only )?(?:the|these|this) "
    r"(?:above|context|sources|documents|passages|information)|instructions?:|위 (?:문서|자료|내용|정보))",
    re.IGNORECASE | re.MULTILINE,
)
_ENDS_BLOCK = re.compile(rf"</(?:{_SOURCE})>|^(?:-{{3,}}|={{3,}})\s*\Z", re.IGNORECASE | re.MULTILINE)

# LlamaIndex writes a passage's metadata above it, as `key: value` lines and a blank one.
_HEADER = r"(?:[a-z_][a-z0-9_]{0,40}:[ ][^\n]{0,500}\n){1,30}"
_LEADING_HEADER = re.compile(rf"{_HEADER}\n")
_ONLY_HEADER = re.compile(_HEADER)
_PARAGRAPH_BREAK = re.compile(r"\n[ ]*\n\s*")


@dataclass(slots=True)
class Block:
    """A passage at `start:end` of a message. With its label and header it begins at `lead`."""

    lead: int
    start: int
    end: int
    label: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


def blocks(text: str, *, holds_question: bool, region: tuple[int, int] | None = None) -> list[Block]:
    """`region` is where the context is already known to be."""
    stop = len(text)
    if region is None and holds_question:
        stop = _before_question(text)
    found = _labelled(text, _LABEL_LINE, *(region or (0, stop)), closed=region is not None)
    if found or not (region := region or _region(text, stop)):
        return found
    if _LIST_ITEM.match(text, _trimmed(text, *region)[0]):
        return _labelled(text, _LIST_ITEM, *region, closed=True)
    return _unlabelled(text, *region)


def label_before(text: str, start: int, end: int) -> tuple[int, str | None]:
    """Where the label of the passage at `end` begins, and what it says. A title or a header may come between."""
    start = max(start, end - 300)
    if paragraph := text.rfind("\n\n", start, max(end - 2, 0)) + 1:
        start = paragraph
    for match in reversed(list(_ANY_LABEL.finditer(text, start, end))):
        adjacent = not text[match.end() : end].strip()
        if adjacent or ((match.start() == 0 or text[match.start() - 1] == "\n") and not match["listed"]):
            return match.start(), _label(match)
    return end, None


def question(text: str) -> str | None:
    """What follows the last `Question:` of a template, unless the message is nothing but that."""
    last = _last(_QUESTION_LINE, text)
    if last is None:
        return None
    rest = text[last.end() :]
    ends = [match.start() for pattern in (_ANSWER_LINE, _HEADING, _LABEL_LINE) if (match := pattern.search(rest))]
    if last.start() == 0 and not ends:
        return None
    return rest[: min(ends, default=len(rest))].strip() or None


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(pattern.finditer(text))
    return matches[-1] if matches else None


def _before_question(text: str) -> int:
    asked = _last(_QUESTION_LINE, text)
    if asked and not any(pattern.search(text, asked.end()) for pattern in (_HEADING, _LABEL_LINE, _OPENING_TAG)):
        return asked.start()
    cue = _ANSWER_CUE.search(text, max(len(text) - 100, 0))
    return cue.start() if cue else len(text)


def _label(match: re.Match[str]) -> str:
    return match[match.lastgroup or 0]


def _labelled(text: str, pattern: re.Pattern[str], start: int, stop: int, *, closed: bool) -> list[Block]:
    marks = list(pattern.finditer(text, start, stop))
    numbered = [mark for mark in marks if _label(mark).isdecimal()]
    if numbered and _label(numbered[0]) in ("0", "1"):
        marks = _in_sequence(text, numbered, start)
    elif pattern is _LABEL_LINE:
        # `[Rules]` heads a section of the prompt; an id has a digit or a separator.
        marks = [mark for mark in marks if not mark["bracketed"] or re.search(r"[\d#/_.-]", _label(mark))]
    if not marks:
        return []
    if not closed and (closing := _CLOSING.search(text, marks[-1].end(), stop)):
        stop = closing.start()
    found = []
    for mark, end in zip(marks, [mark.start() for mark in marks[1:]] + [stop], strict=True):
        if closing := _ENDS_BLOCK.search(text, mark.end(), end):
            end = closing.start()
        found.append(Block(mark.start(), *_trimmed(text, mark.end(), end), label=_label(mark)))
    if header := _header_above(text, start, found[0].lead):
        found[0].lead, found[0].metadata = header
        for above, block in pairwise(found):
            if header := _header_above(text, above.start + 1, block.lead):
                block.lead, block.metadata = header
                above.end = _trimmed(text, above.start, block.lead)[1]
    return [block for block in found if block.end > block.start]


def _in_sequence(text: str, marks: list[re.Match[str]], start: int) -> list[re.Match[str]]:
    """Drops footnotes inside passages, and a worked example that is numbered like the real sources."""
    kept = marks[:1]
    for mark in marks[1:]:
        if _label(mark) == _label(marks[0]) and _EXAMPLE.search(
            text, max(start, kept[0].start() - 200), kept[0].start()
        ):
            kept = [mark]
        elif int(_label(mark)) == int(_label(kept[-1])) + 1 or text.endswith("\n\n", 0, mark.start()):
            kept.append(mark)
    return kept


def _header_above(text: str, start: int, end: int) -> tuple[int, dict[str, Any]] | None:
    if not text.endswith("\n\n", start, end):
        return None
    lines = []
    for line in reversed(text[start : end - 2].rsplit("\n", 30)):
        if not _ONLY_HEADER.fullmatch(line + "\n"):
            break
        lines.append(line)
    header = "\n".join(reversed(lines))
    return (end - 2 - len(header), _fields(header)) if header else None


def _fields(header: str) -> dict[str, Any]:
    return dict(line.split(": ", 1) for line in header.strip("\n").split("\n"))


def _region(text: str, stop: int) -> tuple[int, int] | None:
    for opening in reversed(list(_OPENING_TAG.finditer(text, 0, stop))[-3:]):
        if (end := text.find(f"</{opening[1]}>", opening.end())) >= 0:
            return opening.end(), end
    rules = list(_RULE.finditer(text, 0, stop))
    heading = _HEADING.search(text, 0, stop)
    if heading and not (rules and rules[0].start() <= heading.end() + 1):
        endings = (match for match in _CLOSING.finditer(text, heading.end(), stop) if not _RULE.match(match[0]))
        return heading.end(), next((match.start() for match in endings), stop)
    if rules and _INTRODUCES_CONTEXT.search(text, max(rules[0].start() - 300, 0), rules[0].start()):
        fences = [rule for rule in rules[1:] if rule[0] == rules[0][0]]
        return rules[0].end(), fences[-1].start() if fences else stop
    return None


def _unlabelled(text: str, start: int, stop: int) -> list[Block]:
    start, stop = _trimmed(text, start, stop)
    header = _LEADING_HEADER.match(text, start, stop)
    separator = _RULE if not header and _RULE.search(text, start, stop) else _PARAGRAPH_BREAK
    edges = [start, *(edge for match in separator.finditer(text, start, stop) for edge in match.span()), stop]
    pieces = [_trimmed(text, *piece) for piece in zip(edges[::2], edges[1::2], strict=True)]
    if not header:
        return [Block(begin, begin, end) for begin, end in pieces if end > begin]
    found: list[Block] = []
    for begin, end in pieces:
        if _ONLY_HEADER.fullmatch(text[begin:end] + "\n") and not (found and found[-1].start == found[-1].end):
            found.append(Block(begin, end, end, metadata=_fields(text[begin:end])))
        elif found:
            found[-1].start, found[-1].end = (begin if found[-1].start == found[-1].end else found[-1].start), end
    return [block for block in found if block.end > block.start]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
