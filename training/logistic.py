"""Fits one of the graders' heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

from groundwatch_scorers.checks.heads import Features, Head

FOLDS = 5


@dataclass(frozen=True)
class Sample:
    features: Features
    label: bool
    group: str
    kind: str = ""
    weight: float = 1


@dataclass(frozen=True)
class Settings:
    strength: float = 0.3
    """The inverse of the penalty on a plain number's weight."""
    state_scale: float = 0.1
    """Shrinks the models' states, whose hundreds of dimensions would otherwise be learnt by heart."""
    shift: float = 0
    """Added to the log-odds, where live traffic's mix differs from the samples'."""


def fit(samples: Sequence[Sample], settings: Settings) -> Head:
    widths = {name: np.size(value) for sample in samples for name, value in sample.features.items()}
    columns, scalings = [], []
    for name, width in widths.items():
        values = np.array(
            [sample.features.get(name, np.full(width, np.nan)[()]) * np.ones(width) for sample in samples]
        )
        centre = np.nanmean(values, axis=0)
        scale = (1 if width == 1 else settings.state_scale) / np.maximum(np.nanstd(values, axis=0), 1e-3)
        columns.append(np.nan_to_num((values - centre) * scale).astype(np.float32))
        scalings.append((centre, scale))
    model = LogisticRegression(C=settings.strength, max_iter=500)
    model.fit(np.hstack(columns), [sample.label for sample in samples], [sample.weight for sample in samples])
    terms = {"bias": np.array([model.intercept_[0] + settings.shift], np.float32)}
    pieces = np.split(model.coef_[0], np.cumsum(list(widths.values()))[:-1])
    for name, weights, (centre, scale) in zip(widths, pieces, scalings, strict=True):
        terms[name] = np.append(weights * scale, -(weights * scale) @ centre).astype(np.float32)
    return Head(terms)


def unseen_probabilities(samples: Sequence[Sample], settings: Settings) -> np.ndarray:
    """Each sample's probability under a head that was fitted without its group."""
    folds = [crc32(sample.group.encode()) % FOLDS for sample in samples]
    heads = [fit([s for s, own in zip(samples, folds, strict=True) if own != fold], settings) for fold in range(FOLDS)]
    return np.array([heads[fold].probability(sample.features) for sample, fold in zip(samples, folds, strict=True)])


def cross_validate(samples: Sequence[Sample], settings: Settings) -> str:
    labels, found = [sample.label for sample in samples], unseen_probabilities(samples, settings)
    quality = f"AUC {roc_auc_score(labels, found):.3f}, F1 {100 * f1_score(labels, found >= 0.5):.1f}"
    return f"{quality} on {len(samples)} samples, {sum(labels)} positive"
