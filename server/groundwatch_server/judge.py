"""The judge as the server uses it."""

from typing import TYPE_CHECKING

from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers.score import Score
from groundwatch_server.reasons import score_or_reason
from groundwatch_server.runtime import Runtime
from groundwatch_server.settings import Settings
from groundwatch_server.store import Store, shared
from groundwatch_server.store.outcomes import Judged
from groundwatch_server.store.reviews import calibrated_thresholds
from groundwatch_server.store.traces import StoredTrace

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer

CITING = "cites:"


class Judge:
    """A scorer that follows the store: its calibrated thresholds, and which services have begun to cite."""

    def __init__(self, scorer: "Scorer", settings: Settings, store: Store) -> None:
        self.scorer = self._uncalibrated = scorer
        self._thresholds: dict[str, float] = {}
        self._citation_checks = settings.citation_checks
        self._store = store
        self._citing: set[str] = set()

    def refresh(self) -> None:
        """Call before a batch. Takes up what `calibrate` and other replicas have stored."""
        with self._store.read() as db:
            thresholds = calibrated_thresholds(db)
            self._citing = shared.names(db, CITING)
        if thresholds != self._thresholds:
            self._thresholds = thresholds
            self.scorer = self._uncalibrated.with_thresholds({Check(name): at for name, at in thresholds.items()})

    def judge(self, stored: StoredTrace, weight: float = 1) -> Judged:
        """Raises `StoreUnavailable`."""
        if stored.trace is None:
            score = Score.unscorable(stored.entry.id, "erased", "Its text expired or was erased.", self.scorer.version)
            return Judged(stored.entry, Trace(answer=""), score, weight)
        return Judged(stored.entry, stored.trace, self._score_for_service(stored.trace), weight)

    def _score_for_service(self, trace: Trace) -> Score:
        mark = citing_mark(trace.service, trace.environment)
        check_citations = self._citation_checks == "on" or (self._citation_checks == "auto" and mark in self._citing)
        score = score_or_reason(self.scorer, trace, check_citations)
        if self._citation_checks == "auto" and not check_citations and any(c.citations for c in score.claims):
            with self._store.write() as db:
                shared.put_first(db, mark, True)
            self._citing.add(mark)
            return score_or_reason(self.scorer, trace, check_citations=True)
        return score


def citing_mark(service: str, environment: str) -> str:
    """The shared value that is set for good once the service has cited."""
    return f"{CITING}{service}/{environment}"


def open_judge(runtime: Runtime) -> Judge:
    """Loads the models on first use. Raises `ModelUnavailable`."""
    judge = Judge(runtime.scorer(), runtime.settings, runtime.store)
    judge.refresh()
    return judge
