"""A server whose stack has no workers, a small backlog, and at times no Redis."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.http.serving import QUESTION, base, note, serving
from tests.stack import Stack, wait_until
from thence.http.lanes import Lane
from thence.schemas.errors import BacklogFullError

WAITERS = 80
"""Twice the threads that the framework has of its own."""


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("idle")
    with Stack(folder, roles=[], THENCE_MAX_BACKLOG="3") as stack:
        stack.server.kill()
        with serving(stack.env, folder) as http:  # it starts before Redis does
            stack.server.start()
            yield stack, http


def test_health_follows_the_workers(idle, http):
    assert http.get("/healthz").status_code == 200
    reply = idle[1].get("/healthz")
    assert reply.status_code == 503
    assert "No worker serves" in reply.json()["problems"][0]


def test_a_full_backlog_says_when_to_try_again(idle):
    replies = [idle[1].post(f"{base('full')}/events", json=note("x")) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [202, 202, 202, 429]
    assert int(replies[-1].headers["Retry-After"]) > 0
    assert 'thence_backlog_events{namespace="full"} 3.0' in idle[1].get("/metrics").text


def test_waiting_callers_do_not_hold_up_publishing(idle):
    stack, http = idle
    job = http.post(f"{base('busy')}/jobs", json=QUESTION).headers["Location"]
    assert http.get(job, params={"wait": 0.05}).json()["status"] in ("queued", "running")
    with ThreadPoolExecutor(WAITERS) as pool:
        waits = [pool.submit(http.get, job, params={"wait": 80}) for _ in range(WAITERS)]
        wait_until(lambda: stack.redis.info("clients")["blocked_clients"] >= WAITERS)
        assert http.post(f"{base('busy')}/events", json=note("x")).status_code == 202
        assert http.get(f"{base('busy')}/runs").status_code == 200
        assert not any(wait.done() for wait in waits)
        assert http.delete(job).json() == {"cancelled": True}
    assert {wait.result().json()["status"] for wait in waits} == {"cancelled"}


def test_a_lost_redis_is_a_pause_and_loses_nothing_acknowledged(idle):
    stack, http = idle
    events = f"{base('lost')}/events"
    assert http.post(events, json=note("before")).status_code == 202
    stack.server.kill()
    replies = [http.post(events, json=note("during")), http.get("/healthz"), http.get("/metrics")]
    stack.server.start()
    for reply in replies:
        assert (reply.status_code, "Retry-After" in reply.headers) == (503, True)
        assert "test-password" not in reply.text
    assert http.post(events, json=note("after")).status_code == 202
    assert stack.client("lost").backlog().events == 2


def test_a_full_lane_of_waiters_refuses_the_next_and_then_recovers():
    async def scene():
        lane, entered, release = Lane(1, queues=False), threading.Event(), threading.Event()
        first = asyncio.create_task(lane.run(lambda: entered.set() or release.wait(60)))
        await asyncio.to_thread(entered.wait, 60)
        with pytest.raises(BacklogFullError):
            await lane.run(int)
        release.set()
        await first
        assert await lane.run(int, "7") == 7

    asyncio.run(scene())
