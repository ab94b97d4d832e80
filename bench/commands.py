"""Seconds on the clock for each command, on a store of the usual size and on one ten times as large."""

import argparse
import json
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from bench.judge_data import load
from groundwatch import Trace
from groundwatch_server.runtime import open_runtime
from groundwatch_server.settings import load_settings
from groundwatch_server.store import intake, open_store, outcomes
from groundwatch_server.workers.expiry import expire
from tests.support.server import free_port, run_command

GOLDEN = Path("server/groundwatch_server/demo/golden.yaml")
BOT = "groundwatch_server.demo.bot:answer"
USERS = 100


def timed(label: str, *arguments: object, **settings: object) -> None:
    started = time.perf_counter()
    result = run_command(*arguments, **settings)
    if result.returncode > 1:
        raise RuntimeError(result.stderr)
    print(f"{label}: {time.perf_counter() - started:.2f} s", flush=True)


def fill(data_dir: Path, rows: list[dict], count: int) -> None:
    with closing(open_store(load_settings(data_dir=data_dir))) as store:
        traces = (
            Trace.from_dict(row | {"id": f"t{n}", "user_id": f"u{n % USERS}"}) for n, row in enumerate(cycle(rows))
        )
        for _ in range(count // 1000):
            with store.write() as db:
                arrivals = [intake.Arrival(trace, time.time()) for trace in islice(traces, 1000)]
                outcomes.settle(db, sampled_out=intake.admit(db, arrivals, max_variants=20))


def without_a_store(folder: Path, data: Path) -> None:
    timed("--help", "--help")
    timed("score --help", "score", "--help")
    timed("dashboards", "dashboards", folder / "boards")
    cases = [json.loads(line) for line in (data / "cases/workplace.jsonl").read_text(encoding="utf-8").splitlines()]
    for language in ("ko", "en"):
        (folder / "one.jsonl").write_text(json.dumps(next(case for case in cases if case["language"] == language)))
        timed(f"score, one trace ({language})", "score", folder / "one.jsonl")
    for top_k in (3, 4):
        out = folder / f"{top_k}.json"
        timed(
            f"eval, the demo's set at top_k {top_k}",
            "eval",
            GOLDEN,
            "--bot",
            BOT,
            "--set",
            f"top_k={top_k}",
            "--out",
            out,
        )
    timed("compare", "compare", folder / "3.json", folder / "4.json")
    timed("demo", "demo")


def with_a_store(data_dir: Path, rows: list[dict], count: int) -> None:
    fill(data_dir, rows, count)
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
    with tempfile.TemporaryDirectory() as work:
        without_a_store(Path(work), data)
        for count in (5_000, 50_000):
            with_a_store(Path(work) / str(count), rows, count)


if __name__ == "__main__":
    main()
