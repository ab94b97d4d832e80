"""BM25 over the handbook."""

import re
from importlib.resources import files
from typing import Any

import yaml
from rank_bm25 import BM25Okapi


def _terms(text: str) -> list[str]:
    """English words, and pairs of Korean syllables, since particles make whole Korean words differ."""
    english = [word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", text.lower())]
    return english + re.findall(r"(?=([가-힣]{2}))", text)


_HANDBOOK: list[dict[str, Any]] = yaml.safe_load(files(__package__).joinpath("handbook.yaml").read_bytes())
_INDEX = BM25Okapi([_terms(passage["text"]) for passage in _HANDBOOK])


def retrieve(question: str, top_k: int) -> list[dict[str, Any]]:
    """The best passages first. One that shares no term with the question is left out."""
    ranked = sorted(zip(_INDEX.get_scores(_terms(question)), _HANDBOOK, strict=True), key=lambda pair: -pair[0])
    return [passage for score, passage in ranked[:top_k] if score > 0]
