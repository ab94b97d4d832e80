"""Reads the fictional policies in `policies/`, which are model-written and model-labelled.

Q question | question              starts a topic: in Korean, then in English
K passage, E passage               the same in each language
+ claim, ! claim, - claim, ~ claim supported, contradicted, not mentioned, partly supported
A question // right // wrong       answered in a word or two
Y question, X question             answered with yes, with no
N question                         not answered
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwatch_scorers.answer.clauses import plain_statement
from groundwatch_scorers.score import Support
from groundwatch_scorers.support import Claim
from groundwatch_scorers.text import is_korean
from training.support.example import Example, calibrates, numbered, single

_MARKS = {"+": Support.SUPPORTED, "!": Support.CONFLICTING, "-": Support.UNSUPPORTED, "~": Support.PARTIALLY_SUPPORTED}
_CROSSED_SHARE = 0.3


@dataclass(frozen=True)
class Topic:
    queries: dict[bool, str]
    passages: dict[bool, str]
    """Both by whether they are Korean."""
    lines: list[str]
    hard: bool
    """From a `hard-` file, whose true claims share few words with their passage."""

    @property
    def group(self) -> str:
        return self.queries[False]

    def written(self, kinds: str) -> list[tuple[str, list[str]]]:
        return [(line[0], line[2:].split(" // ")) for line in self.lines if line[0] in kinds]

    def passage_for(self, text: str) -> str:
        """Mostly in the text's own language."""
        return self.passages[is_korean(text) != (random.Random(text).random() < _CROSSED_SHARE / 2)]


def topics() -> list[Topic]:
    found = []
    for file in sorted(Path(__file__).with_suffix("").glob("*.txt")):
        for block in file.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
            asked, korean, english, *lines = block.splitlines()
            queries = dict(zip((True, False), asked[2:].split(" | "), strict=True))
            passages = {True: korean[2:].replace("\\n", "\n"), False: english[2:].replace("\\n", "\n")}
            found.append(Topic(queries, passages, lines, file.name.startswith("hard-")))
    return found


def policies() -> Iterator[Example]:
    """Answers of one to six claims against their passage, in the same language and at times in the other."""
    everything = topics()
    for topic in everything:
        chance = random.Random(topic.group)
        # The heads meet whole contexts; the adapters only need the evidence.
        strangers = chance.sample([other for other in everything if other is not topic], 1 + calibrates(topic.group))
        for korean in (True, False):
            claims = [
                (_claim(text), _MARKS[mark]) for mark, (text,) in topic.written("+!-~") if is_korean(text) == korean
            ]
            query = topic.queries[korean]
            for crossed in (False, True):
                others = [other.passages[korean != crossed] for other in strangers]
                texts = [topic.passages[korean != crossed], *(others if calibrates(topic.group) or not crossed else ())]
                passages = numbered(chance.sample(texts, len(texts)))
                chosen = chance.sample(claims, round(len(claims) * (_CROSSED_SHARE if crossed else 1)))
                source = "policy_crossed" if crossed else "policy"
                for answer in _answers(chosen, chance):
                    yield Example(source, topic.group, query, passages, *zip(*answer, strict=True))
                if chosen and chance.random() < 0.3:
                    yield Example(source, topic.group, query, numbered(others), [chosen[0][0]], [Support.UNSUPPORTED])
        yield from _short_answers(topic)


def _claim(text: str) -> Claim:
    text = text.rstrip(",")
    return Claim(plain_statement(text, unfinished=text[-1].isalpha()), (0, len(text)))


def _answers(
    claims: Sequence[tuple[Claim, Support]], chance: random.Random
) -> Iterator[Sequence[tuple[Claim, Support]]]:
    while claims:
        size = chance.choice((1, 1, 2, 2, 3, 4, 6))
        yield claims[:size]
        claims = claims[size:]


def _short_answers(topic: Topic) -> Iterator[Example]:
    for kind, (question, *answers) in topic.written("AYX"):
        yes = "네." if is_korean(question) else "Yes."
        labels = (Support.SUPPORTED, Support.CONFLICTING)[kind == "X" :]
        for answer, label in zip(answers or [yes], labels, strict=False):
            yield single("policy_short", topic.group, question, numbered([topic.passage_for(question)]), answer, label)
