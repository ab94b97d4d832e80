"""How soon the production detector alerts, and how often wrongly, beside the best fixed window. Seeded."""

import argparse
import time
from collections.abc import Callable

import numpy as np
from scipy.stats import binomtest

from bench.alerts_traffic import RATES, Traffic, repeat_one_failure
from groundwatch_server.regression.sums import Floats

BASELINE = 2000
HORIZON = 20_000
WINDOWS = (50, 100, 200, 300, 500, 1000)
CHANGES = ((0.05, 0.10, 400), (0.10, 0.20, 170), (0.05, 0.20, 70))


def harmless(seed: int, **options: float) -> Traffic:
    traffic = Traffic(seed, **options)
    traffic.send("old", BASELINE)
    traffic.send("new", HORIZON)
    return traffic


def repeated_question(seed: int) -> Traffic:
    """In one burst, or spread over as many as 2,000 answers, soon after the change."""
    traffic = Traffic(seed)
    traffic.send("old", BASELINE)
    rows = traffic.random.integers(300) + traffic.random.choice(200 * (1, 2, 10)[seed % 3], 200, replace=False)
    traffic.series.observe(repeat_one_failure(traffic.draw("new", HORIZON), rows))
    return traffic


def changing_sample_rate(seed: int) -> Traffic:
    """From all to a twentieth of the traffic, under a daily cycle: without one, sampling could change nothing."""
    traffic = Traffic(seed, daily_swing=0.2)
    for step in range(22):
        traffic.answers_a_day = 20_000 * traffic.random.choice([1, 0.5, 0.2, 0.05])
        traffic.send("old" if step < 2 else "new", 1000)
    return traffic


def new_judge(seed: int) -> Traffic:
    """It flags twice as much, and arrives with the change or soon after."""
    traffic = Traffic(seed)
    reference = traffic.send("old", BASELINE)
    first = (1, 1000)[seed % 2]
    traffic.send("new", first)
    traffic.judge, stricter = "second", tuple(2 * rate for rate in RATES)
    traffic.send("new", 100, rates=stricter)
    traffic.rescore(reference, stricter)
    traffic.send("new", HORIZON - first - 100, rates=stricter)
    return traffic


NUISANCES: dict[str, Callable[[int], Traffic]] = {
    "clustered claims": lambda seed: harmless(seed, clustering=0.5),
    "one question repeated 200 times": repeated_question,
    "a daily cycle of a fifth": lambda seed: harmless(seed, daily_swing=0.2, answers_a_day=(2e3, 5e3, 2e4)[seed % 3]),
    "a changing sample rate": changing_sample_rate,
    "a new judge": new_judge,
}


def delay(seed: int, old: float, new: float, variant: str = "new", baseline: int = BASELINE) -> float:
    """Scored answers from the change to the alert."""
    traffic = Traffic(seed)
    traffic.send("old", baseline, old)
    if traffic.series.incidents:
        return np.inf
    times: list[float] = []
    while len(times) < HORIZON and not traffic.series.incidents:
        times += traffic.send(variant, 250, new).times
    return float(np.searchsorted(times, traffic.series.incidents[0].fired) + 1) if traffic.series.incidents else np.inf


def window_scores(running: Floats, window: int, peak_only: bool = False) -> Floats:
    """After each new answer: how many standard errors the moving average lies above the baseline's rate."""
    rate = (running[..., BASELINE - 1 : BASELINE] + 0.5) / (BASELINE + 1)
    failures = running[..., BASELINE:] - running[..., BASELINE - window : -window]
    average = (failures.max(axis=-1, keepdims=True) if peak_only else failures) / window
    return (np.arcsin(np.sqrt(average)) - np.arcsin(np.sqrt(rate))) * 2 / np.sqrt(1 / window + 1 / BASELINE)


def window_lines(false_alarm_rate: float, runs: int) -> dict[int, float]:
    """For each window, the line that this share of harmless changes cross, on any signal."""
    random = np.random.default_rng(0)
    peaks = []
    for _ in range(runs):
        flags = random.random((len(RATES), BASELINE + HORIZON), np.float32) < np.float32(RATES)[:, None]
        running = flags.cumsum(axis=-1, dtype=np.int16)
        peaks.append([window_scores(running, window, peak_only=True).max() for window in WINDOWS])
    return dict(zip(WINDOWS, np.quantile(peaks, 1 - false_alarm_rate, axis=0), strict=True))


def window_delays(lines: dict[int, float], old: float, new: float, runs: int) -> dict[int, float]:
    rates = np.r_[np.full(BASELINE, old), np.full(4000, new)]
    running = (np.random.default_rng(1).random((runs, len(rates))) < rates).cumsum(axis=-1)
    above = {window: window_scores(running, window) > line for window, line in lines.items()}
    return {window: np.median(np.where(at.any(axis=1), at.argmax(axis=1) + 1, np.inf)) for window, at in above.items()}


def false_alarms(name: str, scenario: Callable[[int], Traffic], seeds: range, target: str) -> float:
    alarms = sum(bool(scenario(seed).series.incidents) for seed in seeds)
    low, high = binomtest(alarms, len(seeds)).proportion_ci()
    print(
        f"  {name:34}{alarms / len(seeds):6.1%}  ({alarms} of {len(seeds)}; {low:.1%} to {high:.1%})  target {target}"
    )
    return alarms / len(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=240, help="of a plain change; each nuisance gets a third as many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    first = options.seed * 1_000_000
    seeds = range(first, first + options.runs)

    print(f"Harmless changes that raise any alert within {HORIZON:,} answers, after a baseline of {BASELINE:,}")
    measured = false_alarms("plain", harmless, seeds, "2%")
    for number, (name, scenario) in enumerate(NUISANCES.items(), 1):
        start = first + number * options.runs
        false_alarms(name, scenario, range(start, start + options.runs // 3), "5%")

    allowed = max(measured, 0.01)
    lines = window_lines(allowed, 8 * options.runs)
    print(f"Median scored answers to the alert; the window may raise false alarms on {allowed:.1%}")
    for old, new, target in CHANGES:
        ours = np.median([delay(seed, old, new) for seed in seeds])
        theirs = window_delays(lines, old, new, options.runs)
        windows = ", ".join(f"{median:.0f} for {window}" for window, median in theirs.items())
        print(f"  {old:.0%} to {new:.0%}: {ours:.0f} (target {target}); fixed windows: {windows}")
    few = seeds[: options.runs // 10]
    for old, new in ((0.05, 0.10), (0.05, 0.20)):
        undeclared = np.median([delay(seed, old, new, variant="old", baseline=10_000) for seed in few])
        print(f"  {old:.0%} to {new:.0%} with no declared change, after 10,000: {undeclared:.0f}")
    print(
        f"  5% to 20% after a baseline of 200: {np.median([delay(seed, 0.05, 0.2, baseline=200) for seed in few]):.0f}"
    )

    modest = [np.median([delay(seed, 0.2, 0.28, baseline=n) for seed in few]) for n in (BASELINE, 20_000)]
    print(f"  20% to 28%: {modest[0]:.0f}; after a baseline of 20,000, which shows its daily cycle: {modest[1]:.0f}")

    services, alarms, began = options.runs // 15, 0, time.process_time()
    for seed in seeds[:services]:
        traffic = Traffic(seed, daily_swing=0.2 * (seed % 2))
        for _ in range(10):
            traffic.send("only", 20_000)
        alarms += len(traffic.series.incidents)
    answers = services * 200_000
    print(f"No change: {alarms} alarms in {answers:,} answers, half under a daily cycle (target: under 1 a million)")
    print(f"Detector and simulation together take {(time.process_time() - began) / answers * 1e6:.1f} µs an answer")


if __name__ == "__main__":
    main()
