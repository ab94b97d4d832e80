"""Three configs of the demo chatbot, seen through the server's public API and its webhook alone."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any, TypeVar

import httpx
from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

import groundwatch
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers.score import Score
from groundwatch_server.demo import bot, traffic
from groundwatch_server.demo.generator import is_korean
from groundwatch_server.demo.webhook import Webhook
from groundwatch_server.notify.messages import Notification
from groundwatch_server.rates import SIGNALS, count, signal_label
from groundwatch_server.regression.values import Regression, Standing
from groundwatch_server.terminal import escaped, progress_bar, safe, table, trace_view

SERVICE = "handbook-bot"

_T = TypeVar("_T")
_Scored = list[tuple[Trace, Score]]
_PATIENCE_SECONDS = 120
_AHEAD_OF_THE_JUDGE = 20


class StoryFailed(Exception):
    pass


@dataclass(frozen=True)
class Act:
    name: str
    top_k: int
    questions: int
    line: str


GOOD = Act("Good config", 3, 100, "The retriever hands the model its best 3 passages.")
HARMLESS = Act("Harmless change", 4, 60, "Somebody raises top_k from 3 to 4.")
BAD = Act("Bad change", 1, 60, "Somebody cuts top_k from 4 to 1, to save tokens.")


class Story:
    def __init__(self, url: str, webhook: Webhook, console: Console) -> None:
        self._url, self._webhook, self._console = url, webhook, console
        self._api = httpx.Client(base_url=url, timeout=60, trust_env=False)
        self._questions = traffic.questions(seed=1)

    def tell(self) -> Regression:
        """Raises `StoryFailed` unless the bad change raises an alert, and nothing before it does."""
        _wait_for("the server to be ready", self._server_is_ready)
        groundwatch.init(service=SERVICE, endpoint=self._url)

        good = self._play(1, GOOD)
        harmless = self._play(2, HARMLESS)
        _wait_for("the monitor to test them", lambda: self._monitor_has_seen(harmless[-1][0]))
        if early := self._regressions():
            raise StoryFailed(f"an alert came before the bad change ({early[0].change})")
        self._console.print(Text("   ✓ No alert.\n", "green"))
        bad = self._play(3, BAD)
        alert = _wait_for(
            "the alert", lambda: next((sent for sent in self._webhook.received if sent.regressions), None)
        )
        regression = alert.regressions[0]
        self._console.print(Text(f"   ! Alert after {regression.answers_to_fire} answers.\n", "bold red"))

        self._console.print(_rates({GOOD: good, HARMLESS: harmless, BAD: bad}), "")
        self._console.print(_alert(alert), "")
        for language, korean in (("English", False), ("Korean", True)):
            if found := _clearest_failure([pair for pair in bad if is_korean(pair[0].query) == korean]):
                self._console.print(trace_view(*found, heading=f"A failing answer in {language}"), "")
        return regression

    def _play(self, number: int, act: Act) -> _Scored:
        self._console.print(Text.assemble((f"{number}. {act.name}. ", "bold"), act.line))
        waiting: deque[str] = deque()
        scored: _Scored = []
        with progress_bar("   Judging", act.questions) as advance:
            while len(scored) < act.questions:
                # Users keep just ahead of the judge, so that the traffic is spread over time as real traffic is.
                more = min(_AHEAD_OF_THE_JUDGE - len(waiting), act.questions - len(scored) - len(waiting))
                waiting.extend(bot.answer(text, act.top_k, user)["id"] for text, user in islice(self._questions, more))
                if not groundwatch.flush():
                    raise StoryFailed("the server did not take the traces")
                scored.append(self._scored(waiting.popleft()))
                advance()
        failing = sum(bool(score.failures) for _, score in scored)
        self._console.print(f"   {len(scored)} answers judged, {failing} flagged." + "\n" * (act is GOOD))
        return scored

    def _scored(self, trace_id: str) -> tuple[Trace, Score]:
        def fetch() -> Any:
            found = self._get(f"/api/traces/{trace_id}")
            return found and found["score"] and found

        found = _wait_for("a score", fetch)
        return Trace.from_dict(found["trace"]), Score.model_validate(found["score"])

    def _server_is_ready(self) -> bool:
        try:
            return self._api.get("/readyz").is_success
        except httpx.ConnectError:
            return False

    def _monitor_has_seen(self, trace: Trace) -> bool:
        standings = [Standing.model_validate(item) for item in self._get("/api/variants") or []]
        return any(
            trace.time and standing.last_seen >= trace.time - timedelta(milliseconds=1) for standing in standings
        )

    def _regressions(self) -> list[Regression]:
        return [Regression.model_validate(item) for item in self._get("/api/regressions") or []]

    def _get(self, path: str) -> Any:
        try:
            response = self._api.get(path)
        except httpx.TransportError:
            raise StoryFailed("the server stopped before the story's end") from None
        return response.json() if response.is_success else None


def _wait_for(what: str, condition: Callable[[], _T | None]) -> _T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise StoryFailed(f"waited {_PATIENCE_SECONDS} seconds for {what}")
        time.sleep(0.2)
    return value


def _rates(acts: dict[Act, _Scored]) -> Table:
    rows = table("Share of answers flagged by the judge", "", *(f"{act.name}\ntop_k = {act.top_k}" for act in acts))
    counts = [count(score for _, score in scored) for scored in acts.values()]
    for signal in SIGNALS:
        shares = [by_signal[signal].answer_share for by_signal in counts]
        rose = [share.low is not None and shares[0].high is not None and share.low > shares[0].high for share in shares]
        cells = [
            Text("no data" if share.value is None else f"{'▲ ' * up}{share.value:.1%}", "bold red" if up else "")
            for share, up in zip(shares, rose, strict=True)
        ]
        rows.add_row(signal_label(signal), *cells)
    return rows


def _alert(notification: Notification) -> Panel:
    body = Text.assemble(safe(notification.title, "bold"), "\n\n", escaped(notification.message))
    return Panel(Padding(body, (0, 1)), title="The alert, as the webhook received it", border_style="red", expand=False)


def _clearest_failure(scored: _Scored) -> tuple[Trace, Score] | None:
    """Best is a claim that a current passage supports, beside one that nothing does."""

    def clarity(pair: tuple[Trace, Score]) -> tuple[bool, bool]:
        trace, score = pair
        tally = score.checks[Check.UNSUPPORTED_CLAIM]
        return (tally.failed, tally.checked) == (1, 2), all(item.status != "retired" for item in trace.context or ())

    return max((pair for pair in scored if Check.UNSUPPORTED_CLAIM in pair[1].failures), key=clarity, default=None)
