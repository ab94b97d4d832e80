"""What each role costs on Kafka and PostgreSQL, and its memory under a backlog. Run `make test-stack` first."""

import argparse
import json
import resource
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import psutil
import sqlalchemy as sa

from bench.ingest import TRACES_A_REQUEST, kilobytes, requests
from bench.judge_data import Row, load
from bench.sizes import each_kind
from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.store.counts import BucketSize, read_outcomes
from tests.stack.deployment import SEND_TOKEN, Deployment
from tests.stack.programs import Kafka, Postgres
from tests.stack.traffic import Sender, new_id, question
from tests.support.server import run_command
from tests.support.waiting import wait_until

REQUEST_TRACES = 64


def cpu_seconds(program) -> float:
    """With its children, living and dead: PostgreSQL has one for each connection."""
    process = psutil.Process(program.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children()])


def megabytes(program) -> float:
    return psutil.Process(program.process.pid).memory_info().rss / 2**20


def send(collector, traces: list[Row]) -> set[str]:
    sender = Sender(collector.url, SEND_TOKEN)
    for start in range(0, len(traces), REQUEST_TRACES):
        sender.send([question(new_id(), **trace) for trace in traces[start : start + REQUEST_TRACES]])
    return sender.acknowledged


def score_command(folder: Path, traces: list[Row]) -> float:
    """Traces per CPU-second, without its start."""

    def cost(rows: list[Row]) -> float:
        (folder / "traces.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run_command("score", folder / "traces.jsonl", "--format", "jsonl").check_returncode()
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return (len(traces) - 1) / (cost(traces) - cost(traces[:1]))


def scorers(deployment: Deployment, count: int, traces: list[Row]) -> tuple[float, float, float]:
    """Traces per scorer CPU-second and per second, and a scorer's memory."""
    collector, _, *running = deployment.start("collector", "assembler", *["scorer"] * count)
    deployment.wait_for_members(Topic.TRACES, count)
    before, started = sum(map(cpu_seconds, running)), time.monotonic()
    ids = send(collector, traces)
    while deployment.settled() != ids:
        time.sleep(0.2)
    spent, elapsed = sum(map(cpu_seconds, running)) - before, time.monotonic() - started
    return len(ids) / spent, len(ids) / elapsed, max(map(megabytes, running))


def backlog(deployment: Deployment, kafka: Kafka, postgres: Postgres, traces: list[Row]) -> None:
    """All of it is on the bus before the assembler and the scorer start. Nothing is judged."""
    (collector,) = deployment.start("collector")
    programs = {"collector": collector, "Kafka": kafka, "PostgreSQL": postgres}
    before = {name: cpu_seconds(program) for name, program in programs.items()}
    send(collector, traces)
    workers = dict(zip(("assembler", "scorer"), deployment.start("assembler", "scorer"), strict=True))
    before |= {name: cpu_seconds(program) for name, program in workers.items()}
    memory: dict[str, list[float]] = {name: [] for name in workers}
    while deployment.bus.backlog(Topic.SPANS).records or deployment.bus.backlog(Topic.TRACES).records:
        for name, worker in workers.items():
            memory[name].append(megabytes(worker))
        time.sleep(0.5)
    assert len(deployment.settled()) == len(traces)

    size = statistics.mean(len(json.dumps(trace)) for trace in traces)
    print(f"A backlog of {len(traces):,} traces of {size / 1000:.1f} kB, all sampled out")
    for name, readings in memory.items():
        quarters = (readings[len(readings) * n // 4 : len(readings) * (n + 1) // 4 + 1] for n in range(4))
        print(f"  {name}'s peak memory in each quarter: {', '.join(f'{max(part):.0f}' for part in quarters)} MB")
    print(f"  collector's memory: {megabytes(collector):.0f} MB")
    for name, program in (programs | workers).items():
        print(f"  {name}: {(cpu_seconds(program) - before[name]) / len(traces) * 1000:.2f} CPU-ms a trace")
    with deployment.store.read() as db:
        stored = db.scalar(sa.text("SELECT pg_database_size(current_database())"))
        lasting = db.scalar(sa.text("SELECT pg_total_relation_size('traces')"))
    logs = sum(log.stat().st_size for log in kafka.data.glob(f"{deployment.name('')}*/*.log"))
    print(f"  Kafka's disk: {logs / len(traces):,.0f} B a trace")
    print(f"  PostgreSQL's: {stored / len(traces):,.0f} B a trace, of which {lasting / len(traces):,.0f} never expire")


def raw_topic(deployment: Deployment, data: Path, traces: int) -> None:
    """OpenInference traces as an OpenTelemetry Collector writes them to Kafka. Nothing is judged."""

    def deliver(bodies: list[bytes]) -> None:
        total = counted() + len(bodies) * TRACES_A_REQUEST
        for body in bodies:
            deployment.bus.publish(Topic.RAW_SPANS, [NewRecord(new_id(), body)])
        wait_until(lambda: counted() == total, 300, deployment.logs)

    def counted() -> int:
        with deployment.store.read() as db:
            return read_outcomes(db, BucketSize.LIVE_TOTAL, [])[()]

    names = ("collector", "assembler", "scorer")
    roles = deployment.start(*names)
    print(f"Through the raw topic, CPU-ms a trace in the {', '.join(names)}")
    for name, times, rows in each_kind(data):
        deliver(requests(rows, 1))
        bodies = requests(rows, max(traces // times // TRACES_A_REQUEST, 1))
        before = list(map(cpu_seconds, roles))
        deliver(bodies)
        spent = (cpu_seconds(role) - then for role, then in zip(roles, before, strict=True))
        costs = ", ".join(f"{seconds / len(bodies) / TRACES_A_REQUEST * 1000:.2f}" for seconds in spent)
        print(f"  {name}, {kilobytes(bodies)}: {costs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--scored", type=int, default=150)
    parser.add_argument("--backlog", type=int, default=20_000)
    parser.add_argument("--each", type=int, default=3_000, help="of the usual size, for each language on the raw topic")
    options = parser.parse_args()
    # One answer to each question, so that neither the judge's cache nor compression gains from repeated passages.
    rows = {row["group"]: row for row in load(options.data, "ragtruth_qa")}.values()
    traces = [{key: row[key] for key in ("query", "context", "answer")} for row in rows]
    scored = traces[: options.scored]

    with tempfile.TemporaryDirectory() as work, Kafka(Path(work)) as kafka, Postgres() as postgres:
        folder = Path(work)
        alone = score_command(folder, scored)
        print(f"groundwatch score: {alone:.2f} traces a CPU-second, on {len(scored)} traces")
        for count in (1, 2):
            settings = {"sample_rate": 1, "citation_checks": "on", "kafka_session_timeout_seconds": 15}
            with Deployment(folder, kafka, postgres.new_database(), **settings) as deployment:
                per_cpu, per_second, memory = scorers(deployment, count, scored)
            print(
                f"{count} scorer(s): {per_cpu:.2f} a scorer CPU-second ({per_cpu / alone:.0%} of that),"
                f" {per_second:.1f} a second, {memory:.0f} MB each"
            )
        settings = {"sample_rate": 0, "kafka_partitions": 12, "kafka_session_timeout_seconds": 15}
        with Deployment(folder, kafka, postgres.new_database(), **settings) as deployment:
            backlog(deployment, kafka, postgres, list(islice(cycle(traces), options.backlog)))
        with Deployment(folder, kafka, postgres.new_database(), assembly_quiet_seconds=0.3, **settings) as deployment:
            raw_topic(deployment, options.data, options.each)


if __name__ == "__main__":
    main()
