"""Seeded traffic for the regression detector: flags and probabilities, with no text and no model."""

from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from groundwatch_server.regression.series import Series
from groundwatch_server.regression.sums import DAY, SIGNALS, Floats, Observations

RATES = (0.05, 0.08, 0.04, 0.02, 0.01, 0.03, 0.10)
"""Flagged shares in the order of `SIGNALS`. They are independent, which is the worst case for false alarms."""
CLAIM_SIGNALS = 3
_START = 1_800_000_000.0


@dataclass
class Traffic:
    seed: int
    answers_a_day: float = 5000
    daily_swing: float = 0.0
    clustering: float = 0.0
    """How alike the claims of one answer are in failing, from 0 to 1."""
    judge: str = "first"
    series: Series = field(default_factory=Series)

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.seed)
        self.now = _START + self.random.uniform(0, DAY)
        self._peak = self.random.uniform(0, DAY)
        self._questions = count()

    def draw(
        self,
        variant: str | list[str],
        answers: int,
        rate: float | Floats | None = None,
        rates: tuple[float, ...] = RATES,
        claims: int = 3,
        questions: list[str] | None = None,
    ) -> Observations:
        """`rate` replaces the first of `rates`. Both are shares of answers with three claims."""
        times = self.now + np.cumsum(self.random.exponential(DAY / self.answers_a_day, answers))
        self.now = float(times[-1])
        shares = np.tile(rates, (answers, 1))
        if rate is not None:
            shares[:, 0] = rate
        shares *= 1 + self.daily_swing * np.cos((times - self._peak) * 2 * np.pi / DAY)[:, None]
        checked = np.ones(shares.shape, dtype=int)
        checked[:, :CLAIM_SIGNALS] = 1 + self.random.poisson(claims - 1, (answers, 1)) if self.clustering else claims
        shares[:, :CLAIM_SIGNALS] = 1 - (1 - shares[:, :CLAIM_SIGNALS]) ** (1 / 3)
        if self.clustering:
            weight, per_claim = 1 / self.clustering - 1, shares[:, :CLAIM_SIGNALS]
            shares[:, :CLAIM_SIGNALS] = self.random.beta(per_claim * weight, (1 - per_claim) * weight)
        failed = self.random.binomial(checked, shares)
        # The probabilities know no more than the flags do, and are noisier.
        doubt = self.random.random(shares.shape) ** 6 / 2
        return Observations(
            judge=self.judge,
            variants=[variant] * answers if isinstance(variant, str) else variant,
            times=times.tolist(),
            questions=questions or [str(next(self._questions)) for _ in range(answers)],
            checked=checked.astype(float),
            failed=failed.astype(float),
            probability=np.where(failed > 0, 1 - doubt, doubt),
        )

    def send(
        self, variant: str | list[str], answers: int, rate: float | Floats | None = None, **options
    ) -> Observations:
        batch = self.draw(variant, answers, rate, **options)
        self.series.observe(batch)
        return batch

    def rescore(self, batch: Observations, rates: tuple[float, ...]) -> None:
        """The present judge's own view of earlier answers."""
        now = self.now
        self.series.observe_rescored(
            replace(self.draw(list(batch.variants), len(batch.times), rates=rates), times=batch.times)
        )
        self.now = now


def repeat_one_failure(batch: Observations, rows: np.ndarray) -> Observations:
    """Makes these rows one question that fails every check."""
    questions = np.array(batch.questions, dtype=object)
    questions[rows] = "the same again"
    failed, probability = batch.failed.copy(), batch.probability.copy()
    failed[rows] = probability[rows] = np.ones(len(SIGNALS))
    return replace(batch, questions=questions.tolist(), failed=failed, probability=probability)
