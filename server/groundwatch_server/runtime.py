"""What the roles of one process, or one command, share."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from groundwatch_server.bus import Bus, open_bus
from groundwatch_server.settings import Settings
from groundwatch_server.store import Store, open_store

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer


class Runtime:
    def __init__(self, settings: Settings, store: Store, bus: Bus) -> None:
        self.settings = settings
        self.store = store
        self.bus = bus
        self.stop = threading.Event()
        self.not_ready: dict[str, str] = {}
        """Why a part can't work yet, by its name. `/readyz` answers 503 with these."""
        self._scorer: Scorer | None = None
        self._loading = threading.Lock()

    def scorer(self) -> "Scorer":
        """Loads the models on first use, once. Raises `ModelUnavailable`."""
        from groundwatch_scorers import Scorer

        with self._loading:
            self._scorer = self._scorer or Scorer.load(self.settings.judge_options())
            return self._scorer


@contextmanager
def open_runtime(settings: Settings, *, migrate: bool = True) -> Iterator[Runtime]:
    with closing(open_store(settings, migrate=migrate)) as store, closing(open_bus(settings)) as bus:
        yield Runtime(settings, store, bus)
