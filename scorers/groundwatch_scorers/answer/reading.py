"""From an answer's sentences to its clauses, each with its act and the markers that cover it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from groundwatch import Passage
from groundwatch_scorers.answer.acts import Act, guess_act
from groundwatch_scorers.answer.clauses import Piece, plain_statement, split_clauses
from groundwatch_scorers.answer.layout import Form, Mention, Sentence, read_layout
from groundwatch_scorers.answer.references import References
from groundwatch_scorers.limits import MAX_CLAUSES, check_size
from groundwatch_scorers.models import Reranker
from groundwatch_scorers.score import Span
from groundwatch_scorers.support import Claim
from groundwatch_scorers.text import Normalised, quantities

_YES_OR_NO = re.compile(
    r"(?:yes|no|nope|yep|correct|not quite|(?:yes|no),? (?:you|it|they|we) \w+(?:'t| not)?|네|예|아니[요오]|아뇨|"
    r"(?:네,? |아니[요오],? )?(?:맞습니다|맞아요|아닙니다|가능합니다|가능해요|됩니다|돼요|안 ?됩니다|안 ?돼요"
    r"|불가능?합니다))\W*",
    re.IGNORECASE,
)
_CITED_ODDS = 12
_LISTED_ODDS = 4
_TERSE_ODDS = 3
_UNMARKED_ODDS = 0.3
_DECLARED_ODDS = 0.2


@dataclass(frozen=True)
class Clause:
    text: str
    """As written, without markers and Markdown."""
    statement: str
    """The same, fit to be checked alone."""
    span: Span
    act: Act
    sentence: int
    form: Form
    lead: str = ""
    """The heading or lead-in that it stands under."""
    references: tuple[str, ...] = ()

    @property
    def claim(self) -> Claim:
        return Claim(self.statement, self.span, self.lead)


@dataclass(frozen=True)
class Answer:
    clauses: tuple[Clause, ...]
    source_list: tuple[str, ...]
    """References that stand apart from any sentence."""
    definitions: Mapping[str, str]
    """What the answer says that its footnotes and numbers stand for."""

    @cached_property
    def claims(self) -> list[Clause]:
        return self.doing(Act.CLAIM)

    def doing(self, act: Act) -> list[Clause]:
        return [clause for clause in self.clauses if clause.act is act]


def extract_claims(answer: str, passages: Sequence[Passage] = (), reranker: Reranker | None = None) -> list[Claim]:
    """The passages help to tell a citation such as `[Leave policy]` from words in brackets."""
    return [clause.claim for clause in read_answer(answer, References(passages), reranker).claims]


def read_answer(
    answer: str, references: References, reranker: Reranker | None = None, declared_refusal: bool = False
) -> Answer:
    """A declared refusal tips doubtful wording towards a refusal, and no more than that.

    With the reranker, raises `Unscorable` for an answer that would take it too long.
    """
    normalised = Normalised(answer)
    layout = read_layout(normalised.text, references)
    pieces = [_pieces(sentence) for sentence in layout.sentences]
    if reranker:
        check_size("clauses in the answer", sum(map(len, pieces)), MAX_CLAUSES)
    clauses = list(_clauses(layout.sentences, pieces, reranker, _DECLARED_ODDS if declared_refusal else 1))
    if any(clause.act is not Act.COURTESY and not _is_bare(clause) for clause in clauses):
        # What follows a bare "No." says the same in a form that can be checked.
        clauses = [replace(c, act=Act.COURTESY) if _is_bare(c) and not c.references else c for c in clauses]
    if len({clause.sentence for clause in clauses if clause.act is Act.CLAIM}) == 1:
        clauses = [replace(c, references=c.references or tuple(dict.fromkeys(layout.source_list))) for c in clauses]
    return Answer(
        tuple(replace(c, span=normalised.original(c.span)) for c in clauses),
        tuple(layout.source_list),
        layout.definitions,
    )


def _is_bare(clause: Clause) -> bool:
    return bool(_YES_OR_NO.fullmatch(clause.text))


def _clauses(
    sentences: Sequence[Sentence], all_pieces: Sequence[list[Piece]], reranker: Reranker | None, odds: float
) -> Iterator[Clause]:
    heading, lead_in = "", None
    cites = any(sentence.mentions for sentence in sentences)
    for n, (sentence, pieces) in enumerate(zip(sentences, all_pieces, strict=True)):
        if sentence.form is Form.HEADING and not sentence.mentions:
            heading, lead_in = sentence.text.rstrip(":"), None
            continue
        if lead_in and sentence.form is Form.PROSE and sentences[n - 1] is not lead_in:
            lead_in = None
        terse = len(sentences) == 1 and len(sentence.text.split()) < 4
        # In an answer that cites, a doubtful sentence with no marker and no figure is seldom a claim.
        unmarked = (
            cites and not sentence.mentions and sentence.form is Form.PROSE and not re.search(r"\d", sentence.text)
        )
        own_odds = _TERSE_ODDS if terse else _UNMARKED_ODDS if unmarked else 1
        clauses = list(_read_sentence(n, sentence, pieces, reranker, odds * own_odds))
        introduces = n + 1 < len(sentences) and _introduces(sentence, clauses[-1], sentences[n + 1])
        if introduces and sentence.text.endswith(":") and clauses[-1].act is Act.CLAIM and not _has_amount(clauses[-1]):
            clauses[-1] = replace(clauses[-1], act=Act.COURTESY)
        # A list finishes the sentence that introduces it, so that sentence's marker covers it.
        inherited = _references(lead_in.mentions) if lead_in else ()
        lead = plain_statement(lead_in.text).rstrip(":") if lead_in else heading
        yield from (replace(clause, lead=lead, references=clause.references or inherited) for clause in clauses)
        if introduces:
            lead_in = sentence


def _read_sentence(
    n: int, sentence: Sentence, pieces: Sequence[Piece], reranker: Reranker | None, odds: float
) -> Iterator[Clause]:
    own = _own_references(pieces, sentence.mentions)
    # A marker covers its whole sentence, unless every clause has markers of its own.
    shared = () if all(own) else _references(sentence.mentions)
    for piece, mine in zip(pieces, own, strict=True):
        text = sentence.text[slice(*piece.span)]
        act = _act(text, sentence, bool(mine), reranker, odds)
        yield Clause(
            text, piece.statement, sentence.span(*piece.span), act, n, sentence.form, references=shared or mine
        )


def _introduces(sentence: Sentence, last: Clause, following: Sentence) -> bool:
    if sentence.text.endswith(":"):
        return True
    opens_block = sentence.form is Form.PROSE and following.form is not Form.PROSE
    return opens_block and (last.act is Act.COURTESY or following.form is Form.CODE)


def _has_amount(clause: Clause) -> bool:
    return any(quantity.unit for quantity in quantities(clause.statement))


def _pieces(sentence: Sentence) -> list[Piece]:
    if sentence.form in (Form.ROW, Form.CODE):
        return [Piece((0, len(sentence.text)), sentence.text)]
    return split_clauses(sentence.text)


def _act(text: str, sentence: Sentence, cited: bool, reranker: Reranker | None, odds: float) -> Act:
    if sentence.form is Form.CODE or _YES_OR_NO.fullmatch(text):
        return Act.CLAIM
    # "Passage 2 doesn't say" names a passage without citing it for anything.
    cited = cited and not re.search(r"(?:passage|document|source)s? \d", text, re.IGNORECASE)
    odds *= (_CITED_ODDS if cited else 1) * (1 if sentence.form is Form.PROSE else _LISTED_ODDS)
    return guess_act(text, odds, reranker).act


def _own_references(pieces: Sequence[Piece], mentions: Sequence[Mention]) -> list[tuple[str, ...]]:
    starts = [piece.span[0] for piece in pieces[1:]]
    own: list[list[Mention]] = [[] for _ in pieces]
    for mention in mentions:
        own[bisect_right(starts, mention.at)].append(mention)
    return [_references(mine) for mine in own]


def _references(mentions: Sequence[Mention]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(reference for mention in mentions for reference in mention.references))
