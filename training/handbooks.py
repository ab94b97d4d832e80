"""Reads the fictional handbooks in `training/handbook`, which are model-written and model-labelled.

= NAME                                                    starts a handbook
P text                                                    a passage; the lines below are about it
Q topic // question // right // wrong [// rival passage]  the rival disagrees with P, and supports the wrong answer
U topic // question // made-up answer                     no passage of the handbook answers it
S question // sentence // sentence ...                    an open question, answered by every sentence
A question // question ...                                more questions that P answers
N question // question ...                                more that no passage answers
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Question:
    passage: int
    topic: str
    text: str
    right: tuple[str, ...] = ()
    """Empty when the handbook lacks the answer."""
    wrong: str = ""
    rival: str = ""


@dataclass
class Handbook:
    name: str
    passages: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    bare_questions: list[tuple[Question, bool]] = field(default_factory=list)
    """Those with no written answer, and whether the handbook holds one."""

    def statements(self) -> Iterator[str]:
        yield from self.passages
        for question in self.questions:
            yield from filter(None, (*question.right, question.wrong, question.rival))


def read_handbooks() -> list[Handbook]:
    books: list[Handbook] = []
    for path in sorted(Path(__file__).with_name("handbook").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            kind, fields = line[0], line[2:].replace("\\n", "\n").split(" // ")
            if kind == "=":
                books.append(Handbook(fields[0]))
            elif kind == "P":
                books[-1].passages.append(fields[0])
            elif kind in "AN":
                passage = len(books[-1].passages) - 1
                books[-1].bare_questions += [(Question(passage, "", text), kind == "A") for text in fields]
            else:
                books[-1].questions.append(_question(kind, len(books[-1].passages) - 1, fields))
    return books


def _question(kind: str, passage: int, fields: list[str]) -> Question:
    if kind == "S":
        return Question(passage, "", fields[0], tuple(fields[1:]))
    if kind == "U":
        return Question(passage, fields[0], fields[1], wrong=fields[2])
    return Question(passage, fields[0], fields[1], (fields[2],), *fields[3:])
