"""Cuts a sentence into clauses, and rewrites each so that it can be checked alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from groundwatch_scorers.answer.acts import Act, guess_act
from groundwatch_scorers.score import Span

_SUBJECT = r"(?:the|an?|it|they|you|we|i|he|she|there|this|these|each|every|all|your|our|its|their|no)\b"
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|can|cannot|will|must|may|should|need|get|do|does|\w+n't|\w+'(?:ll|re|s)"
    r"|(?:cost|take|require|last|get|receive|cover|include|allow|say|expire|need|run|start|pay|set|give|list"
    r"|state)s?)\b",
    re.IGNORECASE,
)
_ENGLISH_JOINT = re.compile(r"; (?:and |but |however, )?|,? (?P<word>and|but|while|whereas) ")
_KOREAN_JOINT = re.compile(
    r"(?:(?<=[가-힣])(?:며|으나|는 반면에?)|(?<=[있없하되이않았었였겠했됐렵많같받오나주리르])(?<!페이)지만"
    r"|(?:[이되있없]|야 하)고|(?<=[가-힣])(?<![다라])고(?=,)|(?<=[가-힣][는은인])데(?=,))"
    r"(?P<gap>,? )(?!있|싶|나서|계[시신십]|해서)"
)
_NOUN_IN_GO = re.compile(r"(?:^| )(?:[신보참재창광최사출입경공원잔예권금선충중]|그리|냉장)고$")
_LOOSE_JOINT = re.compile(
    r"(?P<korean>(?<=[는은한인]데)|(?<=[어아라해]서)|(?<=[으이되하]니)|(?<=므로)),? "
    r"|[,:] (?:(?:so|but|and|though|although|however|as|since|because),? )?| (?:-+|but|so) "
)
_ITEM = r"[\w$%'-]+(?: [\w$%'-]+){0,2}"
_LIST = re.compile(
    r"(?P<head>.{8,200}?\b(?:includes?|covers?|requires?|offers?|provides?|supports?|accepts?|comes with) )"
    rf"(?P<items>(?:{_ITEM}, ){{1,6}}{_ITEM},? and {_ITEM})\.?"
)
_TOPIC = re.compile(r"(?:\S+ ){0,7}?\S+(?:(?<![하되있없않쓰넘받가오나])는|(?<![않받남넘같많적높낮좋])은|면|경우|때),? ")

_OPENERS = re.compile(
    r"(?:(?:yes|no|nope|sorry|sure|incidentally|well|okay|of course|not quite|actually|unfortunately|good news"
    r"|however|additionally|also|"
    r"therefore|thus|so|overall|finally|furthermore|moreover|in addition|in summary|in conclusion|in short|that said|"
    r"by the way|for reference|fyi|note|on the other hand|(?:as a )?side note)(?:[,:!.]| -) "
    r"|(?:and|but|while|whereas|although|though) "
    r"|(?:based on|according to|as (?:\w+ ){1,2}in|per|from|in) (?:the |our |your )?(?:\w+ ){0,4}?"
    r"(?:passages?|documents?|sources?|context|information|polic(?:y|ies)|handbook|guide|faq|excerpts?|text)\b"
    r"(?: (?:provided|given|above)| (?:\d+|and|, \d+)){0,5}, "
    r"|according to ?, "
    r"|(?:the |one |another )?(?:\w+ ){0,3}?(?:passages?|documents?|sources?|policy|handbook|guide|faq"
    r"|page)(?: \d+)?(?: and \d+)? (?:also )?"
    r"(?:(?:states?|says?)(?: that)?|(?:mentions?|notes?|explains?|suggests?|indicates?|confirms?|adds?"
    r"|highlights?) that),? "
    r"|(?:it(?: is|'s) (?:also )?(?:important to note|worth noting|mentioned|stated)|(?:please |just )?(?:note"
    r"|keep in mind)|"
    r"it (?:appears|seems)|we can conclude) that "
    r"|(?:네|예|아니요|아니오|아뇨|참고로|다만|하지만|그러나|또한|그리고|따라서|즉|단|반면|한편|아쉽게도|아쉽지만"
    r"|안타깝게도|안타깝지만|죄송하지만|덧붙여|추가로)[,!]? "
    r"|(?:\S+ ){0,3}?\S*(?:에 따르면|에 의하면|[을를] 보면),? )+",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    r"(?:(?:\S+ ){0,3}?(?:\S+(?:에는|에서는|에선)"
    r"|\S*(?:문서|자료|규정|지침|공지|안내문?|매뉴얼|가이드|메일|위키|FAQ)[은는]) )?"
    r"(?P<said>.+?)(?P<ending>다|이?라)고 "
    r"(?:되어|돼|나와|적혀|적고|안내|명시|규정|기재|설명|하|합니|해요)[가-힣 ]{0,12}\W*"
)
_CONNECTIVE = re.compile(r"(?<=[가-힣])(?:으며|며|지만|으나|고|는 반면에?|[는은]데)$|(?<=[가-힣])인데$")
_RIEUL, _BIEUP = 8, 17
_SURE = 0.7


@dataclass(frozen=True)
class Piece:
    span: Span
    """In the sentence."""
    statement: str


def split_clauses(sentence: str) -> list[Piece]:
    if listed := _list_items(sentence):
        return listed
    pieces: list[Piece] = []
    topic = ""
    for start, end in _independent_clauses(sentence):
        for span in _by_act(sentence, start, end):
            text = sentence[span[0] : span[1]]
            statement = plain_statement(text, unfinished=span[1] < len(sentence))
            own = _TOPIC.match(statement)
            pieces.append(Piece(span, statement if own else topic + statement))
            if own:
                topic = own[0] if guess_act(text).act is Act.CLAIM else ""
    return pieces


def plain_statement(text: str, unfinished: bool = False) -> str:
    """Without connectives and "according to the policy": neither is part of what is claimed."""
    opener = _OPENERS.match(text)
    if opener and opener.end() < len(text):
        text = text[opener.end() :]
    if len(text) < 300 and (reported := _REPORTED.fullmatch(text)):
        return reported["said"] + ("다" if reported["ending"] == "다" else "이다")
    connective = _CONNECTIVE.search(text) if unfinished else None
    return _finished(text[: connective.start()] + "이" * (connective[0] == "인데")) if connective else text


def _finished(stem: str) -> str:
    """A Korean verb stem in its polite form: 하 becomes 합니다, and 있 becomes 있습니다."""
    final = (ord(stem[-1]) - ord("가")) % 28
    if final in (0, _RIEUL):
        return stem[:-1] + chr(ord(stem[-1]) - final + _BIEUP) + "니다."
    return stem + "습니다."


def _independent_clauses(sentence: str) -> Iterator[Span]:
    start = 0
    for end, resume in sorted(_joints(sentence)):
        left, right = sentence[start:end], sentence[resume : resume + 200]
        shortest = 3 if left[-1:].isascii() else 2
        if min(len(left.split()), len(right.split())) >= shortest and not _is_open(left):
            yield start, end
            start = resume
    yield start, len(sentence)


def _is_open(text: str) -> bool:
    """Whether it ends inside brackets or a quotation."""
    return text.count("(") > text.count(")") or text.count('"') % 2 == 1


def _joints(sentence: str) -> Iterator[Span]:
    """Where one clause ends and the next begins."""
    for match in _KOREAN_JOINT.finditer(sentence):
        if not _NOUN_IN_GO.search(sentence[max(0, match.start() - 4) : match.start("gap")]):
            yield match.span("gap")
    for match in _ENGLISH_JOINT.finditer(sentence):
        left = _OPENERS.sub("", sentence[max(0, match.start() - 200) : match.start()], count=1)
        right = " ".join(sentence[match.end() : match.end() + 100].split()[:7])
        has_subject = re.match(_SUBJECT, right, re.IGNORECASE) or (match[0][0] in ",;" and not _VERB.match(right))
        if not (has_subject and _VERB.search(left) and _VERB.search(right.partition(",")[0])):
            continue
        in_list_or_condition = "," in left or re.search(
            r"\b(?:if|when|unless|that|between|both|once|whether)\b", left, re.I
        )
        if (
            match[0][0] == ";"
            or (match[0][0] == "," and match["word"] != "and")
            or (match["word"] == "and" and not in_list_or_condition)
        ):
            yield match.span()


def _by_act(sentence: str, start: int, end: int) -> list[Span]:
    """A looser joint cuts only between a claim and something else: "I can't find it, but it is usually 30 days"."""
    whole = sentence[start:end]
    opener = _OPENERS.match(whole)
    best, spans = _SURE, [(start, end)]
    for joint in list(_LOOSE_JOINT.finditer(whole, opener.end() if opener else 0))[:6]:
        left, right = whole[: joint.start()], whole[joint.end() :]
        if min(len(left.split()), len(right.split())) < 2 or _is_open(left):
            continue
        first, second = guess_act(left), guess_act(right)
        if (first.act is Act.CLAIM) == (second.act is Act.CLAIM):
            continue
        stated, other = (left, second) if first.act is Act.CLAIM else (right, first)
        # What stands beside a bare comma is often a phrase ("For more details, ..."), which claims nothing.
        if (
            joint[0] == ", "
            and joint["korean"] is None
            and not (_VERB.search(stated) and stated is right and other.act is not Act.REFERRAL)
        ):
            continue
        sureness = min(1 - other.claim_probability, max(first.claim_probability, second.claim_probability))
        if sureness > best and len(stated.split()) > 2 and not re.match(r"(?:if|for|to|when) ", left, re.IGNORECASE):
            best, spans = sureness, [(start, start + joint.start()), (start + joint.end(), end)]
    return spans


def _list_items(sentence: str) -> list[Piece]:
    """ "The plan covers A, B and C" is three claims, unless it is a denial."""
    match = _LIST.fullmatch(sentence) if len(sentence) < 400 else None
    if not match or re.search(r"n't\b|\b(?:not|no|never|only)\b", match["head"]):
        return []
    head = plain_statement(match["head"])
    items = list(re.finditer(r"(?:^|, and |, | and )((?:(?! and )[^,])+)", match["items"]))
    if guess_act(sentence).act is not Act.CLAIM:
        return []
    at = match.start("items")
    return [Piece((at + item.start(1) if n else 0, at + item.end(1)), head + item[1]) for n, item in enumerate(items)]
