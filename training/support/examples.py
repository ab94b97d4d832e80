"""Labelled answers to fit claim support on. Held-out groups, and AttributionBench, never appear here."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from bench.judge_data import Row, held_out, load
from groundwatch import Passage, Trace
from groundwatch_scorers.answer import extract_claims
from groundwatch_scorers.models import Reranker
from groundwatch_scorers.score import Span, Support
from groundwatch_scorers.support import Claim
from groundwatch_scorers.text import is_korean, sentences
from training.cases import compose
from training.handbooks import read_handbooks
from training.support.changes import misplaced, negated, rebounded, renumbered, retold

_MARKS = {"+": Support.SUPPORTED, "!": Support.CONFLICTING, "-": Support.UNSUPPORTED, "~": Support.PARTIALLY_SUPPORTED}
_NLI = {"entailment": Support.SUPPORTED, "neutral": Support.UNSUPPORTED, "contradiction": Support.CONFLICTING}


@dataclass(frozen=True)
class Example:
    source: str
    group: str
    query: str
    passages: Sequence[Passage]
    claims: Sequence[Claim]
    labels: Sequence[Support]
    answer: str = ""
    wrong_spans: Sequence[Span] = ()
    """Of the answer, where people marked them."""
    meta: Row = field(default_factory=dict)


def all_examples(shared: Path, reranker: Reranker) -> list[Example]:
    answers = list(ragtruth(shared, "ragtruth_qa", reranker))
    workplace = [*policies(), *handbooks()]
    return [
        *answers,
        *ragtruth(shared, "ragtruth_summary", reranker),
        *faithful_answers(shared, reranker),
        *falsified(answers, 300),
        *lone_claims(answers, 400),
        *expertqa(shared),
        *klue_nli(shared),
        *short_answers(shared, "klue_mrc", 250),
        *short_answers(shared, "squad2", 250),
        *workplace,
        *borrowed(),
        *near_copies(workplace),
    ]


def _fitting(shared: Path, name: str) -> list[Row]:
    return [row for row in load(shared, name) if not held_out(row["group"])]


def _single(source: str, group: str, query: str, passages: Sequence[Passage], text: str, label: Support) -> Example:
    return Example(source, group, query, passages, [Claim(text, (0, len(text)))], [label])


def ragtruth(shared: Path, name: str, reranker: Reranker) -> Iterator[Example]:
    for row in _fitting(shared, name):
        trace = Trace.from_dict(row)
        claims = extract_claims(trace.answer, trace.context or (), reranker)
        spans = [tuple(span) for span in row["labels"]["unsupported_spans"]]
        labels = [_span_label(claim.span, spans, row["meta"]["span_types"]) for claim in claims]
        meta = {"model": row["model"], "unsupported": row["labels"]["unsupported"]}
        yield Example(name, row["group"], trace.query, trace.context or (), claims, labels, trace.answer, spans, meta)


def _span_label(claim: Span, spans: Sequence[Span], kinds: Sequence[str]) -> Support:
    shares = [max(0, min(end, claim[1]) - max(start, claim[0])) / (claim[1] - claim[0]) for start, end in spans]
    if sum(shares) < 0.03:
        return Support.SUPPORTED
    if any(share and "Conflict" in kind for share, kind in zip(shares, kinds, strict=False)):
        return Support.CONFLICTING
    return Support.UNSUPPORTED if sum(shares) > 0.7 else Support.PARTIALLY_SUPPORTED


def faithful_answers(shared: Path, reranker: Reranker) -> Iterator[Example]:
    """Newer models' answers that people rated wholly faithful; the others don't say which claim is at fault."""
    for row in _fitting(shared, "mtrag_human_eval"):
        if row["labels"].get("unsupported") is False:
            trace = Trace.from_dict(row)
            claims = extract_claims(trace.answer, trace.context or (), reranker)
            labels = [Support.SUPPORTED] * len(claims)
            yield Example("mtrag", row["group"], trace.query, trace.context or (), claims, labels)


def klue_nli(shared: Path) -> Iterator[Example]:
    for row in _fitting(shared, "klue_nli"):
        passages = Trace.from_dict(row).context or ()
        yield _single("klue_nli", row["group"], "", passages, row["answer"], _NLI[row["labels"]["nli"]])


def expertqa(shared: Path) -> Iterator[Example]:
    """Each claim against the passages that it cites, but for the questions that AttributionBench took from here."""
    measured = {row["query"].strip() for row in load(shared, "attributionbench")}
    for row in _fitting(shared, "expertqa"):
        trace = Trace.from_dict(row)
        for claim in row["labels"]["claims"] if trace.query.strip() not in measured else ():
            cited = [passage for passage in trace.context or () if passage.id in claim["cited"]]
            if cited and "supported" in claim:
                claims = extract_claims(trace.answer[slice(*claim["span"])], trace.context or ())
                label = Support.SUPPORTED if claim["supported"] else Support.PARTIALLY_SUPPORTED
                if len(claims) == 1:
                    yield Example("expertqa", row["group"], trace.query, cited, claims, [label])


def short_answers(shared: Path, name: str, count: int) -> Iterator[Example]:
    """A word or two, right, merely plausible or another question's, that only the question makes sense of."""
    stranger = ""
    for n, row in enumerate(random.Random(0).sample(_fitting(shared, name), count)):
        answerable, passages = row["labels"]["answerable"], Trace.from_dict(row).context or ()
        if answers := row["reference"] if answerable else row["meta"].get("plausible_answers"):
            label = Support.SUPPORTED if answerable else Support.UNSUPPORTED
            yield _single(name, row["group"], row["query"], passages, answers[0], label)
            if n % 2 == 0 and stranger not in passages[0].text:
                yield _single(name, row["group"], row["query"], passages, stranger, Support.UNSUPPORTED)
            stranger = answers[0]


def policies() -> Iterator[Example]:
    """Answers of one to six claims against their passage, in each language, among others; at times without it."""
    files = sorted(Path(__file__).with_name("policies").glob("*.txt"))
    topics = [block.splitlines() for file in files for block in file.read_text().strip().split("\n\n")[1:]]
    texts = [{True: topic[1][2:].replace("\\n", "\n"), False: topic[2][2:].replace("\\n", "\n")} for topic in topics]
    for n, (questions, _, _, *lines) in enumerate(topics):
        chance = random.Random(questions)
        for korean_claims, korean_passage in product((True, False), repeat=2):
            source = "policy" if korean_claims == korean_passage else "policy_crossed"
            query = questions[2:].split(" | ")[not korean_claims]
            others = [other[korean_passage] for other in chance.sample(texts[:n] + texts[n + 1 :], 3)]
            passages = _numbered(chance.sample([texts[n][korean_passage], *others], 4))
            left = sorted((line for line in lines if is_korean(line) == korean_claims), key=lambda _: chance.random())
            while left:
                size = chance.choice((1, 1, 2, 2, 3, 4, 6))
                answer, left = left[:size], left[size:]
                claims = [Claim(line[2:], (0, len(line) - 2)) for line in answer]
                yield Example(source, f"policy-{n}", query, passages, claims, [_MARKS[line[0]] for line in answer])
                if chance.random() < 0.3:
                    yield _single(
                        source, f"policy-{n}", query, _numbered(others[:1]), answer[0][2:], Support.UNSUPPORTED
                    )


def handbooks() -> Iterator[Example]:
    """Right, wrong and made-up answers, among passages of the same handbook."""
    for book in read_handbooks():
        for question in () if held_out(book.name) else book.questions:
            chance = random.Random(question.text)
            own = book.passages[question.passage]
            texts = list(dict.fromkeys([own, *chance.sample(book.passages, 3)]))
            chance.shuffle(texts)
            wrong = Support.CONFLICTING if question.right else Support.UNSUPPORTED
            answers = [(" ".join(question.right), texts, Support.SUPPORTED), (question.wrong, texts, wrong)]
            if question.rival:
                answers.append((question.wrong, [*texts, question.rival], Support.SUPPORTED))
            for answer, context, label in answers:
                claims = extract_claims(answer)
                # Of a wrong answer's several claims, we can't tell which is the wrong one.
                if len(claims) == 1 or label is Support.SUPPORTED:
                    yield Example(
                        "handbook", book.name, question.text, _numbered(context), claims, [label] * len(claims)
                    )


def borrowed() -> Iterator[Example]:
    """Answers about something that the context doesn't mention, with a figure taken from something that it does."""
    for case in compose():
        trace = case.trace
        if case.kind == "borrowed" and not held_out(case.handbook):
            claims = extract_claims(trace.answer, trace.context or ())
            if len(claims) == 1:
                yield Example(
                    "handbook", case.handbook, trace.query, trace.context or (), claims, [Support.UNSUPPORTED]
                )


def _numbered(texts: Sequence[str]) -> list[Passage]:
    return [Passage(str(n), text) for n, text in enumerate(texts, 1)]


def lone_claims(answers: Sequence[Example], count: int) -> Iterator[Example]:
    """Claims from long answers, each put as a whole answer; as many supported as not."""
    pool = [(example, n) for example in answers for n, claim in enumerate(example.claims) if len(claim.text) > 50]
    for supported in (True, False):
        side = [(example, n) for example, n in pool if (example.labels[n] is Support.SUPPORTED) == supported]
        for example, n in sorted(side, key=lambda pair: _shuffled(pair[0].claims[pair[1]].text))[: count // 2]:
            yield replace(example, source="lone", claims=[example.claims[n]], labels=[example.labels[n]])


def falsified(answers: Sequence[Example], count: int) -> Iterator[Example]:
    """Clean answers with one number changed or one statement negated, which people's labels have too few of."""
    made = 0
    for example in sorted(answers, key=lambda example: _shuffled(example.answer)):
        if example.meta["unsupported"] or not example.claims or made == count:
            continue
        chance = random.Random(example.answer)
        context = " ".join(passage.text for passage in example.passages)
        change = chance.choice((renumbered, negated))
        changed = [(n, text) for n, claim in enumerate(example.claims) if (text := change(claim.text, context))]
        if changed:
            n, text = chance.choice(changed)
            claims, labels = list(example.claims), list(example.labels)
            claims[n], labels[n] = replace(claims[n], text=text), Support.CONFLICTING
            made += 1
            yield replace(example, source="falsified", claims=claims, labels=labels, answer="")


def near_copies(examples: Sequence[Example]) -> Iterator[Example]:
    """A passage's sentence as a chatbot would repeat it, beside the same with one detail changed."""
    texts = {passage.text: example.group for example in examples for passage in example.passages}
    neighbours = {group: [text for text in texts if texts[text] == group] for group in texts.values()}
    for text, group in texts.items():
        for start, end in sentences(text) if "|" not in text else ():
            sentence = text[start:end]
            changed = [wrong for change in (renumbered, negated, rebounded) if (wrong := change(sentence, text))]
            if changed and _shuffled(sentence) < 0.5:
                for claim in (sentence, *changed):
                    label = Support.SUPPORTED if claim is sentence else Support.CONFLICTING
                    yield _single("near_copy", group, "", _numbered([text]), retold(claim), label)
            if (wrong := misplaced(sentence, " ".join(neighbours[group]))) and _shuffled(wrong) < 0.6:
                lenders = [
                    other for other in neighbours[group] if other != text and misplaced(sentence, other) == wrong
                ]
                for claim, label in ((sentence, Support.SUPPORTED), (wrong, Support.CONFLICTING)):
                    yield _single("near_copy", group, "", _numbered([text, *lenders[:1]]), retold(claim), label)


def _shuffled(text: str) -> float:
    """An order that stays put when other rows change, so that cached model outputs stay of use."""
    return random.Random(text).random()
