"""The stages of fitting. Each learns from what the one before says of groups that it never saw."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundwatch_scorers.models import Models
from groundwatch_scorers.score import Support
from groundwatch_scorers.support._context import Context, read_sentences
from groundwatch_scorers.support._examiner import Examiner
from groundwatch_scorers.support._gate import is_thorough, to_read
from groundwatch_scorers.support._networks import Wording, closest, findings, states, tag, weigh
from groundwatch_scorers.support._overlap import Overlap, Question
from groundwatch_scorers.support._statement import Statement, statements
from groundwatch_scorers.support._verdict import FAILURES
from training.support.descent import Arrays
from training.support.examples import Example
from training.support.heads import fit_head, fit_probe
from training.support.tagger import Tagged, fit_tagger

_FOLDS = 5
_TAGGER_SOURCES = ("ragtruth_qa", "ragtruth_summary", "mtrag")
SOURCE_WEIGHTS = {
    "ragtruth_qa": (1.0, 1.0),
    "mtrag": (1.0, 1.0),
    "falsified": (0.0, 0.7),
    "lone": (1.0, 1.0),
    "expertqa": (1.0, 2.0),
    "klue_nli": (2.0, 1.0),
    "klue_mrc": (1.0, 0.5),
    "squad2": (1.0, 0.5),
    "handbook": (2.5, 1.0),
    "near_copy": (2.0, 1.0),
    "policy": (2.5, 1.0),
    "policy_crossed": (1.5, 0.6),
}
"""For supported claims and for the others: they move each source's share of failures towards that of live traffic."""


@dataclass(frozen=True)
class Case:
    example: Example
    fold: int
    examiner: Examiner
    answer: list[Statement]
    overlaps: list[Overlap]
    tagged: Tagged


@dataclass(frozen=True)
class Finding:
    """One claim, as the heads see it."""

    example: Example
    claim: int
    fold: int
    label: int
    weight: float
    unread: np.ndarray
    read: np.ndarray | None = None
    states: np.ndarray | None = None


def examine(examples: Iterable[Example], models: Models) -> list[Case]:
    cases = []
    for example in examples:
        question, sentences = Question.of(example.query), read_sentences(example.passages)
        if not (sentences and example.claims):
            continue
        examiner = Examiner(Context(sentences), question, models)
        answer = statements(example.claims, question.text)
        overlaps = [examiner.overlap(statement, is_thorough(answer)) for statement in answer]
        wording = Wording.of(overlaps, models.embeddings)
        wrong = np.array([label is not Support.SUPPORTED for label in example.labels], np.float32)
        tagged = Tagged(replace(wording, vectors=wording.vectors.astype(np.float16)), wrong, _marked(example, answer))
        cases.append(Case(example, zlib.crc32(example.group.encode()) % _FOLDS, examiner, answer, overlaps, tagged))
    return cases


def _marked(example: Example, answer: Sequence[Statement]) -> np.ndarray:
    """Which words lie in a marked span. A claim's text is tidied, so each word is looked for in the answer."""
    marked = []
    for claim, statement in zip(example.claims, answer, strict=True):
        position = claim.span[0]
        for word in statement.words:
            position = max(position, example.answer.find(word.text, position, min(position + 60, claim.span[1])))
            marked.append(any(start <= position < end for start, end in example.wrong_spans))
    return np.array(marked, np.float32)


def fit_taggers(cases: Sequence[Case]) -> tuple[list[Arrays], list[np.ndarray]]:
    """A tagger for each fold, and each case's risks by the one that never saw it."""
    marked = [case for case in cases if case.example.source in _TAGGER_SOURCES]
    taggers = [fit_tagger([case.tagged for case in marked if case.fold != fold], fold) for fold in range(_FOLDS)]
    return taggers, [tag(taggers[case.fold], case.tagged.wording)[0] for case in cases]


def read(cases: Sequence[Case], risks: Sequence[np.ndarray]) -> list[Finding]:
    """Has the entailment model read what it would read in use."""
    found = []
    for case, case_risks in zip(cases, risks, strict=True):
        example, thorough = case.example, is_thorough(case.answer)
        for n, wanted in enumerate(to_read(case.overlaps, case_risks, thorough)):
            label = (Support.SUPPORTED, *FAILURES).index(example.labels[n])
            weight = SOURCE_WEIGHTS.get(example.source, (0, 0))[label > 0]
            if not weight or case.overlaps[n].verbatim:
                continue
            overlap, risk = case.overlaps[n], case_risks[n]
            finding = Finding(example, n, case.fold, label, weight, findings(overlap, [], risk, case.answer))
            if wanted:
                looks = case.examiner.looks(overlap, thorough)
                finding = replace(
                    finding, read=findings(overlap, looks, risk, case.answer), states=states(closest(looks))
                )
            found.append(finding)
    return found


def fit_heads(found: Sequence[Finding]) -> tuple[dict[str, list[Arrays]], np.ndarray]:
    """The networks, and each claim's outputs from the members that never saw it."""
    folds = np.array([finding.fold for finding in found])
    labels = np.array([finding.label for finding in found])
    weights = np.array([finding.weight for finding in found], np.float32)
    was_read = np.array([finding.read is not None for finding in found])
    outputs = np.zeros((len(found), 4))

    def cross_fit(table: np.ndarray, rows: np.ndarray) -> list[Arrays]:
        members = []
        for fold in range(_FOLDS):
            seen = folds[rows] != fold
            members.append(fit_head(table[seen], labels[rows[seen]], weights[rows[seen]], fold))
            outputs[rows[~seen]] = weigh(members[-1], table[~seen])
        return members

    networks = {"unread": cross_fit(np.array([f.unread for f in found if f.read is None]), np.flatnonzero(~was_read))}
    rows = np.flatnonzero(was_read)
    table = np.array([found[n].read for n in rows])
    networks["plain"] = cross_fit(table, rows)

    inner = np.array([found[n].states for n in rows])
    probed, probes = np.zeros(len(rows), np.float32), []
    for fold in range(_FOLDS):
        seen = folds[rows] != fold
        probes.append(fit_probe(inner[seen], labels[rows[seen]], weights[rows[seen]]))
        probed[~seen] = inner[~seen] @ probes[-1]["out"] + probes[-1]["bias"]
    networks["probe"] = [{name: np.mean([probe[name] for probe in probes], axis=0) for name in probes[0]}]
    networks["probed"] = cross_fit(np.column_stack([table, probed]), rows)
    return networks, outputs
