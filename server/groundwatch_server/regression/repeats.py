"""Keeps one question, asked again and again, from passing for many independent failures."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from groundwatch_server.regression.sums import ANSWERS, DAY, FLAGGED, HOUR, PROBABILITY, SQUARES, Floats

_REMEMBERED = 1000
_BURST = 3
_FAIR_SHARES = 2
_TINY_POOL = 10
_PEERS = 3


@dataclass
class Repeats:
    """A question may take twice its even share of the counted answers, so a small pool of questions counts in full."""

    asked: dict[str, float] = field(default_factory=dict)
    """When each question was last asked, oldest first."""
    buckets: dict[str, tuple[float, int, float]] = field(default_factory=dict)
    """A leaky bucket for each variant and repeated question: its level, and `counted` and the time at that level."""
    failures: list[tuple[str, str, float, list[int]]] = field(default_factory=list)
    """Counted repeats that failed: variant, question, time and signals."""
    counted: int = 0

    def admit(self, variant: str, question: str, time: float, answer: Floats) -> bool:
        """Whether the test should count this answer. The choice never depends on its verdicts."""
        if question:
            repeated = self.asked.pop(question, None) is not None
            self.asked[question] = time
            if repeated:
                if not self._has_room(f"{variant} {question}", time):
                    return False
                if signals := answer[:, FLAGGED].nonzero()[0].tolist():
                    self.failures.append((variant, question, time, signals))
        self.counted += 1
        if self.counted % 200 == 0:
            self._forget(time)
        return True

    def without_worst_question(self, sums: Floats, variants: Collection[str], since: float) -> Floats:
        """Cuts the question that failed most down to what three others did too, so it can't carry an alert alone."""
        if len(self.asked) <= _TINY_POOL:
            return sums
        counts = Counter(
            (signal, question)
            for variant, question, time, signals in self.failures
            if variant in variants and time >= since
            for signal in signals
        )
        worst = np.zeros(len(sums))
        for signal in {signal for signal, _ in counts}:
            ranked = sorted((count for (own, _), count in counts.items() if own == signal), reverse=True)
            # Its first asking was no repeat, hence the 1.
            worst[signal] = ranked[0] - ranked[_PEERS] if len(ranked) > _PEERS else ranked[0] + 1
        worst = np.minimum(worst, sums[:, FLAGGED])
        rest = sums * (1 - worst / np.maximum(sums[:, ANSWERS], 1))[:, None]
        for column in (FLAGGED, PROBABILITY, SQUARES):
            rest[:, column] = np.clip(sums[:, column] - worst, 0, rest[:, ANSWERS])
        return np.asarray(rest)

    def _has_room(self, key: str, time: float) -> bool:
        level, counted, then = self.buckets.pop(key, (0.0, self.counted, time))
        leaked = _FAIR_SHARES * (self.counted - counted) / len(self.asked) + max(time - then, 0) / HOUR
        level = max(level - leaked, 0.0)
        room = level + 1 <= _BURST
        self.buckets[key] = (level + room, self.counted, max(time, then))
        return room

    def _forget(self, now: float) -> None:
        for question in list(islice(self.asked, max(len(self.asked) - _REMEMBERED, 0))):
            del self.asked[question]
        while self.asked and self.asked[oldest := next(iter(self.asked))] < now - 7 * DAY:
            del self.asked[oldest]
        for key in list(islice(self.buckets, max(len(self.buckets) - _REMEMBERED, 0))):
            del self.buckets[key]
        del self.failures[:-_REMEMBERED]
