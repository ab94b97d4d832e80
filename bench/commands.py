"""Seconds on the clock for each command, on input of the usual size and on ten times as much."""

import argparse
import json
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice, product
from pathlib import Path

from bench.judge_data import load
from bench.sizes import TIMES, each_kind
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_server.review import recording
from groundwatch_server.review.rejudging import set_thresholds
from groundwatch_server.review.values import Decision
from groundwatch_server.runtime import open_runtime
from groundwatch_server.settings import load_settings
from groundwatch_server.store import intake, open_store, outcomes, traces
from groundwatch_server.workers.expiry import expire
from tests.support.server import Server, free_port, run_command
from tests.support.webhook import Webhook

GOLDEN = Path("server/groundwatch_server/demo/golden.yaml")
BOT = "groundwatch_server.demo.bot:answer"
USERS = 100
USUAL_CASES = 3


def timed(label: str, *arguments: object, **settings: object) -> None:
    started = time.perf_counter()
    result = run_command(*arguments, **settings)
    if result.returncode > 1:
        raise RuntimeError(result.stderr)
    print(f"{label}: {time.perf_counter() - started:.2f} s", flush=True)


def fill(data_dir: Path, rows: list[dict], count: int) -> None:
    with closing(open_store(load_settings(data_dir=data_dir))) as store:
        copies = (
            Trace.from_dict(row | {"id": f"t{n}", "user_id": f"u{n % USERS}"}) for n, row in enumerate(cycle(rows))
        )
        for _ in range(count // 1000):
            with store.write() as db:
                arrivals = [intake.Arrival(trace, time.time()) for trace in islice(copies, 1000)]
                outcomes.settle(db, sampled_out=intake.admit(db, arrivals, max_variants=20))


def write(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def without_a_store(folder: Path, data: Path) -> None:
    timed("--help", "--help")
    timed("score --help", "score", "--help")
    timed("dashboards", "dashboards", folder / "boards")
    with Webhook() as webhook:
        timed("notify", "notify", webhook.url)
    for name, _, rows in each_kind(data):
        timed(f"score, one trace ({name})", "score", write(folder / "one.jsonl", rows[:1]))
    for repeats in TIMES:
        runs = {top_k: folder / f"{top_k}.json" for top_k in (3, 4)}
        for top_k, out in runs.items():
            options = ["--bot", BOT, "--set", f"top_k={top_k}", "--repeats", repeats, "--out", out]
            timed(f"eval, the demo's set {repeats}x at top_k {top_k}", "eval", GOLDEN, *options)
        timed(f"compare, {repeats}x", "compare", *runs.values())
    timed("demo", "demo")


def judging(data_dir: Path, name: str, cases: list[dict]) -> None:
    """The commands that judge many traces."""
    name, file = f"{len(cases)} traces ({name})", write(data_dir.with_suffix(".jsonl"), cases)
    timed(f"score, {name}", "score", file)
    timed(f"import, {name}", "import", file, data_dir=data_dir)
    with closing(open_store(load_settings(data_dir=data_dir))) as store:
        with store.write() as db:
            for item in traces.load(db):
                decision = Decision(trace_id=item.entry.id, reviewer="bench", confirm=True)
                recording.record(db, item.entry, item.score, decision)
        timed(f"calibrate, {name}", "calibrate", data_dir=data_dir)
        set_thresholds(store, {Check.UNSUPPORTED_CLAIM.value: 0.123})  # a new judge version
    timed(f"rescore, {name}", "rescore", data_dir=data_dir)


def with_a_store(data_dir: Path, rows: list[dict], count: int) -> None:
    fill(data_dir, rows, count)
    started = time.perf_counter()
    with Server(data_dir.parent, data_dir=data_dir):
        print(f"serve until ready, {count:,} traces: {time.perf_counter() - started:.2f} s")
    for command in ("migrate", "doctor", "baseline list", "dead-letters list", "forget --user u1"):
        timed(f"{command}, {count:,} traces", *command.split(), data_dir=data_dir, port=free_port())
    with open_runtime(load_settings(data_dir=data_dir)) as runtime:
        started = time.perf_counter()
        expired = expire(runtime, time.time() + 31 * 86400)
        print(f"expiry of {expired:,} traces: {time.perf_counter() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    data = parser.parse_args().data
    rows = [*load(data, "ragtruth_qa")[:500], *load(data, "klue_mrc")[:500]]
    cases = [json.loads(line) for line in (data / "cases/workplace.jsonl").read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as work:
        without_a_store(Path(work), data)
        for language, times in product(("en", "ko"), TIMES):
            own = [case for case in cases if case["language"] == language]
            judging(Path(work) / f"{language}-{times}", language, own[: USUAL_CASES * times])
        for count in (5_000, 50_000):
            with_a_store(Path(work) / str(count), rows, count)


if __name__ == "__main__":
    main()
