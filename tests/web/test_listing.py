import csv
import io
import json
import time
import unicodedata
from datetime import UTC, datetime, timedelta

import pytest

from groundwatch import Trace
from groundwatch_server.redaction_key import KEY_FILE, open_redactor
from groundwatch_server.store import erasure, listing, outcomes
from groundwatch_server.store.search import search
from groundwatch_server.store.variants import variant_of
from tests.support.reviewed import judged, store_all
from tests.support.stored import a_trace, admit


def ids(client, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = client.get("/api/traces", params=query | {"cursor": cursor}).raise_for_status().json()
        found += [item["id"] for item in page["items"]]
        cursor = page["next"]
    return found


def test_a_trace_is_404_until_assembled_and_has_no_score_until_scored(client, store):
    trace, score = judged("a/b #1", failing=[1])
    path = "/api/traces/a%2Fb%20%231"
    assert client.get(path).status_code == 404
    admit(store, trace)
    assert client.get(path).json() == {"trace": trace.to_dict(), "score": None}
    store_all(store, (trace, score))
    assert client.get(path).json() == {"trace": trace.to_dict(), "score": score.model_dump(mode="json")}


def test_each_filter_finds_its_traces(client, store):
    store_all(
        store,
        judged("bad", failing=[0], minutes_ago=1, config={"top_k": 1}, session_id="s1"),
        judged("korean", minutes_ago=2, score={"language": "ko", "context_lacks_answer": True}),
        judged("declined", minutes_ago=3, score={"answer_status": "insufficient_context"}, service="other"),
        judged("old", minutes_ago=3 * 24 * 60, environment="staging"),
    )
    admit(store, a_trace("broken"), reason="incomplete")
    waiting, skipped = admit(store, a_trace("waiting", config={"top_k": 9}), a_trace("skipped"))
    with store.write() as db:
        outcomes.settle(db, sampled_out=[skipped])
    hour_ago = datetime.now(UTC) - timedelta(hours=1)
    for query, expected in [
        ({"outcome": "scored"}, ["bad", "korean", "declined", "old"]),
        ({"check": "unsupported_claim"}, ["bad"]),
        ({"check": "any", "service": "", "variant": ""}, ["bad"]),
        ({"check": "context_lacks_answer"}, ["korean"]),
        ({"language": "ko"}, ["korean"]),
        ({"status": "insufficient_context"}, ["declined"]),
        ({"service": "other"}, ["declined"]),
        ({"environment": "staging"}, ["old"]),
        ({"variant": variant_of({"top_k": 1})}, ["bad"]),
        ({"variant": waiting.variant}, ["waiting"]),
        ({"variant": "unknown"}, []),
        ({"outcome": "waiting"}, ["waiting"]),
        ({"outcome": "sampled_out"}, ["skipped"]),
        ({"outcome": "unscorable", "reason": "incomplete"}, ["broken"]),
        ({"until": hour_ago.isoformat()}, ["old"]),
        ({"until": int(hour_ago.timestamp() * 1000)}, ["old"]),
        ({"since": hour_ago.strftime("%Y-%m-%dT%H:%M"), "language": "en"}, ["bad", "declined"]),
        ({"session_id": "s1"}, ["bad"]),
        ({"q": "leave", "check": "any", "session_id": "s1"}, ["bad"]),
    ]:
        assert ids(client, **query) == expected, query


def test_paging_loses_and_repeats_nothing_among_equal_times(client, store, monkeypatch):
    admit(store, *(a_trace(f"t{n}") for n in range(25)))
    expected = [f"t{n}" for n in reversed(range(25))]
    assert ids(client, limit=4) == ids(client, limit=4, q="parental") == expected
    monkeypatch.setattr(listing, "SEARCH_SECONDS", 0)
    monkeypatch.setattr(listing, "_FIRST_WINDOW", 3)
    for rare in (0, 10):
        monkeypatch.setattr(listing, "_RARE", rare)
        assert ids(client, limit=4, q="parental") == expected


def test_search_finds_words_in_either_language(client, store):
    admit(
        store,
        Trace(id="ko", query="연차휴가는 며칠인가요?", answer="15일입니다. 밥값은 별도입니다."),
        Trace(id="nfd", query=unicodedata.normalize("NFD", "출장비 정산"), answer="ＶＰＮ으로 접속하세요."),
        Trace(id="apart", query="연차 차휴", answer="100% of the Days count"),
        a_trace("en"),
    )
    for words, expected in {
        "휴가": ["ko"],
        "연차휴": ["ko"],
        "밥": ["ko"],
        "15일": ["ko"],
        "출장 vpn": ["nfd"],
        "DAY": ["apart"],
        "100%": ["apart"],
        '"parental leave" week': ["en"],
        '"leave parental"': [],
        "LEAVE#1": ["en"],
        "leave OR NOT * 휴가": [],
    }.items():
        assert ids(client, q=words) == expected, words


def test_the_index_goes_with_the_text_and_never_holds_a_word(client, store, settings):
    admit(store, a_trace("secret", query="xylophone", user_id="u1"), a_trace("other"))
    assert ids(client, q="xylophone") == ["secret"]
    with store.write() as db:
        erasure.forget(db, "user", "u1", time.time())
    store.drop_deleted_text()
    assert ids(client, q="xylophone") == []
    assert ids(client) == ["other"]
    assert not any(b"xylophone" in path.read_bytes() for path in settings.data_dir.iterdir())
    with store.write() as db:
        erasure.expire_texts(db, before=time.time())
        assert db.execute(search.select()).all() == []


def test_a_user_is_found_by_the_address_behind_their_pseudonym(client, store, settings):
    admit(store, open_redactor(settings, store).trace(a_trace("theirs", user_id="kim@example.com")), a_trace("other"))
    assert ids(client, user_id="kim@example.com") == ["theirs"]


@pytest.mark.parametrize("path", ["/api/traces", "/api/export", "/traces"])
def test_a_bad_filter_is_refused_by_name(client, path):
    bad = {"check": "nope", "since": "yesterday", "language": "fr", "q": "!!!", "chekc": "any", "gap": "9" * 30}
    for name, value in bad.items():
        response = client.get(path, params={name: value})
        assert response.status_code == 422
        assert name in response.text
    assert "earlier than until" in client.get(path, params={"since": "2027-02-01", "until": "2027-01-01"}).text
    assert client.get(path, params={"service": "a\0b"}).status_code == 400


def test_an_export_has_every_trace_and_reads_back(client, store, monkeypatch):
    monkeypatch.setattr("groundwatch_server.web.export._BATCH", 2)
    pairs = [judged(f"t{n}", failing=[1], minutes_ago=n + 1, query="육아휴직은?") for n in range(5)]
    store_all(store, *pairs, judged("fine"))
    client.post("/api/reviews", json={"trace_id": "t0", "reviewer": "당직자", "claims": {"1": True}}).raise_for_status()

    rows = [json.loads(line) for line in client.get("/api/export?check=any").text.splitlines()]
    assert [Trace.from_dict(row).context for row in rows] == [trace.context for trace, _ in pairs]
    assert rows[0]["score"]["failures"] == ["unsupported_claim"]
    assert rows[0]["human"]["checks"] == {"unsupported_claim": False}

    table = client.get("/api/export?check=any&format=csv").content
    assert table.startswith(b"\xef\xbb\xbf")
    first, *others = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
    assert len(others) == 4
    assert (first["query"], first["reviewers"], first["judge"]) == ("육아휴직은?", "당직자", "j1")
    assert (first["unsupported_claim_judge"], first["unsupported_claim_human"]) == ("true", "false")
    assert json.loads(first["context"])[0]["version"] == "2026"


def test_a_formula_stays_text_in_a_spreadsheet(client, store):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "＝1"]
    store_all(
        store, *(judged(f"t{n}", query=text, score={"context_lacks_answer": True}) for n, text in enumerate(formulas))
    )
    for path, column in (("/api/export", "query"), ("/api/gaps/export", "question")):
        rows = list(csv.DictReader(io.StringIO(client.get(path, params={"format": "csv"}).content.decode("utf-8-sig"))))
        assert {row[column][0] for row in rows} == {"'"}


def test_a_search_for_personal_data_finds_its_pseudonym_and_only_that_needs_the_key(client, store, settings):
    theirs = a_trace("theirs", query="Is 010-2345-6789 my number?", session_id="s" * 2000)
    admit(store, open_redactor(settings, store).trace(theirs), a_trace("other"))
    assert ids(client, q="number 010-2345-6789") == ["theirs"]
    (settings.data_dir / KEY_FILE).unlink()
    assert ids(client, session_id="s" * 2000) == ["theirs"]
    refused = client.get("/api/traces?user_id=kim@example.com")
    assert refused.status_code == 503 and "GROUNDWATCH_REDACTION_KEY" in refused.text


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("/api/traces?cursor=777", "cursor"),
        ("/review?cursor=777", "cursor"),
        ("/api/traces?since=20270102", "2027-01-02"),
        ("/api/gaps?sevice=hr-bot", "sevice"),
    ],
)
def test_a_slip_is_refused_and_not_answered_wrongly(client, store, address, words):
    admit(store, a_trace())
    response = client.get(address)
    assert response.status_code == 422 and words in response.text


def test_a_pasted_id_opens_its_trace_in_either_case(client, store):
    admit(store, a_trace("ab" * 16))
    assert client.get("/traces", params={"q": "AB" * 16}).url.path == f"/traces/{'ab' * 16}"


def test_the_csv_has_the_status_that_its_filter_goes_by(client, store):
    store_all(store, judged("t"))
    (row,) = csv.DictReader(client.get("/api/export?format=csv&status=answered").text.splitlines())
    assert (row["answer_status"], row["answer_status_judge"]) == ("", "answered")
