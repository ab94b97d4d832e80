"""The four roles as processes, on the real Kafka and PostgreSQL."""

from collections import Counter
from contextlib import ExitStack, closing, suppress

import sqlalchemy as sa
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from groundwatch_server.bus import Topic, open_bus
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.settings import load_settings
from groundwatch_server.store import Store, traces
from groundwatch_server.store.database import database_url
from tests.support.server import Server
from tests.support.waiting import wait_until

SEND_TOKEN = "send-0123456789abcdef"
READ_TOKEN = "read-0123456789abcdef"
REDACTION_KEY = "key-0123456789abcdef0123456789abcdef"


class Deployment(ExitStack):
    def __init__(self, folder, kafka, postgres_url, **settings):
        super().__init__()
        secrets = {"send_token": SEND_TOKEN, "read_token": READ_TOKEN, "redaction_key": REDACTION_KEY}
        self.folder = folder
        self.settings = kafka.settings(database_url=postgres_url, **secrets | settings)
        self.servers = []
        loaded = load_settings(**self.settings)
        self.bus = self.enter_context(closing(open_bus(loaded)))
        # Not migrated here: the roles do it, all at once.
        self.store = self.enter_context(closing(Store(database_url(loaded))))

    def launch(self, role, program=None, **settings):
        server = Server(self.folder, ("run", role), **self.settings | settings)
        if program:
            server.command = [*program, "run", role]
        self.servers.append(server.start(wait_for=None))
        self.callback(server.kill)
        return server

    def start(self, *roles, **settings):
        """All at once, returning when each is ready."""
        servers = [self.launch(role, **settings) for role in roles]
        wait_until(lambda: all(server.answers("/readyz") for server in servers), 500, self.logs)
        return servers

    def logs(self):
        return "\n".join(f"--- {server.command[-1]}\n{server.log()[-3000:]}" for server in self.servers)

    def name(self, topic):
        return f"{self.settings['kafka_prefix']}.{topic}"

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.settings["kafka_brokers"])

    def wait_for_members(self, topic, count):
        with self.admin() as admin:

            def stable():
                with suppress(KafkaError):  # the group may not exist yet
                    (group,) = admin.describe_groups([self.name(topic)]).values()
                    return group["group_state"] == "Stable" and len(group["members"]) == count

            wait_until(stable, 300, self.logs)

    def outcomes(self):
        with self.store.read() as db:
            return {entry.id: entry.outcome for entry in traces.entries(db)}

    def settled(self):
        return {trace_id for trace_id, outcome in self.outcomes().items() if outcome}

    def drain(self, ids):
        """Until each of these has an outcome and nothing is left on the bus."""

        def drained():
            topics = (Topic.RAW_SPANS, Topic.SPANS, Topic.TRACES)
            with suppress(BusUnavailable):  # the broker may just have restarted
                return set(ids) <= self.settled() and not any(self.bus.backlog(topic).records for topic in topics)

        wait_until(drained, 400, lambda: f"{len(set(ids) - self.settled())} have no outcome\n{self.logs()}")

    def assert_counted_once(self, ids, monitor):
        """By id in the store, and then the totals in /metrics against the stored scores."""
        self.drain(ids)
        with self.store.read() as db:
            stored = traces.load(db, sa.true())
        assert Counter(item.entry.id for item in stored) == Counter(set(ids))
        assert {item.entry.outcome for item in stored} == {"scored"}
        assert monitor.metric("groundwatch_traces_total") == len(stored)
        claims = sum(item.score.checks["unsupported_claim"].checked for item in stored)
        assert monitor.metric("groundwatch_checked_total", check="unsupported_claim") == claims >= len(stored)
