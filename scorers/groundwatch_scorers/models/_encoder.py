"""A prepared model's folder, and running one pair of texts through it."""

import json
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from groundwatch_scorers.models._tokens import Floats, Pair, Tokens

GRAPH, WORDS, TOKENIZER, CONFIG = "graph.onnx", "words.f16", "tokenizer.json", "config.json"


class _WordTable:
    """Read row by row: mapped into memory, a table this size soon counts in full against the process."""

    def __init__(self, path: Path, width: int) -> None:
        self._width = width
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def rows(self, ids: list[int]) -> Floats:
        size = 2 * self._width
        data = b"".join(os.pread(self._file, size, row * size) for row in ids)
        return np.frombuffer(data, np.float16).reshape(len(ids), self._width).astype(np.float32)


def _has_vnni() -> bool:
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and not {"avx512_vnni", "avx_vnni"}.isdisjoint(cpu.read_text().split())


class Encoder:
    """Pairs run one at a time: 8-bit scales are chosen per run, so a batch would let one pair change another."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
        self.tokens = Tokens(folder / TOKENIZER)
        self._words = _WordTable(folder / WORDS, self.config["hidden_size"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Without VNNI, 8-bit products overflow unless the weights are made unsigned. With it, that only costs time.
        options.add_session_config_entry("session.x64quantprecision", "0" if _has_vnni() else "1")
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])

    def run(self, pair: Pair) -> list[Floats]:
        inputs = {"words": self._words.rows(pair.ids), "segments": np.array(pair.segments, np.int64)}
        outputs: list[Floats] = self._session.run(
            None, inputs if pair.marks is None else inputs | {"marks": pair.marks}
        )
        return outputs

    def pieces(self, word: str) -> Floats:
        """The static vector of each of a word's tokens."""
        return self._words.rows(self.tokens.of(word))
