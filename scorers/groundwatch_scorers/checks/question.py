"""What was asked, part by part."""

import re
from collections.abc import Sequence

from groundwatch import Message
from groundwatch_scorers.text import Word, normalise, sentences, stems, words

MAX_PARTS = 4
_MAX_CHARACTERS = 400

_ENGLISH_START = r"(?:wh(?:at|o|en|ere|ich|y)|how|is|are|do|does|did|can|could|will|should|must|by when)\b"
_KOREAN_WH = r"얼마|언제|누가|누구|어디|며칠|몇|뭐|무엇|무슨|어떻게|어떤|어느|왜"
_JOINT = re.compile(
    rf"[,;]? and (?:also )?(?={_ENGLISH_START})|(?:(?<=[가-힣][고며])|(?<=는지))(?:, | (?=.*(?:{_KOREAN_WH})))",
    re.IGNORECASE,
)
_ASKS = re.compile(rf"\?|{_KOREAN_WH}|궁금|알려|[나까가]요|^(?:{_ENGLISH_START}|tell|explain|list)", re.IGNORECASE)
_AMOUNT = re.compile(
    r"\bhow (?:much|many|long|often|soon|far|big|early|late|old|quickly)|\bwhen\b|what time|deadline|limit|\bfee"
    r"|\bcost|price"
    r"|얼마|언제|며칠|몇|기한|기간|한도|금액|요금|비용",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:how (?:do|to|can|should)|what (?:do|should|are)|summar|explain|tell me|steps|rules|overview|walk me)"
    r"|어떻게|방법|절차|정리|요약|알려|설명|규정|규칙",
    re.IGNORECASE,
)
_COORDINATED = re.compile(r" and |[가-힣](?:랑|이랑|와|과|하고) | 및 ")
# Words that frame a question or a refusal, and say nothing of its subject.
_FRAME = stems(
    """handbook manual guide faq article page record much many long often soon get need know want tell say mention
    cover specify state list provide give given find see answer question information detail document passage
    source context policy excerpt section material available specific exact clear whether anything nothing unable
    sorry unfortunately afraid help based regarding don't doesn't can't couldn't isn't aren't cannot what's
    contain include address retrieved enough ok okay
    핸드북 매뉴얼 약관 지침 도움말 궁금합니다 궁금해요 알려 알려줘 알려주세요 되나요 있나요 하나요 있어요 돼요
    가능 가능한가요 며칠 며칠인가요 얼마인가요 얼마예요 언제까지 언제인가요 누구 뭔가요 뭐예요 뭐가 어떤 어느 무슨
    혹시 제가 저는 문서 자료 규정 정보 내용 안내 답변 확인 관련 해당 제공된 주어진 검색 명시 언급 나와 적혀
    따로 찾을 찾지 없습니다 없어요 없어 않습니다 않아서 않아요 않네요 어렵습니다 어려워요 못했습니다 드릴 드리기
    말씀 죄송합니다 대해서는 관한 여부 정확한 구체적인 부분 질문"""
)


def standalone(query: str, history: Sequence[Message]) -> str:
    """A follow-up such as "And for managers?" is read after the question before it."""
    query = " ".join(normalise(query).split())
    if len(query) > _MAX_CHARACTERS:
        query = f"{query[: _MAX_CHARACTERS // 2]} {query[-_MAX_CHARACTERS // 2 :]}"
    earlier = [normalise(message.content[:200]) for message in history if message.role == "user"]
    earlier = [text for text in earlier if text.strip() != query]
    return f"{earlier[-1]} {query}" if query and earlier and len(subject_words(query)) <= 2 else query


def parts(question: str) -> list[str]:
    """What is said before the first question is background, and stays with it."""
    found: list[str] = []
    background = ""
    for start, end in sentences(question):
        for piece in _pieces(question[start:end]):
            if _ASKS.search(piece) and subject_words(piece):
                found.append(background + piece)
                background = ""
            else:
                background += piece + " "
    return found if 1 < len(found) <= MAX_PARTS else [question]


def _pieces(sentence: str) -> list[str]:
    for joint in _JOINT.finditer(sentence):
        left, right = sentence[: joint.start()], sentence[joint.end() :]
        if _ASKS.search(left) and _ASKS.search(right):
            return [left + "?", *_pieces(right)]
    return [sentence]


def subject_words(text: str) -> list[Word]:
    """The words that say what a question or a refusal is about, each once."""
    chosen = (word for word in words(text) if word.content and word.stem not in _FRAME and not word.stem[0].isdigit())
    return list({word.stem: word for word in chosen}.values())


def asks_amount(question: str) -> bool:
    return bool(_AMOUNT.search(question))


def is_open(question: str) -> bool:
    """Whether it invites several statements, as "How do I ...?" does."""
    return bool(_OPEN.search(question))


def is_coordinated(question: str) -> bool:
    return bool(_COORDINATED.search(question))
