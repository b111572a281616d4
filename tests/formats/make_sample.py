"""Writes the sample of the current format: `python -m tests.formats.make_sample`.

Run it once, when a new format version is first released. A committed sample is never rewritten:
it stands for what users have on their disks.
"""

import json
import tempfile
from pathlib import Path

from tests.direct import call, dump, fact, work
from tests.stack import Stack
from thence import (
    ActionStep,
    ChatMessage,
    Entity,
    Message,
    Note,
    SystemPromptStep,
    TaskStep,
    ToolCall,
)
from thence.pipeline.store import keys

NAMESPACE = "sample"
THINGS = [
    "Crop a poster",
    "Fix the logo",
    "Print labels",
    "Scan receipts",
    "Draw a map",
    "Edit icons",
]


def fill(client):
    client.publish(
        [
            fact(
                "owner",
                "Odile",
                "owns",
                "ledger",
                entities=[Entity(name="Odile", type="Person", aliases=["Odie"])],
            ),
            fact("march", "Ilka", "member_of", "Heron", exclusive=True, time="2024-03-01"),
            fact("june", "Ilka", "member_of", "Otter", exclusive=True, time="2024-06-01"),
            Note(id="old", content="The office is in Porto"),
            Note(id="new", content="The office is in Lisbon", supersedes=["old"]),
            Note(id="secret", content="To be forgotten"),
            Message(id="turn", content="I adopted a cat", speaker="Bram", run_id="chat"),
            SystemPromptStep(system_prompt="Be brief", run_id="r0"),
            *(e for n in range(8) for e in work(f"r{n}", "John", "Tune the database", n > 3)),
            ActionStep(run_id="r0", model_input_messages=[ChatMessage(role="user", content="Go")]),
            call("ping", run_id="gone"),
        ]
    )
    for user, city in (("alice", "Oslo"), ("bob", "Lima"), ("carol", "Perth")):
        home = fact("home", "user", "lives_in", city, exclusive=True, metadata={"via": "chat"})
        client.for_user(user).publish([home, Message(content=f"Hello from {city}", run_id="hello")])
    client.forget(user_id="carol")
    client.publish(Note(id="new", content="Other content under a used id"))
    client.sync()
    client.forget("secret")
    client.forget(run_id="gone")
    client.publish(Note(id="wrong", content="The desk opens at nine"))
    client.forget(client.correct("wrong", "The desk opens at ten"))
    client.forget(entity="Zoé Quillon")
    client.add_rule({"id": "no-wipes", "tool": "wipe", "action": "block", "text": "Never wipe."})
    client.add_example("Rotate the logs", [{"name": "rotate", "arguments": {"keep": 3}}])
    for n, thing in enumerate(THINGS):
        sizes = [{"width": n}, {"width": n, "unit": "px"}]
        bad = ToolCall(name="resize", arguments=sizes[0], error="unit is required")
        good = ToolCall(name="resize", arguments=sizes[1], status="success")
        steps = [ActionStep(step_number=at, tool_calls=[c]) for at, c in enumerate((bad, good))]
        client.publish([TaskStep(task=thing), *steps], run_id=f"picture{n}")
    client.watch("Who owns ledger?")
    client.forget(client.reason("Which team is Ilka a member of?").derived_memories[0].id)
    client.reflect()


def snapshot(redis):
    """Keys as plain data, since one Redis cannot read the dump files of a later one."""
    passing = (keys.CELERY, keys.WORKERS, "thence:lease:")
    found = {key: value for key, value in dump(redis).items() if not key.startswith(passing)}
    rows = (json.dumps([key, redis.type(key), found[key]]) for key in sorted(found))
    return "".join(f"{row}\n" for row in rows)


def main():
    folder = Path(__file__).parent / str(keys.FORMAT)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home, Stack(Path(home)) as stack:
        client = stack.client(NAMESPACE)
        fill(client)
        (folder / "export.jsonl").write_text("".join(client.export()))
        for role in list(stack.processes):
            stack.kill(role)
        client.publish(Note(id="waiting", content="Still in the stream"))
        (folder / "store.jsonl").write_text(snapshot(stack.redis))


if __name__ == "__main__":
    main()
