"""Capture with Redis down or hung. The workers are not needed: the stream shows what arrived."""

import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.direct import DirectClient, stored_text
from tests.stack import PASSWORD, Stack, wait_until
from thence import ActionStep, AgentMemory, Client, Note, TaskStep, ToolCall
from thence.pipeline.settings import Settings
from thence.schemas.errors import UnavailableError
from thence.timeline import courier, flush
from thence.timeline.spool import Spool

TOKEN = "Bearer abc123def456ghi789"


@pytest.fixture
def bare(tmp_path):
    with Stack(tmp_path, roles=[]) as stack:
        yield stack


def spooled(stack):
    return b"".join(path.read_bytes() for path in (stack.folder / "spool").glob("*/*.jsonl"))


def test_steps_wait_on_disk_without_secrets_and_arrive_when_redis_is_back(bare, caplog):
    with bare.client() as client:
        bare.server.kill()
        memory = AgentMemory(client=client)
        for _ in range(20):
            memory.append(ActionStep(tool_calls=[ToolCall(name="get", arguments={"h": TOKEN})]))
        with pytest.raises(UnavailableError):
            client.publish(Note(content="direct"))
        wait_until(lambda: caplog.records)
        assert spooled(bare).count(b"[REDACTED]") == 20
        for secret in (PASSWORD, TOKEN):
            assert secret.encode() not in spooled(bare)
            assert secret not in caplog.text

        bare.server.start()
        wait_until(lambda: not spooled(bare))
        assert client.backlog().events >= 20
    assert len(caplog.records) == 1


def test_a_run_that_was_spooled_before_its_user_was_forgotten_is_not_stored(bare, tmp_path):
    operator = DirectClient(url=bare.url, settings=Settings(home=tmp_path / "elsewhere"))
    with bare.client() as agent, operator:
        bare.redis.config_set("maxmemory", 1)
        for user in ("ann", "bob"):
            with agent.for_user(user).run(f"Feed the {user}fish") as run:
                run.tool(name="feed")(lambda: "fed")()
        assert b"annfish" in spooled(bare)
        operator.forget(user_id="ann")
        bare.redis.config_set("maxmemory", 0)
        agent.sync(searchable=False)
        assert [each.user_id for each in operator.users()] == ["bob"]
        assert "annfish" not in stored_text(operator)


def test_only_the_operators_capture_can_name_the_user_of_a_run_that_has_none(direct):
    operator = direct()
    operator.publish(Note(content="My card is 4417", run_id="r"))
    for begin in (operator.for_user("bob").run, partial(operator.run, user_id="ann")):
        with begin("Pay", run_id="r"):
            operator.sync(searchable=False)
    notes = [len(operator.for_user(user).memories("knowledge")) for user in ("bob", "ann")]
    assert notes == [0, 1]


def test_an_agent_finishes_while_redis_hangs_and_a_later_process_delivers(bare):
    agent = """
from thence import Client
with Client().run("Add") as run:
    add = run.tool(name="add")(lambda a, b: a + b)
    print(sum(add(n, 1) for n in range(50)))
"""
    bare.server.process.send_signal(signal.SIGSTOP)
    done = subprocess.run(
        [sys.executable, "-c", agent], env=bare.env, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (0, "1275\n")
    assert done.stderr.count("cannot deliver") == 1

    bare.server.kill()
    bare.server.start()
    with bare.client("other") as other, bare.client() as client:
        assert flush(other, 30)
        assert other.backlog().events == 0
        assert flush(client, 30)
        assert client.backlog().events == 51
    assert not spooled(bare)


def test_a_full_spool_keeps_the_earliest_steps_and_says_so_once(bare, caplog, monkeypatch):
    monkeypatch.setattr(courier, "HELD_BYTES", 1000)
    settings = Settings(home=bare.folder, spool_bytes=2000)
    with Client(url=bare.url, settings=settings) as client:
        bare.server.kill()
        memory = AgentMemory(client=client)
        for n in range(100):
            memory.append(TaskStep(task=f"task {n}."))
        assert b"task 0." in spooled(bare)
        assert len(spooled(bare)) <= 2000
        assert caplog.text.count("spool is full") == 1
        assert len(memory.steps) == 100
        bare.server.start()
        assert flush(client, 30)


def test_with_no_writable_home_steps_wait_in_memory(bare):
    (bare.folder / "file").touch()
    with Client(url=bare.url, settings=Settings(home=bare.folder / "file" / "home")) as client:
        bare.server.kill()
        AgentMemory("Be brief.", client).append(TaskStep(task="Count"))
        bare.server.start()
        assert flush(client, 30)
        assert client.backlog().events == 2


def test_a_torn_line_in_the_spool_blocks_nothing(bare):
    with bare.client() as client:
        spool = Spool(client)
        for line in (b'{"type": "task", "ta', b'{"type": "task", "task": "whole"}'):
            assert spool.add(line)
        assert flush(client, 30)
        assert client.backlog().events == 1


def test_a_spool_belongs_to_one_server_whatever_its_password(tmp_path):
    def folder(url):
        return Spool(Client("a", settings=Settings(home=tmp_path, redis_url=url))).folder

    assert folder("redis://:old@127.0.0.1:1/0") == folder("redis://:new@127.0.0.1:1/0")
    assert folder("redis://127.0.0.1:1/0") != folder("redis://127.0.0.1:1/1")
