"""Two runs of one protocol, paired by question."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy import stats

from groundwatch.checks import Check
from groundwatch_scorers.golden.question import FailureCode, Split
from groundwatch_scorers.golden.result import Metric
from groundwatch_server.golden.run import BadRun, Protocol, Result, Run, Verdict
from groundwatch_server.regression.values import changed_keys, describe_change
from groundwatch_server.terminal import escaped

_PERMUTATIONS = 10_000


class Change(BaseModel):
    """After minus before, over the questions that both runs measured."""

    before: float
    after: float
    questions: int
    interval: tuple[float, float] | None
    """95%. None for a single question."""
    p_value: float
    """Two-sided."""

    @property
    def difference(self) -> float:
        return self.after - self.before

    def in_words(self) -> list[str]:
        """Before, after, the change in points, its interval, the p-value and the number of questions."""
        interval = "{:+.1f} to {:+.1f}".format(*(100 * end for end in self.interval)) if self.interval else "–"
        points = f"{100 * self.difference:+.1f}"
        return [f"{self.before:.1%}", f"{self.after:.1%}", points, interval, f"{self.p_value:.2g}", str(self.questions)]


class Flip(BaseModel):
    id: str
    question: str
    before: Verdict
    after: Verdict
    codes: list[FailureCode]
    detail: str = ""

    @property
    def why(self) -> str:
        return f"{self.codes[0] if self.codes else 'no longer measured'}: {self.detail}"


class SplitComparison(BaseModel):
    changes: dict[str, Change]
    """By the name of a metric, or of a check: the share of a question's answers that it flags."""
    broken: list[Flip]
    """Passed before, and doesn't now."""
    fixed: list[Flip]
    newly_critical: list[Flip]


class Comparison(BaseModel):
    protocol: str
    changed: dict[str, tuple[Any, Any]]
    """Build id, corpus version, approval revision and the chatbot's config, where they differ."""
    splits: dict[Split, SplitComparison]

    @property
    def change(self) -> str:
        return describe_change(self.changed)


def require_same_protocol(baseline: Protocol, post: Protocol) -> None:
    if differences := baseline.differences(post):
        raise BadRun(
            f"the runs follow different protocols and can't be compared ({escaped('; '.join(differences))}); "
            "run the baseline again with the same golden set, options and judge"
        )


def compare(baseline: Run, post: Run) -> Comparison:
    """Raises `BadRun` for runs of different protocols, naming the difference."""
    require_same_protocol(baseline.protocol, post.protocol)
    earlier = {result.question.id: result for result in baseline.results}
    if earlier.keys() != {result.question.id for result in post.results}:
        raise BadRun("the runs hold results for different questions; one of the files was edited")
    return Comparison(
        protocol=post.protocol.hash,
        changed=changed_keys(_identity(baseline), _identity(post)),
        splits={
            split: _compare_split([(earlier[result.question.id], result) for result in results])
            for split, results in post.splits.items()
        },
    )


def _identity(run: Run) -> dict[str, Any]:
    return run.config | run.model_dump(include={"build_id", "corpus_version", "approval_revision"}, exclude_none=True)


def _compare_split(pairs: Sequence[tuple[Result, Result]]) -> SplitComparison:
    values = [(_values(before), _values(after)) for before, after in pairs]
    measured = {
        str(name): [(before[name], after[name]) for before, after in values if name in before and name in after]
        for name in (*Metric, *Check)
    }
    return SplitComparison(
        changes={name: paired_change(both) for name, both in measured.items() if both},
        broken=[
            _flip(*pair) for pair in pairs if pair[0].verdict is Verdict.PASS and pair[1].verdict is not Verdict.PASS
        ],
        fixed=[_flip(*pair) for pair in pairs if pair[0].failure_codes and pair[1].verdict is Verdict.PASS],
        newly_critical=[_flip(*pair) for pair in pairs if set(pair[1].critical_codes) - set(pair[0].critical_codes)],
    )


def _values(result: Result) -> dict[str, float]:
    scores = [attempt.grade.score for attempt in result.attempts if attempt.grade and attempt.grade.score.scored]
    flagged = {check: sum(check in score.failures for score in scores) / len(scores) for check in Check if scores}
    return {str(name): value for name, value in (*result.metrics.items(), *flagged.items())}


def _flip(before: Result, after: Result) -> Flip:
    attempt = after.telling_attempt
    unscored = (attempt.grade and attempt.grade.score.detail) or ""
    return Flip(
        id=after.question.id,
        question=attempt.asked,
        before=before.verdict,
        after=after.verdict,
        codes=after.failure_codes,
        detail=attempt.failures[0].detail if attempt.failures else unscored,
    )


def paired_change(pairs: Sequence[tuple[float, float]]) -> Change:
    before, after = np.array(pairs).T
    differences = (after - before).round(9)
    return Change(
        before=before.mean(),
        after=after.mean(),
        questions=len(pairs),
        interval=_interval(differences) if len(pairs) > 1 else None,
        p_value=_sign_flip_p_value(differences[differences != 0]),
    )


def _interval(differences: np.ndarray) -> tuple[float, float]:
    """Bonett and Price's interval for paired proportions, which extends to any values from 0 to 1.

    It adds one question that got better and one that got worse, so that a rare large change is allowed for.
    """
    padded = np.append(differences, [-1.0, 1.0])
    margin = stats.norm.ppf(0.975) * padded.std() / np.sqrt(len(padded))
    return max(-1.0, padded.mean() - margin), min(1.0, padded.mean() + margin)


def _sign_flip_p_value(moves: np.ndarray) -> float:
    """A paired permutation test. For pass or fail it is McNemar's exact test."""
    if not len(moves):
        return 1.0
    if np.allclose(np.abs(moves), abs(moves[0])):
        return float(stats.binomtest(int((moves > 0).sum()), len(moves)).pvalue)
    # Sorted and seeded, so that the order of the rows doesn't move it.
    test = stats.permutation_test(
        (np.sort(moves),), np.sum, permutation_type="samples", n_resamples=_PERMUTATIONS, batch=500, rng=0
    )
    return float(test.pvalue)
