"""One question, while it is being answered."""

import functools
import json
import logging
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from groundwatch import shapes
from groundwatch._values import AnswerStatus
from groundwatch.wire import TRACE_ATTRIBUTE

if TYPE_CHECKING:
    from opentelemetry.trace import Span

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("groundwatch")

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_STATUSES = frozenset(status.value for status in AnswerStatus)


@functools.lru_cache(maxsize=64)
def warn_once(message: str) -> None:
    log.warning(message)


def harmless(function: Callable[P, T]) -> Callable[P, T | None]:
    """Monitoring must never fail a chat. The log names the error's type alone, as its message may quote a user."""

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            warn_once(f"groundwatch ignored a call of {function.__name__}(): it raised {type(error).__name__}")
            return None

    return guarded


class Recording:
    """Use it in `with` or `async with`, or call `end`. Its span is never the current one, so it may cross a `yield`."""

    def __init__(self, span: "Span | None" = None, fields: dict[str, Any] | None = None) -> None:
        self._span = span
        self._fields = fields or {}
        self._context_is_whole = True
        self._trace_id = span.get_span_context().trace_id if span else 0

    @property
    def id(self) -> str:
        """The trace id in hex, as in `/api/traces/{id}`."""
        return f"{self._trace_id:032x}"

    @harmless
    def context(self, passages: Iterable[Any]) -> None:
        """What the model was given, in order: strings, dicts or documents. A second call adds to the first."""
        if passages is None:
            return
        # If a passage can't be read, the rest must not pass for the whole context.
        was_whole, self._context_is_whole = self._context_is_whole, False
        self._fields.setdefault("context", []).extend(map(shapes.passage, shapes.several(passages)))
        self._context_is_whole = was_whole

    @harmless
    def answer(
        self,
        text: Any,
        citations: Iterable[Any] | None = None,
        status: AnswerStatus | str | None = None,
        *,
        missing_information: str | None = None,
        suggested_next_step: str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
    ) -> None:
        """The whole answer, as the user saw it. Markers in the text, such as `[1]`, need no `citations`."""
        if text is None:
            return
        if (said := shapes.answer(text)) is None:
            warn_once(f"groundwatch found no text in the {type(text).__name__} given to answer(); pass a string")
            return
        status = None if status is None else str(shapes.plain(status)).lower()
        if status is not None and status not in _STATUSES:
            warn_once(f"groundwatch infers the status, because it was none of {', '.join(AnswerStatus)}")
            status = None
        self._fields.update(
            answer=said,
            citations=[shapes.citation(item) for item in shapes.several(citations)],
            answer_status=status,
            missing_information=missing_information and str(missing_information),
            suggested_next_step=suggested_next_step and str(suggested_next_step),
        )
        for name, count in (("input_tokens", input_tokens), ("output_tokens", output_tokens)):
            if count is not None:
                self._fields[name] = int(count)

    @harmless
    def end(self, error: BaseException | None = None) -> None:
        """Queues the trace and returns at once. Without an answer it is counted as failed or incomplete."""
        span, self._span = self._span, None
        if span is None:
            return
        if not self._context_is_whole:
            self._fields.pop("context", None)
        # A stream cut inside an emoji leaves half a surrogate pair, which protobuf would refuse.
        span.set_attribute(TRACE_ATTRIBUTE, _encode(self._fields).encode(errors="replace").decode())
        # A closed generator or a cancelled task is not an Exception: the user left, and nothing failed.
        if isinstance(error, Exception) and "answer" not in self._fields:
            from opentelemetry.trace import StatusCode

            span.set_status(StatusCode.ERROR, type(error).__name__)
        span.end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.end(error)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.end(error)
