"""The whole path in one real process, fed by the real SDK."""

import threading
import uuid

import groundwatch
from tests.support.server import Server, run_command
from tests.support.waiting import wait_until

PASSAGE = {"id": "LEAVE#1", "text": "Parental leave lasts 16 weeks. Questions go to 010-2345-6789."}


def ask(
    answer="Parental leave lasts 16 weeks [1].", question="How long is parental leave?", passages=(PASSAGE,), **options
):
    with groundwatch.trace(question, **options) as trace:
        trace.context(passages)
        trace.answer(answer)
    return trace.id


def connect(server):
    groundwatch.init(service="hr-bot", config={"top_k": 4}, endpoint=server.url)


def everything_kept(server):
    return b"".join(path.read_bytes() for path in [server.log_file, *server.data_dir.iterdir()])


def test_a_trace_is_scored_counted_redacted_and_can_be_forgotten(tmp_path):
    with Server(tmp_path) as server:
        connect(server)
        uncited = server.trace(ask("Parental leave lasts 16 weeks."))
        right = server.trace(ask())
        wrong = server.trace(ask("Parental leave lasts 30 weeks [1].", "Zebra leave?", user_id="kim@example.com"))
        uncited_later = server.trace(ask("Parental leave lasts 16 weeks."))

        assert [found["score"]["failures"] for found in (uncited, right)] == [[], []]
        assert uncited_later["score"]["failures"] == ["uncited_key_claim"]
        assert "unsupported_claim" in wrong["score"]["failures"]
        assert server.metric("groundwatch_checked_total", service="hr-bot", check="unsupported_claim") == 4
        assert server.metric("groundwatch_failed_total", service="hr-bot", check="unsupported_claim") == 1
        assert b"2345-6789" not in everything_kept(server)
        assert b"kim@example.com" not in everything_kept(server)
        assert b"Zebra" in everything_kept(server)

        result = run_command("forget", "--user", "kim@example.com", "--data-dir", server.data_dir)
        assert "Traces erased: 1." in result.stdout
        assert b"Zebra" not in everything_kept(server)
        assert server.metric("groundwatch_traces_total", outcome="scored") == 4
        assert server.stop() == 0


def test_every_acknowledged_trace_is_counted_once_through_sigkills(tmp_path):
    ids, done = [], threading.Event()

    def chat():
        while not done.wait(0.02):
            ids.append(ask(question=f"How long is parental leave? ({uuid.uuid4().hex[:4]})"))

    def counted():
        return server.metric("groundwatch_traces_total")

    with Server(tmp_path, sample_rate=0.2) as server:
        connect(server)
        traffic = threading.Thread(target=chat)
        traffic.start()
        try:
            for _ in range(3):
                before = counted()
                wait_until(lambda before=before: counted() > before, explain=server.log)
                server.kill()
                server.start()
        finally:
            done.set()
            traffic.join()
        assert groundwatch.flush(timeout_seconds=60)
        found = [server.trace(trace_id, scored=False) for trace_id in ids]
        wait_until(lambda: counted() >= len(ids), explain=server.log)
        server.kill()
        server.start()

        scores = [score for trace_id in ids if (score := server.trace(trace_id, scored=False)["score"])]
        assert [item["trace"]["id"] for item in found] == ids
        assert counted() == len(ids)
        assert server.metric("groundwatch_traces_total", outcome="scored") == len(scores) > 0
        assert server.metric("groundwatch_checked_total", check="unsupported_claim") == 5 * len(scores)


def test_without_its_models_it_says_so_and_keeps_the_traces(tmp_path):
    broken = Server(tmp_path, models_dir=tmp_path / "empty")
    broken.env |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    broken.start(wait_for="/healthz")
    try:
        connect(broken)
        trace_id = ask()
        assert broken.trace(trace_id, scored=False)["score"] is None
        wait_until(lambda: "Traces stay queued" in broken.log())
        assert "groundwatch models" in broken.log()
        assert broken.http.get("/readyz").status_code == 503
    finally:
        broken.stop()
    with Server(tmp_path) as server:
        assert server.trace(trace_id)["score"]["scored"]


def test_another_redaction_key_refuses_to_start(tmp_path):
    with Server(tmp_path, sample_rate=0) as server:
        pass
    result = run_command("serve", "--data-dir", server.data_dir, port=server.port, redaction_key="another" * 5)
    assert result.returncode == 2
    assert "the redaction key is not the one" in result.stderr


def test_the_doctor_says_what_is_missing_and_the_fix(tmp_path):
    with Server(tmp_path) as server:
        connect(server)
        doctor = ("doctor", "--data-dir", server.data_dir, "--port", server.port)
        empty = run_command(*doctor)
        server.trace(ask())
        healthy = run_command(*doctor)
        unscorable = server.trace(ask(passages=[{"body": "text"}]))["score"]
        lacking = run_command(*doctor)

    assert [result.returncode for result in (empty, healthy, lacking)] == [1, 0, 1]
    assert f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://localhost:{server.port}/v1/traces" in empty.stdout
    assert "body" in unscorable["reason"] and "trace.context(passages)" in unscorable["reason"]
    assert "1 scored" in healthy.stdout
    assert "1 unscorable: context_not_captured" in lacking.stdout
    assert "trace.context(passages)" in lacking.stdout
