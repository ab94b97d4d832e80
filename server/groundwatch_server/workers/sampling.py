"""Which waiting traces a scorer takes next, and what share of them it scores.

A trace's rate is set before its own draw is looked at, and never by its content, so weights of 1 / rate are unbiased.
Each scorer plans for its own partitions and its own speed, so replicas need no agreement.
"""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from groundwatch_server.store.traces import Entry

MAX_WAITING = 20_000
FRESH_SECONDS = 45
"""Traces that came this long before the newest are a backlog, and give way."""
BEHIND_SECONDS = 20
"""More work keeps coming although this much is waiting: that is an overload, not a burst."""
OVERLOAD_SECONDS = 12
"""Under overload the queue is thinned to this much work, which is then how long a trace waits."""
BURST_SECONDS = 180
"""A burst or a backlog gets this much work: in full if that is enough, and otherwise as a sample."""
NEW_VARIANT_PRIORITY = 3

_ROUND_SECONDS = 1
_MAX_SCORED = 16
_MAX_SETTLED = 2000
_BACKLOG_TURN = 4

Stratum = tuple[str, str, str]
"""Service, environment and variant."""
K = TypeVar("K")


def draw(trace_id: str) -> float:
    """From 0 to 1, the same on every replica. A trace is sampled when its draw is below the rate."""
    return int.from_bytes(hashlib.blake2b(trace_id.encode(), digest_size=7).digest()) / 2**56


@dataclass
class Round:
    """Settled in one transaction: a crash between the two halves would leave the survivors with the wrong weight."""

    weights: dict[int, float] = field(default_factory=dict)
    """Of the traces to score, by `seq`."""
    sampled_out: list[int] = field(default_factory=list)

    @property
    def seqs(self) -> list[int]:
        return [*self.weights, *self.sampled_out]


class Sampler:
    def __init__(self, fixed_rate: float | None, new_variants: Callable[[], Collection[Stratum]]) -> None:
        self._fixed_rate = fixed_rate
        self._new_variants = new_variants
        # A hopeful start: a slow first round must not thin a burst that would have fitted.
        self._scored, self._seconds = 40.0, 4.0
        self._spent = {"fresh": 0.0, "backlog": 0.0}
        self._lane = "fresh"
        self._newest = 0.0
        self._overloaded = False
        self._rounds = 0

    @property
    def capacity(self) -> float:
        """Traces a second, lately."""
        return self._scored / self._seconds

    def took(self, seconds: float, scored: int) -> None:
        self._spent[self._lane] += seconds
        if scored:
            self._scored, self._seconds = 0.8 * self._scored + scored, 0.8 * self._seconds + seconds

    def plan(self, waiting: Collection[Entry]) -> Round:
        """`waiting` is in order of arrival. Fresh traces come first; a backlog gets one round in four."""
        self._newest = max([self._newest, *(entry.received_at for entry in waiting)])
        fresh = [entry for entry in waiting if entry.received_at >= self._newest - FRESH_SECONDS]
        backlog = [entry for entry in waiting if entry.received_at < self._newest - FRESH_SECONDS]
        self._rounds += 1
        if len(waiting) >= MAX_WAITING:
            # The fresh traces are still out of sight on the bus, so get to them quickly.
            self._lane = "backlog"
            return self._take(backlog or fresh, seconds=_ROUND_SECONDS)
        self._overloaded = self._is_overloaded(fresh)
        lanes = {"fresh": fresh, "backlog": backlog}
        self._spent |= {lane: 0.0 for lane, own in lanes.items() if len(own) <= OVERLOAD_SECONDS * self.capacity}
        self._lane = "backlog" if backlog and (not fresh or self._rounds % _BACKLOG_TURN == 0) else "fresh"
        left = 0 if self._overloaded and self._lane == "fresh" else BURST_SECONDS - self._spent[self._lane]
        return self._take(lanes[self._lane], max(left, OVERLOAD_SECONDS))

    def _is_overloaded(self, fresh: Sequence[Entry]) -> bool:
        if len(fresh) <= OVERLOAD_SECONDS * self.capacity:
            return False
        oldest = min(entry.received_at for entry in fresh)
        still_coming = sum(entry.received_at > oldest + BEHIND_SECONDS for entry in fresh) / self.capacity
        return self._overloaded or still_coming > 5

    def _take(self, entries: Sequence[Entry], seconds: float) -> Round:
        """Services take turns, so that a small one never queues behind a large one."""
        rates = self._rates(Counter(map(_stratum, entries)), budget=seconds * self.capacity)
        queues: dict[tuple[str, str], deque[Entry]] = defaultdict(deque)
        for entry in entries:
            queues[entry.service, entry.environment].append(entry)
        turns = deque(queues.values())
        turns.rotate(self._rounds)
        wanted = min(max(round(self.capacity * _ROUND_SECONDS), 1), _MAX_SCORED)
        planned = Round()
        while turns and len(planned.weights) < wanted and len(planned.sampled_out) < _MAX_SETTLED:
            entry = turns[0].popleft()
            rate = rates[_stratum(entry)]
            if sampled := draw(entry.id) < rate:
                planned.weights[entry.seq] = 1 / rate
            else:
                planned.sampled_out.append(entry.seq)
            if not turns[0]:
                turns.popleft()
            elif sampled:
                turns.rotate(-1)
        return planned

    def _rates(self, sizes: Counter[Stratum], budget: float) -> Mapping[Stratum, float]:
        if self._fixed_rate is not None:
            return dict.fromkeys(sizes, self._fixed_rate)
        if sizes.total() <= budget:
            return dict.fromkeys(sizes, 1.0)
        services: dict[tuple[str, str], Counter[Stratum]] = defaultdict(Counter)
        for stratum, size in sizes.items():
            services[stratum[:2]][stratum] = size
        new = self._new_variants()
        rates: dict[Stratum, float] = {}
        for service, own in _share(budget, {name: s.total() for name, s in services.items()}, lambda _: 1).items():
            shares = _share(own, services[service], lambda stratum: NEW_VARIANT_PRIORITY if stratum in new else 1)
            rates |= {stratum: share / sizes[stratum] for stratum, share in shares.items()}
        return rates


def _stratum(entry: Entry) -> Stratum:
    return entry.service, entry.environment, entry.variant


def _share(budget: float, demands: Mapping[K, int], priority: Callable[[K], float]) -> dict[K, float]:
    """Max-min fairness: those that ask for less than their part get all they ask, and the others share the rest."""
    shares = {}
    remaining = sum(map(priority, demands))
    for key in sorted(demands, key=lambda key: demands[key] / priority(key)):
        shares[key] = min(demands[key], budget * priority(key) / remaining)
        budget, remaining = budget - shares[key], remaining - priority(key)
    return shares
