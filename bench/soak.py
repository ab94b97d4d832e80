"""Steady SDK traffic through Kafka and PostgreSQL: do memory, lag and disk stay flat? Run `make test-stack` first."""

import argparse
import tempfile
import time
from itertools import cycle
from pathlib import Path

import sqlalchemy as sa

import groundwatch
from bench.judge_data import load
from bench.kafka_scoring import megabytes
from groundwatch_server.bus import Topic
from groundwatch_server.roles import Role
from tests.stack.deployment import SEND_TOKEN, Deployment
from tests.stack.programs import Kafka, Postgres

READINGS = 5


def disk_bytes(deployment: Deployment, kafka: Kafka) -> tuple[int, int]:
    with deployment.store.read() as db:
        stored = db.scalar(sa.text("SELECT pg_database_size(current_database())"))
    return stored, sum(log.stat().st_size for log in kafka.data.glob(f"{deployment.name('')}*/*.log"))


def lag_seconds(deployment: Deployment) -> float:
    oldest = [deployment.bus.backlog(topic).oldest_time for topic in (Topic.SPANS, Topic.TRACES)]
    return max((time.time() - moment for moment in oldest if moment), default=0)


def soak(deployment: Deployment, kafka: Kafka, rows: list[dict], minutes: float, rate: int) -> None:
    servers = dict(zip(Role, deployment.start(*Role), strict=True))
    groundwatch.init("soak", {"top_k": 3}, endpoint=servers[Role.COLLECTOR].url, token=SEND_TOKEN)
    traffic, ids = cycle(rows), set()
    print(f"minute | {' | '.join(f'{role} MB' for role in Role)} | worst lag s | PostgreSQL, Kafka B a trace")
    started, seconds = time.monotonic(), round(minutes * 60 / READINGS)
    for reading in range(READINGS):
        disk, lag = disk_bytes(deployment, kafka), 0.0
        for second in range(seconds):
            for _ in range(rate):
                row = next(traffic)
                with groundwatch.trace(row["query"]) as trace:
                    trace.context(row["context"])
                    trace.answer(row["answer"])
                ids.add(trace.id)
            if second % 10 == 9:
                lag = max(lag, lag_seconds(deployment))
                servers[Role.MONITOR].metric("groundwatch_traces_total")
            time.sleep(max(0, started + reading * seconds + second + 1 - time.monotonic()))
        growth = [
            (now - then) / (seconds * rate) for then, now in zip(disk, disk_bytes(deployment, kafka), strict=True)
        ]
        memory = " | ".join(f"{megabytes(server):.0f}" for server in servers.values())
        print(
            f"{(reading + 1) * seconds / 60:.0f} | {memory} | {lag:.1f} | {growth[0]:,.0f}, {growth[1]:,.0f}",
            flush=True,
        )

    delivered = groundwatch.flush(60)
    deployment.drain(ids)
    counted = servers[Role.MONITOR].metric("groundwatch_traces_total")
    scored = servers[Role.MONITOR].metric("groundwatch_traces_total", outcome="scored")
    print(f"sent {len(ids):,}, all acknowledged: {delivered}; counted {counted:,.0f}, of which scored {scored:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=int, default=20, help="traces a second")
    parser.add_argument("--sample-rate", type=float, default=0.03)
    options = parser.parse_args()
    rows = list({row["group"]: row for row in load(options.data, "ragtruth_qa")}.values())
    settings = {"sample_rate": options.sample_rate, "kafka_session_timeout_seconds": 15}
    with (
        tempfile.TemporaryDirectory() as work,
        Kafka(Path(work)) as kafka,
        Postgres() as postgres,
        Deployment(Path(work), kafka, postgres.new_database(), **settings) as deployment,
    ):
        soak(deployment, kafka, rows, options.minutes, options.rate)


if __name__ == "__main__":
    main()
