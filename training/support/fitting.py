"""The stages of fitting. Each learns from what the one before says of groups that it never saw."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundwatch_scorers.models import Models
from groundwatch_scorers.score import Support
from groundwatch_scorers.support._context import Context, read_sentences
from groundwatch_scorers.support._examiner import Examiner
from groundwatch_scorers.support._gate import is_thorough, reads_closely, to_read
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
_WEB_SOURCES = ("ragtruth_qa", "mtrag", "falsified", "lone", "expertqa")
_WEIGHTS = {
    "ragtruth_qa": (1.0, 1.35),
    "mtrag": (1.0, 1.0),
    "falsified": (0.0, 0.9),
    "lone": (1.0, 1.8),
    "expertqa": (1.0, 2.0),
    "klue_nli": (2.0, 1.0),
    "klue_mrc": (1.0, 0.8),
    "squad2": (1.0, 0.8),
    "handbook": (3.0, 1.0),
    "near_copy": (2.0, 1.0),
    "policy": (3.0, 1.0),
    "policy_crossed": (2.0, 0.6),
}
"""For supported claims and for the others: they move each source's share of failures towards that of live traffic."""
_CLOSE_WEIGHTS = {"ragtruth_qa": (2.5, 1.5), "mtrag": (2.5, 1.5)}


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
    close: bool
    known: np.ndarray
    states: np.ndarray | None
    """None if the entailment model didn't read it."""

    @property
    def weight(self) -> float:
        source = self.example.source
        return (_CLOSE_WEIGHTS if self.close and source in _CLOSE_WEIGHTS else _WEIGHTS)[source][self.label > 0]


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
            if not _WEIGHTS.get(example.source, (0, 0))[label > 0] or case.overlaps[n].verbatim:
                continue
            overlap = case.overlaps[n]
            looks = case.examiner.looks(overlap, thorough) if wanted else []
            close = reads_closely(overlap, thorough)
            known = findings(overlap, looks, case_risks[n], case.answer, close)
            found.append(Finding(example, n, case.fold, label, close, known, states(closest(looks)) if looks else None))
    return found


def fit_heads(found: Sequence[Finding]) -> tuple[dict[str, list[Arrays]], np.ndarray]:
    """The networks, and each claim's outputs from the members that never saw it."""
    folds = np.array([finding.fold for finding in found])
    labels = np.array([finding.label for finding in found])
    weights = np.array([finding.weight for finding in found], np.float32)
    close = np.array([finding.close for finding in found])
    web = np.array([finding.example.source in _WEB_SOURCES for finding in found])
    outputs = np.zeros((len(found), 4))
    networks: dict[str, list[Arrays]] = defaultdict(list)

    def cross_fit(name: str, table: np.ndarray, rows: np.ndarray, width: int) -> None:
        for fold in range(_FOLDS):
            seen = folds[rows] != fold
            networks[name].append(fit_head(table[seen], labels[rows[seen]], weights[rows[seen]], width, fold))
            outputs[rows[~seen]] = weigh(networks[name][-1], table[~seen])

    rows = np.flatnonzero([finding.states is None for finding in found])
    cross_fit("unread", np.array([found[n].known for n in rows]), rows, 4)

    rows = np.flatnonzero([finding.states is not None for finding in found])
    inner = np.array([found[n].states for n in rows], np.float32)
    probed = np.zeros((len(rows), 2), np.float32)
    # Terse policy answers and long answers from web pages go wrong in different ways, so each kind has its probe.
    for column, (kind, freedom) in enumerate(((~web[rows], 0.002), (web[rows], 0.0004))):
        probes = []
        for fold in range(_FOLDS):
            seen, unseen = kind & (folds[rows] != fold), folds[rows] == fold
            probes.append(fit_probe(inner[seen], labels[rows[seen]], weights[rows[seen]], freedom))
            probed[unseen, column] = inner[unseen] @ probes[-1]["out"] + probes[-1]["bias"]
        networks["probe"].append({name: np.mean([probe[name] for probe in probes], axis=0) for name in probes[0]})
    for name, kind, width in (("close", close[rows], 32), ("skimmed", ~close[rows], 4)):
        table = np.array([found[n].known for n in rows[kind]])
        cross_fit(name, table, rows[kind], width)
        cross_fit(f"{name} and probed", np.hstack([table, probed[kind]]), rows[kind], width)
    return networks, outputs
