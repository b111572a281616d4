import os
import uuid
from pathlib import Path

import pytest

from tests.direct import DirectClient
from tests.stack import RedisServer, Stack
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store
from thence.pipeline.store.connection import connect

CLEARED = ("ANTHROPIC_", "OPENAI_", "THENCE_")
KEPT = ("THENCE_CACHE", "THENCE_TEST_", "THENCE_LIVE_")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """No test can reach a real model, or the stack of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(CLEARED) and not name.startswith(KEPT):
                patch.delenv(name)
        patch.setenv("THENCE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))  # away from any .env
        yield


@pytest.fixture(scope="session")
def redis_url(clean_environment, tmp_path_factory):
    """A Redis that no worker serves."""
    server = RedisServer(tmp_path_factory.mktemp("redis")).start()
    yield server.url
    server.kill()


@pytest.fixture
def store(redis_url):
    redis = connect(redis_url)
    yield Store(redis, uuid.uuid4().hex)
    redis.close()


@pytest.fixture(scope="session")
def stack(clean_environment, tmp_path_factory):
    """It reflects only on demand, so that beat changes no conclusion between a test's steps."""
    with Stack(tmp_path_factory.mktemp("stack"), THENCE_REFLECT_EVERY_SECONDS="86400") as running:
        yield running


@pytest.fixture
def client(stack):
    with stack.client(uuid.uuid4().hex) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def direct(redis_url):
    """Makes clients on fresh namespaces that apply their own events, with no workers."""
    made = []

    def make(namespace=None, **settings):
        name = namespace or uuid.uuid4().hex
        made.append(DirectClient(name, url=redis_url, settings=Settings(**settings)))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process. Gives its exit code and what it printed."""
    from thence.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THENCE_HOME", str(tmp_path / "home"))

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["thence", *arguments])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, "".join(capsys.readouterr())

    return run
