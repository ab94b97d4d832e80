"""The words of a notification. None holds a question, an answer or a passage."""

from collections.abc import Sequence
from urllib.parse import quote

from pydantic import BaseModel, computed_field

from groundwatch_scorers.score import Cause
from groundwatch_server.regression.values import Kind, Regression, Resolution, State

_CAUSES = {Cause.RETRIEVAL: "retrieval", Cause.GENERATION: "generation", Cause.CITATION: "citation formatting"}
_ENDINGS = {
    Resolution.ROLLED_BACK: "The change was rolled back.",
    Resolution.RECOVERED: "The rates are back to normal.",
    Resolution.ACCEPTED: "An operator accepted the new rates.",
}
_MAX_CHANGE_CHARS = {"title": 100, "body": 1000}
_INERT = str.maketrans({"<": "‹", ">": "›", "@": "＠", "[": "［", "]": "］"})


class Notification(BaseModel):
    """A plain webhook gets this as JSON."""

    subject: str
    """The same for an alert and its end."""
    state: State
    title: str
    message: str
    regressions: Sequence[Regression] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """What Slack-compatible webhooks show."""
        return f"{self.title}\n{self.message}"


def plain(text: str, max_chars: int = 200) -> str:
    """A name that the chatbot chose, on one line, and unable to make a mention, a link or an escape code."""
    line = "".join(filter(str.isprintable, " ".join(text.split()))).translate(_INERT)
    return line if len(line) <= max_chars else line[: max_chars - 1] + "…"


def series_name(service: str, environment: str) -> str:
    return f"{plain(service)} ({plain(environment)})"


def about_regression(checks: Sequence[Regression], state: State, base_url: str) -> Notification:
    """One notification for all the checks of an incident."""
    first = checks[0]
    occasion = {
        Kind.VARIANT: f"after {plain(first.change, _MAX_CHANGE_CHARS['title'])}",
        Kind.UNDECLARED: "with no declared change",
        Kind.DECAY: "slowly over the last weeks",
    }[first.kind]
    title = f"{series_name(first.service, first.environment)}: {first.label.lower()} rose {occasion}"
    details = f"Details: {base_url}/regressions/{first.id}"
    if state is State.RESOLVED and first.resolution:
        title, lines = f"Resolved: {title}", [_ENDINGS[first.resolution], details]
    else:
        undo = "roll the change back, or " if first.kind is Kind.VARIANT else ""
        lines = [
            *(f"{item.label} ({item.check}): from {item.before} to {item.after}" for item in checks),
            f"Changed: {plain(first.change, _MAX_CHANGE_CHARS['body'])}",
            f"Began: {'' if first.kind is Kind.VARIANT else 'about '}{first.began_at:%Y-%m-%d %H:%M} UTC"
            f" (variant {first.variant})",
            f"What broke: {_CAUSES[first.cause]}",
            f"Try: {undo}{first.advice}.",
            details,
            *(f"Failing trace: {base_url}/traces/{quote(id, safe='')}" for id in first.examples[:3]),
            "Rates are shares of answers, as flagged by the judge, with 95% intervals.",
        ]
    return Notification(subject=first.incident, state=state, title=title, message="\n".join(lines), regressions=checks)
