"""Labelled answers to fit claim support on. Held-out groups, and AttributionBench, never appear here."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.judge_data import Row, held_out, load
from groundwatch import Trace
from groundwatch_scorers.answer import extract_claims
from groundwatch_scorers.models import Reranker
from groundwatch_scorers.score import Span, Support
from groundwatch_scorers.text import normalise, sentences
from training.cases import compose
from training.handbooks import read_handbooks
from training.support.changes import misplaced, negated, rebounded, renumbered, retold
from training.support.example import Example, numbered, single
from training.support.policies import policies, topics

_LONGEST_PASSAGE = 640
_NLI = {"entailment": Support.SUPPORTED, "neutral": Support.UNSUPPORTED, "contradiction": Support.CONFLICTING}


@dataclass(frozen=True)
class Asked:
    source: str
    group: str
    passage: str
    question: str
    answerable: bool


def all_examples(shared: Path, reranker: Reranker) -> list[Example]:
    answers = list(ragtruth(shared, "ragtruth_qa", reranker))
    workplace = [*policies(), *handbooks()]
    return [
        *answers,
        *ragtruth(shared, "ragtruth_summary", reranker),
        *faithful_answers(shared, reranker),
        *falsified(answers, 450),
        *lone_claims(answers, 3000),
        *expertqa(shared),
        *klue_nli(shared),
        *short_answers(shared, "klue_mrc", 400),
        *short_answers(shared, "squad2", 400),
        *workplace,
        *borrowed(),
        *near_copies(workplace),
    ]


def questions(shared: Path) -> Iterator[Asked]:
    """For the entailment model's adapter, which also learns whether a passage answers a question."""
    for topic in topics():
        for kind, (question, *_) in topic.written("AYXN"):
            yield Asked("policy", topic.group, topic.passage_for(question), normalise(question), kind != "N")
    for name in ("squad2", "clapnq"):
        for row in _fitting(shared, name):
            if len(text := row["context"][0]["text"]) <= _LONGEST_PASSAGE:
                yield Asked(name, row["group"], text, row["query"], row["labels"]["answerable"])


def _fitting(shared: Path, name: str) -> list[Row]:
    return [row for row in load(shared, name) if not held_out(row["group"])]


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
        yield single("klue_nli", row["group"], "", passages, row["answer"], _NLI[row["labels"]["nli"]])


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
            yield single(name, row["group"], row["query"], passages, answers[0], label)
            if n % 2 == 0 and stranger not in passages[0].text:
                yield single(name, row["group"], row["query"], passages, stranger, Support.UNSUPPORTED)
            stranger = answers[0]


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
                        "handbook", book.name, question.text, numbered(context), claims, [label] * len(claims)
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
    texts |= {text: topic.group for topic in topics() for text in topic.passages.values()}
    sources = {example.group: "handbook_copy" for example in examples if example.source == "handbook"}
    neighbours = {group: [text for text in texts if texts[text] == group] for group in texts.values()}
    for text, group in texts.items():
        for start, end in sentences(text) if "|" not in text else ():
            sentence = text[start:end]
            changed = [wrong for change in (renumbered, negated, rebounded) if (wrong := change(sentence, text))]
            if changed and _shuffled(sentence) < 0.2:
                for claim in (sentence, *changed):
                    label = Support.SUPPORTED if claim is sentence else Support.CONFLICTING
                    yield single(sources.get(group, "near_copy"), group, "", numbered([text]), retold(claim), label)
            if (wrong := misplaced(sentence, " ".join(neighbours[group]))) and _shuffled(wrong) < 0.25:
                lenders = [
                    other for other in neighbours[group] if other != text and misplaced(sentence, other) == wrong
                ]
                for claim, label in ((sentence, Support.SUPPORTED), (wrong, Support.CONFLICTING)):
                    yield single(
                        sources.get(group, "near_copy"), group, "", numbered([text, *lenders[:1]]), retold(claim), label
                    )


def _shuffled(text: str) -> float:
    """An order that stays put when other rows change, so that cached model outputs stay of use."""
    return random.Random(text).random()
