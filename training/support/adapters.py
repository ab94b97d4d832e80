"""What each adapter learns from, as pairs of token ids for `adapt.py`."""

import math
import os
import pickle
import random
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bench.judge_data import TORCH_PYTHON
from groundwatch_scorers.checks.answerability import as_hypothesis
from groundwatch_scorers.models._source import ENTAILMENT, SKIMMER, HubModel
from groundwatch_scorers.models._tokens import Tokens
from groundwatch_scorers.score import Support
from groundwatch_scorers.support._examiner import marked_words
from training.support.cases import Case
from training.support.examples import Asked
from training.support.policies import topics

Item = dict[str, Any]

_TARGETS = {
    Support.SUPPORTED: (0.98, 0.015, 0.005),
    Support.PARTIALLY_SUPPORTED: (0.01, 0.95, 0.04),
    Support.UNSUPPORTED: (0.005, 0.955, 0.04),
    Support.CONFLICTING: (0.005, 0.055, 0.94),
}
"""Entailment, neutral, contradiction: the order of the entailment model's labels."""
_WEB_SOURCES = ("ragtruth_qa", "ragtruth_summary", "mtrag", "falsified")
_WHOLE_PASSAGE_SHARE = 0.25
_SAFE_COVER = 0.6
_STRENGTH = 0.7
_RATES = (6e-4, 5e-4, 4e-4)
# glibc would hand each large tensor back to the kernel, which doubles the time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**32), "MALLOC_MMAP_THRESHOLD_": str(2**31)}


def fit_entailment(cases: Sequence[Case], questions: Sequence[Asked]) -> None:
    for number, items in enumerate(entailment_rounds(cases, questions)):
        _adapt(ENTAILMENT, items=items, resume=number > 0, rank=12, frozen_layers=2, marks=0, rate=_RATES[number])
    shrink(ENTAILMENT.adapter)


def shrink(adapter: Path) -> None:
    """At full strength the adapter forgets some of what the model knew, and does worse on other authors' text."""
    arrays = {name: array * (_STRENGTH if name.endswith(".up") else 1) for name, array in np.load(adapter).items()}
    np.savez_compressed(adapter, **arrays)


def entailment_rounds(cases: Sequence[Case], questions: Sequence[Asked]) -> list[list[Item]]:
    """Everything but the hard policies; again what has clean labels; then the hard ones, and a tenth of the rest."""
    tokens, hard = Tokens(ENTAILMENT.files() / "tokenizer.json"), {topic.group for topic in topics() if topic.hard}
    pairs = [
        (case.example, *pair) for case in cases if case.example.source not in _WEB_SOURCES for pair in _premises(case)
    ]
    for asked in questions:
        label = Support.SUPPORTED if asked.answerable else Support.UNSUPPORTED
        pairs.append((asked, asked.passage, as_hypothesis(asked.question), label))
    first, second, third = rounds = [[], [], []]
    for origin, premise, hypothesis, label in pairs:
        item = {"ids": tokens.pair(premise, hypothesis, 320).ids, "target": _TARGETS[label], "weight": 1.0}
        (third if origin.group in hard else first).append(item)
        if origin.group not in hard and origin.source.startswith(("policy", "klue_nli")):
            second.append(item)
    third += random.Random(0).sample(first, len(first) // 10)
    return rounds


def _premises(case: Case) -> Iterator[tuple[str, str, Support]]:
    """A window that holds few of the claim's words may have missed the evidence, so the passage is read instead."""
    for overlap, label in zip(case.overlaps, case.example.labels, strict=True):
        doubtful = overlap.crosses_languages or overlap.features["cover"] < _SAFE_COVER
        whole = doubtful or random.Random(overlap.hypothesis).random() < _WHOLE_PASSAGE_SHARE
        # People judged those claims against several passages together.
        wider = case.examiner.wider(overlap) if whole and case.example.source != "lone" else []
        read = max(wider, key=lambda window: window.features["cover"], default=overlap)
        if not overlap.verbatim:
            yield read.premise, read.hypothesis, label


def fit_skimmer(cases: Sequence[Case], risks: Sequence[np.ndarray]) -> None:
    """Claims that the tagger finds plainly safe are many and teach little, so only some are drawn.

    It sees each claim once: people's labels are noisy, and further passes learn the noise.
    """
    tokens, chance = Tokens(SKIMMER.files() / "tokenizer.json"), random.Random(0)
    pool = [entry for case, own in zip(cases, risks, strict=True) for entry in _tagged(case, own, tokens)]
    items = [item | {"weight": share**-0.5} for item, share in pool if chance.random() < share]
    _adapt(SKIMMER, items=items, resume=False, rank=16, frozen_layers=0, marks=pool[0][0]["marks"].shape[1], rate=8e-4)


def _tagged(case: Case, risks: np.ndarray, tokens: Tokens) -> Iterator[tuple[Item, float]]:
    """Each English claim, with the chance that it is drawn."""
    source = case.example.source
    for overlap, label, wrong, risk in zip(case.overlaps, case.example.labels, case.wrong_words, risks, strict=True):
        statement, fails = overlap.alignment.statement, label is not Support.SUPPORTED
        unfit = statement.korean or statement.short or overlap.crosses_languages or overlap.verbatim
        if unfit or not statement.words or source == "lone" or (source == "falsified" and not fails):
            continue
        words, marks, members = marked_words(overlap)
        pair = tokens.marked_pair(overlap.premise, words, np.column_stack([marks, np.minimum(members @ wrong, 1)]))
        own = np.zeros(len(pair.ids), bool)
        own[pair.start : -1] = True
        item = {"ids": pair.ids, "marks": pair.marks[:, :-1], "wrong": pair.marks[:, -1], "own": own}
        item |= {"known": np.float32(own * (wrong.any() or not fails)), "target": float(fails)}
        if source not in _WEB_SOURCES:
            yield item, 0.7
        else:
            doubt = 1 if fails else min(1, max(0.2, 10 / (1 + math.exp(-risk))))
            yield item, doubt * (0.7 if source == "ragtruth_summary" else 1)


def _adapt(model: HubModel, **job: Any) -> None:
    print(f"{model.adapter.stem}: {sum(len(item['ids']) for item in job['items']):,} tokens")
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump(job, file)
        file.flush()
        command = [TORCH_PYTHON, "-P", Path(__file__).with_name("adapt.py"), model.files(), file.name, model.adapter]
        subprocess.run(command, env=os.environ | _KEEP_MEMORY, check=True)
