"""What a clause does: state something, decline, ask back, and so on.

Two linear models: one over hashed n-grams, and one over the reranker's inner states for when the first is unsure.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from groundwatch_scorers.models import Reranker

WEIGHTS = Path(__file__).with_name("acts.npz")
BUCKETS = 2**16
SURE = 0.98
_SURE_OF_SHORT = 0.995
_SHORT_CHARACTERS = 70
_WORDING_SHARE = 0.3
_MAX_CHARACTERS = 400
_MAX_TOKENS = 64


class Act(StrEnum):
    CLAIM = "claim"
    REFUSAL = "refusal"
    REFERRAL = "referral"
    """Sends the user to somebody else."""
    ASKING_BACK = "asking_back"
    DISCLOSURE = "disclosure"
    """Says that the sources disagree."""
    COURTESY = "courtesy"
    """Greetings, lead-ins, closers, offers and disclaimers."""


# "I can't find it, so ask HR" is a refusal first and a referral second.
_PRECEDENCE = np.array([{Act.REFUSAL: 2, Act.DISCLOSURE: 3}.get(act, 1) for act in Act])

# Word classes let a wording that was never seen share the weight of its synonyms.
_CLASSES = {
    name: re.compile(pattern)
    for name, pattern in {
        "source": r"\b(?:passages?|doc(?:ument)?s?|documentation|context|excerpts?|sources?|materials?|knowledge base|"
        r"snippets?|articles?|text|sections?|pages?|handbook|manual|polic(?:y|ies)|guide(?:line)?s?|faqs?|results)\b"
        r"|문서|자료|규정|지침|문맥|매뉴얼|약관|안내문|검색|본문|지문|조항|가이드|출처",
        "given": r"\b(?:provided|given|retrieved|available|supplied|shared|here|on hand|at hand)\b|제공된|주어진"
        r"|검색된|가진|가지고|갖고|보유",
        "knowledge": r"\b(?:information|info|details?|answer|data|specifics|guidance|figure|anything|idea)\b|정보"
        r"|내용|답변|언급|근거|설명|답을",
        "telling": r"\b(?:sa(?:y|ys|id)|mention\w*|specif(?:y|ies|ied)|state[sd]?|address\w*|list(?:s|ed)?|tell"
        r"|describ\w+|"
        r"discuss\w*|indicat\w+|explain\w*|spell\w*|silent)\b|나와|나오지|적혀|명시|기재|다루|다뤄|담겨|담고|말씀드리"
        r"|알려 ?드리|안내",
        "finding": r"\b(?:find|found|see|seeing|locate|know|confirm|determine|verify|sure|aware)\b|찾|확인|보이지"
        r"|모르|알 수|파악|판단",
        "not": r"n't\b|\b(?:not|no|none|nothing|neither|cannot|unable|lacks?|without|silent|beyond|outside)\b|없|않"
        r"|못|어렵|어려|모르|불가|힘들|곤란|벗어",
        "me": r"\b(?:i|me|my)\b|제가|저는|저로서|제 |저에게|제게|드리기|드릴|드리지",
        "sorry": r"\b(?:sorry|unfortunately|apolog\w+|afraid|regret\w*)\b|죄송|아쉽|안타깝|미안|유감",
        "contact": r"\b(?:contact\w*|reach\w* out|ask\w*|check\w* with|consult\w*|confirm with|talk to|speak|touch)\b"
        r"|문의|연락|물어|여쭤|상담|상의",
        "differ": r"\b(?:disagree\w*|conflict\w*|contradict\w*|inconsisten\w+|discrepanc\w+|differ\w*|match|odds)\b"
        r"|서로|다르|달라|다릅|상충|엇갈|충돌|불일치|상이|모순|일치하지",
        "number": r"\d",
        "question": r"\?",
        "exclamation": r"^[^,]{0,30}!",
    }.items()
}


@dataclass(frozen=True)
class Guess:
    act: Act
    claim_probability: float


def guess_act(text: str, claim_odds: float = 1, reranker: Reranker | None = None) -> Guess:
    """`claim_odds` multiplies the odds of a claim, for what the words don't show: a citation, or a place in a list.

    With the reranker, doubtful wording is also read for its meaning, which costs a few milliseconds.
    """
    model = _model()
    buckets, values = features(text)
    logits = values @ model["weights"][buckets] + model["bias"]
    probabilities = _softmax(logits, claim_odds)
    if reranker and probabilities.max() < (SURE if len(text) > _SHORT_CHARACTERS else _SURE_OF_SHORT):
        heard = meaning(text, reranker) @ model["probe"] + model["probe_bias"]
        probabilities = _softmax(_WORDING_SHARE * logits + (1 - _WORDING_SHARE) * heard, claim_odds)
    # The other acts are near one another, so together they stand against a claim.
    best = 0 if probabilities[0] >= 0.5 else 1 + int((probabilities * _PRECEDENCE)[1:].argmax())
    return Guess(list(Act)[best], float(probabilities[0]))


def meaning(text: str, reranker: Reranker) -> NDArray[np.float32]:
    reading = reranker.read("", text, _MAX_TOKENS)
    return np.asarray(reading.tokens[reading.start :].mean(axis=0, dtype=np.float32))


def _softmax(logits: NDArray[np.float64], claim_odds: float) -> NDArray[np.float64]:
    odds = np.exp(logits - logits.max())
    odds[0] *= claim_odds
    return np.asarray(odds / odds.sum())


def features(text: str) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    if len(text) > _MAX_CHARACTERS:
        text = text[: _MAX_CHARACTERS // 2] + " " + text[-_MAX_CHARACTERS // 2 :]
    text = re.sub(r"\d[\d,.]*", "0", text.casefold()).strip(" .,;")
    words = re.findall(r"[\w']+|[?:!]", text)
    grams = {*words, *(f"{a} {b}" for a, b in pairwise(words))}
    grams.update(f"<{word[:5]}" for word in words if len(word) > 5)
    for run in re.findall(r"[가-힣]+", text.replace(" ", "")):
        grams.update(f"~{run[at : at + size]}" for size in (2, 3) for at in range(len(run) - size + 1))
    # English shows its act at the start of a clause and Korean at the end.
    edges = {f"^{' '.join(words[:size])}" for size in (1, 2, 3)} | {
        f"{text.replace(' ', '')[-size:]}$" for size in (2, 3, 5, 7)
    }
    classes = [name for name, pattern in _CLASSES.items() if pattern.search(text)]
    shapes = {f"={'+'.join(group)}" for size in (1, 2, 3) for group in combinations(classes, size)}
    shapes.add(f"=length {min(len(words), 24) // 3}")
    weighted = [
        (crc32(name.encode()) % BUCKETS, weight / max(len(group), 4) ** 0.5)
        for group, weight in ((grams, 1.0), (edges, 0.5), (shapes, 0.6))
        for name in sorted(group)
    ]
    return np.array([bucket for bucket, _ in weighted], np.intp), np.array([value for _, value in weighted])


@cache
def _model() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
