"""Runs the story against a real server. Both live in this process, so however it ends, nothing is left running."""

import logging
import signal
import socket
import threading
from pathlib import Path
from typing import Any

from rich.text import Text

from groundwatch_scorers.models import fetch_models
from groundwatch_server.demo.story import Story, StoryFailed
from groundwatch_server.demo.webhook import Webhook
from groundwatch_server.errors import UserError
from groundwatch_server.process import run_roles
from groundwatch_server.roles import Role
from groundwatch_server.settings import Settings
from groundwatch_server.terminal import complain, open_console

log = logging.getLogger(__name__)

_INTRODUCTION = (
    "A staff handbook chatbot answers in English and Korean, and sends its traces through the SDK. Its BM25 retriever"
    " is real. Its generator is scripted, so that no API key is needed: it answers from the passages that it gets, and"
    " guesses when they lack the answer. The judge, the statistical test and the alert are the real ones.\n"
)


def run_demo(own: Settings, data_dir: Path, port: int | None, keep_serving: bool) -> bool:
    """Returns whether the alert came."""
    console, webhook, told = open_console(), Webhook(), threading.Event()
    settings = _apart(own, data_dir=data_dir, port=_free_port(port or 0), notify=[webhook.url], sample_rate=1)
    url = f"http://127.0.0.1:{settings.port}"
    console.print(Text("\nGroundwatch demo\n", "bold"))
    console.print(_INTRODUCTION, width=min(console.width, 100))

    # Now, so that a download shows its progress, and a failure its fix, before the story starts.
    fetch_models(settings.models_dir)

    def tell() -> None:
        try:
            regression = Story(url, webhook, console).tell()
            told.set()
            if keep_serving:
                console.print(
                    Text.assemble("Still serving. Open ", (f"{url}/regressions/{regression.id}", "bold cyan"))
                )
                console.print("Ctrl-C stops it.")
                return
            console.print("Run `groundwatch demo --keep-serving` to explore this in the browser.")
        except StoryFailed as error:
            complain(f"groundwatch: the demo failed: {error}")
        except Exception:
            log.exception("the demo failed")
        signal.raise_signal(signal.SIGTERM)

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    stopped_cleanly = run_roles(settings, list(Role))
    teller.join(timeout=2)  # After Ctrl-C, its progress bar must still give the cursor back.
    return stopped_cleanly and told.is_set()


def _apart(own: Settings, **demo: Any) -> Settings:
    """Only where the models are is taken from the user's settings: the demo must not reach a real database or pager."""
    defaults = {name: field.get_default(call_default_factory=True) for name, field in Settings.model_fields.items()}
    values: dict[str, Any] = defaults | {"models_dir": own.models_dir, "judge_threads": own.judge_threads} | demo
    values["public_url"] = f"http://127.0.0.1:{demo['port']}"
    return Settings(**values)


def _free_port(wanted: int) -> int:
    """Checked before the story starts, or its traces would go to whatever holds the port. 0 takes any."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        raise UserError(
            f"cannot listen on port {wanted}: {error.strerror}. Without --port, a free one is used."
        ) from None
