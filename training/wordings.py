"""The model-written sentences in `training/sentences`, one file for each act, with their slots filled."""

import json
import random
import re
from functools import cache
from pathlib import Path

from groundwatch_scorers.answer import Act

SENTENCES = Path(__file__).with_name("sentences")
SLOTS = json.loads((SENTENCES / "slots.json").read_text(encoding="utf-8"))
_PARTICLES = {"은": "은는", "는": "은는", "이": "이가", "가": "이가", "을": "을를", "를": "을를", "와": "과와"}


@cache
def templates(act: Act) -> list[str]:
    return (SENTENCES / f"{act}.txt").read_text(encoding="utf-8").splitlines()


def fill(template: str, rng: random.Random, **given: str) -> str:
    def word(match: re.Match[str]) -> str:
        chosen = given.get(match[1]) or rng.choice(SLOTS["ko" if re.search("[가-힣]", template) else "en"][match[1]])
        if not match[2]:
            return chosen
        closed = "가" <= chosen[-1] <= "힣" and (ord(chosen[-1]) - ord("가")) % 28
        return chosen + _PARTICLES[match[2]][0 if closed else 1]

    text = re.sub(r"\{(\w+)\}(?:([은는이가을를와])(?= ))?", word, template)
    return text[0].upper() + text[1:] if template[0] == "{" else text


def wording(act: Act, rng: random.Random, korean: bool, topic: str = "") -> str:
    """A whole sentence with that act."""
    whole = [line for line in templates(act) if line[-1] in ".!?" and bool(re.search("[가-힣]", line)) == korean]
    same_language = bool(re.search("[가-힣]", topic)) == korean
    return fill(rng.choice(whole), rng, topic=topic if same_language and topic else "그 부분" if korean else "that")
