import re
import time
from html.parser import HTMLParser

import pytest
import sqlalchemy as sa

from groundwatch import Citation, Message, Passage
from groundwatch.checks import Check
from groundwatch_scorers.score import Conflict, Evidence, Score, Tally
from groundwatch_server.store import erasure, outcomes
from groundwatch_server.web.card import pieces, render_card
from groundwatch_server.workers.monitor import take_new_scores
from tests.support.reviewed import judged, store_all
from tests.support.stored import a_trace, admit, store_scored

MARKUP = "\"'><x-markup a=1>{{7*7}}%(x)s&amp;"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links = set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(f"[{name}]" for name, _ in attributes)}
        self.links |= {value for name, value in attributes if name in ("href", "src")}


def regress(runtime, **fields):
    """100 good answers at top_k 4, then 60 at top_k 1, of which half lack a passage and fail."""
    right, wrong = (Passage("LEAVE#1", "Leave lasts 16 weeks."),), (Passage("GYM#1", "The gym opens at six."),)
    pairs = []
    for n in range(160):
        bad = n >= 100 and n % 2 == 0
        own = {"config": {"top_k": 4 if n < 100 else 1}, "latency_ms": 900 if n < 100 else 300} | fields
        own |= {
            "query": f"Question {n % 40}?",
            "context": wrong if bad else right,
            "score": {"context_lacks_answer": bad},
        }
        pairs.append(judged(f"t{n}", failing=[0, 1] if bad else [], minutes_ago=(160 - n) / 60, **own))
    store_all(runtime.store, *pairs)
    take_new_scores(runtime, time.time())


def test_an_empty_install_shows_how_to_send_a_trace(client):
    for path in ("/", "/gaps", "/review", "/judge"):
        assert 'endpoint="http://localhost:4318"' in client.get(path).text
    assert [client.get(path).status_code for path in ("/traces", "/regressions", "/docs")] == [200] * 3


def test_the_overview_has_rates_outcomes_and_changes(client, runtime):
    regress(runtime)
    admit(runtime.store, a_trace("cut", config={"top_k": 1}), reason="truncated")
    overview = client.get("/api/overview").json()
    assert overview["outcomes"] == {"scored": 160, "sampled_out": 0, "unscorable": 1}
    claims = overview["signals"]["unsupported_claim"]
    assert (claims["rate"]["failed"], claims["rate"]["out_of"]) == (60, 320)
    assert sum(point["rate"]["failed"] for point in claims["points"]) == 60 and len(claims["points"]) > 5
    assert overview["signals"]["wrong_citation"]["rate"]["value"] is None
    assert [change["changed"] for change in overview["changes"]] == [{"top_k": [4, 1]}]
    page = client.get("/").text
    assert "top_k: 4 → 1" in page and "60 of 320 claims" in page and "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in page
    assert "GROUNDWATCH_NOTIFY" in page


def test_the_collectors_settings_are_offered_only_for_its_own_limits(client, store):
    store_scored(store, a_trace("long"), Score.unscorable("long", "too_large", "It has 500 clauses.", "j1"))
    admit(store, a_trace("wide"), reason="too_large", detail="it has 2,000 passages")
    assert "of the collector or of the judge" in client.get("/").text
    offered = ["GROUNDWATCH_MAX_PASSAGES" in client.get(path).text for path in ("/", "/traces/long", "/traces/wide")]
    assert offered == [False, False, True]


def test_a_rollback_is_marked_and_a_rescored_trace_counts_once(client, store):
    pairs = [judged(f"t{n}", minutes_ago=50 - n, config={"top_k": 1 if 15 <= n < 35 else 4}) for n in range(50)]
    entries = store_all(store, *pairs)
    with store.write() as db:
        again = [
            outcomes.Judged(e, t, s.model_copy(update={"judge": "j2"}))
            for e, (t, s) in zip(entries, pairs, strict=True)
        ]
        outcomes.rescore(db, again)
    overview = client.get("/api/overview").json()
    assert [(c["changed"]["top_k"], c["rollback"]) for c in overview["changes"]] == [([4, 1], False), ([1, 4], True)]
    claims = overview["signals"]["unsupported_claim"]
    assert claims["rate"]["answers"] == 50 and {point["judge"] for point in claims["points"]} == {"j2"}


def test_a_regression_names_the_passage_that_went_missing_and_can_be_accepted(client, runtime):
    regress(runtime)
    regression = client.get("/api/regressions").json()[0]
    diagnosis = client.get(f"/api/regressions/{regression['id']}/diagnosis").json()
    assert diagnosis["measures"]["latency_ms"] == [900, 300]
    assert diagnosis["measures"]["context_holds_answer"] == [1, 0.5]
    assert [(item["name"], item["failing"]) for item in diagnosis["lost_passages"]] == [("LEAVE#1", 30)]
    assert [item["name"] for item in diagnosis["documents"]] == ["GYM"]
    assert "/traces/t158" in Parsed(client.get(f"/regressions/{regression['id']}").text).links

    form = {name: regression[name] for name in ("service", "environment", "variant")} | {"action": "accept"}
    assert client.post("/variants", data=form | {"variant": "nope"}).status_code == 404
    assert "No regression is firing" in client.post("/variants", data=form).text


@pytest.mark.parametrize("check", Check)
def test_a_regression_shows_failing_answers_that_have_no_unsupported_claim(client, runtime, check):
    pairs = []
    for n in range(120):
        bad = n >= 60
        score = {"checks": {check: Tally(checked=1, failed=bad, probability=0.9 if bad else 0.1)}}
        score |= {"claims": ()} if n % 2 else {}
        own = {"config": {"prompt": bad}, "query": f"Question {n % 40}?"}
        pairs.append(judged(f"t{n}", minutes_ago=(120 - n) / 60, score=score, **own))
    store_all(runtime.store, *pairs)
    take_new_scores(runtime, time.time())

    (regression,) = client.get("/api/regressions").json()
    for language in ("en", "ko"):
        headers = {"Accept-Language": language}
        assert pairs[-1][0].answer in client.get(f"/regressions/{regression['id']}", headers=headers).text
        for path in ("/", "/regressions", "/traces", "/traces/t118", "/traces/t119", "/gaps", "/review", "/judge"):
            assert client.get(path, headers=headers).status_code == 200


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_link_works_and_users_text_stays_text(client, runtime, language):
    regress(runtime, service=MARKUP, environment=MARKUP)
    passages = tuple(Passage(f"{MARKUP}{n}", MARKUP, version=MARKUP, metadata={MARKUP: MARKUP}) for n in (1, 2))
    conflict = Conflict(sides=tuple(Evidence(passage=p.id, position=n, span=(1, 9)) for n, p in enumerate(passages)))
    texts = dict.fromkeys(("query", "answer", "service", "environment", "user_id", "session_id"), MARKUP)
    texts |= {"history": (Message(MARKUP, MARKUP),), "citations": (Citation(MARKUP, MARKUP),), "context": passages}
    score = {"conflicts": (conflict,), "context_lacks_answer": True}
    trace_id = f"{MARKUP}/?#"
    store_all(runtime.store, judged(trace_id, [0], 0.6, 0, score, config={MARKUP: MARKUP}, **texts))
    admit(runtime.store, a_trace("unscorable", service=MARKUP), reason="malformed", detail=MARKUP)
    form = {"trace_id": trace_id, "reviewer": MARKUP, "note": MARKUP, "verdict": "gap:true_gap"}
    client.post("/reviews", data=form).raise_for_status()

    seen, waiting, kinds = set(), ["/", "/traces?q=markup", "/traces/unscorable", "/traces/t158?queue=random"], set()
    while waiting:
        response = client.get(waiting.pop(), headers={"Accept-Language": language})
        assert response.status_code == 200, response.url
        if "html" in response.headers["content-type"]:
            kinds.add(response.url.path)
            page = Parsed(response.text)
            assert f'<html lang="{language}"' in response.text
            assert not page.tags & {"x-markup", "[a]", "[style]", "style"}
            assert "script-src 'self';" in response.headers["content-security-policy"]
            assert all(link[0] in "/?#" and link[:2] != "//" for link in page.links)
            for link in sorted(page.links):
                url = response.url.join(link)
                kind = (url.path.rstrip("0123456789"), frozenset(url.params))
                if kind not in seen and "lang" not in url.params and "plotly" not in link:
                    seen.add(kind)
                    waiting.append(url)
    assert kinds > {"/", "/regressions", "/traces", f"/traces/{trace_id}", "/gaps", "/review", "/judge", "/docs"}


def test_a_write_from_another_site_is_refused(client, store):
    store_all(store, judged("t"))
    form = {"trace_id": "t", "reviewer": "on call", "verdict": "confirm"}
    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}):
        for path in ("/reviews", "/scores", "/variants", "/api/reviews", "/api/variants/accept"):
            assert client.post(path, data=form, headers=headers).status_code == 403
    assert client.get("/api/reviews?trace_id=t").json() == []
    for headers in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": "http://localhost"}):
        assert client.post("/reviews", data=form, headers=headers).status_code == 200


def test_what_is_unknown_is_a_clear_404(client, store):
    store_all(store, judged("t"))
    for path, words in {
        "/traces/nope": "No trace has this id",
        "/regressions/nope": "No regression has this id",
        "/?service=nope": "No traces have come from",
        "/judge?variant=nope": "no such variant",
        "/static/nope.js": "no page at this address",
        "/traces/nope?lang=ko": "트레이스가 없거나",
    }.items():
        response = client.get(path)
        assert response.status_code == 404 and words in response.text, path
    assert client.get("/?period=2y").status_code == 422
    assert client.post("/reviews", data={"trace_id": "t", "reviewer": "M", "verdict": "claim:x:y"}).status_code == 422


def test_an_outage_is_a_503_that_says_so(client, store, monkeypatch):
    monkeypatch.setattr(store, "engine", sa.create_engine("sqlite:///no-such-folder/groundwatch.db"))
    for path, kind in (("/", "text/html"), ("/api/export", "application/json")):
        response = client.get(path)
        assert response.status_code == 503 and kind in response.headers["content-type"]
        assert "is unavailable" in response.text


def test_an_expired_trace_says_so(client, store):
    store_all(store, judged("t"))
    with store.write() as db:
        erasure.expire_texts(db, before=time.time())
    assert "has expired" in client.get("/traces/t").text


def test_overlapping_spans_cut_the_text_without_loss():
    cut = pieces("0123456789", [((1, 5), 0), ((3, 99), 1), ((4, 4), 2)])
    assert [(piece.text, piece.marks) for piece in cut] == [("0", ()), ("12", (0,)), ("34", (0, 1)), ("56789", (1,))]


def test_the_card_shows_evidence_from_a_system_message():
    trace, score = judged("t", history=(Message("system", "All leave is unpaid."),))
    claim = score.claims[1].model_copy(update={"evidence": (Evidence(passage="system:0", position=1, span=(4, 19)),)})
    card = render_card(trace, score.model_copy(update={"claims": (score.claims[0], claim)}))
    assert '<mark data-evidence="1">leave is unpaid</mark>' in card


def test_evidence_is_found_among_passages_that_share_an_id(client, store):
    texts = [
        "Payday is the 25th of each month.",
        "Short.",
        "Parental leave lasts 16 weeks.",
        "Parental leave lasts 12 weeks.",
    ]
    trace, score = judged("t", context=tuple(Passage("HANDBOOK", text) for text in texts[:3]))
    quote = Evidence(passage="HANDBOOK", position=2, span=(0, 30))
    claims = (score.claims[0].model_copy(update={"evidence": (quote,)}),)
    card = render_card(trace, score.model_copy(update={"claims": claims}))
    assert re.findall("<mark[^>]*>([^<]*)", card) == [texts[2]]

    conflict = {"conflicts": (Conflict(sides=(quote, quote.model_copy(update={"position": 3})), winner="HANDBOOK"),)}
    store_all(store, judged("c", context=tuple(Passage("HANDBOOK", text) for text in texts), score=conflict))
    (pair,) = client.get("/api/conflicts").json()["items"]
    assert [(side["quote"], side["ranks_first"]) for side in pair["sides"]] == [(texts[2], False), (texts[3], False)]
