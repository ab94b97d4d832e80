"""Real Groundwatch processes on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import wait_until

COMMAND = [sys.executable, "-m", "groundwatch_server"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    """This process's variables with only the given settings: `sample_rate=0` is GROUNDWATCH_SAMPLE_RATE."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GROUNDWATCH_", "OTEL_"))}
    return inherited | {f"GROUNDWATCH_{name.upper()}": str(value) for name, value in settings.items()}


def store_of(settings):
    """What a command needs to reach the test's own store."""
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    return {"data_dir": settings.data_dir, "database_url": url}


def run_command(*arguments, stdin=None, cwd=None, **settings):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, input=stdin, cwd=cwd, env=environment(**settings), capture_output=True, text=True)


class Server:
    """`with Server(tmp_path, sample_rate=0) as server`, or one role with `command=("run", "scorer")`."""

    def __init__(self, folder, command=("serve",), **settings):
        self.port = settings.pop("port", None) or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = Path(settings.pop("data_dir", None) or Path(folder) / "data")
        self.log_file = Path(folder) / f"server-{self.port}.log"
        self.command = [*COMMAND, *command]
        self.env = environment(port=self.port, data_dir=self.data_dir, **settings)
        token = settings.get("read_token")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=self.headers, timeout=60, trust_env=False)
        self.process = None

    def start(self, wait_for="/readyz"):
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log)
        if wait_for:
            try:
                wait_until(lambda: self.answers(wait_for), timeout_seconds=500, explain=self.log)
            except BaseException:
                self.kill()
                raise
        return self

    def answers(self, path):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get(path).status_code == 200
        except httpx.TransportError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def log(self):
        return self.log_file.read_text()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def trace(self, trace_id, scored=True):
        """Waits for the API to have it."""

        def found():
            response = self.http.get(f"/api/traces/{trace_id}")
            return response.status_code == 200 and (response.json()["score"] or not scored) and response.json()

        return wait_until(found, explain=self.log)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()
