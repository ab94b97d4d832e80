"""Traces in each language, of the usual size and ten times as large."""

from collections.abc import Iterator
from pathlib import Path

from bench.judge_data import Row, load

SETS = {"English": "ragtruth_qa", "Korean": "klue_mrc"}
TIMES = (1, 10)


def each_kind(data: Path) -> Iterator[tuple[str, int, list[Row]]]:
    """A name, how many times the usual size they are, and the traces."""
    for language, name in SETS.items():
        # One answer to each question, so that neither a cache nor compression gains from repeated passages.
        rows = list({row["group"]: row for row in load(data, name) if row["answer"]}.values())
        for times in TIMES:
            groups = [rows[start : start + times] for start in range(0, len(rows) - times + 1, times)]
            yield f"{language}, {times}x", times, [_joined(group) for group in groups]


def _joined(rows: list[Row]) -> Row:
    """The first one's question, with the passages and the answers of them all."""
    passages = [passage["text"] for row in rows for passage in row["context"]]
    return {
        "group": rows[0]["group"],
        "query": rows[0]["query"],
        "context": [{"id": str(number), "text": text} for number, text in enumerate(passages, 1)],
        "answer": "\n".join(row["answer"] for row in rows),
    }
