"""F1 of the six checks on the workplace cases, and the share of clean cases that raise any failure.

    python -m bench.workplace --data ../shared

The cases are model-written and model-labelled. The `tuning` part was read while the graders were built, and the
`report` part never was. Those in `bench/cases` are parted by domain, and those of the data folder by question.
"""

import argparse
import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.judge_data import Row, read_rows
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers import Score, Scorer

LANGUAGES = ("ko", "en", "mixed")
RESAMPLES = 2000


@dataclass(frozen=True)
class Result:
    language: str
    labels: Mapping[str, bool]
    """A check that is absent was not labelled."""
    score: Score


def part_of(query: str) -> str:
    return "report" if hashlib.sha256(query.encode()).digest()[0] % 2 else "tuning"


def report(results: Sequence[Result]) -> None:
    groups = {"all": results} | {name: [r for r in results if r.language == name] for name in LANGUAGES}
    print(
        f"{'F1, with a 95% interval':<26}"
        + "".join(f"{f'{name} ({len(rs)} cases)':<26}" for name, rs in groups.items())
    )
    counts = [_counts(group) for group in groups.values()]
    for n, check in enumerate(Check):
        cells = (f"{_estimate(c, lambda sums, n=n: _f1(sums)[..., n])} n={c[:, n, 0::2].sum()}" for c in counts)
        print(f"{check:<26}" + "".join(f"{cell:<26}" for cell in cells))
    print(f"{'mean':<26}" + "".join(f"{_estimate(c, lambda sums: np.nanmean(_f1(sums), axis=-1)):<26}" for c in counts))
    clean = [[bool(r.score.failures) for r in group if not any(r.labels.values())] for group in groups.values()]
    print(
        f"{'clean cases flagged':<26}"
        + "".join(f"{f'{sum(c)} of {len(c)} ({sum(c) / (len(c) or 1):.1%})':<26}" for c in clean)
    )


def _counts(results: Sequence[Result]) -> np.ndarray:
    """Case by check by (true positive, false positive, false negative)."""
    pairs = [[(r.labels.get(check), check in r.score.failures) for check in Check] for r in results]
    kinds = ((True, True), (False, True), (True, False))
    return np.array([[[pair == kind for kind in kinds] for pair in row] for row in pairs], int)


def _f1(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return 200 * sums[..., 0] / (2 * sums[..., 0] + sums[..., 1] + sums[..., 2])


def _estimate(counts: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> str:
    """The interval is a bootstrap over cases. A check that no case fails, or is said to, has no F1."""
    if np.isnan(statistic(counts.sum(axis=0))):
        return "    -"
    draws = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLES)
    low, high = np.nanpercentile(statistic(np.tensordot(draws, counts, 1)), [2.5, 97.5])
    return f"{statistic(counts.sum(axis=0)):5.1f} ({low:.0f}-{high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--part", choices=["report", "tuning"], default="report")
    arguments = parser.parse_args()
    office = read_rows(arguments.data / "cases" / "workplace.jsonl")
    scorer = Scorer.load()
    print(f"Judge {scorer.version}, {arguments.part} part. n counts the cases labelled as failing.")
    print("\nOther domains")
    measure(scorer, read_rows(Path(__file__).with_name("cases") / f"{arguments.part}.jsonl"))
    print("\nThe office")
    measure(scorer, [row for row in office if part_of(row["query"]) == arguments.part])


def measure(scorer: Scorer, rows: Sequence[Row]) -> None:
    results, seconds = [], dict.fromkeys(LANGUAGES, 0.0)
    for row in rows:
        started = time.process_time()
        score = scorer.score(Trace.from_dict(row))
        seconds[row["language"]] += time.process_time() - started
        results.append(Result(row["language"], row["labels"], score))
    report(results)
    speeds = (sum(result.language == name for result in results) / spent for name, spent in seconds.items())
    print("Traces per core-second: {:.1f} in Korean, {:.1f} in English, {:.1f} mixed".format(*speeds))


if __name__ == "__main__":
    main()
