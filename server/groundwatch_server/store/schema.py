"""Every table, for comparing with what the migrations build."""

import importlib
import pkgutil

from groundwatch_server import store
from groundwatch_server.store.tables import metadata

for module in pkgutil.iter_modules(store.__path__, f"{store.__name__}."):
    importlib.import_module(module.name)

__all__ = ["metadata"]
