"""A Redis at its `maxmemory`, and how long it will be until then."""

import pytest

from tests.direct import DirectClient, call, stored_text, work
from tests.stack import RedisServer
from thence import Note, UnavailableError
from thence.cli import status as status_command
from thence.pipeline.settings import Settings
from thence.pipeline.store import keys, reflections, room
from thence.schemas.base import micros_from_now
from thence.workers.local import redis_server

DAY = 86_400


@pytest.fixture(scope="module")
def server(clean_environment, tmp_path_factory):
    running = RedisServer(tmp_path_factory.mktemp("full"), options={"appendfsync": "no"}).start()
    yield running
    running.kill()


@pytest.fixture
def client(server):
    server.redis.config_set("maxmemory", 0)
    server.redis.flushall()
    with DirectClient(url=server.url) as client:
        yield client


@pytest.fixture
def full(server, client):
    """It has applied one run each of Ann and Bob, and another of each waits."""
    for send, n in ((client.publish, 1), (client.enqueue, 2)):
        for user in ("ann", "bob"):
            send(work(f"{user}{n}", "bot", f"Feed the {user}fish", True), user_id=user)
    server.redis.config_set("maxmemory", 1)
    with pytest.raises(UnavailableError, match="maxmemory limit, so nothing was stored"):
        client.enqueue(call("ping"))
    return client


def test_forgetting_and_reading_work_while_events_wait(full):
    assert full.forget(user_id="ann").events == 6
    assert "annfish" not in stored_text(full)
    assert {run.run_id for run in full.runs()} == {"bob1", "bob2"}
    assert full.tool_stats()[0].total_calls == 2
    assert full.check({"name": "shell"}) is None


def test_an_export_holds_the_events_that_wait_and_a_restore_is_refused(full):
    lines = list(full.export())
    assert sum('"record":"event"' in line for line in lines) == 12
    with pytest.raises(UnavailableError, match="maxmemory"):
        full.in_namespace("copy").restore(lines)
    assert full.erase().events == 12


def sampled(redis, *history):
    """Each sample is so many days ago, with so many more bytes in use than now."""
    used = redis.info()["used_memory"]
    for days, more in history:
        time = micros_from_now(-days * DAY)
        redis.zadd(keys.ROOM, {keys.join(str(time), str(used + more)): time})
    return used


@pytest.mark.parametrize("earlier", [[], [(5, 900_000_000)]], ids=["steady", "after a forget"])
def test_status_says_how_long_the_room_will_last(server, client, earlier, capsys):
    used = sampled(server.redis, *earlier, (2, -200_000_000), (1, -100_000_000))
    server.redis.config_set("maxmemory", used + 350_000_000)
    status = client.status()
    assert status.room.days_left == pytest.approx(3.5, abs=0.1)
    assert any("will be full in 3.5 days" in each for each in status.warnings)
    status_command._show(
        status.model_copy(update={"room": status.room.model_copy(update={"days_left": 3.0})})
    )
    assert "last 3 days at the rate of the last 2 days" in " ".join(capsys.readouterr().out.split())


def test_a_new_or_idle_store_has_no_forecast_and_one_import_raises_no_alarm(server, client):
    server.redis.config_set("maxmemory", 100_000_000)
    room.sample(server.redis)
    room.sample(server.redis)
    assert (server.redis.zcard(keys.ROOM), client.status().room.bytes_per_day) == (1, None)
    sampled(server.redis, (1, 0))
    assert (client.status().room.bytes_per_day, client.status().room.days_left) == (0, None)
    sampled(server.redis, (0.01, -50_000_000))
    status = client.status()
    assert (status.room.days_left < 1, "full in" in str(status.warnings)) == (True, False)


def test_the_local_redis_gets_half_of_the_machine_or_of_its_container(tmp_path, monkeypatch):
    monkeypatch.setattr(redis_server, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    (tmp_path / "memory.max").write_text("max\n")
    assert redis_server.memory_limit(Settings()) == redis_server.psutil.virtual_memory().total // 2
    (tmp_path / "memory.max").write_text("1000000\n")
    assert redis_server.memory_limit(Settings(max_memory="4GB")) == 4_000_000_000
    limit = redis_server.memory_limit(Settings())
    assert "\nmaxmemory 500000\n" in redis_server.redis_config(tmp_path, 1, "x", limit)


def test_reflection_that_keeps_killing_its_worker_is_reported(server, client):
    client.publish(Note(content="Something to reflect on"))
    for _ in range(3):
        assert client.status().failing_reflections == {}
        with pytest.raises(SystemExit), reflections.watched(server.redis, client.namespace):
            raise SystemExit
    assert client.status().failing_reflections == {"default": "3 passes in a row were cut short"}
    client.erase()
    assert client.status().failing_reflections == {}
