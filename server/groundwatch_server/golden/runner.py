"""Gets an answer to every phrasing of every question, from a chatbot or from recorded traces, and grades them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from groundwatch import Trace
from groundwatch_scorers import Scorer
from groundwatch_scorers.golden.grading import grade
from groundwatch_scorers.golden.question import Question
from groundwatch_scorers.golden.result import Grade
from groundwatch_scorers.text import normalise
from groundwatch_server.golden.bots import Bot, CallFailed, ask
from groundwatch_server.golden.run import Attempt, BadRun, Result
from groundwatch_server.reasons import judge_failed

Answers = dict[str, list[Attempt]]
"""By question id, not yet graded."""
_Call = tuple[str, str, int]


class Journal:
    """Every answer as it comes, so that a run that was cut short keeps what it has paid for."""

    def __init__(self, path: Path, run: Mapping[str, Any], resume: bool) -> None:
        """`run` says what is being asked of whom. Raises `BadRun` when resuming a journal of something else."""
        self.path = path
        self.answered: dict[_Call, Attempt] = {}
        if resume and path.exists():
            self._read(run)
        # Written afresh beside the old one, which drops a last line that was cut off and loses nothing.
        fresh = path.with_name(path.name + ".new")
        lines = [json.dumps(run), *(self._line(id_, attempt) for (id_, _, _), attempt in self.answered.items())]
        fresh.write_text("\n".join(lines) + "\n", encoding="utf-8")
        fresh.replace(path)

    def _read(self, run: Mapping[str, Any]) -> None:
        header, *lines = self.path.read_bytes().splitlines() or [b""]
        try:
            earlier = dict(json.loads(header))
        except (ValueError, TypeError):
            raise BadRun(f"{self.path} is damaged; run without --resume") from None
        if different := [key for key, value in run.items() if earlier.get(key) != value]:
            raise BadRun(
                f"can't resume: {self.path} was made with another {', '.join(different)}; run without --resume"
            )
        for line in lines:
            with suppress(ValueError):
                id_, fields = json.loads(line)
                attempt = Attempt.model_validate(fields)
                self.answered[id_, attempt.asked, attempt.repeat] = attempt

    def add(self, question_id: str, attempt: Attempt) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(self._line(question_id, attempt) + "\n")

    @staticmethod
    def _line(question_id: str, attempt: Attempt) -> str:
        return json.dumps([question_id, attempt.model_dump(mode="json")])


def ask_all(
    questions: Sequence[Question],
    bot: Bot,
    *,
    repeats: int = 1,
    concurrency: int = 4,
    timeout_seconds: float = 60,
    journal: Journal | None = None,
    on_answer: Callable[[], object] = lambda: None,
) -> Answers:
    """A call that fails is an attempt with an error. It is not journalled, so resuming makes it again."""
    calls = {(item.id, asked, n): item for item in questions for asked in item.phrasings for n in range(repeats)}
    done = {call: attempt for call, attempt in (journal.answered if journal else {}).items() if call in calls}
    for _ in done:
        on_answer()

    def attempt(call: _Call) -> Attempt:
        id_, asked, repeat = call
        try:
            trace = ask(bot, asked, calls[call].as_of, timeout_seconds)
        except CallFailed as error:
            return Attempt(asked=asked, repeat=repeat, error=str(error))
        return Attempt(asked=asked, repeat=repeat, trace=replace(trace, id=trace.id or id_).to_dict())

    pool = ThreadPoolExecutor(concurrency)
    try:
        pending = {pool.submit(attempt, call): call for call in calls if call not in done}
        for future in as_completed(pending):
            call = pending[future]
            done[call] = future.result()
            if journal and done[call].trace:
                journal.add(call[0], done[call])
            on_answer()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    answers = defaultdict(list)
    for call in calls:
        answers[call[0]].append(done[call])
    return answers


def match_recorded(questions: Sequence[Question], traces: Iterable[Trace]) -> tuple[Answers, int]:
    """By id, else by question. Several traces of one phrasing are its repeats. Also counts those that match nothing."""
    by_id = {question.id: question for question in questions}
    by_text: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        for text in {_folded(phrasing) for phrasing in question.phrasings}:
            by_text[text].append(question)
    answers: Answers = defaultdict(list)
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    unmatched = 0
    for trace in traces:
        query = _folded(trace.query)
        matches = [by_id[trace.id]] if trace.id in by_id else by_text.get(query, [])
        unmatched += not matches
        for question in matches:
            asked = next((text for text in question.phrasings if _folded(text) == query), question.question)
            fields = replace(trace, id=trace.id or question.id, query=trace.query or asked).to_dict()
            answers[question.id].append(Attempt(asked=asked, repeat=repeats[question.id, asked], trace=fields))
            repeats[question.id, asked] += 1
    for question in questions:
        if question.id not in answers:
            answers[question.id] = [Attempt(asked=question.question, error="no recorded trace has its id or question")]
    return answers, unmatched


def _folded(text: str) -> str:
    return " ".join(normalise(text).casefold().split()).rstrip("?. ")


def grade_all(questions: Sequence[Question], answers: Answers, scorer: Scorer, k: int) -> Iterator[Result]:
    for question in questions:
        attempts = [
            attempt.model_copy(update={"grade": _grade(question, Trace.from_dict(attempt.trace), scorer, k)})
            if attempt.trace
            else attempt
            for attempt in answers[question.id]
        ]
        yield Result(question=question, attempts=attempts)


def _grade(question: Question, trace: Trace, scorer: Scorer, k: int) -> Grade:
    """A fault in the judge leaves this answer unmeasured, and costs the run no other."""
    try:
        return grade(question, trace, scorer, k)
    except Exception as error:
        return Grade(score=judge_failed(scorer, trace, error), metrics={})
