"""Fits the heads that weigh all the opinions of a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import autograd.numpy as anp
import numpy as np

from groundwatch_scorers.score import Support
from groundwatch_scorers.support._gate import is_thorough
from groundwatch_scorers.support._networks import findings, weigh
from groundwatch_scorers.support._verdict import FAILURES
from training.support.cases import Case
from training.support.descent import Arrays, batches, cross_entropy, dropout, initial, minimise

_WEIGHTS = {
    "ragtruth_qa": (1.0, 1.05),
    "mtrag": (1.0, 1.0),
    "falsified": (0.0, 0.9),
    "lone": (1.5, 3.0),
    "expertqa": (1.0, 2.0),
    "klue_nli": (2.5, 2.5),
    "klue_mrc": (1.0, 0.8),
    "squad2": (1.0, 0.8),
    "handbook": (6.0, 1.0),
    "handbook_copy": (2.0, 1.0),
    "near_copy": (2.0, 1.0),
    "policy": (6.0, 1.0),
    "policy_crossed": (4.5, 1.0),
    "policy_short": (3.5, 1.0),
}
"""For supported claims and for the others: they move each source's share of failures towards that of live traffic."""
_CLOSE_WEIGHTS = {"ragtruth_qa": (4.0, 2.0), "mtrag": (4.0, 2.0)}
_MEMBERS = 3


@dataclass(frozen=True)
class Finding:
    """One claim, as its head sees it."""

    head: str
    source: str
    known: np.ndarray
    label: int
    """0 for supported, else the number of the head's output for that failure."""

    @property
    def weight(self) -> float:
        return (_WEIGHTS | _CLOSE_WEIGHTS if self.head == "close" else _WEIGHTS)[self.source][self.label > 0]


def read(case: Case, risks: np.ndarray) -> Iterator[Finding]:
    """Has the models read what they would read in use."""
    source, thorough = case.example.source, is_thorough(case.answer)
    for overlap, support, risk in zip(case.overlaps, case.example.labels, risks, strict=True):
        label = (Support.SUPPORTED, *FAILURES).index(support)
        if _WEIGHTS.get(source, (0, 0))[label > 0] and not overlap.verbatim:
            opinions = case.examiner.opinions(overlap, risk, thorough)
            head, known = findings(opinions, case.answer)
            yield Finding(head, source, known, label)


def fit_head(found: Sequence[Finding], head: str) -> list[Arrays]:
    own = [finding for finding in found if finding.head == head]
    known, labels = np.array([finding.known for finding in own]), np.array([finding.label for finding in own])
    weights = np.array([finding.weight for finding in own], np.float32)
    return [_member(known, labels, weights, 32 if head == "close" else 4, seed) for seed in range(_MEMBERS)]


def _member(known: np.ndarray, labels: np.ndarray, weights: np.ndarray, width: int, seed: int) -> Arrays:
    chance = np.random.default_rng(seed)
    inputs = known.shape[1]
    centre, spread = known.mean(axis=0), np.maximum(known.std(axis=0), 0.3)
    scaled = (known - centre) / spread
    start = initial(
        chance, direct=(inputs, 4), hidden=(inputs, width), hidden_bias=(width,), out=(width, 4), out_bias=(4,)
    )
    failures = np.eye(4, dtype=np.float32)[labels, 1:]

    def loss(parameters: Arrays, batch: np.ndarray) -> Any:
        outputs = weigh(parameters, scaled[batch], dropout(chance, 0.2))
        failed, which = failures[batch].sum(axis=1), outputs[:, 1:]
        by_kind = anp.log(anp.exp(which).sum(axis=1)) * failed - (which * failures[batch]).sum(axis=1)
        return ((cross_entropy(outputs[:, 0], failed) + 0.3 * by_kind) * weights[batch]).mean()

    head = minimise(loss, start, list(batches(chance, len(labels), 128, 20)), rate=8e-3, decay=0.2)
    for layer, bias in (("direct", "out_bias"), ("hidden", "hidden_bias")):
        head[layer] = head[layer] / spread[:, None]
        head[bias] = head[bias] - centre @ head[layer]
    return head
