import json
from importlib.resources import files
from xml.etree import ElementTree

import pytest

from groundwatch_server.demo import bot
from groundwatch_server.testing import assert_grounded, assert_passes, golden_questions
from tests.support.server import run_command

GOLDEN = files("groundwatch_server.demo") / "golden.yaml"
BOT = "groundwatch_server.demo.bot:answer"


@pytest.fixture(scope="module")
def runs(tmp_path_factory, scorer):
    folder = tmp_path_factory.mktemp("runs")
    for top_k, status in ((3, 0), (4, 0), (1, 1)):
        done = run_command("eval", GOLDEN, "--bot", BOT, "--set", f"top_k={top_k}", "--out", folder / f"{top_k}.json")
        assert done.returncode == status, done.stdout + done.stderr
    return folder


def test_compare_passes_the_harmless_change(runs):
    done = run_command("compare", runs / "3.json", runs / "4.json")
    assert done.returncode == 0, done.stdout
    assert "top_k: 3 → 4" in done.stdout


def test_compare_fails_the_bad_change_and_lists_what_broke_with_the_holdout_apart(runs):
    reports = ["--out", runs / "comparison.json", "--junit", runs / "junit.xml", "--html", runs / "report.html"]
    done = run_command("compare", runs / "4.json", runs / "1.json", *reports)
    assert done.returncode == 1
    splits = json.loads((runs / "comparison.json").read_text())["splits"]
    broken = {split: {flip["id"]: flip["codes"][0] for flip in part["broken"]} for split, part in splits.items()}
    assert broken["holdout"] == {"gym-and-referral": "retrieval_miss"}
    assert broken["public"]["hotel-limit"] == "outdated_document"
    assert all(id_ in done.stdout for id_ in broken["public"])
    assert splits["public"]["changes"]["pass_rate"]["p_value"] < 0.05
    case = ElementTree.parse(runs / "junit.xml").find(".//testcase[@name='hotel-limit']/failure")
    assert case.get("type") == "outdated_document"
    assert (runs / "report.html").read_text().count("data-card>") == len(golden_questions(GOLDEN))


def test_the_run_records_every_type_with_denominators(runs):
    summary = json.loads((runs / "3.json").read_text())["summary"]["public"]
    types = ["single-fact", "multi-document", "rephrased", "numeric", "no-answer", "outdated", "conflicting"]
    assert list(summary["by_type"]) == types
    no_answer = summary["by_type"]["no-answer"]["metrics"]
    assert no_answer["correct_abstention"] == {"value": pytest.approx(2 / 3), "out_of": 3, "unit": "questions"}
    assert no_answer["recall_at_k"] is None
    assert not list(runs.glob("*.partial"))


def test_recorded_traces_with_thresholds_and_text_that_stays_text(runs, tmp_path):
    question = "When are salaries paid? <script>alert(1)</script> \x1b[2J [/red]"
    (tmp_path / "g.jsonl").write_text(
        json.dumps({"id": '"><i>', "question": question, "gold_documents": ["PAY", "HR"]})
    )
    (tmp_path / "t.jsonl").write_text(json.dumps(bot.answer(question) | {"query": question}))
    options = ["--min", "recall_at_k=0.9", "--junit", "j.xml", "--html", "r.html", "--out", "run.json", "--k", 3]
    done = run_command("eval", "g.jsonl", "--traces", "t.jsonl", *options, cwd=tmp_path)
    assert done.returncode == 1
    assert "✗ recall_at_k at least 90.0%: 50.0% of 1" in done.stdout
    assert "\x1b" not in done.stdout
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("failures") == "2"
    page = (tmp_path / "r.html").read_text()
    assert "<script>alert" not in page
    assert "<i>" not in page
    assert " src=" not in page
    refused = run_command("compare", runs / "3.json", tmp_path / "run.json")
    assert refused.returncode == 2
    assert "k: 5 → 3" in refused.stderr


def test_a_malformed_row_stops_the_run_before_any_call(tmp_path):
    (tmp_path / "g.csv").write_text("question,answerable\nOne?,yes\nTwo?,perhaps\n")
    (tmp_path / "bot.py").write_text("def answer(question):\n    open('called', 'w')\n")
    done = run_command("eval", "g.csv", "--bot", "bot.py:answer", cwd=tmp_path)
    assert done.returncode == 2
    assert 'row 3, column "answerable"' in done.stderr
    assert not (tmp_path / "called").exists()


def test_the_pytest_helpers_show_the_claim_and_its_evidence(scorer):
    context = [{"id": "LEAVE#1", "text": "Employees get 18 days of annual leave."}]
    assert assert_grounded({"answer": context[0]["text"], "context": context}, ignore=["uncited_key_claim"]).claims
    with pytest.raises(AssertionError, match=r"(?s)get 30 days.*LEAVE#1 “Employees get 18 days"):
        assert_grounded({"answer": "Employees get 30 days of annual leave [1].", "context": context})
    with pytest.raises(AssertionError, match="unscorable"):
        assert_grounded({"answer": "Employees get 30 days."})

    (question,) = (item for item in golden_questions(GOLDEN) if item.id == "laptop-and-password")
    assert_passes(question, bot.answer)
    with pytest.raises(AssertionError, match=r"retrieval_miss +IT#\d was not retrieved"):
        assert_passes(question, lambda text: bot.answer(text, top_k=1))
