import json
import time

from groundwatch import Passage
from groundwatch.checks import Check
from groundwatch_scorers.score import Conflict, Evidence, Score, Tally
from groundwatch_server.judge import Judge
from groundwatch_server.redaction_key import KEY_FILE, open_redactor
from groundwatch_server.review.rejudging import refit_on_reviews, set_thresholds
from groundwatch_server.store import erasure, outcomes, review_sample
from tests.support.reviewed import judged, store_all
from tests.support.stored import admit


def review(client, trace_id, **said):
    return client.post("/api/reviews", json={"trace_id": trace_id, "reviewer": "on call", **said})


def agreement(client, **query):
    return client.get("/api/agreement", params=query).raise_for_status().json()


def queued(client, queue):
    return [item["id"] for item in client.get("/api/traces", params={"queue": queue}).json()["items"]]


def test_reviews_are_appended_and_the_judges_verdict_stays(client, store):
    store_all(store, judged("t", failing=[1]))
    assert review(client, "t", confirm=True).status_code == 201
    assert agreement(client)["checks"]["unsupported_claim"]["agreement"]["precision"]["value"] == 1
    review(client, "t", claims={"1": True}, note="The table says so.")

    (record,) = client.get("/api/traces?reviewed=true").json()["items"]
    assert record["score"]["failures"] == ["unsupported_claim"]
    assert [item["note"] for item in record["reviews"]] == ["", "The table says so."]
    assert record["human"]["checks"] == {"unsupported_claim": False, "over_refusal": False}
    counted = agreement(client)["checks"]["unsupported_claim"]["agreement"]
    assert (counted["reviewed"], counted["judge_only"], counted["precision"]["value"]) == (1, 1, 0)


def test_a_bad_review_is_refused_and_saves_nothing(client, store):
    store_all(store, judged("t", failing=[1]))
    for said, status, words in [
        ({}, 422, "says nothing"),
        ({"claims": {"2": True}}, 422, "no claim 2"),
        ({"claims": {"-1": True}}, 422, "no claim -1"),
        ({"checks": {"wrong_citation": True}}, 422, "did not apply wrong_citation"),
        ({"checks": {"unsupported_claim": False}, "claims": {"0": False}}, 422, "calls a claim unsupported"),
        ({"confirm": True, "reviewer": " "}, 422, "reviewer"),
        ({"confirm": True, "reviewer": "on\r\ncall"}, 422, "one line"),
        ({"confirm": True, "judge": "j0"}, 409, "Another judge"),
        ({"note": "x" * 300_000}, 413, ""),
    ]:
        response = review(client, "t", **said)
        assert response.status_code == status and words in response.text, said
    assert review(client, "unknown", confirm=True).status_code == 404
    assert client.get("/api/reviews?trace_id=t").json() == []


def test_a_note_is_redacted_with_or_without_the_key(client, store, settings):
    def saved(note):
        return review(client, "t", note=note).raise_for_status().json()["note"]

    store_all(store, judged("t"))
    note = "Call 010-2345-6789."
    assert saved(note).startswith("Call PHONE_")
    redactor = open_redactor(settings, store)
    assert saved(note) == redactor.text(note)
    (settings.data_dir / KEY_FILE).unlink()
    assert saved(note).startswith("Call PHONE_")
    assert "2345" not in client.get("/api/export").text


def test_a_reviewed_trace_outlives_expiry_but_not_forget(client, store):
    store_all(store, judged("kept", minutes_ago=60), judged("plain"))
    review(client, "kept", confirm=True, note="private")
    with store.write() as db:
        erasure.expire_texts(db, before=time.time())
    assert [item["id"] for item in client.get("/api/traces").json()["items"]] == ["kept"]
    assert review(client, "plain", confirm=True).status_code == 410
    with store.write() as db:
        erasure.forget(db, "trace", "kept", time.time())
    assert client.get("/api/reviews?trace_id=kept").json() == []


def test_a_doubtful_trace_waits_until_every_check_is_decided_and_does_not_return(client, store):
    sure, unsure = judged("sure"), judged("unsure", probability=0.45)
    entries = store_all(store, sure, unsure)
    review(client, "unsure", checks={"unsupported_claim": True})
    assert queued(client, "borderline") == ["unsure"]
    review(client, "unsure", confirm=True)
    assert queued(client, "borderline") == []
    with store.write() as db:
        outcomes.rescore(db, [outcomes.Judged(entries[1], *judged("unsure", probability=0.4, score={"judge": "j2"}))])
    assert queued(client, "borderline") == []


def test_borderline_follows_a_calibrated_threshold(client, store):
    store_all(store, judged("before", probability=0.5), judged("was sure", probability=0.8))
    set_thresholds(store, {"unsupported_claim": 0.8, "over_refusal": 0.05})
    store_all(store, *(judged(f"at {chance}", probability=chance) for chance in (0.5, 0.67, 0.69, 0.88, 0.89)))
    assert set(queued(client, "borderline")) == {"before", "at 0.69", "at 0.88"}


def test_calibration_sees_the_answers_that_only_a_lower_threshold_would_flag(client, store, scorer, settings):
    # Under one half the judge takes the context to hold the answer, so it has checked nothing.
    check, chances = Check.FABRICATED_NO_INFO, [(n + 0.5) / 60 for n in range(60)]
    for n, chance in enumerate(chances):
        tally = Tally(checked=chance >= 0.5, failed=chance >= 0.5, probability=chance)
        own = {"judge": scorer.version, "checks": {check: tally}}
        store_all(store, judged(f"t{n}", query=f"Question {n}", score=own))
    assert {"t26", "t35"} <= set(queued(client, "borderline"))
    assert ">44%<" in client.get("/traces/t26").text
    for n, chance in enumerate(chances):
        review(client, f"t{n}", checks={check: chance >= 0.2})
    refit = refit_on_reviews(store, Judge(scorer, settings, store))[check]
    assert refit.result == "adopted" and 0.15 < refit.new < 0.25


def test_the_random_sample_moves_past_a_trace_that_a_new_judge_could_not_score(client, store):
    pairs = {name: judged(name) for name in sorted("ab", key=review_sample.draw)}
    first, second = store_all(store, *pairs.values())
    failed = Score.unscorable(first.id, "judge_error", "The judge failed.", "j2")
    with store.write() as db:
        outcomes.rescore(db, [outcomes.Judged(first, pairs[first.id][0], failed)])
    assert client.get("/api/reviews/next").json()["id"] == second.id


def test_a_trace_scored_on_demand_adds_nothing_to_a_gap(client, store):
    lacking = {"context_lacks_answer": True}
    store_all(store, judged("sampled", score=lacking), weight=10)
    trace, score = judged("asked for", score=lacking)
    waiting = admit(store, trace)
    with store.write() as db:
        (entry,) = outcomes.settle(db, sampled_out=waiting)
        outcomes.rescore(db, [outcomes.Judged(entry, trace, score)])
    assert [gap["traces"] for gap in client.get("/api/gaps").json()["items"]] == [10]


def test_a_trace_joins_the_random_sample_only_in_its_turn(client, store):
    store_all(store, *(judged(f"t{n}") for n in range(6)))
    first, second, third, *_ = sorted((f"t{n}" for n in range(6)), key=review_sample.draw)
    review(client, second, confirm=True)
    review(client, first, claims={"0": False})
    assert queued(client, "random") == []
    assert client.get("/api/reviews/next").json()["id"] == first
    review(client, first, confirm=True)
    assert set(queued(client, "random")) == {first, second}
    assert client.get("/api/reviews/next").json()["id"] == third


def test_the_random_sample_corrects_a_judge_that_flags_too_much(client, store):
    # It flags half of the answers, and a tenth really fail.
    store_all(store, *(judged(f"t{n}", failing=[1] if n % 2 == 0 else []) for n in range(300)))
    for n in range(0, 300, 30):
        review(client, f"t{n}", confirm=True)
    assert agreement(client)["checks"]["unsupported_claim"]["corrected"] is None
    for _ in range(50):
        trace_id = client.get("/api/reviews/next").json()["id"]
        review(client, trace_id, checks={"unsupported_claim": int(trace_id[1:]) % 10 == 0}, confirm=True)
    report = agreement(client)["checks"]["unsupported_claim"]
    assert report["flagged"]["value"] == 0.5
    assert report["corrected"]["low"] < 0.1 < report["corrected"]["high"] < 0.3
    assert f"{report['corrected']['value']:.1%}" in client.get("/judge").text


def test_each_judge_is_held_to_its_own_verdicts(client, store):
    (entry,) = store_all(store, judged("t", failing=[1]))
    review(client, "t", claims={"1": True})
    store_all(store, judged("later", minutes_ago=0, score={"judge": "j2"}))
    assert (agreement(client)["judge"], agreement(client)["current_judge"]) == ("j1", "j2")
    with store.write() as db:
        outcomes.rescore(db, [outcomes.Judged(entry, *judged("t", score={"judge": "j2"}))])
    errors = [agreement(client, judge=judge)["claims"]["judge_only"] for judge in ("j1", "j2", "")]
    assert errors == [1, 0, 0]
    assert client.get("/api/agreement?judge=j9").status_code == 404


def test_a_reviewed_trace_becomes_a_golden_row(client, store):
    store_all(store, judged("t", failing=[1]))
    review(client, "t", claims={"1": True})
    row = json.loads(client.get("/api/golden-row?trace_id=t").text)
    assert row["required_facts"] == [["Leave is 16 weeks."], ["It is unpaid."]]
    assert row["approved_by"] == "on call"


def test_gaps_group_wordings_and_follow_reviews(client, store):
    asked = ["Can I bring my dog to the office?"] * 3 + ["bringing dogs to the office", "Can I bring a dog?"]
    asked += ["사내 주차 요금은 얼마인가요?", "주차 요금이 얼마예요?", "Is there a gym in the office?"]
    lacking = {"context_lacks_answer": True}
    store_all(
        store, *(judged(f"t{n}", query=query, score=lacking) for n, query in enumerate(asked)), judged("fine"), weight=2
    )
    review(client, "t0", gap="true_gap")
    review(client, "t5", gap="retrieval_miss")
    review(client, "t7", gap="no_gap")
    dogs, parking = client.get("/api/gaps").json()["items"]
    assert (dogs["traces"], dogs["true_gaps"], parking["traces"], parking["retrieval_misses"]) == (10, 1, 4, 1)
    assert len(client.get("/api/traces", params={"gap": dogs["keys"]}).json()["items"]) == 5
    assert client.get("/api/gaps?limit=1").json()["next"] == 1


def test_only_the_unanswered_part_of_a_question_is_a_gap(client, store):
    score = {"context_lacks_answer": True, "unanswered": ("Is there a gym?",)}
    asked = ["How long is leave? Is there a gym?", "Is there a gym? When is payday?"]
    store_all(store, *(judged(query, query=query, score=score) for query in asked))
    assert [(gap["question"], gap["traces"]) for gap in client.get("/api/gaps").json()["items"]] == [
        ("Is there a gym?", 2)
    ]


def test_conflicts_are_counted_by_pair_of_documents(client, store):
    def conflicted(trace_id, *names):
        conflict = Conflict(
            sides=tuple(Evidence(passage=name, position=n, span=(0, 8)) for n, name in enumerate(names)), winner="NEW#1"
        )
        return judged(
            trace_id, context=tuple(Passage(name, "16 weeks.") for name in names), score={"conflicts": (conflict,)}
        )

    store_all(store, conflicted("a", "OLD#2", "NEW#3"), conflicted("b", "NEW#1", "OLD#1"), conflicted("c", "X", "Y"))
    pair, _ = client.get("/api/conflicts").json()["items"]
    assert pair["traces"] == 2
    assert [(s["document"], s["quote"], s["ranks_first"]) for s in pair["sides"]] == [
        ("NEW", "16 weeks", True),
        ("OLD", "16 weeks", False),
    ]
    assert {item["id"] for item in client.get(f"/api/traces?conflict={pair['key']}").json()["items"]} == {"a", "b"}
    assert len(queued(client, "multi_document")) == 3
    assert "document_2" in client.get("/api/conflicts/export?format=csv").text
