"""The labelled data, and the split that keeps fitting apart from reporting."""

import hashlib
import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def load(shared: Path, name: str) -> list[Row]:
    """`shared` is the folder that holds `data/`."""
    with (shared / "data" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def held_out(group: str) -> bool:
    """True for the quarter of groups that nothing is fitted on."""
    return hashlib.sha256(group.encode()).digest()[0] % 4 == 0
