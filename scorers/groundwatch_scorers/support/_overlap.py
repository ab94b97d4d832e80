"""What can be told about a claim without the entailment model: its words and numbers against the evidence."""

import math
import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from groundwatch_scorers.support._alignment import Alignment
from groundwatch_scorers.text import Bound, Quantity, negated, normalise, quantities, stems

_OPPOSED = [
    {Bound.AT_LEAST, Bound.MORE_THAN, Bound.AT_MOST, Bound.LESS_THAN},
    {Bound.BEFORE, Bound.AFTER},
]
_BARE = re.compile(r"[\d.,]+|[a-z]+")
_LIST_MARK = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) ")
_NAMED_KIND = re.compile(r"(?<=[a-z] )([A-Z][a-z]+) ([a-z]{3,})")
_PSEUDONYM = re.compile(r"[A-Z]{1,40}_[b-df-hj-np-tv]{12}")
SWEEPING = re.compile(
    r"\b(?:all|always|any|anyone|every|everyone|regardless|unlimited|never|only)\b|모든|모두|항상|언제든|누구나|무조건|[관상]계?없이|전부",
    re.IGNORECASE,
)
HEDGED = re.compile(
    r"\b(?:probably|likely|perhaps|presumably|might|typically|usually|generally|I (?:think|believe|guess))\b"
    r"|아마|것 같|것으로 보|듯|보통|일반적으로|통상|대개|추정|거예요|겁니다",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:if|unless|except|only|provided|subject to)\b|경우|다만|단,|한하|한해|한한|제외|[으되하]면 ", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Question:
    stems: Set[str]
    quantities: list[Quantity]
    text: str

    @classmethod
    def of(cls, query: str) -> Self:
        text = normalise(query)
        return cls(stems(text), quantities(text), text)


@dataclass(frozen=True, eq=False)
class Overlap:
    alignment: Alignment
    window: list[int]
    """Sentences of the context, the best first."""
    question: Question

    @cached_property
    def premise(self) -> str:
        return self.alignment.context.text(sorted(self.window))

    @cached_property
    def hypothesis(self) -> str:
        """Amounts take the evidence's spelling, since the model can't tell that 14일 is 2주."""
        statement = self.alignment.statement
        if not statement.hypothesis.endswith(statement.text):
            return statement.hypothesis
        text = statement.text
        for mine in reversed(statement.quantities):
            written = text[slice(*mine.span)]
            for theirs, spelling in self._evidence_quantities:
                if mine.unit and mine.comparable(theirs) and math.isclose(mine.size, theirs.size, rel_tol=0.004):
                    # The low end of a range has no unit of its own to exchange.
                    if mine.same_amount(theirs) and not (_BARE.fullmatch(written) or _BARE.fullmatch(spelling)):
                        text = text[: mine.span[0]] + spelling + text[mine.span[1] :]
                    break
        return statement.hypothesis.removesuffix(statement.text) + text

    @cached_property
    def _evidence_quantities(self) -> list[tuple[Quantity, str]]:
        members = [self.alignment.context.sentences[n] for n in self.window]
        return [(quantity, s.text[slice(*quantity.span)]) for s in members for quantity in s.quantities]

    @cached_property
    def unmatched(self) -> list[Quantity]:
        """The claim's quantities that neither the evidence nor the question holds."""
        known = [quantity for quantity, _ in self._evidence_quantities] + self.question.quantities
        return [mine for mine in self.alignment.statement.quantities if not any(map(mine.same_amount, known))]

    @cached_property
    def changed(self) -> list[tuple[Quantity, str]]:
        """Each unmatched quantity for which the evidence gives another of the same kind, and how that is written."""
        mine = self.alignment.statement.quantities
        spare = [(q, spelling) for q, spelling in self._evidence_quantities if not any(map(q.same_amount, mine))]
        return [(one, spelling) for one in self.unmatched for other, spelling in spare if one.comparable(other)]

    @cached_property
    def rebounded(self) -> list[tuple[Quantity, Quantity]]:
        """Quantities that the evidence has, but only with another bound: 이상 for 초과, before for after."""
        found = []
        for mine in self.alignment.statement.quantities:
            same = [theirs for theirs, _ in self._evidence_quantities if mine.same_amount(theirs)]
            if mine.bound and same and all(_opposed(mine.bound, theirs.bound) for theirs in same):
                found.append((mine, same[0]))
        return found

    @cached_property
    def misplaced(self) -> float:
        """Above zero when a quantity of the claim is in the context, but another stands nearer to its subject."""
        statement, fits = self.alignment.statement, self.alignment.on_subject
        if not statement.quantities:
            return 0
        subject = {word.stem for word in statement.words if word.content and not word.stem[0].isdigit()}
        rated = [
            (quantity, fits[n] + 0.25 * len(subject & sentence.beside(quantity)))
            for n in {*self.window, *np.argsort(-fits, kind="stable")[:3]}
            for sentence in [self.alignment.context.sentences[n]]
            for quantity in sentence.quantities
        ]
        spare = [(theirs, fit) for theirs, fit in rated if not any(map(theirs.same_amount, statement.quantities))]
        margins = [
            max((fit for theirs, fit in spare if mine.comparable(theirs)), default=0) - max(own)
            for mine in statement.quantities
            if (own := [fit for theirs, fit in rated if mine.same_amount(theirs)])
        ]
        return float(np.clip(max(margins, default=0), -0.3, 0.6))

    @cached_property
    def unknown_names(self) -> list[str]:
        """What the model takes for a near thing that the evidence does have, though names are never just alike.

        These are redacted phone numbers and the like, and a plan or product asked about that the context never
        mentions but the claim gives a figure for.
        """
        statement, context = self.alignment.statement, self.alignment.context
        redacted = _PSEUDONYM.findall(statement.text)
        names = [name for name in redacted if name not in self.premise and name not in self.question.text]
        if len(statement.quantities) > len(self.unmatched) and not (statement.korean or context.korean.any()):
            asked = {
                name for name, kind in _NAMED_KIND.findall(self.question.text) if stems(kind) & context.forms.keys()
            }
            names += [w.text for w in statement.words if w.text in asked and w.stem not in context.forms]
        return names

    @cached_property
    def crosses_languages(self) -> bool:
        return bool(self.alignment.context.korean[self.window[0]]) != self.alignment.statement.korean

    @cached_property
    def verbatim(self) -> bool:
        """The claim is one whole sentence of the context, word for word, and so needs no model."""
        statement, sentence = self.alignment.statement, self.alignment.context.sentences[self.window[0]]
        mine, theirs = (
            _LIST_MARK.sub("", text).rstrip(".!。 ").lower() for text in (statement.hypothesis, sentence.text)
        )
        return mine == theirs and not statement.short

    @cached_property
    def by_word(self) -> np.ndarray:
        """A row for each word of the claim."""
        alignment, context = self.alignment, self.alignment.context
        words = alignment.statement.words
        run = [word.stem for word in words]
        pairs = [False, *(tuple(run[n : n + 2]) in context.phrases for n in range(len(run)))]
        triples = [
            False,
            False,
            *(tuple(run[n : n + 3]) in context.phrases and n + 2 < len(run) for n in range(len(run))),
        ]
        lookups = [
            (
                word.text.lower() in context.spellings,
                word.stem in self.question.stems,
                n > 0 and word.text[0].isupper(),
                pairs[n],
                pairs[n + 1],
                triples[n] or triples[n + 1] or triples[n + 2],
            )
            for n, word in enumerate(words)
        ]
        similarity = alignment.similarity
        return np.column_stack(
            [
                alignment.content,
                alignment.counted,
                similarity.max(axis=1),
                similarity[:, self.window].max(axis=1),
                similarity[:, self.window[0]],
                np.array(lookups, np.float32).reshape(len(words), 6),
            ]
        ).astype(np.float32)

    @cached_property
    def new(self) -> np.ndarray:
        """The content words that are in neither the context nor the question."""
        content, _, anywhere, _, _, _, asked, *_ = self.by_word.T
        return np.asarray((content > 0) & (anywhere < 0.7) & (asked == 0))

    @cached_property
    def features(self) -> dict[str, float]:
        alignment, statement = self.alignment, self.alignment.statement
        content, counted, anywhere, nearby, best, _, asked, capital, pair, _, triple = self.by_word.T
        size, length = max(float(content.sum()), 1), max(len(content), 1)
        far = content * (nearby < 0.7) * (1 - asked)
        first = alignment.context.sentences[self.window[0]]
        everywhere = [q for s in alignment.context.sentences for q in s.quantities] if self.unmatched else []
        strict = [(mine.bound, theirs.bound) for mine, theirs in self.rebounded]
        lower = (Bound.AT_LEAST, Bound.MORE_THAN, Bound.BEFORE)
        flipped = negated(statement.text) != negated(first.text)
        window_stems = {stem for n in self.window for stem in alignment.context.sentences[n].stems}
        held = float(content @ (best > 0.7)) / size
        return {
            "length": math.log1p(length),
            "new_share": self.new.sum() / size,
            "new_count": math.log1p(self.new.sum()),
            "new_distance": math.log1p(self.new @ (1 - anywhere) ** 2),
            "new_names": math.log1p(self.new @ (capital * (1 - counted))),
            "far_share": far.sum() / size,
            "far_count": math.log1p(far.sum()),
            "far_distance": math.log1p(far @ (1 - nearby) ** 2),
            "far_names": math.log1p(far @ (capital * (1 - counted))),
            "far_but_elsewhere": math.log1p(far @ (anywhere > 0.95)),
            "asked_absent": math.log1p((content * asked * (1 - counted)) @ (anywhere < 0.7)),
            "asked_absent_name": float((asked * capital) @ (nearby < 0.7) > 0),
            "asked_far": math.log1p((content * asked * (1 - counted)) @ (nearby < 0.7)),
            "strangest": float(np.max(content * (1 - counted) * (1 - nearby), initial=0)),
            "off_subject": float(alignment.on_subject.max() - alignment.on_subject[self.window].max()),
            "question_held": len(self.question.stems & window_stems) / max(len(self.question.stems), 1),
            "cover": alignment.cover(self.window),
            "held_by_best": held,
            "best_used": len(first.stems & {word.stem for word in statement.words}) / max(len(first.stems), 1),
            "pairs_copied": pair.sum() / length,
            "triples_copied": triple.sum() / length,
            "asked_share": content @ asked / size,
            "window_sentences": math.log(len(self.window)),
            "window_passages": len({alignment.context.sentences[n].passage for n in self.window}) > 1,
            "matched_quantities": min(len(statement.quantities) - len(self.unmatched), 2),
            "unmatched_quantity": bool(self.unmatched),
            "unmatched_amount": any(quantity.unit for quantity in self.unmatched),
            "new_quantity": any(not any(map(mine.same_amount, everywhere)) for mine in self.unmatched),
            "changed_quantity": bool(self.changed),
            "bound_reversed": any((mine in lower) != (theirs in lower) for mine, theirs in strict),
            "bound_shifted": any((mine in lower) == (theirs in lower) for mine, theirs in strict),
            "misplaced_quantity": 3 * max(self.misplaced, 0),
            "placed_quantity": 3 * max(-self.misplaced, 0),
            "asked_quantity": any(
                mine.same_amount(q) for mine in statement.quantities for q in self.question.quantities
            ),
            "copy_changed": bool(self.changed or self.rebounded) * held,
            "negated": negated(statement.text),
            "negation_flipped": flipped,
            "copy_flipped": flipped * held**2,
            "sweeping": bool(SWEEPING.search(statement.text)) and not SWEEPING.search(self.premise),
            "hedged": bool(HEDGED.search(statement.text)) and not HEDGED.search(self.premise),
            "condition_dropped": bool(_CONDITION.search(first.text)) and not _CONDITION.search(statement.text),
            "korean": statement.korean,
            "crosses_languages": self.crosses_languages,
            "short": statement.short,
            "short_and_new": statement.short * (not self.crosses_languages) * self.new.sum() / size,
        }


def _opposed(one: Bound, other: Bound | None) -> bool:
    return one != other and any({one, other} <= family for family in _OPPOSED)
