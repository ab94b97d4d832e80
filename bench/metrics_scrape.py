"""How long /metrics takes with a million traces in 10 services of 5 live variants each."""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import sqlalchemy as sa

from groundwatch.checks import Check
from groundwatch_scorers.score import Tally
from groundwatch_server.bus import NewRecord, Topic, open_bus
from groundwatch_server.settings import load_settings
from groundwatch_server.store import Store, open_store
from groundwatch_server.store.tables import traces
from tests.stack.deployment import REDACTION_KEY
from tests.stack.programs import Kafka, Postgres
from tests.support.server import Server
from tests.support.stored import a_score, a_trace, store_scored

TRACES = 1_000_000
SCRAPES = 50


def fill(store: Store) -> None:
    """One trace of each variant goes through the store's own code, and the rest are copies of its row."""
    checks = dict.fromkeys(Check, Tally(checked=2, failed=1, probability=0.9))
    for number in range(50):
        trace = a_trace(f"t{number}", service=f"bot-{number % 10}", config={"top_k": number // 10})
        store_scored(store, trace, a_score(trace.id, checks=checks, context_lacks_answer=False))
    first = sa.select(sa.literal(1).label("n")).cte(recursive=True)
    copies = first.union_all(sa.select(first.c.n + 1).where(first.c.n < TRACES // 50))
    kept = [column for column in traces.c if column.name not in ("seq", "id")]
    rows = sa.select(traces.c.id + "-" + sa.cast(copies.c.n, sa.Text), *kept).join(copies, sa.true())
    with store.write() as db:
        db.execute(traces.insert().from_select([traces.c.id, *kept], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", action="store_true", help="on Kafka and PostgreSQL, from `make test-stack`")
    on_stack = parser.parse_args().stack
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        options = {"data_dir": folder / "data", "sample_rate": 0, "redaction_key": REDACTION_KEY}
        if on_stack:
            kafka, postgres = running.enter_context(Kafka(folder)), running.enter_context(Postgres())
            options |= kafka.settings(database_url=postgres.new_database(), kafka_partitions=12)
        settings = load_settings(**options)
        with closing(open_store(settings)) as store, closing(open_bus(settings)) as bus:
            fill(store)
            if on_stack:  # a lag in every partition is the slowest to read
                for topic in (Topic.SPANS, Topic.TRACES):
                    bus.publish(topic, [NewRecord(str(number), bytes(2000)) for number in range(1000)])
        server = running.enter_context(Server(folder, ("run", "monitor") if on_stack else ("serve",), **options))
        times = []
        for _ in range(SCRAPES):
            started = time.perf_counter()
            text = server.http.get("/metrics").raise_for_status().text
            times.append((time.perf_counter() - started) * 1000)
    series = sum(not line.startswith("#") for line in text.splitlines())
    print(f"{series:,} series: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {SCRAPES}")


if __name__ == "__main__":
    main()
