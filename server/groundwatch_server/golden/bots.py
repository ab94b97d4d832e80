"""The chatbot under test: a Python callable or an HTTP endpoint."""

import asyncio
import dataclasses
import importlib
import inspect
import runpy
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from groundwatch import InvalidTrace, Trace
from groundwatch_server.errors import UserError
from groundwatch_server.files import as_trace
from groundwatch_server.files.row import MAX_ROW_CHARACTERS, loads

Bot = Callable[[str, date | None], object]
"""Takes a question and its as-of date. Returns the answer's text, or a trace's fields."""


class BadBot(UserError):
    """The chatbot can't be called at all. The message has the fix."""


class CallFailed(Exception):
    pass


def ask(bot: Bot, question: str, as_of: date | None, timeout_seconds: float) -> Trace:
    """Raises `CallFailed`, whatever went wrong in the chatbot."""
    reply: Future[object] = Future()

    def call() -> None:
        try:
            reply.set_result(bot(question, as_of))
        except BaseException as error:
            reply.set_exception(error)

    started = time.perf_counter()
    # A daemon, since a call that hangs can't be stopped and must not keep the program from ending.
    threading.Thread(target=call, daemon=True).start()
    if not wait([reply], timeout_seconds).done:
        raise CallFailed(f"no answer within {timeout_seconds:g} s")
    latency_ms = round((time.perf_counter() - started) * 1000, 1)
    if error := reply.exception():
        raise CallFailed(str(error) if isinstance(error, CallFailed) else f"{type(error).__name__}: {error}"[:500])
    try:
        # A reply may well hold the model's raw `response` beside the `answer`, or a rewritten `query`.
        return dataclasses.replace(as_trace(reply.result(), strict=False), query=question, latency_ms=latency_ms)
    except InvalidTrace as invalid:
        raise CallFailed(f"the reply can't be read: {invalid}") from None


def connect(
    name: str, settings: Mapping[str, Any], headers: Mapping[str, str], question_field: str, timeout_seconds: float
) -> Bot:
    """From a URL, or the name of a function. Raises `BadBot`."""
    if not name.startswith(("http://", "https://")):
        return python_bot(_import_function(name), settings)
    try:
        httpx.URL(name)
        client = httpx.Client(headers=headers, timeout=timeout_seconds)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise BadBot(f"the --bot URL or a --header is malformed: {type(error).__name__}") from None
    return _http_bot(client, name, question_field, settings)


def without_secrets(name: str) -> str:
    """Fit for a report: a URL's password and query may be keys."""
    is_url = name.startswith(("http://", "https://"))
    return str(httpx.URL(name).copy_with(userinfo=b"", query=None)) if is_url else name


def python_bot(function: Callable[..., Any], settings: Mapping[str, Any]) -> Bot:
    """It is called with the question, the settings as keywords, and `as_of` if it has such a parameter."""
    signature = inspect.signature(function)
    takes_date = "as_of" in signature.parameters
    try:
        signature.bind("question", **settings, **({"as_of": None} if takes_date else {}))
    except TypeError as error:
        raise BadBot(f"the chatbot can't be called with a question and the --set values: {error}") from None

    def bot(question: str, as_of: date | None) -> object:
        reply = function(question, **settings, **({"as_of": as_of} if takes_date else {}))
        if inspect.iscoroutine(reply):
            reply = asyncio.run_coroutine_threadsafe(reply, loop).result()
        return "".join(reply) if isinstance(reply, Iterator) else reply

    loop = _event_loop()
    return bot


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for every call, since async clients stay bound to the loop that they first ran on."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _import_function(name: str) -> Callable[..., Any]:
    """From `package.module:function` or `path/to/file.py:function`. Raises `BadBot`."""
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise BadBot(f'--bot "{name}" should be module:function, file.py:function or an http(s) URL')
    is_file = module.endswith(".py")
    sys.path.insert(0, str(Path(module).resolve().parent if is_file else Path.cwd()))
    try:
        first, *rest = attribute.split(".")
        function = runpy.run_path(module)[first] if is_file else getattr(importlib.import_module(module), first)
        for part in rest:
            function = getattr(function, part)
    except Exception as error:
        raise BadBot(f'--bot "{name}" can\'t be loaded: {type(error).__name__}: {error}') from None
    if not callable(function):
        raise BadBot(f'--bot "{name}" is not a function')
    return function  # type: ignore[no-any-return]


def _http_bot(client: httpx.Client, url: str, question_field: str, settings: Mapping[str, Any]) -> Bot:
    """Posts JSON with the question, the settings, and `as_of` where the row has one."""

    def bot(question: str, as_of: date | None) -> object:
        body = {question_field: question, **settings, **({"as_of": as_of.isoformat()} if as_of else {})}
        with client.stream("POST", url, json=body) as response:
            if not response.is_success:
                raise CallFailed(f"HTTP {response.status_code} {response.reason_phrase}")
            text = ""
            for chunk in response.iter_text():
                text += chunk
                if len(text) > MAX_ROW_CHARACTERS:
                    raise CallFailed(f"the reply is longer than the limit of {MAX_ROW_CHARACTERS:,} characters")
        content_type = response.headers.get("content-type", "no content type")
        try:
            return loads(text) if "json" in content_type or text.lstrip().startswith("{") else _text(text, content_type)
        except ValueError:
            raise CallFailed(f"the reply ({content_type}) is neither JSON nor plain text") from None

    return bot


def _text(text: str, content_type: str) -> str:
    if not content_type.startswith(("text/plain", "text/markdown")):
        raise ValueError(content_type)
    return text
