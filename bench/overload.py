"""Sends a real server ten times what its judge can score, and watches freshness, memory and the rate.

The traces are RAGTruth answers, more of them than the judge's caches hold. Each is scored first, so the rate that
scoring everything would give is known. Half way through, the share of flagged answers doubles.
"""

import argparse
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

import groundwatch
from bench.judge_data import load
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers import Scorer
from groundwatch_server.settings import load_settings
from groundwatch_server.store import Store, open_store
from groundwatch_server.store.counts import BucketSize, read_counts, read_outcomes, read_pipeline
from groundwatch_server.store.tables import traces
from tests.support.server import Server
from tests.support.waiting import wait_until


class Watcher(threading.Thread):
    """Notes, twice a second, the server's memory and the age of each trace that has just been scored."""

    def __init__(self, store: Store, pid: int) -> None:
        super().__init__(daemon=True)
        self.ages: dict[int, float] = {}
        self.megabytes: list[float] = []
        self.done = threading.Event()
        self._store, self._process = store, psutil.Process(pid)

    def run(self) -> None:
        while not self.done.wait(0.5):
            with self._store.read() as db:
                for seq, began in db.execute(sa.select(traces.c.seq, traces.c.time).where(traces.c.judge.is_not(None))):
                    self.ages.setdefault(seq, time.time() - began)
            self.megabytes.append(self._process.memory_info().rss / 2**20)


def send(pool: list[Trace], flagged: np.ndarray, per_second: float, seconds: float) -> list[bool]:
    """Returns, for each trace sent, whether the judge would flag it."""
    random, sent, began = np.random.default_rng(0), [], time.monotonic()
    while (elapsed := time.monotonic() - began) < seconds:
        if len(sent) > elapsed * per_second:
            time.sleep(0.02)
            continue
        fails = bool(random.random() < (0.15 if elapsed < seconds / 2 else 0.3))
        chosen = pool[random.choice(np.flatnonzero(flagged == fails))]
        with groundwatch.trace(chosen.query) as trace:
            trace.context(chosen.context)
            trace.answer(chosen.answer)
        sent.append(fails)
    assert groundwatch.flush(60)
    return sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--seconds", type=float, default=60, help="the target is for 300")
    parser.add_argument("--times", type=float, default=10, help="the load, as a multiple of the judge's speed")
    options = parser.parse_args()

    pool = [Trace.from_dict(row) for row in load(options.data, "ragtruth_qa")[::16]]
    scorer, began = Scorer.load(), time.process_time()
    flagged = np.array([Check.UNSUPPORTED_CLAIM in scorer.score(trace).failures for trace in pool])
    capacity = len(pool) / (time.process_time() - began)
    print(f"The judge scores {capacity:.1f} traces a CPU-second; sending {capacity * options.times:.0f} a second")

    with tempfile.TemporaryDirectory() as folder, Server(folder, citation_checks="on") as server:
        groundwatch.init(service="overload", endpoint=server.url)
        with closing(open_store(load_settings(data_dir=server.data_dir))) as store:
            watcher = Watcher(store, server.process.pid)
            watcher.start()
            sent = send(pool, flagged, capacity * options.times, options.seconds)
            wait_until(lambda: server.metric("groundwatch_traces_total") == len(sent), 600, server.log)
            time.sleep(1)
            watcher.done.set()
            watcher.join()
            with store.read() as db:
                outcomes = read_outcomes(db, BucketSize.LIVE_TOTAL, ["outcome"])
                share = read_counts(db, BucketSize.LIVE_TOTAL, ["signal"])[(Check.UNSUPPORTED_CLAIM,)].answer_share
                work = read_pipeline(db)

    ages = list(watcher.ages.values())
    memory = ", ".join(f"{part.mean():.0f}" for part in np.array_split(np.array(watcher.megabytes), 5))
    print(
        f"Sent {len(sent):,} in {options.seconds:.0f} s: " + ", ".join(f"{n:,} {key[0]}" for key, n in outcomes.items())
    )
    print(f"The server's judge managed {work['judged', ''] / work['judge_seconds', '']:.1f} traces a second")
    print(f"A trace's age when scored: median {np.median(ages):.0f} s, at most {max(ages):.0f} s (target: under 60)")
    print(f"Memory in each fifth of the run: {memory} MiB")
    print(
        f"Flagged share: {np.mean(sent):.1%} of all; shown as {share.value:.1%} ({share.low:.1%} to {share.high:.1%})"
    )


if __name__ == "__main__":
    main()
