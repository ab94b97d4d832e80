"""The delay under the real judge's errors: held-out RAGTruth answers, drawn at random into three changes.

Each is replayed through the whole product, from the SDK to a webhook, and many more times through the detector alone.
An answer is judged once and its score kept in .bench/, which takes two minutes the first time for each judge.
"""

import argparse
import hashlib
import json
import multiprocessing
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import numpy as np

import groundwatch
from bench.judge_data import held_out, load
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers import Scorer
from groundwatch_scorers.score import Score
from groundwatch_server.process import run_roles
from groundwatch_server.rates import tallies
from groundwatch_server.regression.series import Series
from groundwatch_server.regression.sums import SIGNALS, Observations
from groundwatch_server.roles import Role
from groundwatch_server.settings import load_settings
from groundwatch_server.store.observations import question_hash
from tests.support.server import free_port
from tests.support.waiting import wait_until
from tests.support.webhook import Webhook

BASELINE = 2000
SWAPPED_ANSWERS = 150
_BATCH = 50


def remember_scores() -> None:
    """Makes every Scorer of this process keep its scores on disk. It is the only stand-in here."""
    path = Path(".bench/replay-scores.jsonl")
    path.parent.mkdir(exist_ok=True)
    kept = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}
    judge = Scorer.score

    def score(scorer: Scorer, trace: Trace, *, check_citations: bool = True) -> Score:
        asked = (scorer.version, trace.query, trace.answer, [p.text for p in trace.context], check_citations)
        key = hashlib.sha256(repr(asked).encode()).hexdigest()
        if key not in kept:
            kept[key] = judge(scorer, trace, check_citations=check_citations).model_dump_json()
            with path.open("a") as file:
                print(json.dumps([key, kept[key]]), file=file)
        return Score.model_validate_json(kept[key]).model_copy(update={"id": trace.id})

    Scorer.score = score


@dataclass
class Pool:
    """The traces, and for each mix the chance of drawing each."""

    traces: list[Trace]
    mixes: dict[str, np.ndarray]

    @classmethod
    def load(cls, shared: Path) -> "Pool":
        rows = [row for row in load(shared, "ragtruth_qa") if held_out(row["group"])]
        traces = [Trace.from_dict(row) for row in rows]
        bad = np.array([bool(row["labels"]["unsupported"]) for row in rows])

        def mix(share: float) -> np.ndarray:
            return np.where(bad, share / bad.sum(), (1 - share) / (~bad).sum())

        random = np.random.default_rng(0)
        for at in random.choice(len(rows), SWAPPED_ANSWERS, replace=False, p=mix(0.1)):
            others = [trace for trace in traces[: len(rows)] if trace.query != traces[at].query]
            traces.append(replace(traces[at], context=others[random.integers(len(others))].context))
        none, swapped = np.zeros(SWAPPED_ANSWERS), np.full(SWAPPED_ANSWERS, 1 / SWAPPED_ANSWERS)
        mixes = {
            "unsupported 10% to 20%": np.r_[mix(0.2), none],
            "passages swapped in a fifth": np.r_[0.8 * mix(0.1), 0.2 * swapped],
            "a change of nothing": np.r_[mix(0.1), none],
        }
        return cls(traces, mixes)

    def draw(self, seed: int, mix: str, answers: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(seed)
        before = random.choice(len(self.traces), BASELINE, p=self.mixes["a change of nothing"])
        return before, random.choice(len(self.traces), answers, p=self.mixes[mix])


def through_detector(pool: Pool, table: np.ndarray, seed: int, mix: str, answers: int) -> tuple[float, str]:
    """Scored answers to the alert, and the check that raised it."""
    series, before, after = Series(), *pool.draw(seed, mix, answers)
    batches = [("old", -BASELINE, before), *(("new", at, after[at : at + 250]) for at in range(0, answers, 250))]
    for variant, start, rows in batches:
        questions = [str(question_hash(pool.traces[row])) for row in rows]
        times = [(start + n + 1) / 10 for n in range(len(rows))]
        series.observe(Observations("j", [variant] * len(rows), times, questions, *np.moveaxis(table[rows], -1, 0)))
        if series.incidents:
            return round(series.incidents[0].fired * 10), SIGNALS[series.incidents[0].signals[0]]
    return np.inf, "none"


def serve(folder: str, port: int, webhook: str) -> None:
    remember_scores()
    run_roles(
        load_settings(data_dir=folder, port=port, notify=webhook, sample_rate=1, citation_checks="on"), list(Role)
    )


def through_product(pool: Pool, mix: str, answers: int, http: httpx.Client, hook: Webhook) -> str:
    def send(release: str, rows: np.ndarray, until: Callable[[], object]) -> int:
        groundwatch.init(service=mix, config={"release": release}, endpoint=str(http.base_url))
        for sent in range(0, len(rows), _BATCH):
            if until():
                return sent
            for row in rows[sent : sent + _BATCH]:
                with groundwatch.trace(pool.traces[row].query) as trace:
                    trace.context(pool.traces[row].context)
                    trace.answer(pool.traces[row].answer)
            assert groundwatch.flush(60)
            wait_until(lambda last=trace.id: http.get(f"/api/traces/{last}").json().get("score"))
        return len(rows)

    def alerts() -> list[dict]:
        return [item for item in hook.received if item["regressions"] and item["regressions"][0]["service"] == mix]

    before, after = pool.draw(0, mix, answers)
    send("old", before, until=lambda: False)
    sent = send("new", after, until=alerts)
    if not alerts():
        return f"quiet through {sent:,} answers"
    found = alerts()[0]["regressions"][0]
    return (
        f"{found['check']} after {found['answers_to_fire']} counted answers (the webhook had it by {sent} sent);"
        f" cause {found['cause']}; changed {found['change']}"
    )


def is_ready(http: httpx.Client) -> bool:
    try:
        return http.get("/readyz").is_success
    except httpx.TransportError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--runs", type=int, default=100, help="through the detector alone")
    parser.add_argument("--answers", type=int, default=3000, help="after the change, at most")
    parser.add_argument("--skip-product", action="store_true")
    options = parser.parse_args()

    remember_scores()
    pool, scorer = Pool.load(options.data), Scorer.load()
    scored = [tallies(scorer.score(trace)) for trace in pool.traces]
    table = np.array(
        [
            [(t.checked, t.failed, t.probability) if (t := own.get(s)) else (np.nan, 0, 0) for s in SIGNALS]
            for own in scored
        ]
    )
    flags_only = np.concatenate([table[..., :2], table[..., 1:2] > 0], axis=-1)
    print(f"Judge {scorer.version}; {len(pool.traces) - SWAPPED_ANSWERS} held-out answers; a baseline of {BASELINE:,}")
    for mix, chances in pool.mixes.items():
        print(f"{mix}: {chances @ flags_only[:, SIGNALS.index(Check.UNSUPPORTED_CLAIM), 2]:.1%} flagged unsupported")
        for name, given in (("with probabilities", table), ("yes or no alone", flags_only)):
            runs = [through_detector(pool, given, seed, mix, options.answers) for seed in range(options.runs)]
            low, median, high = np.quantile([delay for delay, _ in runs], [0.25, 0.5, 0.75], method="nearest")
            raised = ", ".join(f"{check} {n}" for check, n in Counter(check for _, check in runs).most_common())
            print(f"  {name}: median {median:.0f} answers, quartiles {low:.0f} and {high:.0f}; raised by {raised}")
    if options.skip_product:
        return

    print("Through the whole product, once each")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, Webhook() as hook:
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(folder, port, hook.url))
        server.start()
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
                wait_until(lambda: is_ready(http))
                for mix in pool.mixes:
                    print(f"  {mix}: {through_product(pool, mix, options.answers, http, hook)}", flush=True)
        finally:
            server.terminate()
            server.join()


if __name__ == "__main__":
    main()
