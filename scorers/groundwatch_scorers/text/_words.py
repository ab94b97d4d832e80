"""Words and their stems. Give these functions normalised text."""

import re
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer

from groundwatch_scorers.score import Span

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[가-힣]+|[^\W\d_가-힣]+(?:'[a-z]{1,2}\b)?")
_HANGUL = re.compile(r"[가-힣]")
_LATIN = re.compile(r"[A-Za-z]")
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?! (?:later|more|less|fewer|earlier|longer) than)|never|none|neither|nor|cannot|without"
    r"|nothing|nobody|unable|ineligible|prohibited|forbidden)\b|n't\b"
    r"|않|없|아니|아닙|아닌|아님|불가(?!피)|금지|제외|못[하한합해했함 ]"
    r"|(?<![가-힣])안 ?[되돼됩된됨]|지 ?마[세십]|지 말",
    re.IGNORECASE,
)

_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an the and or but if so as of to in on at by for from with into onto about than then that this these those
        there here it its it's is are was were be been being am do does did have has had having will would can could
        may might shall should i you he she we they me him her us them my your his our their you'll you're you've i'm
        we'll they're that's there's what which who whom whose when where why how also too very just such some any each
        other both while up out not no s etc please
        그 이 저 것 수 등 및 또는 또한 또 그리고 하지만 그러나 다만 단 때 경우 중 시 더 좀 잘 거 건 게 후 전
        위 대 관 있 없 않 하 되 합니다 됩니다 입니다 한다 된다 이다 해요 돼요 하는 되는 할 될 한 된 해 해야
        하여야 주세요 은 는 가 을 를 의 에 에서 로 으로 와 과 도 만 까지 부터 대한 대해 위해 위한 따라 따르면
        통해 어떻게 무엇 뭐 언제 어디 누가 얼마 얼마나 몇""",
    )
)
_KOREAN_ENDING = re.compile(
    r"(?:(?:하|되|시키|드리|받|이)?(?:시|셔|셨|었|았|였|겠)*"
    r"(?:습니다|습니까|십시오|어야|아야|여야|으면|으며|지만|는데|는지|거나|도록|어서|아서|나요|어요|아요|세요|다고|다는|는다"
    r"|려면|면서|므로|으실|으시면|면|며|고|다|야|는|지|기|게|여|실|요)"
    r"|합니다|합니까|됩니다|입니다|입니까|드립니다|한다|된다|했다|됐다|했습니다|했어요|해요|돼요|예요|이에요|인가요|인데|해야|돼야"
    r"|해서|해도|해|한|할|함|된|될|됨|되어|돼"
    r"|들?(?:에서|에게|한테|으로|로|까지|부터|보다|마다|처럼|이나|이라|에|와|과|만|께)*(?:은|는|이|가|을|를|의|도|서|써)?)$"
)
_SHORT_KOREAN_ENDING = re.compile(
    r"(?<=^.)(?:[은는을를에]|에[는서도]|으로|까지|부터|습니다|입니다|으[면며]|어요|아요|[어아]야|나요|는다|다|지만)$"
)


class Word(NamedTuple):
    text: str
    span: Span
    stem: str
    content: bool
    """False for articles, pronouns, auxiliaries and the like."""


def words(text: str) -> list[Word]:
    return [Word(match[0], match.span(), *_stem(match[0])) for match in _WORD.finditer(text)]


def stems(text: str) -> set[str]:
    """Of the content words."""
    return {stem for stem, content in map(_stem, _WORD.findall(text)) if content}


def is_korean(text: str) -> bool:
    """Korean sentences borrow English terms freely, and a syllable holds about three letters."""
    hangul = len(_HANGUL.findall(text))
    return hangul > 0 and hangul * 5 >= len(_LATIN.findall(text))


def negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


@lru_cache(50_000)
def _stem(word: str) -> tuple[str, bool]:
    word = word[:40].lower()
    if word[0].isdigit():
        return word.replace(",", ""), True
    if _HANGUL.match(word):
        # Searching from the third syllable keeps two-syllable nouns whole: 휴가 is not 휴 + 가.
        ending = _SHORT_KOREAN_ENDING.search(word) or _KOREAN_ENDING.search(word, 2)
        stem = word[: ending.start()] if ending else word
        return stem, word not in _FUNCTION_WORDS and stem not in _FUNCTION_WORDS
    # A stemmer holds state, so threads can't share one.
    return snowballstemmer.stemmer("english").stemWord(word), word not in _FUNCTION_WORDS
