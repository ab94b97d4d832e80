import pytest

from tests.collector.stacks import STACKS


@pytest.fixture(params=STACKS)
def kind(request):
    return request.param


@pytest.fixture
def stack(kind):
    return kind()
