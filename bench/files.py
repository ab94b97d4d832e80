"""How fast files are read in each format, and how fast `groundwatch score` judges them, start-up included."""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import openpyxl

from groundwatch_server.files import TraceRow, read_traces

WORK = Path(".bench/files")
FIELDS = ("id", "query", "answer", "context")


def load(path: Path, count: int | None = None) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [{field: row[field] for field in FIELDS} for row in map(json.loads, islice(lines, count))]


def save(rows: list[dict[str, Any]], name: str) -> Path:
    path = WORK / name
    # As pandas writes a table: each list as its Python spelling.
    table = [FIELDS, *([str(value) for value in row.values()] for row in rows)]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for cells in table:
            sheet.append(cells)
        book.save(path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    return path


def time_reading(rows: list[dict[str, Any]]) -> None:
    for suffix in ("jsonl", "json", "csv", "xlsx"):
        rates = []
        for count in (1_000, 10_000):
            path = save(list(islice(cycle(rows), count)), f"traces.{suffix}")
            started = time.process_time()
            read = sum(isinstance(row, TraceRow) for row in read_traces(path))
            rates.append(f"{read / (time.process_time() - started):,.0f} of {read:,}")
        print(f"read {suffix}: rows per core-second: {', '.join(rates)}")


def time_scoring(name: str, rows: list[dict[str, Any]], *options: str) -> None:
    command = [sys.executable, "-m", "groundwatch_server", "score", str(save(rows, "score.jsonl")), *options]
    before = os.times()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(
        f"score {name}, {len(rows)} traces: {len(rows) / seconds:.1f} per core-second"
        f" ({seconds:.1f} core-seconds, {after.elapsed - before.elapsed:.1f} s on the clock)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="Holds cases/workplace.jsonl and data/ragtruth_qa.jsonl."
    )
    parser.add_argument("--rows", type=int, default=500, help="Of RAGTruth QA to score.")
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    workplace = load(arguments.data / "cases/workplace.jsonl")
    time_reading(workplace)
    time_scoring("one trace", workplace[:1])
    time_scoring("workplace cases as a report", workplace)
    time_scoring(
        "RAGTruth QA as JSON Lines",
        load(arguments.data / "data/ragtruth_qa.jsonl", arguments.rows),
        "--format",
        "jsonl",
    )


if __name__ == "__main__":
    main()
