"""Lists as JSON Lines and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any, Literal

import orjson
import sqlalchemy as sa
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict

from groundwatch.checks import Check
from groundwatch_scorers.score import Score
from groundwatch_server.review.values import Review, Verdicts
from groundwatch_server.store import Store, listing, reviews
from groundwatch_server.store.filters import TraceFilter
from groundwatch_server.store.traces import StoredTrace

Format = Literal["jsonl", "csv"]

_BATCH = 500
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_TRACE_COLUMNS = ("id", "time", "service", "environment", "variant", "outcome", "query", "answer", "context")
_MORE_COLUMNS = ("citations", "answer_status", "history", "config", "session_id", "user_id", "latency_ms")
_SCORE_COLUMNS = ("judge", "reason", "language", "failures", "context_lacks_answer", "claims")
_CHECK_COLUMNS = [f"{check}_{part}" for check in Check for part in ("judge", "probability", "human")]
TRACE_COLUMNS = [*_TRACE_COLUMNS, *_MORE_COLUMNS, *_SCORE_COLUMNS, *_CHECK_COLUMNS, "gap_human", "claims_human"]
TRACE_COLUMNS += ["answer_status_judge", "reviewers", "notes"]


class TraceRecord(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    trace: dict[str, Any] | None
    """Null once its text has expired or been erased."""
    score: Score | None
    id: str
    time: datetime
    variant: str
    outcome: str | None
    """Null while it waits for a scorer."""
    human: Verdicts | None
    """People's last word on each point."""
    reviews: list[Review]

    def flat(self) -> dict[str, Any]:
        """A Trace with further keys, so that `groundwatch score` reads an export as it is."""
        return (self.trace or {}) | self.model_dump(mode="json", exclude={"trace"})


def records(db: sa.Connection, items: Sequence[StoredTrace]) -> list[TraceRecord]:
    history = reviews.of_traces(db, [item.entry.seq for item in items])
    return [
        TraceRecord(
            trace=item.trace and item.trace.to_dict(),
            score=item.score,
            id=item.entry.id,
            time=datetime.fromtimestamp(item.entry.time, UTC),
            variant=item.entry.variant,
            outcome=item.entry.outcome,
            human=Verdicts.final(own) if (own := history[item.entry.seq]) else None,
            reviews=own,
        )
        for item in items
    ]


def traces_file(store: Store, wanted: TraceFilter, file_format: Format) -> StreamingResponse:
    def batches() -> Iterator[list[dict[str, Any]]]:
        cursor = None
        while True:
            # A connection is not held while the client reads.
            with store.read() as db:
                page = listing.find(db, wanted, _BATCH, cursor)
                rows = [record.flat() for record in records(db, page.items)]
            yield [_spread(row) for row in rows] if file_format == "csv" else rows
            if (cursor := page.next) is None:
                return

    return download("traces", file_format, TRACE_COLUMNS, batches())


def download(
    name: str, file_format: Format, columns: Sequence[str], batches: Iterable[Sequence[Mapping[str, Any]]]
) -> StreamingResponse:
    remaining = iter(batches)
    batches = chain([next(remaining)], remaining)  # so that an outage is an error, not an empty file
    headers = {"Content-Disposition": f'attachment; filename="{name}.{file_format}"'}
    if file_format == "csv":
        return StreamingResponse(_csv(columns, batches), 200, headers, "text/csv")
    lines = (b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows) for rows in batches)
    return StreamingResponse(lines, 200, headers, "application/jsonl")


def _csv(columns: Sequence[str], batches: Iterable[Sequence[Mapping[str, Any]]]) -> Iterator[str]:
    yield f"\ufeff{','.join(columns)}\r\n"  # without the mark, Excel garbles Korean
    for rows in batches:
        text = io.StringIO()
        # Every cell is quoted, or a spreadsheet that splits on semicolons would start a cell in the middle of one.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_cell(row.get(name)) for name in columns] for row in rows)
        yield text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None else orjson.dumps(value).decode()


def _spread(row: dict[str, Any]) -> dict[str, Any]:
    """A column for each verdict."""
    score, human = row["score"] or {}, row["human"] or {}
    for check, tally in score.get("checks", {}).items():
        row[f"{check}_judge"], row[f"{check}_probability"] = tally["failed"] > 0, round(tally["probability"], 4)
    row |= {f"{check}_human": failed for check, failed in human.get("checks", {}).items()}
    row |= {name: score.get(name) for name in _SCORE_COLUMNS}
    return row | {
        "failures": " ".join(score.get("failures", ())),
        "answer_status_judge": score.get("answer_status"),
        "gap_human": human.get("gap"),
        "claims_human": human.get("claims"),
        "reviewers": ", ".join(dict.fromkeys(review["reviewer"] for review in row["reviews"])),
        "notes": "\n".join(review["note"] for review in row["reviews"] if review["note"]),
    }
