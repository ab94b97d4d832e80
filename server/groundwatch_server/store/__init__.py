"""SQL storage. `Store` hands out transactions; the functions in the modules beside it each take one."""

from groundwatch_server.store.database import Store, open_store

__all__ = ["Store", "open_store"]
