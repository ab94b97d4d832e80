"""Scoring without a server: one trace from Python, or the rows of a file."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from groundwatch import Trace
from groundwatch_scorers import Scorer
from groundwatch_scorers.score import Score
from groundwatch_server.files import BadRow, TraceRow, as_trace
from groundwatch_server.reasons import score_or_reason
from groundwatch_server.settings import load_settings


@cache
def default_scorer() -> Scorer:
    """Loaded on first use, with the `GROUNDWATCH_*` settings. Raises `ModelUnavailable`."""
    return Scorer.load(load_settings().judge_options())


def score(trace: Trace | Mapping[str, Any]) -> Score:
    """Takes the same fields as a row of a file. Raises `InvalidTrace`."""
    return default_scorer().score(as_trace(trace))


@dataclass(frozen=True)
class ScoredRow:
    row: TraceRow | BadRow
    score: Score


def score_rows(
    rows: Iterable[TraceRow | BadRow], scorer: Scorer, *, check_citations: bool = True, jobs: int = 1
) -> Iterator[ScoredRow]:
    """One score for every row, good or bad, in order. With one job, each comes before the next row is read."""

    def scored(number: int, row: TraceRow | BadRow) -> ScoredRow:
        if isinstance(row, BadRow):
            return ScoredRow(row, Score.unscorable(row.id or f"trace-{number}", "malformed", str(row), scorer.version))
        trace = replace(row.trace, id=row.trace.id or f"trace-{number}")
        result = score_or_reason(scorer, trace, check_citations)
        if result.reason == "context_not_captured" and row.missing_context:
            result = result.model_copy(update={"detail": row.missing_context})
        return ScoredRow(row, result)

    pending: deque[Future[ScoredRow]] = deque()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for number, row in enumerate(rows, 1):
                pending.append(pool.submit(scored, number, row))
                if len(pending) > 2 * (jobs - 1):
                    yield pending.popleft().result()
        except Exception:
            # The rows before the one that ended the file still get their scores.
            yield from (future.result() for future in pending)
            raise
        yield from (future.result() for future in pending)
