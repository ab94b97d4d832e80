"""Sentence boundaries."""

import re

from sentencex import get_sentence_boundaries

from groundwatch_scorers.score import Span

# The library wants a capital after a full stop, which Korean doesn't have.
_LINE = re.compile(r"[^\r\n]+?(?:。|(?<=[다요까죠음함됨임오][.!?])(?= [^\[(【])|$|(?=\r))", re.MULTILINE)
# The full stops of "2026. 3. 1." and of a list's "1." end nothing.
_NUMBERING = re.compile(r"(?<!\d)\d{4}\. ?\d{1,2}\. ?\d{1,2}\.(?! [A-Z])|^[ \t]*\d{1,2}\.(?= )")


def sentences(text: str) -> list[Span]:
    """Trimmed spans, in order. A line break always ends a sentence, so bullets need no full stop."""
    spans = []
    for line in _LINE.finditer(text):
        masked = _NUMBERING.sub(lambda match: match[0].replace(".", "_"), line[0])
        for found in get_sentence_boundaries("en", masked.encode(errors="replace").decode()):
            piece = line[0][found["start_index"] : found["end_index"]]
            if stripped := piece.strip():
                start = line.start() + found["start_index"] + piece.index(stripped)
                spans.append((start, start + len(stripped)))
    return spans
