"""What the judge is measured against: the labelled data, its split, and transformers."""

import hashlib
import json
import subprocess
from pathlib import Path
from typing import Any

Row = dict[str, Any]

TORCH_PYTHON = Path(".bench/torch/bin/python")
"""Made by `make test-reference`."""


def load(shared: Path, name: str) -> list[Row]:
    """`shared` is the folder that holds `data/`."""
    return read_rows(shared / "data" / f"{name}.jsonl")


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def held_out(group: str) -> bool:
    """True for the quarter of groups that nothing is fitted on."""
    return hashlib.sha256(group.encode()).digest()[0] % 4 == 0


def through_transformers(checkpoint: Path, pairs: list[tuple[str, str]], python: Path = TORCH_PYTHON) -> Row:
    """The logits for each pair, and the CPU seconds that they took."""
    request = json.dumps({"checkpoint": str(checkpoint), "pairs": pairs})
    command = [python, Path(__file__).with_name("judge_baseline.py")]
    return json.loads(subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True).stdout)
