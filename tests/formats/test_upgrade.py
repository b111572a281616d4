"""An earlier format becomes this one by itself, once, whatever happens to the process."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.direct import DirectClient, call, dump, stored_text
from tests.formats.make_sample import NAMESPACE
from tests.formats.test_formats import load
from tests.stack import RedisServer
from thence import Message, Note, TaskStep
from thence.advice.errors import error_kind
from thence.pipeline.service import upgrading
from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import Change
from thence.pipeline.withdrawal.settling import settle

SAMPLES = Path(__file__).parent
from_each_format = pytest.mark.parametrize("origin", [1, 2])
OWN = keys.Keys(NAMESPACE)


@pytest.fixture(scope="module")
def server(clean_environment, tmp_path_factory):
    running = RedisServer(tmp_path_factory.mktemp("old"), options={"appendfsync": "no"}).start()
    yield running
    running.kill()


@pytest.fixture
def origin():
    return 1


@pytest.fixture
def old(server, origin):
    """A Redis as that format left it."""
    server.redis.flushall()
    load(server.redis, SAMPLES / str(origin) / "store.jsonl")
    return server.redis


@pytest.fixture
def client(server, old):
    with DirectClient(NAMESPACE, url=server.url) as unconnected:
        yield unconnected


def knowledge(redis):
    """What an upgrade must get right, without the counters and queues that only keep time."""
    settle(Store(redis, NAMESPACE))
    passing = (OWN.state, OWN.unindexed, OWN.endings, OWN.unverified, OWN.wakeup(""))
    return {k: v for k, v in dump(redis, f"{OWN.prefix}*").items() if not k.startswith(passing)}


def test_a_client_is_enough_to_upgrade_and_nothing_of_an_agents_run_becomes_shared(client):
    seen = {memory.id for memory in client.for_user("new").memories()}
    assert seen == {"owner", "june", "new"}
    assert [each for each in client.derived(None) if "exit status" in each.content] == []
    assert client._store.redis.hmget(keys.META, "format", "index") == [str(keys.FORMAT), None]


@from_each_format
def test_an_upgrade_that_dies_at_any_step_ends_as_one_that_did_not(old, origin, monkeypatch):
    monkeypatch.setattr(upgrading, "_BATCH", 10)
    upgrading.ensure_current(old)
    expected, commit = knowledge(old), Change.commit
    old.flushall()
    load(old, SAMPLES / str(origin) / "store.jsonl")

    def commit_and_die(change, **options):
        before = dump(old)
        committed = commit(change, **options)
        if changed(before, dump(old)):
            raise SystemExit
        return committed

    def changed(before, after):
        turning = (OWN.state, OWN.unverified, OWN.unindexed, keys.CELERY)
        return any(
            before.get(k) != after.get(k) for k in {*before, *after} if not k.startswith(turning)
        )

    deaths = 0
    with monkeypatch.context() as patch:
        patch.setattr(Change, "commit", commit_and_die)
        while deaths < 50:
            try:
                upgrading.ensure_current(old)
                break
            except SystemExit:
                deaths += 1
    assert 6 <= deaths < 50
    assert knowledge(old) == expected


@from_each_format
def test_processes_that_upgrade_at_once_count_every_event_once(old, client):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(upgrading.ensure_current, [old] * 4))
    assert [(stats.successes, stats.failures) for stats in client.tool_stats()] == [(4, 4)]
    assert client.entity("Odile").memories == 1


@from_each_format
@pytest.mark.parametrize("step_kept", [True, False])
def test_kinds_of_error_are_worked_out_again(old, client, step_kept):
    error = "No such file: '/srv/data/a.csv'"
    for key in (OWN.steps("r0"), OWN.memories):
        stored = old.hget(key, "r0-call")
        old.hset(key, "r0-call", stored.replace("exit status 1", error))
    if not step_kept:
        old.delete(OWN.steps("r0"))
    kinds = {each.kind: each.count for each in client.tool_stats()[0].common_errors}
    assert kinds[error_kind(error)] == 1
    assert client.get("r0-call").error_kind == error_kind(error)


@pytest.mark.parametrize("origin", [2])
def test_format_2_keeps_its_index_its_endings_and_every_event(old, client):
    def events(lines):
        records = [each for each in map(json.loads, lines) if each["record"] != "conclusion"]
        for memory in (m for each in records for m in each.get("memories", ())):
            memory.pop("standing", None)
        return {json.dumps(each, sort_keys=True) for each in records[1:-1]}

    stamp = old.hget(keys.META, "index")
    exported = events((SAMPLES / "2" / "export.jsonl").read_text().splitlines())
    assert exported - events(client.export()) == set()
    assert old.hget(keys.META, "index") == stamp
    assert {"old", "march"}.isdisjoint(memory.id for memory in client.memories())
    assert "turn" not in [memory.id for memory in client.for_user("alice").memories()]
    assert old.keys(f"{OWN.prefix}work:*") == old.keys(OWN.old_ledger) == []


@pytest.mark.parametrize("origin", [2])
@pytest.mark.parametrize("exported", [False, True])
def test_format_2_lessons_reach_no_user_until_drawn_again_and_stay_muted(old, client, exported):
    lesson = min(old.smembers(OWN.lessons))
    old.sadd(OWN.muted, lesson)
    if exported:
        *lines, _ = (SAMPLES / "2" / "export.jsonl").read_text().splitlines()
        lines.append(json.dumps({"record": "muted_lesson", "id": lesson}))
        client = client.in_namespace("copy")
        client.restore([*lines, json.dumps({"record": "end", "records": len(lines) - 1})])
    assert [each.id for each in client.lessons() if each.muted] == [lesson]
    assert client.for_user("alice").lessons() == client.for_user("alice").memories("derived") == []
    assert lesson not in [memory.id for memory in client.memories("derived")]
    assert client._store.memories.missing([lesson]) == {lesson}


def test_an_unfinished_job_starts_again_and_an_unfinished_forget_goes_on(old, client):
    job = {"query": '{"goal":"Who?"}', "purpose": "ask", "submitted": 1, "status": "running"}
    old.hset(OWN.job("j"), mapping=job | {"stage": "infer", "prompt": "{}", "state": "{}"})
    old.zadd(OWN.running_jobs, {"j": 1})
    old.hset(OWN.purges, "p", json.dumps({"names": ["Odile"], "before": 2**62, "cursor": 7}))
    old.hset(OWN.scrubs, "s", json.dumps({"texts": ["The office is in Porto"], "cursor": 3}))
    assert client.forget("nothing").events == 0
    restarted = client._store.jobs.read("j")
    assert (restarted.stage, restarted.state, bool(restarted.wakeup)) == ("retrieve", "", True)
    assert "odile" not in stored_text(client)


def test_a_log_counts_once_although_it_now_reads_differently(old, client):
    before = (client.tool_stats(), len(client.memories()), len(client.dead_letters()))
    client.publish(
        [
            call("shell", "now a failure", id="r7-call", run_id="r7"),
            TaskStep(id="r7-task", task="Tune [REDACTED] database", run_id="r7", user_id="alice"),
            Message(id="turn", content="I adopted a cat", run_id="chat", role="user"),
            Note(id="waiting", content="Still in the stream", metadata={"new": True}),
        ]
    )
    after = (client.tool_stats(), len(client.memories()) - 1, len(client.dead_letters()))
    assert after == before  # the note that was waiting has been applied, once
    assert [run.run_id for run in client.for_user("alice").runs()] == ["r7"]
    client.publish(Note(id="owner", content="Something else altogether"))
    assert len(client.dead_letters()) == before[2] + 1
