"""The real programs, started on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from tests.stack.install import STACK
from tests.support.server import free_port
from tests.support.waiting import wait_until

ROOT = STACK.parent
DEPLOY = ROOT / "deploy"
CHART = ROOT / "helm" / "groundwatch"


def installed(path):
    if not (STACK / path).exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f".stack/{path} is missing; run `make test-stack`")
    return STACK / path


def output_of(*command, **options):
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def certificate(folder):
    """Self-signed, for 127.0.0.1. Returns its file and its key's."""
    public, private = folder / "tls.crt", folder / "tls.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=groundwatch"]
    output_of(*request, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", private, "-out", public)
    return public, private


class Program:
    """Ready when `health_url` answers 200, unless a subclass knows better."""

    stop_signal = signal.SIGKILL

    def __init__(self, folder, command, health_url=None, **options):
        self.command = [str(part) for part in command]
        self.health_url = health_url
        self.options = options
        self.log_file = folder / f"{Path(self.command[0]).name}-{uuid.uuid4().hex[:6]}.log"

    def start(self):
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        try:
            wait_until(self._alive_and_ready, timeout_seconds=300, explain=self.log)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def ready(self):
        try:
            return httpx.get(self.health_url, trust_env=False).status_code == 200
        except httpx.TransportError:
            return False

    def log(self):
        return self.log_file.read_text()[-8000:]

    def _alive_and_ready(self):
        assert self.process.poll() is None, self.log()
        return self.ready()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Postgres(Program):
    stop_signal = signal.SIGQUIT  # its immediate shutdown: a crash, but with the children too

    def __init__(self, fsync=True):
        programs = installed("postgresql/bin").resolve()
        # It refuses to run as root, and another user can't enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="groundwatch-postgres-"))
        options = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
            options["user"] = "postgres"
        output_of(programs / "initdb", "data", "--username=groundwatch", "--encoding=UTF8", "--no-sync", **options)
        port = free_port()
        self.server_url = f"postgresql://groundwatch@127.0.0.1:{port}"
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", f"fsync={fsync}"]
        super().__init__(self.folder, [programs / "postgres", *flags], **options)

    def ready(self):
        try:
            psycopg.connect(f"{self.server_url}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.server_url}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{self.server_url}/{name}"

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Kafka(Program):
    """One broker in KRaft mode, with a plain, a SASL over TLS and a mutual TLS listener."""

    def __init__(self, folder):
        java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", installed("kafka/libs") / "*"]
        addresses = {name: f"127.0.0.1:{free_port()}" for name in ("PLAINTEXT", "SASL_SSL", "SSL", "CONTROLLER")}
        self.address, self.sasl_address, self.tls_address, controller = addresses.values()
        self.data = folder / "kafka"
        self.certificate, self.key = certificate(folder)
        (folder / "keystore.pem").write_text(self.key.read_text() + self.certificate.read_text())
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": ",".join(f"{name}://{address}" for name, address in addresses.items()),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": self.data,
            "log.cleaner.dedupe.buffer.size": 2**22,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
        }
        config = folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        user = "SCRAM-SHA-512=[name=watcher,password=test-password]"
        output_of(*java, "kafka.tools.StorageTool", "format", "-t", "G" * 21 + "A", "-c", config, "--add-scram", user)
        super().__init__(folder, [*java, "kafka.Kafka", config])

    def start(self):
        self.log_file.unlink(missing_ok=True)
        return super().start()

    def ready(self):
        return "Kafka Server started" in self.log_file.read_text()

    def settings(self, **more):
        """For a deployment with topics and groups of its own."""
        own = {"kafka_prefix": f"test-{uuid.uuid4().hex[:8]}", "kafka_partitions": 4}
        return {"kafka_brokers": self.address, "kafka_session_timeout_seconds": 6, **own, **more}


class Collector(Program):
    """The stock OpenTelemetry Collector on one of our shipped configurations."""

    def __init__(self, folder, config, **variables):
        http_address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{http_address}"
        command = [installed("collector/otelcol"), "--config", DEPLOY / "collector" / config]
        super().__init__(
            folder, command, env={"OTELCOL_GRPC": f"127.0.0.1:{free_port()}", "OTELCOL_HTTP": http_address, **variables}
        )

    def ready(self):
        return "Everything is ready" in self.log_file.read_text()


class Alertmanager(Program):
    """On the shipped configuration, with a webhook added and shorter waits."""

    def __init__(self, folder, webhook_url):
        config = yaml.safe_load((DEPLOY / "prometheus" / "alertmanager.yaml").read_text())
        config["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        config["receivers"][0]["webhook_configs"] = [{"url": webhook_url}]
        (folder / "alertmanager.yaml").write_text(yaml.safe_dump(config))
        self.address = f"127.0.0.1:{free_port()}"
        unpacked = installed("prometheus/usr")
        command = [
            unpacked / "bin/prometheus-alertmanager",
            f"--config.file={folder / 'alertmanager.yaml'}",
            f"--storage.path={folder / 'alertmanager'}",
            f"--web.listen-address={self.address}",
            "--cluster.listen-address=",
        ]
        super().__init__(folder, command, f"http://{self.address}/-/ready")


class Prometheus(Program):
    """On the shipped configuration and rules, with our addresses and a scrape each second."""

    def __init__(self, folder, monitors, read_token, alertmanager):
        config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yaml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(CHART / "generated" / "rules.yaml")]
        config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [alertmanager.address]
        (job,) = config["scrape_configs"]
        job["static_configs"][0]["targets"] = [f"127.0.0.1:{monitor.port}" for monitor in monitors]
        job["authorization"] = {"credentials": read_token}
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        command = [
            installed("prometheus/usr/bin/prometheus"),
            f"--config.file={folder / 'prometheus.yaml'}",
            f"--storage.tsdb.path={folder / 'prometheus'}",
            f"--web.listen-address={address}",
        ]
        super().__init__(folder, command, f"{self.url}/-/ready")

    def api(self, path, **parameters):
        reply = httpx.get(f"{self.url}/api/v1/{path}", params=parameters, trust_env=False, timeout=60).json()
        assert reply["status"] == "success", (parameters, reply)
        return reply["data"]

    def query(self, query):
        """Pairs of labels and value."""
        return [(row["metric"], float(row["value"][1])) for row in self.api("query", query=query)["result"]]
