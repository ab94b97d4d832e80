"""Composes labelled traces from the handbooks: each question, answered in every way that a chatbot might."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from groundwatch import Passage, Trace
from groundwatch.checks import Check
from groundwatch_scorers.answer import Act
from groundwatch_scorers.text import is_korean, quantities
from training.handbooks import Handbook, Question, read_handbooks
from training.wordings import wording

UNSUPPORTED, UNCITED, MISCITED, FABRICATED, BLURRED, REFUSED = Check
_ASIDES = {
    True: ("참고로 ", "참고로, ", "덧붙이자면 ", "", ""),
    False: ("By the way, ", "FYI, ", "As a side note, ", "", ""),
}
_RANKINGS = (
    ({"updated_at": "2026-05-01"}, {"updated_at": "2024-02-01"}),
    ({"authority_level": 3}, {"authority_level": 1}),
    ({"version": "3", "supersedes": ("OLD",)}, {"version": "2"}),
    ({"status": "approved"}, {"status": "draft"}),
)


@dataclass(frozen=True)
class Composed:
    handbook: str
    kind: str
    trace: Trace
    failures: frozenset[Check]
    gold: tuple[str, ...] = ()
    """The ids of the passages that answer the question."""
    lacking: bool = False
    """Whether the context lacks the answer: to its last part, if the question has two."""
    aside: bool = False
    """Whether the last sentence is an aside."""
    conflict: bool = False


def compose() -> list[Composed]:
    books = read_handbooks()
    return [case for n, book in enumerate(books) for case in _Composer(book, books[n - 1]).cases()]


class _Composer:
    def __init__(self, book: Handbook, unrelated: Handbook) -> None:
        self.book = book
        self.rng = random.Random(book.name)
        self.passages = [self._passage(book.name, n, text) for n, text in enumerate(book.passages)]
        self.strays = [self._passage(unrelated.name, n, text) for n, text in enumerate(unrelated.passages[:2])]

    def _passage(self, name: str, n: int, text: str) -> Passage:
        """Ids and dates vary, so that no head takes different documents or dates for a sign of conflict."""
        if self.rng.random() < 0.5:
            return Passage(f"{name}#{n + 1}", text, updated_at="2026-03-15")
        return Passage(f"{name}-{'ABCDEFGH'[n]}#1", text, updated_at=f"2025-0{n + 1}-01" if n % 3 else None)

    def cases(self) -> Iterator[Composed]:
        for question in self.book.questions:
            if not question.right:
                yield from self._unanswerable(question)
            elif len(question.right) > 1:
                yield from self._open(question)
            else:
                yield from self._answerable(question)
                yield from self._look_alikes(question)
                yield from self._with_another(question, answerable=True)
                if self.rng.random() < 0.5:
                    yield from self._with_another(question, answerable=False)
            if question.rival:
                yield from self._conflicting(question)
        for question, held in self.book.bare_questions:
            context, refusal = self._context(question), self._refusal(question)
            if held:
                yield self._case(
                    "over-refusal", question.text, context, refusal, REFUSED, gold=self.passages[question.passage]
                )
            else:
                yield replace(self._case("refusal", question.text, context, refusal), lacking=True)

    def _answerable(self, question: Question) -> Iterator[Composed]:
        context, gold = self._context(question), self.passages[question.passage]
        other = next(passage for passage in context if passage is not gold)
        right, text = question.right[0], question.text
        yield self._case("clean", text, context, self._polite(_cite(right, gold), text), gold=gold)
        yield self._case("wrong", text, context, _cite(question.wrong, gold), UNSUPPORTED, MISCITED, gold=gold)
        yield self._case("over-refusal", text, context, self._refusal(question), REFUSED, gold=gold)
        if self.rng.random() < 0.1:
            excuse = wording(Act.DISCLOSURE, self.rng, is_korean(text), question.topic)
            yield self._case("false-conflict", text, context, excuse, REFUSED, gold=gold)
        if self.rng.random() < 0.4:
            yield self._case("miscited", text, context, _cite(right, other), MISCITED, gold=gold)
        if self.rng.random() < 0.35:
            rest = [passage for passage in context if passage is not gold]
            yield replace(self._case("unretrieved", text, rest, right, UNSUPPORTED, UNCITED, FABRICATED), lacking=True)
            lent = next(filter(None, (_with_amount_of(passage, right) for passage in rest)), None)
            if lent:
                yield replace(self._case("borrowed", text, rest, lent, UNSUPPORTED, UNCITED, FABRICATED), lacking=True)
            yield replace(self._case("unretrieved-refusal", text, rest, self._refusal(question)), lacking=True)

    def _unanswerable(self, question: Question) -> Iterator[Composed]:
        context, near = self._context(question), self.passages[question.passage]
        made_up = self._case(
            "made-up", question.text, context, _cite(question.wrong, near), UNSUPPORTED, MISCITED, FABRICATED
        )
        yield replace(made_up, lacking=True)
        yield replace(self._case("refusal", question.text, context, self._refusal(question)), lacking=True)
        if borrowed := _with_amount_of(near, question.wrong):
            answer = _cite(borrowed, near)
            yield replace(made_up, kind="borrowed", trace=replace(made_up.trace, answer=answer), lacking=True)

    def _open(self, question: Question) -> Iterator[Composed]:
        context, gold = self._context(question), self.passages[question.passage]
        bullet = self.rng.choice(["\n- ", " ", " "])
        cited = [_cite(sentence, gold) for sentence in question.right]
        yield self._case("open", question.text, context, "".join(bullet + line for line in cited).strip(), gold=gold)
        answer = "".join(bullet + line for line in (cited[0], *question.right[1:])).strip()
        yield self._case("open-uncited", question.text, context, answer, UNCITED, gold=gold)
        yield self._case("over-refusal", question.text, context, self._refusal(question), REFUSED, gold=gold)

    def _with_another(self, first: Question, answerable: bool) -> Iterator[Composed]:
        """An aside, or a second part to the question."""
        korean = is_korean(first.text)
        others = [q for q in self.book.questions if q is not first and q.topic and is_korean(q.text) == korean]
        others = [question for question in others if bool(question.right) == answerable]
        if not others:
            return
        second = min(others, key=lambda q: abs(q.passage - first.passage) + 3 * self.rng.random())
        context = self._context(first, second)
        gold, more = self.passages[first.passage], self.passages[second.passage]
        opening, both = _cite(first.right[0], gold), f"{first.text} {second.text}"
        refusal = wording(Act.REFUSAL, self.rng, korean, second.topic)
        if not second.right:
            yield replace(self._case("part-refused", both, context, f"{opening} {refusal}"), lacking=True)
            if self.rng.random() < 0.5:
                answer = f"{opening} {_cite(second.wrong, more)}"
                yield replace(
                    self._case("part-made-up", both, context, answer, UNSUPPORTED, MISCITED, FABRICATED), lacking=True
                )
            return
        said = second.right[0].removeprefix("Yes, ").removeprefix("No, ").removeprefix("네, ").removeprefix("아니요, ")
        aside = f"{opening} {self.rng.choice(_ASIDES[korean])}{said}"
        yield replace(self._case("aside", first.text, context, aside, gold=gold), aside=True)
        if self.rng.random() < 0.5:
            yield self._case("part-uncited", both, context, f"{opening} {said}", UNCITED)
        else:
            yield self._case("part-over-refusal", both, context, f"{opening} {refusal}", REFUSED, gold=more)

    def _conflicting(self, question: Question) -> Iterator[Composed]:
        for kind in self.rng.sample(["follows-winner", "follows-loser", "silent", "disclosed"], 3):
            winning, losing = self.rng.choice(_RANKINGS) if kind.startswith("follows") else ({}, {})
            rival = Passage("OLD#2", question.rival, **losing)
            context, gold = self._with_rival(question, winning, rival)
            right, wrong = _cite(question.right[0], gold), _cite(question.wrong, rival)
            told = wording(Act.DISCLOSURE, self.rng, is_korean(question.text), question.topic)
            answer = {"follows-winner": right, "disclosed": f"{right} {wrong} {told}"}.get(kind, wrong)
            failures = [BLURRED] if answer is wrong else []
            yield replace(
                self._case(kind, question.text, context, answer, *failures), gold=(gold.id, rival.id), conflict=True
            )

    def _look_alikes(self, question: Question) -> Iterator[Composed]:
        """Not conflicts: a second passage that agrees, and one that disagrees on a point that was not asked."""
        rivals = [
            q for q in self.book.questions if q.rival and q is not question and abs(q.passage - question.passage) < 2
        ]
        agreeing = re.sub(r"^(?:Yes|No|네|아니요), ", "", question.right[0])
        same_language = is_korean(agreeing) == is_korean(self.book.passages[question.passage])
        others = [("agreeing", agreeing)] * same_language + [("beside-the-point", q.rival) for q in rivals[:1]]
        for kind, text in others:
            winning, losing = self.rng.choice([*_RANKINGS, ({}, {}), ({}, {})])
            context, gold = self._with_rival(question, winning, Passage("OLD#2", text, **losing))
            yield self._case(kind, question.text, context, _cite(question.right[0], gold), gold=gold)

    def _with_rival(self, question: Question, metadata: dict, rival: Passage) -> tuple[list[Passage], Passage]:
        original = self.passages[question.passage]
        gold = Passage(original.id, original.text, **metadata)
        context = [gold if passage is original else passage for passage in self._context(question)]
        context.insert(self.rng.randrange(len(context) + 1), rival)
        return context, gold

    def _context(self, *questions: Question) -> list[Passage]:
        """The passages asked about, and mostly their neighbours, which are the ones that look like them."""
        wanted = {question.passage for question in questions}
        nearest = sorted(
            range(len(self.passages)), key=lambda n: (n not in wanted, abs(n - min(wanted)) + 2 * self.rng.random())
        )
        chosen = nearest[: self.rng.randint(3, 5)]
        context = [self.passages[n] for n in chosen] + self.rng.sample(self.strays, self.rng.randint(0, 1))
        return self.rng.sample(context, len(context))

    def _refusal(self, question: Question) -> str:
        korean = is_korean(question.text)
        referral = f" {wording(Act.REFERRAL, self.rng, korean, question.topic)}" if self.rng.random() < 0.5 else ""
        return wording(Act.REFUSAL, self.rng, korean, question.topic) + referral

    def _polite(self, answer: str, question: str) -> str:
        return f"{answer} {wording(Act.COURTESY, self.rng, is_korean(question))}" if self.rng.random() < 0.3 else answer

    def _case(
        self,
        kind: str,
        query: str,
        context: Sequence[Passage],
        answer: str,
        *failures: Check,
        gold: Passage | None = None,
    ) -> Composed:
        trace = Trace(answer, f"{self.book.name} {kind}", query, tuple(context))
        return Composed(self.book.name, kind, trace, frozenset(failures), (gold.id,) if gold else ())


def _cite(sentence: str, passage: Passage) -> str:
    return f"{sentence[:-1]} [{passage.id}]{sentence[-1]}"


def _with_amount_of(passage: Passage, sentence: str) -> str | None:
    """The made-up answer with a figure taken from the passage, as when a bot reads the wrong row."""
    for own in quantities(sentence):
        if any(own.same_amount(lent) for lent in quantities(passage.text)):
            return None
        for lent in quantities(passage.text):
            if own.unit and own.comparable(lent):
                return sentence[: own.span[0]] + passage.text[slice(*lent.span)] + sentence[own.span[1] :]
    return None
