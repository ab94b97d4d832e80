"""The small fitted models behind the graders. `training/fit_checks.py` makes them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundwatch_scorers.models import Models

WEIGHTS = Path(__file__).with_name("heads.npz")

Features = dict[str, float | NDArray[np.float32]]
"""Numbers, and the inner states of the entailment model and the reranker."""


@dataclass(frozen=True)
class Head:
    """Logistic regression. A feature that is left out counts as its mean."""

    terms: Mapping[str, NDArray[np.float32]]
    """For each feature its weights, then the offset that centres it."""

    def probability(self, features: Features) -> float:
        logit = self.terms["bias"][-1] + sum(
            (self.terms[name][:-1] * value).sum() + self.terms[name][-1]
            for name, value in features.items()
            if name in self.terms
        )
        return float(1 / (1 + np.exp(-np.clip(logit, -30, 30))))


def head(name: str) -> Head:
    return heads()[name]


@cache
def heads() -> dict[str, Head]:
    terms: dict[str, dict[str, NDArray[np.float32]]] = defaultdict(dict)
    with np.load(WEIGHTS) as stored:
        for key, array in stored.items():
            name, feature = key.split("/")
            terms[name][feature] = array
    return {name: Head(own) for name, own in terms.items()}


def entailment_features(models: Models, name: str, premise: str, hypothesis: str) -> Features:
    reading = models.entailment.read(premise, hypothesis)
    entailed, neutral, contradicted = map(float, reading.logits)
    features: Features = {f"{name}_entailed": entailed - neutral, f"{name}_contradicted": contradicted - neutral}
    if models.entailment.builtin:
        features[f"{name}_state"] = reading.state
        features[f"{name}_tokens"] = reading.hypothesis_states.mean(axis=0, dtype=np.float32)
    return features


def reranker_features(models: Models, name: str, query: str, text: str) -> Features:
    reading = models.reranker.read(query, text)
    tokens = reading.tokens[: reading.start].mean(axis=0, dtype=np.float32)
    return {f"{name}_score": reading.logit, f"{name}_rank_state": reading.state, f"{name}_rank_tokens": tokens}
