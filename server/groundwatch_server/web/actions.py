"""What the pages and the API both do, with the status and the words of each refusal."""

import secrets

import orjson
import sqlalchemy as sa
from fastapi import HTTPException

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_collector.redaction import Redactor
from groundwatch_scorers import ModelUnavailable
from groundwatch_scorers.score import Score
from groundwatch_server.errors import UserError
from groundwatch_server.judge import open_judge
from groundwatch_server.redaction_key import has_key, open_redactor
from groundwatch_server.regression.values import Regression
from groundwatch_server.review import recording
from groundwatch_server.review.report import JudgeReport, judge_report
from groundwatch_server.review.values import Decision, Gap, Review, Verdicts
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import outcomes, reviews, traces
from groundwatch_server.store.filters import TraceFilter
from groundwatch_server.store.intake import stored_name
from groundwatch_server.store.regressions import get_regression
from groundwatch_server.store.timeline import Scope, configs
from groundwatch_server.store.traces import StoredTrace

NO_TRACE = "No trace has this id, or it has not been assembled yet."
NO_TEXT = "This trace's text has expired, was erased or was never stored."


def trace_named(db: sa.Connection, trace_id: str) -> StoredTrace | None:
    return traces.get(db, trace_id) or traces.get(db, trace_id.lower())


def find_trace(db: sa.Connection, trace_id: str) -> StoredTrace:
    stored = trace_named(db, trace_id)
    if stored is None:
        raise HTTPException(404, NO_TRACE)
    return stored


def find_regression(db: sa.Connection, regression_id: str) -> Regression:
    regression = get_regression(db, regression_id)
    if regression is None:
        raise HTTPException(404, "No regression has this id.")
    return regression


def judge_record(db: sa.Connection, scope: Scope, judge: str | None, variant: str | None) -> JudgeReport:
    if variant and variant not in configs(db, scope.service, scope.environment):
        raise HTTPException(404, "This service has no such variant.")
    report = judge_report(db, scope, judge, variant)
    if judge and judge != report.current_judge and not variant and judge not in report.reviewed_by_judge:
        raise HTTPException(404, "No judge of this version has scored a reviewed trace.")
    return report


def as_stored(runtime: Runtime, wanted: TraceFilter) -> TraceFilter:
    """An id or a search may hold an email address or a phone number, which is stored as its pseudonym."""
    try:
        stored = {
            name: stored_name(_redacted(runtime, value))
            for name in ("user_id", "session_id")
            if (value := getattr(wanted, name))
        }
        return wanted.model_copy(update=stored | {"q": wanted.q and _redacted(runtime, wanted.q)})
    except UserError as error:
        raise HTTPException(503, f"The monitor cannot look up personal data: {error}") from None


def _redacted(runtime: Runtime, text: str) -> str:
    """Only a text with something to redact needs the key. Raises `UserError` if this replica's is the wrong one."""
    unkeyed = _redacted_without_key(runtime, text)
    if unkeyed == text:
        return text
    return open_redactor(runtime.settings, runtime.store).text(text) if has_key(runtime.store) else unkeyed


def _redacted_without_key(runtime: Runtime, text: str) -> str:
    """Its pseudonyms match no others."""
    return Redactor(secrets.token_bytes(), runtime.settings.redact_patterns).text(text)


def review(runtime: Runtime, decision: Decision) -> Review:
    try:
        note = _redacted(runtime, decision.note)
    except UserError:
        note = _redacted_without_key(runtime, decision.note)
    decision = decision.model_copy(update={"note": note})
    with runtime.store.write() as db:
        stored = find_trace(db, decision.trace_id)
        _, score = _scored(stored)
        if decision.judge and decision.judge != score.judge:
            raise HTTPException(409, "Another judge has scored this trace since you opened it. Look at it again.")
        try:
            return recording.record(db, stored.entry, score, decision)
        except recording.InvalidDecision as error:
            raise HTTPException(422, str(error)) from None


def score_now(runtime: Runtime, trace_id: str) -> StoredTrace:
    """The trace stays sampled out and joins no rate: one that somebody asked for is no part of the sample."""
    with runtime.store.read() as db:
        stored = find_trace(db, trace_id)
    if stored.trace is None:
        raise HTTPException(410, NO_TEXT)
    if stored.entry.outcome is None:
        raise HTTPException(409, "This trace is waiting for a scorer. Try again in a moment.")
    if not can_score_now(stored):
        return stored
    try:
        judge = open_judge(runtime)
    except ModelUnavailable as error:
        raise HTTPException(503, str(error)) from None
    judged = judge.judge(stored)
    with runtime.store.write() as db:
        outcomes.rescore(db, [judged])
        return find_trace(db, trace_id)


def can_score_now(stored: StoredTrace) -> bool:
    return stored.entry.outcome == Outcome.SAMPLED_OUT and stored.trace is not None and stored.score is None


def golden_line(db: sa.Connection, stored: StoredTrace) -> bytes:
    """One line of a golden set, with people's verdicts over the judge's."""
    from groundwatch_server.golden.from_trace import golden_row  # brings the models' libraries

    trace, score = _scored(stored)
    if not trace.query.strip():
        raise HTTPException(409, "A golden row needs a question, and this trace has none.")
    history = reviews.of_traces(db, [stored.entry.seq])[stored.entry.seq]
    final = Verdicts.final(history)
    row = golden_row(
        trace,
        score,
        supported=final.by_claim(score),
        answerable=final.gap is not Gap.TRUE_GAP if final.gap else None,
        approved_by=history[-1].reviewer if history else None,
        approved_on=history[-1].time.date() if history else None,
    )
    return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def _scored(stored: StoredTrace) -> tuple[Trace, Score]:
    if stored.trace is None:
        raise HTTPException(410, NO_TEXT)
    if stored.score is None or not stored.score.scored:
        raise HTTPException(409, "This trace has no verdict yet.")
    return stored.trace, stored.score
