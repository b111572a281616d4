"""What any released version stored or exported still opens, whole."""

import json
from pathlib import Path

import pytest

from tests.direct import DirectClient, call, stored_text, work
from tests.formats.make_sample import NAMESPACE, fill
from tests.stack import RedisServer, Stack
from thence import IncompatibleDataError, InvalidInputError, Message, Note, NotFoundError
from thence.pipeline.store import keys

SAMPLES = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdigit())


def load(redis, path):
    for key, kind, value in map(json.loads, path.read_text().splitlines()):
        if kind == "hash":
            redis.hset(key, mapping=value)
        elif kind == "zset":
            redis.zadd(key, dict(value))
        elif kind == "stream":
            for position, fields in value:
                redis.xadd(key, fields, position)
        else:
            write = {"string": redis.set, "set": redis.sadd, "list": redis.rpush}[kind]
            write(key, *([value] if kind == "string" else value))


def check_whole(client):
    client.reflect()
    stats, (shell,) = client.tool_stats(), client.tool_stats("shell")
    assert (shell.successes, shell.failures, shell.common_errors[0].kind) == (4, 4, "exit code 1")
    assert client.get("old").replaced_by == "new"
    assert client.entity("Odie").name == "Odile"
    timeline = client.timeline("r0")
    assert timeline.system_prompt.system_prompt == "Be brief"
    assert timeline.steps[-1].model_input_messages[0].content == "Go"
    assert [query.goal for query in client.watches()] == ["Who owns ledger?"]
    assert len(client.dead_letters()) == 1

    assert client.search("pet")[0].id == "turn"
    team = client.reason("Which team is Ilka a member of?")
    assert (team.answer_entities, team.derived_memories) == (["Otter"], [])  # it was forgotten
    able = client.reason("Who can tune the database?")
    assert "4 of 8" in able.final_answer
    conclusion = able.derived_memories[0].id
    assert "r0" in [source.memory.run_id for source in client.explain(conclusion).sources]

    client.publish([Note(id="secret", content="To be forgotten"), call("ping", run_id="gone")])
    client.publish(work("r1", "John", "Tune the database", False))
    client.sync()
    assert (client.tool_stats(), len(client.dead_letters())) == (stats, 1)
    with pytest.raises(NotFoundError):
        client.get("secret")
    client.forget(run_id="r0")
    assert client.tool_stats("shell")[0].failures == 3
    assert conclusion not in [each.id for each in client.derived()]


def check_users(client):
    assert [each.user_id for each in client.users()] == ["bob", "alice"]
    for user, city in (("alice", "Oslo"), ("bob", "Lima")):
        own = client.for_user(user)
        assert [each.name for each in own.entity("user").neighbours] == [city]
        assert [event.content for event in own.events("hello")] == [f"Hello from {city}"]
    client.for_user("carol").publish(Note(id="home", content="Forgotten, and sent again"))
    assert client.forget(metadata={"via": "chat"}).events == 2
    assert len(client.users()) == 2


def check_format_3(client):
    assert client.get("wrong").lapse() == "replaced"
    assert "no-wipes" in [rule.id for rule in client.rules().rules]
    assert "Rotate the logs" in [example.task for example in client.examples()]
    client.reflect()
    assert "unit" in client.check({"name": "resize", "arguments": {"width": 12}}).text
    late = Message(id="late", content="I met Zoé Quillon", time="2024-01-01")
    client.publish([late, Message(id="unnamed", content="For the operator", run_id="hello")])
    client.sync(searchable=False)
    assert client.get("unnamed").user_id is None
    with pytest.raises(NotFoundError):
        client.get("late")


def check(client, sample):
    """Each format has all that the earlier ones have, and more."""
    for each in (check_whole, check_users, check_format_3)[: int(sample.name)]:
        each(client)


def test_there_is_a_sample_of_the_current_format():
    assert SAMPLES[-1].name == str(keys.FORMAT)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_released_store_opens(sample, tmp_path):
    forever = {"THENCE_TIMELINE_RETENTION_DAYS": "36500"}
    with Stack(tmp_path, roles=[], **forever) as stack:
        load(stack.redis, sample / "store.jsonl")
        roles = ("ingest", "embed", "index", "reason", "beat")
        for role in roles:
            stack.start(role)
        stack.wait_for(*roles)
        client = stack.client(NAMESPACE)
        check(client, sample)
        assert client.get("waiting").content == "Still in the stream"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_released_export_restores(sample, client):
    lines = (sample / "export.jsonl").read_text().splitlines()
    assert client.restore(lines) == client.restore(lines) == len(lines) - 2
    check(client, sample)


def test_a_restored_namespace_exports_what_the_first_did(client, direct):
    def records(source):
        found = [json.loads(line) for line in source.export()][1:]
        return sorted(json.dumps(each | {"revision": 0}, sort_keys=True) for each in found)

    fill(client)
    copy = direct()
    copy.restore(client.export())
    assert records(copy) == records(client)
    assert (copy.tool_stats(), copy.runs()) == (client.tool_stats(), client.runs())


def test_restoring_an_older_export_does_not_bring_back_what_was_forgotten(direct):
    client, lines = direct(), (SAMPLES[-1] / "export.jsonl").read_text().splitlines()
    client.forget("owner")
    client.restore(lines)
    assert "odile" not in stored_text(client)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[:-3], "incomplete"),
        (lambda lines: [], "empty"),
        (lambda lines: lines[1:], "line 1: this is not a Thence export"),
        (lambda lines: [*lines[:2], "{oops", *lines[2:]], "line 3: not JSON"),
        (lambda lines: [lines[0], '{"record": "event", "step": null}'], "line 2: .*ledger"),
        (
            lambda lines: [x.replace('true,"type"', '"n/a","type"') for x in lines],
            "step: ",
        ),
    ],
)
def test_a_damaged_export_is_reported_with_its_line(direct, change, message):
    with pytest.raises(InvalidInputError, match=message):
        direct().restore(change((SAMPLES[-1] / "export.jsonl").read_text().splitlines()))


def test_a_newer_format_is_refused_and_left_alone(tmp_path, direct):
    with pytest.raises(IncompatibleDataError, match="Upgrade"):
        direct().restore([json.dumps({"record": "header", "format": keys.FORMAT + 1})])

    server = RedisServer(tmp_path).start()
    try:
        connected = DirectClient(url=server.url)
        connected.tool_stats()
        server.redis.hset(keys.META, "format", keys.FORMAT + 1)
        with pytest.raises(IncompatibleDataError, match="Upgrade"):
            connected.publish(Note(content="x"))
        for attempt in (connected.erase, DirectClient(url=server.url).tool_stats):
            with pytest.raises(IncompatibleDataError, match="Upgrade"):
                attempt()
        assert server.redis.keys() == [keys.META]
    finally:
        server.kill()
