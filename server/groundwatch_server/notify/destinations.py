"""One attempt to send one notification. A destination's URL is a secret, so no message or log shows it whole."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import httpx

from groundwatch_server.errors import UserError
from groundwatch_server.notify.messages import Notification
from groundwatch_server.regression.values import State

if TYPE_CHECKING:
    from apprise import Apprise

NONE_SET = "No destination is set for alerts. Set GROUNDWATCH_NOTIFY, unless Prometheus and Alertmanager send them."
TIMEOUT_SECONDS = 10

# These want a body of their own, which Apprise knows. It would also claim other URLs by their paths alone.
_CHAT_HOSTS = (
    ".hooks.slack.com",
    ".discord.com",
    ".discordapp.com",
    ".logic.azure.com",
    ".api.powerplatform.com",
    ".chat.googleapis.com",
)


class NotDelivered(Exception):
    pass


class Destination:
    def __init__(self, url: str, position: int) -> None:
        """Raises `UserError`."""
        self.key = destination_key(url)
        self._url = url
        self._apprise: Apprise | None = None
        scheme = url.partition("://")[0].lower()
        self.name = f"destination {position} ({scheme})"
        if scheme in ("http", "https"):
            self._host = ""
            with suppress(ValueError, httpx.InvalidURL):
                self._host = httpx.URL(url).host if urlsplit(url).port != 0 else ""
            if not self._host:
                raise UserError(f"notify (GROUNDWATCH_NOTIFY): {self.name} needs a host, and a port from 1 to 65535")
            self.name = f"destination {position} ({self._host})"
            if f".{self._host}".endswith(_CHAT_HOSTS):
                self._apprise = _through_apprise(url)
        elif (through := _through_apprise(url)) is not None:
            self._apprise = through
        else:
            raise UserError(
                f"notify (GROUNDWATCH_NOTIFY): {self.name} is neither a webhook's http(s) URL nor one that Apprise"
                " accepts; docs/alerts.md has examples"
            )

    def send(self, notification: Notification) -> None:
        """Raises `NotDelivered`."""
        if self._apprise is None:
            self._post(notification)
            return
        kind = "failure" if notification.state is State.FIRING else "success"
        if not self._apprise.notify(notification.message, notification.title, notify_type=kind, body_format="text"):
            raise NotDelivered("the service refused it or could not be reached")

    def _post(self, notification: Notification) -> None:
        try:
            with httpx.stream(
                "POST",
                self._url,
                json=notification.model_dump(mode="json"),
                timeout=TIMEOUT_SECONDS,
                trust_env=self._host not in ("localhost", "127.0.0.1", "::1"),  # A proxy can't reach our loopback.
            ) as response:
                if not response.is_success:
                    raise NotDelivered(f"it answered {response.status_code} {response.reason_phrase}")
        except httpx.HTTPError as error:
            raise NotDelivered(f"it could not be reached ({type(error).__name__})") from None


def destinations(urls: Sequence[str]) -> list[Destination]:
    return [Destination(url, position) for position, url in enumerate(dict.fromkeys(urls), 1)]


def destination_key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def _through_apprise(url: str) -> "Apprise | None":
    from apprise import Apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its warnings quote parts of URLs.
    apprise = Apprise()
    return apprise if apprise.add([url]) else None
