"""The small fitted models behind the graders. `training/fit_checks.py` makes them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).with_name("heads.json")

Features = dict[str, float]


@dataclass(frozen=True)
class Head:
    """Logistic regression. A feature that was not worth its cost is left out, and counts as its mean."""

    bias: float
    weights: Mapping[str, float]
    means: Mapping[str, float]

    def probability(self, features: Features) -> float:
        logit = self.bias + sum(
            weight * (features[name] - self.means[name]) for name, weight in self.weights.items() if name in features
        )
        return 1 / (1 + math.exp(-max(-30, min(30, logit))))


@cache
def head(name: str) -> Head:
    return Head(**json.loads(WEIGHTS.read_bytes())[name])


def agreeing(probability: float, failed: bool) -> float:
    """The probability of a failure, moved to the side of one half that the verdict is on."""
    return max(probability, 0.5) if failed else min(probability, 0.499)
