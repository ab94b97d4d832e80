import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.server import Server, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The real demo, with the real judge, once its alert has fired."""
    folder, port = tmp_path_factory.mktemp("demo"), free_port()
    command = ("demo", "--keep-serving", "--port", str(port), "--data-dir", str(folder / "data"))
    with Server(folder, command, port=port) as server:
        wait_until(lambda: "Still serving" in server.log() or not server.answers("/healthz"), 550, server.log)
        yield server


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "install Chromium, and put it on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, demo):
    """Fails the test on a script error, a breach of the content security policy or a request to another host."""
    expect.set_options(timeout=30_000)
    context = browser.new_context(base_url=demo.url, locale="en-GB", timezone_id="Asia/Seoul")
    page, problems = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(demo.url) or problems.append(request.url))
    yield page
    context.close()
    assert problems == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_from_the_alert_to_a_failing_claim_and_a_changed_agreement(page):
    page.goto("/judge")
    agreement = page.locator("[data-check=unsupported_claim] td")
    expect(agreement).to_have_text(["0", "0", "0", "0", "–", "–", "–"])

    page.get_by_role("link", name="Overview").click()
    expect(page.locator("[data-chart=rate] .scatterlayer .point").first).to_be_visible()
    page.locator(".alert", has_text="top_k").click()
    expect(page.locator(".difference")).to_have_text(re.compile(r"top_k\s+\d → 1"))
    page.locator(".example:has(.said.bad)").first.click()
    page.wait_for_url(re.compile("/traces/"))

    failing = page.locator(".claim:not(.good)")
    expect(failing.first).to_have_class(re.compile("chosen"))
    page.get_by_label("Your name").fill("당직자")
    page.get_by_label("Note").fill("Another chapter says so.")
    page.keyboard.press("Enter")
    for claim in failing.all():
        claim.locator(".claim-head").click()
        press(page, "x")
        expect(claim).to_contain_text("Reviewer: ✓ Supported")
    expect(page.locator(".checks tr", has_text="Unsupported claim")).to_contain_text(re.compile("Fails.*Passes", re.S))
    expect(page.locator("tr", has_text="Another chapter says so.")).to_contain_text("당직자")

    page.get_by_role("link", name="Judge", exact=True).click()
    expect(agreement).to_contain_text(["1", "0", "1", "0", "0%", "–", "0.00"])


def test_choosing_a_claim_highlights_its_evidence(page, demo):
    items = demo.http.get("/api/traces?outcome=scored&limit=500").json()["items"]
    item = next(i for i in items if len({str(c["evidence"]) for c in i["score"]["claims"][:2] if c["evidence"]}) == 2)
    texts = {passage["id"]: passage["text"] for passage in item["trace"]["context"]}
    page.goto(f"/traces/{item['id']}#claim-0")
    for claim in item["score"]["claims"][:2]:
        quoted = [texts[quote["passage"]][slice(*quote["span"])] for quote in claim["evidence"]]
        assert sorted("".join(page.locator("mark.chosen").all_text_contents())) == sorted("".join(quoted))
        page.keyboard.press("j")


def test_a_korean_reader_searches_a_time_range_in_their_own_zone(page):
    page.goto("/traces")
    page.get_by_role("link", name="한국어").click()
    page.wait_for_url(re.compile("lang=ko"))
    page.keyboard.press("/")
    page.keyboard.insert_text("연차")
    page.get_by_label("시작").fill("2020-01-01T09:00")
    page.get_by_role("button", name="적용").click()
    expect(page).to_have_url(re.compile("since=2020-01-01T00"))
    expect(page.locator(".traces tbody tr").first).to_contain_text("연차")
    expect(page.get_by_label("시작")).to_have_value("2020-01-01T09:00")


def test_one_key_confirms_and_brings_the_next_of_the_random_sample(page):
    page.goto("/review")
    press(page, "r")
    page.get_by_label("Your name").fill("on call")
    page.keyboard.press("Escape")
    seen = set()
    for _ in range(3):
        seen.add(page.url)
        press(page, "c")
    assert len(seen | {page.url}) == 4
    page.goto("/review")
    expect(page.get_by_text("3 reviewed")).to_be_visible()
