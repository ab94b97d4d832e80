"""A scripted stand-in for a language model, so that the demo needs no API key.

Like a real one, it answers from the passages that it got and guesses when they lack the answer. It never sees the
config: its answers get worse only if the passages do.
"""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml


@dataclass(frozen=True)
class Topic:
    cue: str
    looks_for: str
    asks: list[str]
    guess: str | None = None


TOPICS = [Topic(**topic) for topic in yaml.safe_load(files(__package__).joinpath("script.yaml").read_bytes())]


def is_korean(text: str) -> bool:
    return re.search("[가-힣]", text) is not None


def generate(question: str, passages: list[dict[str, Any]]) -> str:
    """One statement for each topic asked, in the order asked."""
    asked = {cue.start(): topic for topic in TOPICS if (cue := re.search(topic.cue, question, re.IGNORECASE))}
    statements = [_quote(topic, passages) or topic.guess for _, topic in sorted(asked.items())]
    refusal = (
        "핸드북에서 관련 내용을 찾지 못했습니다." if is_korean(question) else "I couldn't find that in the handbook."
    )
    return " ".join(statement or refusal for statement in statements) or refusal


def _quote(topic: Topic, passages: list[dict[str, Any]]) -> str | None:
    found = [
        (passage.get("status") == "retired", f"{sentence.removesuffix('.')} [{number}].")
        for number, passage in enumerate(passages, 1)
        for sentence in re.split(r"(?<=\.) (?=[A-Z가-힣])", passage["text"])
        if topic.looks_for in sentence
    ]
    quotes = [quote for retired, quote in found if not retired] or [quote for _, quote in found]
    if len(quotes) > 1:
        quotes.insert(
            0, "문서마다 내용이 다릅니다." if is_korean(topic.looks_for) else "The documents disagree on this."
        )
    return " ".join(quotes) or None
