import pytest
from fastapi.testclient import TestClient

from groundwatch_server.web.app import create_app
from groundwatch_server.web.monitor import add_monitor


@pytest.fixture
def client(runtime):
    app = create_app(runtime)
    add_monitor(app)
    with TestClient(app, base_url="http://localhost") as client:
        yield client
