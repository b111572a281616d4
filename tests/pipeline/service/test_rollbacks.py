"""What was forgotten, erased or revoked stays so when Redis is put back to an earlier state."""

import pytest

from tests.direct import DirectClient, call, stored_text, work
from tests.pipeline.withdrawal.test_withdrawal import conclude
from tests.stack import RedisServer
from thence import Message, Note
from thence.pipeline.service.rollbacks import catch_up
from thence.pipeline.settings import Settings
from thence.pipeline.store import keys
from thence.pipeline.store.api_keys import ApiKeys
from thence.pipeline.store.snapshots import snapshot
from thence.workers import local
from thence.workers.local.home import Home

REMOVALS = {
    "id": lambda client: client.forget("salary"),
    "run": lambda client: client.forget(run_id="r"),
    "user": lambda client: client.forget(user_id="ann"),
    "metadata": lambda client: client.forget(metadata={"account": 7}),
    "entity": lambda client: client.forget(entity="Zoé Quillon"),
    "conclusion": lambda client: client.forget("guess"),
    "erase": lambda client: client.erase(),
}


@pytest.fixture(scope="module")
def server(clean_environment, tmp_path_factory):
    options = {"appendfsync": "no", "repl-diskless-sync-delay": 0}
    running = RedisServer(tmp_path_factory.mktemp("rolled"), options=options).start()
    yield running
    running.kill()


@pytest.fixture
def settings(server, tmp_path):
    server.redis.flushall()
    settings = Settings(home=tmp_path / "home")
    catch_up(server.redis, settings)
    return settings


@pytest.fixture
def client(server, settings):
    with DirectClient("fir", url=server.url, settings=settings) as client:
        salary = Note(id="salary", content="Zoé Quillon earns 4417", metadata={"account": 7})
        client.for_user("ann").publish([salary, Message(content="Hello")], run_id="r")
        client.publish([Note(id="desk", content="The desk opens at nine"), call("ping")])
        conclude(client, "Come at ten", "desk", id="guess")
        asked = {"goal": "Who is Zoé Quillon?", "constraints": {"metadata": {"account": 7}}}
        client.for_user("ann").watch(asked)
        yield client


def saved(redis):
    """A function that puts Redis back as it is now."""
    copy = {key: redis.dump(key) for key in redis.scan_iter()}

    def roll_back():
        redis.flushall()
        for key, value in copy.items():
            redis.restore(key, 0, value)

    return roll_back


def holdings(client):
    memories = {memory.id for memory in client.memories()}
    return memories, client.derived(), client.watches(), client.users(), client.tool_stats()


@pytest.mark.parametrize("removal", REMOVALS)
def test_a_removal_is_made_again_after_each_rollback(server, settings, client, removal):
    before, roll_back = holdings(client), saved(server.redis)
    REMOVALS[removal](client)
    after = holdings(client)
    for _ in range(2):
        catch_up(server.redis, settings)
        roll_back()
        assert holdings(client) == before != after
        assert catch_up(server.redis, settings).repeated
        assert holdings(client) == after
        assert not catch_up(server.redis, settings).repeated
    (copy,) = (settings.home / "journal").glob("*.jsonl")
    assert not any(word in copy.read_text().lower() for word in ('"ann', "quillon", "account"))


def test_corrected_words_do_not_return_with_a_backup(server, settings, client):
    roll_back = saved(server.redis)
    client.correct("desk", "The desk opens at ten")
    catch_up(server.redis, settings)
    roll_back()
    catch_up(server.redis, settings)
    assert "at nine" not in stored_text(client)


def test_what_came_after_a_removal_is_not_removed_with_it(server, settings, client):
    client.forget(user_id="ann")
    client.erase()
    client.publish(work("r", "bot", "Start afresh", True), user_id="ann")
    roll_back, kept = saved(server.redis), holdings(client)
    client.forget("nothing")
    catch_up(server.redis, settings)
    roll_back()
    assert catch_up(server.redis, settings).repeated == 1
    assert holdings(client) == kept
    (copy,) = (settings.home / "journal").glob("*.jsonl")
    assert "salary" not in copy.read_text()


def test_a_line_that_a_crash_cut_short_spoils_no_other(server, settings, client):
    roll_back = saved(server.redis)
    client.forget("salary")
    catch_up(server.redis, settings)
    (copy,) = (settings.home / "journal").glob("*.jsonl")
    copy.write_bytes(copy.read_bytes() + b'\n["17')
    roll_back()
    catch_up(server.redis, settings)
    assert "earns" not in stored_text(client)


@pytest.mark.parametrize("where", ["here", "elsewhere", "made before there were journals"])
def test_a_restore_repeats_what_its_home_knows_and_else_suspends_the_keys(
    server, settings, client, tmp_path, where
):
    stored = ApiKeys(server.redis)
    (revoked, _), (kept, _) = stored.create(None), stored.create(None)
    identity = server.redis.hget(keys.META, "store")
    if where.startswith("made"):
        server.redis.hdel(keys.META, "store")
    (backup := tmp_path / "stack.rdb").write_bytes(b"".join(snapshot(server.redis)))
    server.redis.hset(keys.META, "store", identity)
    stored.revoke(revoked)
    client.forget(user_id="ann")
    catch_up(server.redis, settings)

    target = Settings(home=tmp_path / "other") if where == "elsewhere" else settings
    outcome = local.restore(target, backup)
    assert ("cannot know" in outcome.describe()) == (where != "here")
    restored = RedisServer(Home(target.home).redis_data).start()
    try:
        stored = ApiKeys(restored.redis)
        assert (stored.find(revoked), bool(stored.find(kept))) == (None, where == "here")
        assert stored.resume(kept) == stored.find(kept)
        assert catch_up(restored.redis, target) == (True, 0, 0)
        with DirectClient("fir", url=restored.url) as again:
            assert ("quillon" in stored_text(again)) == (where == "elsewhere")
            assert again.get("desk")
    finally:
        restored.kill()
