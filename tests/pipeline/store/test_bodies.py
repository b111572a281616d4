"""Steps are stored compressed, with each text once, and come back whole."""

import gzip
import json
import os

from hypothesis import given, settings
from hypothesis import strategies as st

from thence import ActionStep, TaskStep, ToolCall
from thence.pipeline.store import bodies
from thence.schemas.parsing import parse_event


def as_redis_gives_it(packed):
    return packed.decode(errors="surrogateescape")


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.text(), st.text(), st.integers(0, 1_000))
def test_any_text_comes_back_whole(run_id, text, count):
    step, texts = {"output": text}, [text] * count
    stored = as_redis_gives_it(bodies.pack_step(step, run_id, texts))
    assert (bodies.texts_needed(stored), bodies.unpack_step(stored, run_id, texts)) == (count, step)


def test_a_text_that_a_step_shares_with_its_memories_takes_no_room_in_the_step(direct):
    client = direct()
    calls = [ToolCall(name="read", status="success", output=os.urandom(400).hex()) for _ in "ab"]
    steps = [
        TaskStep(id="task", task=os.urandom(5_000).hex()),
        ActionStep(id="a", tool_calls=calls),
    ]
    steps.append(TaskStep(id="long", task=os.urandom(100_000).hex()))
    client.publish(steps, run_id="r")
    store = client._store
    assert all(store.redis.hstrlen(store.keys.steps("r"), name) < 200 for name in ("task", "a"))
    assert {event.id: event for event in client.events("r")} == {step.id: step for step in steps}


def test_real_coding_runs_come_back_whole(direct, shared_data):
    client = direct(redact=False)
    with gzip.open(shared_data / "replay" / "coding-test.jsonl.gz") as file:
        events = [parse_event(json.loads(line)) for line in file.readlines()[:1_000]]
    client.publish(events)
    stored = {event.id: event for run in client.runs() for event in client.events(run.run_id)}
    assert stored == {event.id: event for event in events}
