import os
from contextlib import closing

import pytest
from hypothesis import settings as hypothesis_settings

from groundwatch import _tracing
from groundwatch_server.bus import open_bus
from groundwatch_server.runtime import Runtime
from groundwatch_server.settings import load_settings
from groundwatch_server.store import open_store

pytest_plugins = ["tests.stack.fixtures"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis_settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith(("GROUNDWATCH_", "OTEL_"))]:
    del os.environ[name]


@pytest.fixture(scope="session")
def scorer():
    from groundwatch_scorers import Scorer

    return Scorer.load()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def settings(request, tmp_path):
    """Every test of the store runs on both databases."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return load_settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def store(settings):
    with closing(open_store(settings)) as store:
        yield store


@pytest.fixture
def runtime(settings, store):
    with closing(open_bus(settings)) as bus:
        yield Runtime(settings, store, bus)


@pytest.fixture(autouse=True, scope="module")
def _no_sdk_left_connected():
    """Or a later test's traces would be retried against a port that another server may take."""
    yield
    _tracing._client = None
