import json
from datetime import UTC, datetime

import sqlalchemy as sa

from groundwatch import Passage, Trace
from groundwatch_server.files import TraceRow
from groundwatch_server.history import Importer
from groundwatch_server.store import observations, traces
from tests.support.server import run_command

CONTEXT = (Passage("1", "The help desk's number is 010-1234-5678."),)


def imported(runtime, scorer, *rows):
    runtime.scorer = lambda: scorer
    importer = Importer(runtime)
    importer.add([TraceRow("line 1", trace) for trace in rows])
    with runtime.store.read() as db:
        return importer, traces.load(db)


def test_history_is_redacted_scored_at_its_own_time_and_never_watched(runtime, scorer):
    time = datetime(2020, 1, 2, tzinfo=UTC)
    importer, (stored,) = imported(runtime, scorer, Trace(CONTEXT[0].text, context=CONTEXT, time=time))
    assert "5678" not in repr(stored)
    assert stored.score.claims[0].support == "supported"
    assert (stored.entry.time, importer.past_retention) == (time.timestamp(), 1)
    with runtime.store.read() as db:
        assert db.scalar(sa.select(sa.func.count()).select_from(observations.observations)) == 0


def test_importing_again_adds_nothing_and_a_reused_id_loses_nothing(runtime, scorer):
    rows = [Trace("One.", id="1"), Trace("Same."), Trace("Same.")]
    assert len(imported(runtime, scorer, *rows)[1]) == 3
    importer, stored = imported(runtime, scorer, *rows, Trace("Another file's first row.", id="1"))
    assert len(stored) == 4
    assert "3 were there already" in str(importer)


def test_the_command_reports_a_bad_row_and_imports_the_rest(tmp_path, scorer):
    row = {"user_input": "Who do I call?", "response": "Write to help@example.com.", "retrieved_contexts": ["Call us."]}
    done = run_command("import", "-", "--service", "hr-bot", "--data-dir", tmp_path, stdin=f"{json.dumps(row)}\n{{\n")
    assert done.returncode == 1
    assert "line 2" in done.stderr
    assert "1 scored" in done.stdout
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"hr-bot" in stored
    assert b"help@example.com" not in stored
