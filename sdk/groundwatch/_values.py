"""The values that every package passes around, and their JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self


class InvalidTrace(ValueError):
    """The message names the field and what it should hold."""


class AnswerStatus(StrEnum):
    ANSWERED = "answered"
    INSUFFICIENT_CONTEXT = "insufficient_context"
    CONFLICTING_SOURCES = "conflicting_sources"


@dataclass(frozen=True)
class Passage:
    id: str
    text: str
    label: str | None = None
    """What the prompt showed it as, such as "2" for `[2]`."""
    source_type: str | None = None
    updated_at: str | None = None
    authority_level: float | None = None
    version: str | None = None
    supersedes: tuple[str, ...] = ()
    status: str | None = None
    effective_from: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the retriever knew: title, URL, score."""

    @classmethod
    def from_dict(cls, data: object, position: int) -> Self:
        """A passage without an id takes its position, counted from 1."""
        if isinstance(data, str):
            return cls(str(position), data)
        if not isinstance(data, Mapping):
            raise InvalidTrace(f"passage {position} should be text or an object, not {_kind(data)}")
        text = _text(data, "text")
        if text is None:
            raise InvalidTrace(f'passage {position} has no "text"; its keys are {_keys(data)}')
        supersedes = data.get("supersedes") or ()
        return cls(
            id=_text(data, "id") or str(position),
            text=text,
            label=_text(data, "label"),
            source_type=_text(data, "source_type"),
            updated_at=_text(data, "updated_at"),
            authority_level=_number(data, "authority_level"),
            version=_text(data, "version"),
            supersedes=tuple(map(str, supersedes if isinstance(supersedes, list | tuple) else [supersedes])),
            status=_text(data, "status"),
            effective_from=_text(data, "effective_from"),
            metadata=_object(data, "metadata"),
        )


@dataclass(frozen=True)
class Citation:
    claim: str | None = None
    source_id: str | None = None
    chunk_id: str | None = None
    support_span: str | None = None

    @classmethod
    def from_dict(cls, data: object) -> Self:
        """A bare string or number is a source id."""
        if not isinstance(data, Mapping):
            data = {"source_id": data}
        return cls(*(_text(data, key) for key in ("claim", "source_id", "chunk_id", "support_span")))


@dataclass(frozen=True)
class Message:
    role: str
    content: str

    @classmethod
    def from_dict(cls, data: object) -> Self:
        if not isinstance(data, Mapping):
            raise InvalidTrace(f'"history" should hold objects with "role" and "content", not {_kind(data)}')
        return cls(_text(data, "role") or "user", _text(data, "content") or "")


@dataclass(frozen=True)
class Trace:
    """One question and its answer."""

    answer: str
    id: str = ""
    query: str = ""
    context: tuple[Passage, ...] | None = None
    """In the order that the model saw. None means not captured; empty means that retrieval found nothing."""
    citations: tuple[Citation, ...] = ()
    answer_status: AnswerStatus | None = None
    missing_information: str | None = None
    suggested_next_step: str | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    time: datetime | None = None
    service: str = "unknown_service"
    environment: str = "production"
    session_id: str | None = None
    user_id: str | None = None
    history: tuple[Message, ...] = ()
    """Earlier messages of the prompt. Those with the role `system` or `tool` can support a claim."""
    latency_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def sources(self) -> list[Passage]:
        """Whatever can support a claim: the context, then the system and tool messages."""
        told = [Passage(f"{m.role}:{n}", m.content) for n, m in enumerate(self.history) if m.role in ("system", "tool")]
        return [*(self.context or ()), *told]

    @classmethod
    def from_dict(cls, data: object) -> Self:
        """Unknown keys are ignored. Raises `InvalidTrace`."""
        if not isinstance(data, Mapping):
            raise InvalidTrace(f"a trace should be an object, not {_kind(data)}")
        answer = _text(data, "answer")
        if answer is None:
            raise InvalidTrace(f'"answer" is missing; the keys are {_keys(data)}')
        passages = tuple(Passage.from_dict(item, n) for n, item in enumerate(_list(data, "context"), 1))
        return cls(
            answer=answer,
            id=_text(data, "id") or "",
            query=_text(data, "query") or "",
            context=None if data.get("context") is None else passages,
            citations=tuple(map(Citation.from_dict, _list(data, "citations"))),
            answer_status=_status(data),
            missing_information=_text(data, "missing_information"),
            suggested_next_step=_text(data, "suggested_next_step"),
            config=_object(data, "config"),
            time=_time(data),
            service=_text(data, "service") or cls.service,
            environment=_text(data, "environment") or cls.environment,
            session_id=_text(data, "session_id"),
            user_id=_text(data, "user_id"),
            history=tuple(map(Message.from_dict, _list(data, "history"))),
            latency_ms=_number(data, "latency_ms"),
            input_tokens=_count(data, "input_tokens"),
            output_tokens=_count(data, "output_tokens"),
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values that `from_dict` reads back equal."""
        data = vars(self) | {
            "citations": [_filled(citation) for citation in self.citations],
            "history": [dict(vars(message)) for message in self.history],
            "config": dict(self.config),
            "time": self.time and self.time.isoformat().replace("+00:00", "Z"),
        }
        if self.context is None:
            del data["context"]
        else:
            data["context"] = [_filled(passage) for passage in self.context]
        return data


def _filled(value: Passage | Citation) -> dict[str, Any]:
    return {key: item for key, item in vars(value).items() if item not in (None, (), {})}


def _kind(value: object) -> str:
    return {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}.get(
        type(value), "a number"
    )


def _keys(data: Mapping[str, Any]) -> str:
    return ", ".join(map(str, list(data)[:20])) or "none"


def _text(data: Mapping[str, Any], key: str) -> str | None:
    value = data.get(key)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    raise InvalidTrace(f'"{key}" should be text, not {_kind(value)}')


def _number(data: Mapping[str, Any], key: str) -> float | None:
    value = data.get(key)
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InvalidTrace(f'"{key}" should be a number, not {_kind(value)}') from None
    if not abs(number) < 2**31:
        raise InvalidTrace(f'"{key}" should be a number below {2**31}')
    return int(number) if number.is_integer() else number


def _count(data: Mapping[str, Any], key: str) -> int | None:
    number = _number(data, key)
    return None if number is None else int(number)


def _list(data: Mapping[str, Any], key: str) -> list[Any] | tuple[Any, ...]:
    value = data.get(key)
    if value is None:
        return ()
    if not isinstance(value, list | tuple):
        raise InvalidTrace(f'"{key}" should be a list, not {_kind(value)}')
    return value


def _object(data: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = data.get(key) or {}
    if not isinstance(value, Mapping):
        raise InvalidTrace(f'"{key}" should be an object, not {_kind(value)}')
    return value


def _status(data: Mapping[str, Any]) -> AnswerStatus | None:
    value = _text(data, "answer_status")
    try:
        return AnswerStatus(value.strip().lower()) if value else None
    except ValueError:
        raise InvalidTrace(f'"answer_status" should be one of {", ".join(AnswerStatus)}') from None


def _time(data: Mapping[str, Any]) -> datetime | None:
    value = _text(data, "time")
    if not value:
        return None
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        raise InvalidTrace('"time" should be ISO 8601, such as 2027-01-02T09:00:00Z') from None
    if time.year <= 1970:  # What Go, .NET and Java write for a time that was never set.
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
