"""Fits the probe on the entailment model's states, and the heads that weigh all the findings."""

from typing import Any

import autograd.numpy as anp
import numpy as np
from sklearn.linear_model import LogisticRegression

from groundwatch_scorers.support._networks import weigh
from training.support.descent import Arrays, batches, cross_entropy, dropout, initial, minimise


def fit_probe(states: np.ndarray, labels: np.ndarray, weights: np.ndarray, freedom: float) -> Arrays:
    centre, spread = states.mean(axis=0), states.std(axis=0) + 1e-3
    model = LogisticRegression(C=freedom, tol=1e-3).fit((states - centre) / spread, labels > 0, weights)
    out = model.coef_[0] / spread
    return {"out": out, "bias": model.intercept_ - centre @ out}


def fit_head(findings: np.ndarray, labels: np.ndarray, weights: np.ndarray, width: int, seed: int) -> Arrays:
    """A label is 0 for supported, else the number of the head's output for that failure."""
    chance = np.random.default_rng(seed)
    inputs = findings.shape[1]
    centre, spread = findings.mean(axis=0), np.maximum(findings.std(axis=0), 0.3)
    scaled = (findings - centre) / spread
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
