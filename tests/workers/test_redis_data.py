"""What the local stack does with Redis's folder before it starts Redis."""

import pytest

from tests.stack import RedisServer
from thence import InvalidInputError, ThenceError
from thence.pipeline.index import open_index
from thence.pipeline.settings import Settings
from thence.pipeline.store.snapshots import snapshot
from thence.workers import local
from thence.workers.local.home import Home
from thence.workers.local.redis_data import make_loadable
from thence.workers.local.redis_server import find_redis


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home")


@pytest.fixture
def server(settings):
    server = RedisServer(Home(settings.home).redis_data)
    yield server
    if server.process:
        server.kill()


@pytest.fixture(scope="module", params=["yes", "no"], ids=["streamed", "through a file"])
def backup(request, tmp_path_factory):
    options = {"repl-diskless-sync": request.param, "repl-diskless-sync-delay": 0}
    source = RedisServer(tmp_path_factory.mktemp("source"), options=options).start()
    source.redis.mset({f"key{n}": n for n in range(20_000)})
    data = b"".join(snapshot(source.redis))
    source.kill()
    return data


def up(settings, server):
    make_loadable(settings, find_redis(settings))
    return server.start().redis


def test_a_snapshot_put_in_the_folder_is_loaded_for_good(settings, server, backup):
    index = open_index(settings)
    index.reset("of a later time", 8)
    index.close()
    (server.folder / "dump.rdb").write_bytes(backup)
    up(settings, server).set("new", 1)
    server.kill()
    assert len(up(settings, server).keys("[kn]*")) == 20_001
    index = open_index(settings)
    assert index.stamp() != "of a later time"
    index.close()


def test_a_snapshot_never_replaces_data_and_is_never_ignored(settings, server, backup, tmp_path):
    up(settings, server).set("kept", 1)
    server.kill()
    (tmp_path / "stack.rdb").write_bytes(backup)
    with pytest.raises(ThenceError, match="already holds data"):
        local.restore(settings, tmp_path / "stack.rdb")
    (server.folder / "dump.rdb").write_bytes(backup)
    with pytest.raises(ThenceError, match=r"dump\.rdb beside other data"):
        up(settings, server)


def test_a_backup_that_is_cut_short_is_refused(settings, backup, tmp_path):
    (tmp_path / "stack.rdb").write_bytes(backup[:-100])
    with pytest.raises(InvalidInputError, match="damaged or cut short"):
        local.restore(settings, tmp_path / "stack.rdb")
    assert not Home(settings.home).redis_data.exists()


@pytest.mark.parametrize("torn", [b"", b"*3\r\n$3\r\nSET\r\n$4\r\nto"])
def test_zeros_that_a_power_cut_left_are_removed(settings, server, torn, capsys):
    up(settings, server).set("kept", "\0")
    server.kill()
    (log,) = server.folder.glob("appendonlydir/*.incr.aof")
    log.write_bytes(log.read_bytes() + torn + bytes(3_000_000))
    redis = up(settings, server)
    assert (redis.keys(), redis.get("kept")) == (["kept"], "\0")
    assert "3,000,000 zero bytes" in capsys.readouterr().err
