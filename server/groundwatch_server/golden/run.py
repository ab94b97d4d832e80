"""The record of one run of a golden set, as `--out` writes it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from pydantic import BaseModel, ValidationError, computed_field

from groundwatch_scorers.golden.question import FailureCode, Question, Split
from groundwatch_scorers.golden.result import Failure, Grade, Metric
from groundwatch_server.errors import UserError
from groundwatch_server.reasons import JUDGE_ERROR


class BadRun(UserError):
    """A run that can't be read, resumed or compared. The message says why."""


class Verdict(StrEnum):
    PASS = "pass"
    UNSTABLE = "unstable"
    FAIL = "fail"
    NOT_MEASURED = "not_measured"


class Attempt(BaseModel):
    """One asking of one phrasing: a trace, or the error that came in its place."""

    asked: str
    repeat: int = 0
    trace: dict[str, Any] | None = None
    error: str | None = None
    grade: Grade | None = None

    @property
    def passed(self) -> bool | None:
        return self.grade.passed if self.grade else False

    @property
    def judge_failed(self) -> bool:
        return self.grade is not None and self.grade.passed is None and self.grade.score.reason == JUDGE_ERROR

    @property
    def failures(self) -> tuple[Failure, ...]:
        return self.grade.failures if self.grade else (Failure(code=FailureCode.CALL_FAILED, detail=self.error or ""),)


class Result(BaseModel):
    """One question, with every phrasing and repeat."""

    question: Question
    attempts: list[Attempt]

    @cached_property
    def _passes_by_phrasing(self) -> list[list[bool]]:
        passes = defaultdict(list)
        for attempt in self.attempts:
            if attempt.passed is not None:
                passes[attempt.asked].append(attempt.passed)
        return list(passes.values())

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def verdict(self) -> Verdict:
        """It fails when some phrasing never passes, and is unstable when one passes only sometimes."""
        if not self._passes_by_phrasing:
            return Verdict.NOT_MEASURED
        if not all(map(any, self._passes_by_phrasing)):
            return Verdict.FAIL
        return Verdict.PASS if all(map(all, self._passes_by_phrasing)) else Verdict.UNSTABLE

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def failure_codes(self) -> list[FailureCode]:
        """The first is the question's failure code."""
        found = {failure.code for attempt in self.attempts for failure in attempt.failures}
        return [FailureCode.UNSTABLE] * (self.verdict is Verdict.UNSTABLE) + [
            code for code in FailureCode if code in found
        ]

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def metrics(self) -> dict[Metric, float]:
        """The mean over its answers, so that every question weighs the same in a summary."""
        values = defaultdict(list)
        for attempt in self.attempts:
            for metric, value in attempt.grade.metrics.items() if attempt.grade else ():
                values[metric].append(value)
        if passes := self._passes_by_phrasing:
            values[Metric.PASS_RATE] = [float(self.verdict is Verdict.PASS)]
            if repeated := [fmean(repeats) for repeats in passes if len(repeats) > 1]:
                values[Metric.REPEAT_PASS_RATE] = repeated
            if len(passes) > 1:
                values[Metric.REPHRASING_PASS_RATE] = [float(all(repeats)) for repeats in passes]
        return {metric: fmean(values[metric]) for metric in Metric if metric in values}

    @property
    def critical_codes(self) -> list[FailureCode]:
        return [code for code in self.failure_codes if self.question.is_critical(code)]

    @property
    def judge_failed(self) -> bool:
        return any(attempt.judge_failed for attempt in self.attempts)

    @property
    def telling_attempt(self) -> Attempt:
        """The one to show: the first that failed, else the first that the judge failed on, if any."""
        return max(self.attempts, key=lambda attempt: (attempt.passed is False, attempt.judge_failed))


class Protocol(BaseModel):
    """All that must be the same for two runs to be compared."""

    questions: dict[str, str]
    """For each id, a hash of what is asked and expected."""
    k: int
    repeats: int
    judge: str

    @classmethod
    def of(cls, questions: Sequence[Question], k: int, repeats: int, judge: str) -> Self:
        hashes = {
            item.id: short_hash(item.model_dump(mode="json", exclude={"approved_by", "approved_on"}))
            for item in questions
        }
        return cls(questions=hashes, k=k, repeats=repeats, judge=judge)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def hash(self) -> str:
        return short_hash([self.questions, self.k, self.repeats, self.judge])

    def differences(self, other: "Protocol") -> list[str]:
        ours, theirs = self.questions, other.questions
        changed_ids = {
            "questions added": [id_ for id_ in theirs if id_ not in ours],
            "questions removed": [id_ for id_ in ours if id_ not in theirs],
            "questions edited": [id_ for id_ in ours if theirs.get(id_, ours[id_]) != ours[id_]],
        }
        return [f"{change}: {some(ids)}" for change, ids in changed_ids.items() if ids] + [
            f"{rule}: {getattr(self, rule)} → {getattr(other, rule)}"
            for rule in ("k", "repeats", "judge")
            if getattr(self, rule) != getattr(other, rule)
        ]


class Run(BaseModel):
    started: datetime
    source: str
    """The chatbot, or the file of recorded traces."""
    protocol: Protocol
    build_id: str | None = None
    corpus_version: str | None = None
    approval_revision: str | None = None
    results: list[Result]

    @property
    def splits(self) -> dict[Split, list[Result]]:
        """Those that have questions. Holdout results are never mixed with public ones."""
        splits = {split: [result for result in self.results if result.question.split is split] for split in Split}
        return {split: results for split, results in splits.items() if results}

    @property
    def identity(self) -> dict[str, str]:
        """What was run, under the names that the reports give it."""
        parts = {
            "source": self.source,
            "protocol": self.protocol.hash,
            "judge": self.protocol.judge,
            "build": self.build_id,
            "corpus": self.corpus_version,
            "approval": self.approval_revision,
        }
        return {name: value for name, value in parts.items() if value}

    @property
    def config(self) -> dict[str, Any]:
        """The chatbot's config keys that had one value throughout."""
        configs = [
            attempt.trace.get("config") or {} for result in self.results for attempt in result.attempts if attempt.trace
        ]
        first = configs[0] if configs else {}
        return {key: value for key, value in first.items() if all(config.get(key) == value for config in configs)}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except OSError as error:
            raise BadRun(f"{path}: {error.strerror}") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise BadRun(f"{path}: not a run as `groundwatch eval --out` writes it ({where}: {first['msg']})") from None


def approval_revision(questions: Sequence[Question]) -> str | None:
    """Changes whenever a row's approval does."""
    approvals = sorted([item.id, item.approved_by or "", str(item.approved_on or "")] for item in questions)
    return short_hash(approvals) if any(by or on for _, by, on in approvals) else None


def some(ids: Sequence[str], most: int = 8) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most} more" if len(ids) > most else "")


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
