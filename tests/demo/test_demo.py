import socket
from itertools import islice

from groundwatch_server.demo import traffic
from groundwatch_server.demo.generator import TOPICS, generate
from groundwatch_server.demo.retriever import retrieve
from tests.support.server import run_command


def test_the_generator_quotes_what_it_was_given_and_guesses_otherwise():
    question = "When are salaries paid?"
    assert (
        generate(question, [{"text": "Hello."}, {"text": "Salaries are paid daily."}]) == "Salaries are paid daily [2]."
    )
    assert generate(question, []) == "Salaries go out every second Friday."


def test_only_the_bad_config_makes_the_retriever_miss():
    def share_guessed(top_k):
        answers = [generate(question, retrieve(question, top_k)) for question, _ in islice(traffic.questions(0), 300)]
        return sum(any(topic.guess in answer for topic in TOPICS if topic.guess) for answer in answers) / 300

    assert share_guessed(3) == share_guessed(4) < 0.1
    assert share_guessed(1) > 0.4


def test_a_port_that_was_asked_for_and_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_command("demo", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stdout) == (2, "")
    assert "Without --port" in done.stderr


def test_models_that_cannot_be_had_stop_the_demo_with_the_fix(tmp_path):
    (tmp_path / "file").touch()
    done = run_command("demo", "--models-dir", tmp_path / "file" / "models")
    assert done.returncode == 2
    assert "GROUNDWATCH_MODELS_DIR" in done.stderr


def test_the_demo_shows_the_alert_and_touches_nothing_of_the_users(tmp_path, scorer):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        own = {
            "port": port,
            "notify": f"http://127.0.0.1:{port}/",
            "data_dir": tmp_path / "real",
            "read_token": "r" * 32,
        }
        done = run_command("demo", cwd=tmp_path, **own)
    assert done.returncode == 0, done.stdout + done.stderr
    before, alert = done.stdout.split("The alert, as the webhook received it")
    assert "No alert." in before
    assert "top_k: 4 → 1" in alert
    assert alert.count("A failing answer in") == 2
    assert list(tmp_path.iterdir()) == []
