"""How fast files are read in each format and language."""

import argparse
import csv
import json
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import openpyxl

from groundwatch_server.files import TraceRow, read_traces

WORK = Path(".bench/files")
FIELDS = ("id", "query", "answer", "context")


def load(path: Path) -> dict[str, list[dict[str, Any]]]:
    """By language."""
    rows = defaultdict(list)
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        rows[row["language"]].append({field: row[field] for field in FIELDS})
    return rows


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
        lines = [json.dumps(row, ensure_ascii=False) for row in rows]
        path.write_text(f"[{','.join(lines)}]" if path.suffix == ".json" else "\n".join(lines), encoding="utf-8")
    return path


def time_reading(language: str, rows: list[dict[str, Any]], usual: int) -> None:
    for suffix in ("jsonl", "json", "csv", "xlsx"):
        rates = []
        for count in (usual, 10 * usual):
            path = save(list(islice(cycle(rows), count)), f"traces.{suffix}")
            started = time.process_time()
            read = sum(isinstance(row, TraceRow) for row in read_traces(path))
            rates.append(f"{read / (time.process_time() - started):,.0f} of {read:,}")
        print(f"read {suffix}, {language}: rows per core-second: {', '.join(rates)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Holds cases/workplace.jsonl.")
    parser.add_argument(
        "--rows", type=int, default=1_000, help="In the smaller file; the larger has ten times as many."
    )
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    for language, rows in load(arguments.data / "cases/workplace.jsonl").items():
        time_reading(language, rows, arguments.rows)


if __name__ == "__main__":
    main()
