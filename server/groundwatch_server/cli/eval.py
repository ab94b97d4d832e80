import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundwatch_server.cli.file_options import Encoding, Html, JUnit, Tolerate, check_outputs, traces_in
from groundwatch_server.cli.options import ConfigFile, ModelsDir, settings_from
from groundwatch_server.errors import UserError

if TYPE_CHECKING:
    from groundwatch import Trace
    from groundwatch_scorers.golden import Question
    from groundwatch_server.golden.runner import Answers


def _option(panel: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, **details)


_SOURCE, _CALLS, _RECORD, _GATES = "Where the answers come from", "Calling the chatbot", "The run's record", "Gates"


def command(
    golden: Annotated[Path, typer.Argument(help="The golden set: xlsx, CSV, YAML, JSON or JSON Lines.")],
    bot: Annotated[str | None, _option(_SOURCE, help="module:function, file.py:function, or a URL to POST to.")] = None,
    traces: Annotated[Path | None, _option(_SOURCE, help="Recorded traces, matched by id, else by question.")] = None,
    values: Annotated[
        list[str] | None, _option(_CALLS, "--set", metavar="NAME=VALUE", help="A keyword, or a field of the request.")
    ] = None,
    header: Annotated[list[str] | None, _option(_CALLS, metavar="'NAME: VALUE'", help="For a URL.")] = None,
    question_field: Annotated[str, _option(_CALLS, help="For a URL: the field that takes the question.")] = "question",
    repeats: Annotated[int, _option(_CALLS, min=1, max=100, help="Times to ask each phrasing.")] = 1,
    concurrency: Annotated[int, _option(_CALLS, min=1, max=100, help="Calls at once.")] = 4,
    timeout: Annotated[float, _option(_CALLS, min=0.01, max=86400, help="Seconds for each call.")] = 60,
    resume: Annotated[
        bool, _option(_CALLS, "--resume", help="Make only the calls that --out's run still lacks.")
    ] = False,
    out: Annotated[Path | None, _option(_RECORD, help="Write the run here, for `groundwatch compare`.")] = None,
    build_id: Annotated[str | None, _option(_RECORD, help="Of the chatbot, such as a commit.")] = None,
    corpus_version: Annotated[str | None, _option(_RECORD, help="Of its documents.")] = None,
    approval_revision: Annotated[
        str | None, _option(_RECORD, help="Of the golden set.", show_default="a hash of the rows' approvals")
    ] = None,
    minimum: Annotated[
        list[str] | None, _option(_GATES, "--min", metavar="METRIC=0.9", help="Fail below this.")
    ] = None,
    maximum: Annotated[
        list[str] | None, _option(_GATES, "--max", metavar="METRIC=0.1", help="Fail above this.")
    ] = None,
    baseline: Annotated[Path | None, _option(_GATES, help="Fail on a regression against this run.")] = None,
    tolerate: Tolerate = 0,
    k: Annotated[int, typer.Option("--k", min=1, help="For Recall@k, Precision@k and Hit@k.")] = 5,
    junit: JUnit = None,
    html: Html = None,
    encoding: Encoding = "utf-8",
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Run a golden set. Exits 1 on a failed call, a critical failure, a missed threshold or a regression."""
    if (bot is None) == (traces is None):
        raise UserError("say where the answers come from: either --bot module:function, --bot URL or --traces FILE")
    if traces and (resume or values or header or repeats > 1):
        raise UserError("--repeats, --resume, --set and --header are for calling a --bot, not for --traces")
    if resume and not out:
        raise UserError("--resume needs the --out of the run that was cut short")
    settings = settings_from(config, models_dir=models_dir)
    # A chatbot that uses the SDK would be told that nothing is recorded, which here is as it should be.
    logging.getLogger("groundwatch").setLevel(logging.ERROR)
    from groundwatch_scorers import Scorer
    from groundwatch_server.golden import bots, gates, runner
    from groundwatch_server.golden import run as runs
    from groundwatch_server.golden.comparison import compare, require_same_protocol
    from groundwatch_server.golden.file import read_golden
    from groundwatch_server.golden.reports import publish, write_run
    from groundwatch_server.terminal import complain, progress_bar

    questions = read_golden(golden, encoding)
    thresholds = [gates.Threshold.parse(text, is_minimum=True) for text in minimum or ()]
    thresholds += [gates.Threshold.parse(text, is_minimum=False) for text in maximum or ()]
    check_outputs([out, junit, html], [golden, traces, baseline])
    earlier = runs.Run.read(baseline) if baseline else None
    keywords = {name: _typed(value) for name, value in _pairs(values, "=", "--set").items()}
    chatbot = bot and bots.connect(bot, keywords, _pairs(header, ":", "--header"), question_field, timeout)
    answers, unread = _recorded(questions, traces, encoding) if traces else ({}, 0)

    scorer = Scorer.load(settings.judge_options())
    protocol = runs.Protocol.of(questions, k, repeats, scorer.version)
    if earlier:
        require_same_protocol(earlier.protocol, protocol)
    started, source, journal = datetime.now(UTC), bots.without_secrets(bot) if bot else str(traces), None
    if chatbot:
        dates = sorted([question.id, str(question.as_of)] for question in questions if question.as_of)
        asking = {"--bot": source, "--build-id": build_id, "--corpus-version": corpus_version}
        asking |= {"--set": runs.short_hash(keywords), "as-of date": runs.short_hash(dates)}
        journal = runner.Journal(out.with_name(f"{out.name}.partial"), asking, resume) if out else None
        with progress_bar("Asking", repeats * sum(len(question.phrasings) for question in questions)) as advance:
            answers = runner.ask_all(
                questions,
                chatbot,
                repeats=repeats,
                concurrency=concurrency,
                timeout_seconds=timeout,
                journal=journal,
                on_answer=advance,
            )
    with progress_bar("Judging", len(questions)) as advance:
        results = []
        for result in runner.grade_all(questions, answers, scorer, k):
            results.append(result)
            advance()
    run = runs.Run(
        started=started,
        source=source,
        protocol=protocol,
        build_id=build_id,
        corpus_version=corpus_version,
        approval_revision=approval_revision or runs.approval_revision(questions),
        results=results,
    )
    if out:
        write_run(run, out)
    if journal and any(attempt.error for result in results for attempt in result.attempts):
        complain("Some calls failed. Run the same command with --resume to make only those again.")
    elif journal and any(result.judge_failed for result in results):
        complain("The judge failed on some answers. With --resume it tries them again, and makes no calls.")
    elif journal:
        journal.path.unlink()

    comparison = compare(earlier, run) if earlier else None
    checks = gates.run_gates(run, thresholds) + (gates.comparison_gates(comparison, tolerate) if comparison else [])
    if unread:
        checks.append(gates.Gate("every recorded trace read", False, f"{unread} could not be"))
    if not publish(run, comparison, checks, junit=junit, html=html):
        raise typer.Exit(1)


def _recorded(questions: "list[Question]", file: Path, encoding: str) -> "tuple[Answers, int]":
    """Also counts the rows that could not be read."""
    from groundwatch_server.files import BadRow
    from groundwatch_server.golden.runner import match_recorded
    from groundwatch_server.terminal import complain

    bad = []

    def good() -> "Iterator[Trace]":
        for row in traces_in(file, encoding):
            if isinstance(row, BadRow):
                bad.append(row)
                complain(f"{file}: {row}")
            else:
                yield row.trace

    answers, unmatched = match_recorded(questions, good())
    if unmatched:
        complain(f"{file}: {unmatched:,} traces match no question by id or text, and are left out")
    return answers, len(bad)


def _pairs(texts: list[str] | None, separator: str, option: str) -> dict[str, str]:
    parts = [text.partition(separator) for text in texts or ()]
    if not all(name.strip() and found for name, found, _ in parts):
        raise UserError(f"{option} takes NAME{separator}VALUE")
    return {name.strip(): value.strip() for name, _, value in parts}


def _typed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text
