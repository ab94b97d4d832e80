"""Turns a published checkpoint into the folder that `Encoder` loads."""

import json
import re
import shutil
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors import safe_open

from groundwatch_scorers.errors import ModelUnavailable
from groundwatch_scorers.models._encoder import CONFIG, GRAPH, TOKENIZER, WORDS, Encoder
from groundwatch_scorers.models._graph import Graph
from groundwatch_scorers.models._tokens import Floats

_WEIGHTS = "graph.weights"
_PREFIXES = {"deberta-v2": "deberta", "bert": "bert", "roberta": "roberta", "xlm-roberta": "roberta"}
_DEBERTA_V3 = {"relative_attention": True, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
_OTHER_SCRIPT = re.compile(r"[\u0370-\u10ff\u1200-\u1dff\u3040-\u30ff\u3400-\u9fff]")
_SAMPLES = (
    (
        "직원은 입사 후 30일 이내에 보안 교육을 받아야 합니다. 교육은 온라인으로 진행됩니다.",
        "보안 교육은 선택 사항이다.",
    ),
    ("Refunds are paid within 14 days, unless the item was used. Shipping costs $5.", "Refunds take two weeks."),
    ("The museum opened in 1998 and is closed on Mondays.", "박물관에는 카페가 있습니다."),
)


def prepare(
    checkpoint: Path, folder: Path, adapter: Path | None = None, trim: bool = False, quantise: bool = True
) -> None:
    config = json.loads((checkpoint / CONFIG).read_bytes())
    _check_architecture(config)
    shutil.copyfile(checkpoint / CONFIG, folder / CONFIG)
    tokenizer = json.loads((checkpoint / TOKENIZER).read_bytes())
    rows = _trim_vocabulary(tokenizer) if trim else slice(None)
    (folder / TOKENIZER).write_text(json.dumps(tokenizer))
    del tokenizer

    corrections = {name: array.astype(np.float32) for name, array in np.load(adapter).items()} if adapter else {}

    def tensor(name: str) -> Any:
        # Opened for each tensor, so that the pages already read don't stay in memory.
        with safe_open(checkpoint / "model.safetensors", "np") as tensors:
            names = set(tensors.keys())
            return tensors.get_tensor(name if name in names else f"{_PREFIXES[config['model_type']]}.{name}")

    def weights(name: str) -> Floats:
        return np.asarray(tensor(name), np.float32)

    def write_graph(peaks: list[Floats] | None) -> None:
        graph = Graph(config, weights, corrections, peaks, quantise).build()
        # Weights in a file of their own are mapped rather than parsed, which halves the memory that loading takes.
        (folder / _WEIGHTS).unlink(missing_ok=True)
        onnx.save(graph, folder / GRAPH, save_as_external_data=True, location=_WEIGHTS)
        shutil.copymode(folder / GRAPH, folder / _WEIGHTS)

    np.asarray(tensor("embeddings.word_embeddings.weight"), np.float16)[rows].tofile(folder / WORDS)
    write_graph(peaks=None)
    write_graph(_peaks(Encoder(folder), len(corrections.get("marks", ()))))


def _trim_vocabulary(tokenizer: dict[str, Any]) -> list[int]:
    """Leaves other scripts their single characters, which halves the tokenizer's memory and its time to load.

    Korean and Latin text is cut exactly as before. Gives the rows of the word table that remain.
    """
    pieces = tokenizer["model"]["vocab"]
    kept = [n for n, (piece, _) in enumerate(pieces) if len(piece.lstrip("▁")) < 2 or not _OTHER_SCRIPT.search(piece)]
    tokenizer["model"]["vocab"] = [pieces[n] for n in kept]
    kept += [token["id"] for token in tokenizer["added_tokens"] if token["id"] >= len(pieces)]
    for token in tokenizer["added_tokens"]:
        token["id"] = bisect_left(kept, token["id"])
    return kept


def _peaks(encoder: Encoder, marks: int) -> list[Floats]:
    pairs = [encoder.tokens.pair(*texts) for texts in _SAMPLES]
    if marks:
        pairs = [replace(pair, marks=np.outer(pair.segments, np.ones(marks)).astype(np.float32)) for pair in pairs]
    runs = [encoder.run(pair) for pair in pairs]
    return [abs(np.concatenate(values)).max(axis=0) for values in zip(*runs, strict=True)]


def _check_architecture(config: dict[str, Any]) -> None:
    kind = config.get("model_type")
    known = kind in _PREFIXES and config.get("hidden_act") == "gelu"
    if kind == "deberta-v2":
        known = known and _DEBERTA_V3.items() <= config.items() and not config.get("conv_kernel_size")
    if not known:
        raise ModelUnavailable(
            f"A model of type {kind} can't be run. Choose a DeBERTa-v3, BERT, RoBERTa or XLM-RoBERTa classifier."
        )
