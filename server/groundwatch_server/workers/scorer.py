"""The scorer role: sample the waiting traces, judge them, and settle each once."""

import logging
import time
from collections.abc import Collection, Mapping
from functools import partial

import sqlalchemy as sa

from groundwatch.checks import Outcome
from groundwatch_scorers import ModelUnavailable
from groundwatch_server.bus import Record, Topic, next_offsets
from groundwatch_server.judge import Judge, open_judge
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import Store, counts, observations, outcomes, variants
from groundwatch_server.store import traces as stored
from groundwatch_server.store.outcomes import Judged
from groundwatch_server.store.tables import texts, traces
from groundwatch_server.store.traces import Entry
from groundwatch_server.workers.loop import POLL_SECONDS, Reader, Stopping, patiently, reading
from groundwatch_server.workers.sampling import MAX_WAITING, Round, Sampler, Stratum

_POLL_RECORDS = 2000
_RESCORE_BATCH = 8
_RESCORE_EVERY_SECONDS = 3
_MODELS_RETRY_SECONDS = 30

log = logging.getLogger(__name__)


def run_scorer(runtime: Runtime) -> None:
    judge = _wait_for_judge(runtime) if runtime.settings.sample_rate != 0 else None
    runtime.not_ready.pop("judge", None)
    sampler = Sampler(runtime.settings.sample_rate, partial(_new_variants, runtime.store))
    next_rescore = 0.0
    with reading(runtime.bus, Topic.TRACES, runtime.stop) as reader:
        queue = _Queue(runtime, reader)
        while not runtime.stop.is_set():
            superseded = queue.fill()
            if judge and superseded:
                reader.patiently(partial(_score_superseded, runtime.store, judge, superseded))
            if queue.entries:
                planned = reader.patiently(lambda: sampler.plan(queue.entries.values()))
                reader.patiently(partial(_settle, runtime, judge, sampler, planned, queue.entries))
                queue.remove(planned.seqs)
            queue.commit()
            if judge and time.monotonic() >= next_rescore:
                more = reader.patiently(partial(rescore_reference, runtime.store, judge))
                next_rescore = time.monotonic() + (0 if more and not queue.entries else _RESCORE_EVERY_SECONDS)


def _wait_for_judge(runtime: Runtime) -> Judge:
    """Traces stay queued for as long as the models can't be loaded. Raises `Stopping`."""
    while not runtime.stop.is_set():
        try:
            judge = patiently(partial(open_judge, runtime), runtime.stop)
        except ModelUnavailable as error:
            if runtime.not_ready.get("judge") != str(error):
                log.error("%s\nTraces stay queued; trying again every %d seconds.", error, _MODELS_RETRY_SECONDS)
            runtime.not_ready["judge"] = str(error)
            runtime.stop.wait(_MODELS_RETRY_SECONDS)
        else:
            runtime.not_ready.pop("judge", None)
            return judge
    raise Stopping


class _Queue:
    """The traces read from the bus and not yet settled. They settle out of order, so a commit stops at the oldest."""

    def __init__(self, runtime: Runtime, reader: Reader) -> None:
        self.entries: dict[int, Entry] = {}
        self._places: dict[int, tuple[int, int]] = {}
        self._read_to: dict[int, int] = {}
        self._committed: dict[int, int] = {}
        self._runtime = runtime
        self._reader = reader

    def fill(self) -> list[int]:
        """Reads ahead, since the sampler must see how much is waiting. Returns the settled traces that lack a score."""
        superseded: list[int] = []
        consumer = self._reader.consumer
        while len(self.entries) < MAX_WAITING and not self._runtime.stop.is_set():
            timeout = 0 if self.entries else POLL_SECONDS
            records = patiently(partial(consumer.poll, _POLL_RECORDS, timeout), self._runtime.stop)
            for partition in consumer.take_revoked():
                self.remove([seq for seq, place in self._places.items() if place[0] == partition])
                self._read_to.pop(partition, None)
                self._committed.pop(partition, None)
            if records:
                superseded += self._reader.patiently(partial(self._add, records))
            if len(records) < _POLL_RECORDS:
                break
        return superseded

    def remove(self, seqs: Collection[int]) -> None:
        for seq in seqs:
            del self.entries[seq], self._places[seq]

    def commit(self) -> None:
        offsets = dict(self._read_to)
        for partition, offset in self._places.values():
            offsets[partition] = min(offsets[partition], offset)
        if offsets != self._committed:
            self._reader.commit(offsets)
            self._committed = offsets

    def _add(self, records: list[Record]) -> list[int]:
        with self._runtime.store.read() as db:
            found = {entry.id: entry for entry in stored.entries(db, traces.c.id.in_({r.key for r in records}))}
            judged = [e.seq for e in found.values() if e.outcome in (Outcome.SCORED, Outcome.UNSCORABLE)]
            # A record that came with the reason why it is unscorable has a detail, and gets no score.
            scorable = sa.select(traces.c.seq).join(texts).where(texts.c.detail.is_(None))
            lost_score = scorable.where(traces.c.seq.in_(judged), traces.c.judge.is_(None))
            superseded = list(db.scalars(lost_score)) if judged else []
        for record in records:
            if (entry := found.get(record.key)) and entry.outcome is None and entry.seq not in self.entries:
                self.entries[entry.seq], self._places[entry.seq] = entry, (record.partition, record.offset)
        self._read_to |= next_offsets(records)
        return superseded


def _settle(
    runtime: Runtime, judge: Judge | None, sampler: Sampler, planned: Round, waiting: Mapping[int, Entry]
) -> None:
    began = time.perf_counter()
    # Read again: meanwhile another scorer may have settled a trace, or a better record superseded it.
    with runtime.store.read() as db:
        sampled = [item for item in stored.load(db, traces.c.seq.in_(planned.weights)) if item.entry.outcome is None]
    judged, judging = [], time.perf_counter()
    if judge and sampled:
        judge.refresh()
        judged = [judge.judge(item, planned.weights[item.entry.seq]) for item in sampled]
    seconds = time.perf_counter() - judging
    with runtime.store.write() as db:
        settled = outcomes.settle(db, judged, [waiting[seq] for seq in planned.sampled_out])
        if judged:
            counts.add_pipeline(db, {("judge_seconds", ""): seconds, ("judged", ""): len(judged)})
        if not runtime.settings.store_sampled_out:
            unwanted = [entry.seq for entry in settled if entry.seq not in planned.weights]
            db.execute(texts.delete().where(texts.c.trace_seq.in_(unwanted)))
    sampler.took(time.perf_counter() - began, len(judged))


def _score_superseded(store: Store, judge: Judge, seqs: Collection[int]) -> None:
    """A better record took the place of one that was already counted. It gets a score to show, and counts no more."""
    with store.read() as db:
        items = stored.load(db, traces.c.seq.in_(seqs))
    judge.refresh()
    judged = [judge.judge(item) for item in items if item.trace]
    with store.write() as db:
        outcomes.save_scores(db, judged)


def rescore_reference(store: Store, judge: Judge) -> bool:
    """Scores a few of the earlier answers that the monitor wants this judge's view of. False if there are none."""
    judge.refresh()
    version, now = judge.scorer.version, time.time()
    with store.read() as db:
        seqs = observations.unclaimed_requests(db, version, now, _RESCORE_BATCH)
    if not seqs:
        return False
    with store.write() as db:
        seqs = observations.claim_requests(db, version, seqs, now)
    with store.read() as db:
        items = stored.load(db, traces.c.seq.in_(seqs))
    judged = [
        Judged(item.entry, item.trace, item.score) if item.score and item.score.judge == version else judge.judge(item)
        for item in reversed(items)
        if item.trace
    ]
    with store.write() as db:
        finished = observations.finish_requests(db, version, seqs)
        judged = [item for item in judged if item.entry.seq in finished and item.score.scored]
        outcomes.rescore(db, judged)
        observations.add(db, [(item.entry, item.trace, item.score) for item in judged], rescored=True)
    return True


def _new_variants(store: Store) -> Collection[Stratum]:
    with store.read() as db:
        return variants.newest(db, time.time())
