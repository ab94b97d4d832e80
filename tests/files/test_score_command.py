import json
import subprocess

import pytest

from groundwatch_server.scoring import score
from tests.support.server import COMMAND, environment, run_command

CONTEXT = [{"id": "LEAVE#1", "text": "Employees get 18 days of annual leave."}]
GOOD = {
    "id": "good",
    "query": "How much annual leave?",
    "answer": "Employees get 18 days of annual leave [1].",
    "context": CONTEXT,
}
MADE_UP = GOOD | {"id": "made-up", "answer": "Managers receive a company car worth $40,000 [1]."}


@pytest.fixture(autouse=True)
def _models_are_fetched(scorer):
    pass


def test_one_score_a_line_in_order_with_bad_lines_reported_by_number(tmp_path):
    unknown_key = {"answer": GOOD["answer"], "chunks": ["Employees get 18 days."]}
    lines = [json.dumps(MADE_UP), "{broken", json.dumps(unknown_key), *[json.dumps(GOOD | {"id": n}) for n in range(9)]]
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    done = run_command("score", tmp_path / "t.jsonl", "--format", "jsonl", "--jobs", 2)
    made_up, broken, unknown, *good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "line 2: not valid JSON" in done.stderr
    assert "unsupported_claim" in made_up["failures"]
    assert not broken["scored"]
    assert broken["reason"].startswith("malformed: line 2")
    assert (unknown["scored"], unknown["failures"]) == (False, [])
    assert "answer, chunks" in unknown["reason"]
    assert [(item["id"], item["failures"]) for item in good] == [(str(n), []) for n in range(9)]
    assert made_up == score(MADE_UP).model_dump(mode="json")


def test_a_pipe_is_answered_line_by_line():
    command = [*COMMAND, "score", "-", "--format", "jsonl"]
    with subprocess.Popen(
        command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        for row in (GOOD, MADE_UP):
            print(json.dumps(row), file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline())["id"] == row["id"]
    assert child.returncode == 0


def test_the_report_shows_verdicts_evidence_and_rates_and_text_stays_text():
    odd = GOOD | {"id": "[/bold] :smile:", "query": "\x1b[2J[red]How much annual leave?"}
    done = run_command("score", "-", stdin="\n".join(map(json.dumps, (odd, MADE_UP))))
    report = " ".join(done.stdout.split())
    assert done.returncode == 0
    assert "\x1b" not in report
    assert "[/bold] :smile:" in report
    assert r"\x1b[2J[red]How much" in report
    assert "✓ supported Employees get 18 days of annual leave" in report
    assert "LEAVE#1 “Employees get 18 days of annual leave.”" in report
    assert "Unsupported claims 50.0% 1 / 2" in report
    assert "Blurred conflicts no data" in report


@pytest.mark.parametrize(("name", "message"), [("absent.jsonl", "No such file"), ("empty.csv", "holds no traces")])
def test_a_file_with_nothing_to_score_is_an_error(tmp_path, name, message):
    (tmp_path / "empty.csv").touch()
    done = run_command("score", tmp_path / name)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
