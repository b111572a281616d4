"""Faults, on a stack of this module's own. Each test leaves it healthy for the next."""

import shutil
import signal
import uuid

import psutil
import pytest

from tests.direct import call, dump, fact, work
from tests.stack import PASSWORD, RedisServer, Stack, wait_until
from thence import (
    Client,
    IncompatibleDataError,
    JobFailedError,
    Note,
    TimedOutError,
    UnavailableError,
)
from thence.pipeline.index.model_files import fetch_model
from thence.pipeline.settings import Settings
from thence.pipeline.store import keys

BILLING = "Who runs billing?"
FAULTY_SCORE = """
import os, time, pathlib, thence.pipeline.jobs.running as stages
score = stages.score
def faulty(*given):
    goal = getattr(given[0], "question", given[0]).query.goal
    if goal == "kill":
        os._exit(9)
    if goal == "raise":
        raise ZeroDivisionError("a planted fault")
    if goal.startswith("hold"):
        pathlib.Path("holding").touch()
        while not pathlib.Path("release").exists():
            time.sleep(0.02)
    return score(*given)
stages.score = faulty
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("faults"), THENCE_REFLECT_EVERY_SECONDS="1") as stack:
        yield stack


@pytest.fixture
def client(own):
    with own.client(uuid.uuid4().hex) as fresh:
        fresh.publish(fact("n", "Yorick", "runs", "billing"))
        fresh.sync()
        yield fresh


def finds_the_note(client):
    return "n" in [hit.id for hit in client.search(BILLING)]


def test_a_job_that_kills_its_worker_is_dead_lettered_and_blocks_nothing(own, client):
    own.restart("reason", FAULTY_SCORE)
    poison, failing = client.submit("kill"), client.submit("raise")
    good = client.submit(BILLING)

    def all_ended():
        if own.processes["reason"].poll() is not None:
            own.kill("reason")
            own.start("reason", prelude=FAULTY_SCORE)
        return all(job.status in ("done", "failed") for job in (poison, failing, good))

    wait_until(all_ended, timeout=150, interval=0.1)
    assert good.result().answer_entities == ["Yorick"]
    with pytest.raises(JobFailedError, match="SCORE: its worker died"):
        poison.result()
    with pytest.raises(JobFailedError, match="in SCORE"):
        failing.result()

    own.restart("reason")
    for letter in client.dead_letters():
        client.retry_dead_letter(letter.id)
    wait_until(lambda: client.metrics()["answers"]["inferred"] == 3)
    assert client.dead_letters() == []


def test_held_jobs_starve_no_event_and_sigterm_finishes_the_work_in_hand(own, client):
    own.restart("reason", FAULTY_SCORE)
    jobs = [client.submit(f"hold {n}") for n in range(200)]
    wait_until((own.folder / "holding").exists)
    client.publish(Note(id="fresh", content="The valve was replaced"))
    client.sync()
    assert client.search("valve")[0].id == "fresh"

    other = own.client(uuid.uuid4().hex).submit(BILLING)
    worker = own.processes["reason"]
    worker.send_signal(signal.SIGTERM)
    (own.folder / "release").touch()
    assert worker.wait(60) == 0
    assert not any(client._store.jobs.read(job.id).token for job in jobs)

    own.restart("reason")
    other.result()
    assert sum(job.status == "done" for job in jobs) < 150  # it did not wait behind them all
    for job in jobs[:16]:
        job.result()
    assert sum(job.cancel() or job.status == "done" for job in reversed(jobs)) == 200


def test_with_the_index_down_counters_carry_on_and_a_damaged_one_is_rebuilt(own, client):
    own.kill("index")
    client.publish([call("ping"), Note(id="later", content="The valve was replaced")])
    wait_until(client.tool_stats)
    with pytest.raises(TimedOutError, match="indexed"):
        client.sync(0.3)
    assert client.context(BILLING, timeout=0.2) == ""
    job = client.submit(BILLING)

    for path in (own.folder / "index").rglob("*.json"):
        path.write_text("damaged")
    own.start("index")
    assert job.result().answer_entities == ["Yorick"]
    client.sync()
    assert client.search("valve")[0].id == "later"


def test_an_index_deleted_under_a_running_stack_is_rebuilt(own, client):
    before = own.redis.hget(keys.META, "index")
    shutil.rmtree(own.folder / "index")
    wait_until(lambda: own.redis.hget(keys.META, "index") != before)
    wait_until(lambda: finds_the_note(client))


def test_another_embedding_model_is_refused_until_reindex(own, client, tmp_path):
    # The same files under another name: a model of the same size, which no dimension check sees.
    own.env["THENCE_EMBEDDING_MODEL"] = str(
        shutil.copytree(fetch_model(Settings()), tmp_path / "m")
    )
    own.kill("embed")
    own.start("embed")
    own.restart("index")
    client.publish(Note(id="later", content="The valve was replaced"))
    for attempt in (client.sync, lambda: client.search(BILLING)):
        with pytest.raises(IncompatibleDataError, match="thence reindex"):
            attempt()
    assert "thence reindex" in " ".join(client.status().problems)

    client.reindex()
    assert finds_the_note(client)
    assert client.search("valve")[0].id == "later"
    wait_until(lambda: client.status().healthy)


def test_at_maxmemory_a_publish_is_refused_whole_and_all_else_goes_on(own, client):
    own.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(UnavailableError, match="maxmemory"):
            client.publish([call("ping")] * 50)
        (problem,) = client.status().problems
        assert "maxmemory" in problem
        assert client.reason(BILLING).answer_entities == ["Yorick"]
        assert "Yorick" in client.context(BILLING)
        assert client.forget("n").events == 1
        client.reflect()
        assert not finds_the_note(client)
    finally:
        own.redis.config_set("maxmemory", 0)
    client.publish(call("ping"))
    client.sync()
    assert client.tool_stats()[0].total_calls == 1


def test_status_is_unhealthy_while_reflection_fails_in_another_namespace(own, client):
    with own.client("spoilt") as other:
        own.redis.set(other._store.keys.lessons, "a key of the wrong type")
        other.publish(call("ping", "no route"))
        status = wait_until(lambda: (s := client.status()).failing_reflections and s)
        assert status.failing_reflections == {"spoilt": "it raises ResponseError"}
        assert (status.healthy, "spoilt" in str(status.problems)) == (False, False)
        own.redis.delete(other._store.keys.lessons)
        wait_until(lambda: client.status().healthy)


def test_sync_and_a_job_ride_out_a_redis_restart(own, client):
    client.publish([call("ping")] * 500)
    job = client.submit(BILLING)
    own.server.kill()
    with pytest.raises(UnavailableError) as refusal:
        client.publish(call("ping"))
    own.server.start()
    client.sync()
    assert client.tool_stats()[0].total_calls == 500
    assert job.result().answer_entities == ["Yorick"]
    said = [str(refusal.value), client.status().model_dump_json(), *map(own.log, own.processes)]
    assert not any(PASSWORD in text for text in said)


def test_a_worker_whose_threads_were_all_busy_when_redis_died_works_again(own, client):
    (own.folder / "release").unlink(missing_ok=True)
    own.restart("reason", FAULTY_SCORE)
    jobs = [client.submit(f"hold {n}") for n in range(2)]
    records = lambda: [client._store.jobs.read(job.id) for job in jobs]  # noqa: E731
    wait_until(lambda: all(job.stage == "score" and job.token for job in records()))
    own.server.kill()
    (own.folder / "release").touch()
    wait_until(lambda: own.log("reason").count(f"namespace='{client.namespace}' reason=") >= 2)
    own.server.start()
    assert all(job.result(60) for job in jobs)


@pytest.fixture
def doubled(own):
    extra = {f"{role}-2": role for role in ("ingest", "embed", "reason", "beat")}
    for name, role in extra.items():
        own.start(role, name)
    own.wait_for(*(name for name in extra if name != "beat-2"))
    yield
    for name in extra:
        own.kill(name)


@pytest.mark.usefixtures("doubled")
def test_several_workers_on_each_queue_give_the_state_that_one_does(own, client, direct):
    assert client.status().workers["ingest"] >= 2

    events = [e for n in range(400) for e in work(f"r{n}", f"A{n % 5}", "Fix it", n % 3 > 0)]
    events = [e.model_copy(update={"time": 1_700_000_000 + n}) for n, e in enumerate(events)]
    events = [type(e).model_validate(dict(e)) for e in events]
    alone = direct()
    alone.publish(events)
    for start in range(0, len(events), 20):
        client.publish(events[start : start + 40])  # each event twice
    jobs = [client.submit(f"Who runs billing {n}?") for n in range(10)]
    client.sync()
    assert (client.tool_stats(), client.runs()) == (alone.tool_stats(), alone.runs())
    assert all(job.result() for job in jobs)
    assert client.metrics()["done_jobs"]["ask"] == 10


def test_beat_alone_derives_a_stale_conclusion_again_and_expires_an_old_one(own, client):
    client.publish(fact("again", "Yorick", "runs", "billing"))
    client.sync()
    (before,) = client.reason(BILLING).derived_memories
    client.forget("n")
    (after,) = wait_until(client.derived)
    assert (after.id, after.source_memory_ids) == (before.id, ["again"])

    client.reason({"goal": BILLING, "ttl_seconds": 0.5})
    wait_until(lambda: own.redis.zcard(client._store.keys.with_status("expired")))


def test_finished_work_leaves_no_key_behind(own, client):
    client.reason(BILLING)
    client.search(BILLING)
    client.reflect()
    store = client._store
    store.jobs.trim(retention_seconds=0)

    def kinds():
        found = dump(own.redis, f"{store.keys.prefix}*")
        assert not found.get(store.keys.events)
        return {key.removeprefix(store.keys.prefix).partition(":")[0] for key in found}

    kept = {"state", "events", "ledger", "memories", "entities", "entity", "facts", "metrics"}
    kept |= {"conclusions", "status", "supports", "strengths", "unverified", "expiring"}
    kept |= {"answers", "answer-ages", "shelf", "label", "lessons", "shared-entities"}
    wait_until(lambda: kinds() <= kept)
    wait_until(lambda: not own.redis.sismember(keys.BUSY, client.namespace))
    assert all(own.redis.ttl(key) != -1 for key in own.redis.scan_iter("thence:reply:*"))


def test_status_names_a_queue_that_nobody_serves_and_a_redis_that_is_not_durable(own, client):
    assert wait_until(lambda: client.status().state == "healthy")
    own.redis.config_set("appendfsync", "everysec", "maxmemory-policy", "allkeys-lru")
    own.processes["ingest"].terminate()
    client_status = wait_until(lambda: (s := client.status()).workers["ingest"] == 0 and s)
    assert not client_status.healthy
    assert "ingest" in client_status.problems[0]
    assert ["everysec" in w or "allkeys-lru" in w for w in client_status.warnings] == [True, True]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_on_a_full_disk_a_batch_is_refused_whole_and_earlier_ones_survive(tmp_path):
    server = RedisServer(tmp_path).start()
    client, acknowledged = Client(url=server.url), 0
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (200_000, 200_000))
    with pytest.raises(UnavailableError, match="disk"):  # noqa: PT012 (it fails on some round)
        for _ in range(100):
            acknowledged += len(client.publish([call("ping")] * 100))
    server.kill()
    server.start()
    try:
        assert client.backlog().events == acknowledged > 0
    finally:
        server.kill()
