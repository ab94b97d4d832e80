"""One PostgreSQL and one Kafka for the whole run, each started when a test first needs it."""

import pytest

from tests.stack.programs import Kafka, Postgres


@pytest.fixture(scope="session")
def postgres():
    # After a crash it would flush every file of every test's database, for minutes. The kernel keeps them anyway.
    with Postgres(fsync=False) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker
