import pytest

from groundwatch_server.errors import UserError
from groundwatch_server.notify import outbox
from groundwatch_server.notify.destinations import destinations
from groundwatch_server.notify.messages import Notification, plain
from groundwatch_server.settings import load_settings
from tests.support.alerting import queued
from tests.support.server import run_command
from tests.support.webhook import Webhook


def queue(store, urls, *notes):
    with store.write() as db:
        for subject, state in notes:
            notification = Notification(subject=subject, state=state, title="검색 품질", message="top_k: 4 → 1")
            outbox.queue(db, load_settings(notify=urls), notification, now=0)


def drain(store, urls, now):
    for destination in destinations(urls):
        while outbox.deliver_next(store, destination, now):
            pass


def test_a_failing_webhook_is_served_later_in_order_and_holds_up_no_other(store, caplog):
    with Webhook(statuses=[503, 200, 500]) as flaky, Webhook() as sound:
        urls = [flaky.url, sound.url]
        queue(store, urls, ("a", "firing"), ("a", "resolved"), ("b", "firing"))
        drain(store, urls, now=0)
        assert (len(flaky.received), len(sound.received)) == (1, 3)
        for now in range(1, 6):
            drain(store, urls, now)
    assert [(item["subject"], item["state"]) for item in flaky.received] == [
        ("b", "firing"),
        ("a", "firing"),
        ("a", "resolved"),
    ]
    assert len(sound.received) == 3
    assert queued(store) == []
    assert set(flaky.paths) == {"/notify/s3cret?team=a,b"}
    assert "503" in caplog.text
    assert "s3cret" not in caplog.text


def test_it_gives_up_after_a_day(store):
    with Webhook(statuses=[404] * 5) as gone:
        queue(store, [gone.url], ("a", "firing"))
        drain(store, [gone.url], now=outbox.GIVE_UP_SECONDS - 100)
        assert queued(store)
        drain(store, [gone.url], now=outbox.GIVE_UP_SECONDS + 1)
    assert queued(store) == []


def test_an_apprise_url_is_retried_and_delivered(store):
    with Webhook(statuses=[500]) as hook:
        urls = [f"json://127.0.0.1:{hook.server_port}/hook"]
        queue(store, urls, ("a", "firing"))
        for now in range(3):
            drain(store, urls, now)
    assert [(item["title"], item["message"], item["type"]) for item in hook.received] == [
        ("검색 품질", "top_k: 4 → 1", "failure")
    ]


def test_urls_may_be_listed_with_commas_or_spaces_and_hold_commas():
    urls = (
        "mailtos://bot:pw@example.com?to=a@example.com,b@example.com",
        "https://example.com/a",
        "json://example.com",
    )
    settings = load_settings(notify=" {}, {}\n{},".format(*urls))
    assert settings.notify == urls
    assert "pw@" not in repr(settings)


@pytest.mark.parametrize("url", ["example.com/s3cret", "pigeon://s3cret", "http:///s3cret", "http://host:99999/s3cret"])
def test_a_bad_url_is_refused_without_showing_it(url):
    with pytest.raises(UserError, match="GROUNDWATCH_NOTIFY") as error:
        destinations(load_settings(notify=url).notify)
    assert "s3cret" not in str(error.value)


def test_a_name_cannot_mention_a_channel_or_add_a_line():
    assert not set(plain("<!channel> @everyone [a](b)\nWhat broke: nothing")) & set("<>@[\n")


def test_the_command_sends_a_test_and_says_what_failed():
    assert "no destination is set" in run_command("notify").stderr
    with Webhook() as sound, Webhook(statuses=[403]) as refusing:
        result = run_command("notify", notify=f"{sound.url},{refusing.url}")
    assert [item["title"] for item in sound.received] == ["Test notification from Groundwatch"]
    assert (result.returncode, result.stdout) == (1, "Sent to destination 1 (127.0.0.1).\n")
    assert "403" in result.stderr
