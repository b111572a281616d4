import pytest

from tests.fake_models import FakeModels
from thence.pipeline.settings import Settings
from thence.pipeline.store import keys


@pytest.fixture(scope="package")
def server():
    with FakeModels() as running:
        yield running


@pytest.fixture
def fake(server, monkeypatch):
    """The model that this process calls. No test may send it a malformed request."""
    server.reset()
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    yield server
    assert server.invalid == []


@pytest.fixture
def settings(store):
    yield Settings(reasoner="claude")
    store.redis.hdel(keys.META, "budget")


@pytest.fixture
def end_rest(store):
    """Skips to the end of the back-off."""
    return lambda: store.redis.hset(store.keys.model_health, "until", 0)
