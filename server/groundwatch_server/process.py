"""Runs some roles in this process: their workers in threads, beside one HTTP server."""

import gc
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager

import uvicorn
from fastapi import FastAPI
from filelock import FileLock, Timeout

from groundwatch_server.datadir import data_file
from groundwatch_server.errors import UserError
from groundwatch_server.roles import Role
from groundwatch_server.runtime import Runtime, open_runtime
from groundwatch_server.settings import Settings
from groundwatch_server.web.access import require_tokens
from groundwatch_server.web.app import create_app
from groundwatch_server.workers.loop import Stopping

SHUTDOWN_SECONDS = 20

log = logging.getLogger(__name__)

Worker = Callable[[Runtime], None]


def run_roles(settings: Settings, roles: Collection[Role]) -> bool:
    """Until SIGINT or SIGTERM. False means that a worker crashed."""
    require_tokens(settings, roles)
    with ExitStack() as stack:
        if not settings.kafka_brokers:
            stack.enter_context(_sole_use_of_data_dir(settings))
        listener = stack.enter_context(_listen(settings))
        # The collector migrates by itself, when it can: it must start while the database is down.
        runtime = stack.enter_context(open_runtime(settings, migrate=set(roles) != {Role.COLLECTOR}))
        app = create_app(runtime, roles)
        workers = [worker for role in roles for worker in _SET_UP[role](runtime, app)]
        log.info("%s at %s", ", ".join(roles), settings.base_url)
        return _supervise(runtime, workers, app, listener)


def _collector(runtime: Runtime, app: FastAPI) -> list[Worker]:
    from groundwatch_server.receiver import add_collector

    return add_collector(runtime, app)


def _assembler(_runtime: Runtime, _app: FastAPI) -> list[Worker]:
    from groundwatch_server.workers.assembler import run_assembler

    return [run_assembler]


def _scorer(runtime: Runtime, _app: FastAPI) -> list[Worker]:
    from groundwatch_server.workers.scorer import run_scorer

    runtime.not_ready["judge"] = "loading the models"
    return [run_scorer]


def _monitor(_runtime: Runtime, app: FastAPI) -> list[Worker]:
    from groundwatch_server.web.monitor import add_monitor
    from groundwatch_server.workers.expiry import run_expiry
    from groundwatch_server.workers.monitor import run_monitor

    add_monitor(app)
    return [run_monitor, run_expiry]


# Each imports its own code, so that a role doesn't pay for the others' libraries.
_SET_UP = {Role.COLLECTOR: _collector, Role.ASSEMBLER: _assembler, Role.SCORER: _scorer, Role.MONITOR: _monitor}


def _supervise(runtime: Runtime, workers: list[Worker], app: FastAPI, listener: socket.socket) -> bool:
    # No access log: a search's words are in its URL. The keep-alive outlasts an exporter's idle connection.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_keep_alive=120, timeout_graceful_shutdown=5, ws="none"
    )
    server = uvicorn.Server(config)
    crashed = threading.Event()

    def guarded(worker: Worker) -> None:
        try:
            worker(runtime)
        except Stopping:
            pass
        except UserError as error:
            log.error("%s", error)
            crashed.set()
        except Exception:
            log.exception("%s crashed; what it had not committed stays on the bus", threading.current_thread().name)
            crashed.set()
        if crashed.is_set():
            server.should_exit = True

    threads = [threading.Thread(target=guarded, args=[worker], daemon=True) for worker in workers]
    # uvicorn raises the signal again once it has stopped, which would end the process before the workers.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, server.handle_exit)
    gc.freeze()  # or each full collection walks the imported libraries, and a request waits for it
    for thread in threads:
        thread.start()
    try:
        server.run([listener])
    finally:
        runtime.stop.set()
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
    return not crashed.is_set()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(
            f"cannot listen on {settings.host}:{settings.port}: {error.strerror}. Choose another with --host or --port."
        ) from None


@contextmanager
def _sole_use_of_data_dir(settings: Settings) -> Iterator[None]:
    """The embedded bus has one consumer for each topic."""
    try:
        held = FileLock(data_file(settings, "serve.lock")).acquire(timeout=0)
    except Timeout:
        raise UserError(f"another server is using {settings.data_dir}. Stop it, or pass another --data-dir.") from None
    with held:
        yield
