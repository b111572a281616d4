import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.timeline import strategies
from thence import ActionStep, AgentMemory, TaskStep, ToolCall, to_anthropic, to_openai

SAFE = re.compile(r"[A-Za-z0-9_-]{1,64}")
conversations = st.lists(strategies.messages, max_size=5) | st.lists(
    strategies.steps, max_size=4
).map(lambda steps: [message for step in steps for message in step.to_messages()])
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@seeded
@given(conversations)
def test_any_messages_make_a_valid_anthropic_request(messages):
    turns = to_anthropic(messages)["messages"]
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
    asked, ids = [], []
    for turn in turns:
        blocks = turn["content"]
        assert blocks
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert [block.get("tool_use_id") for block in blocks[: len(asked)]] == asked
        assert all(block["type"] != "tool_result" for block in blocks[len(asked) :])
        uses = [block for block in blocks if block["type"] == "tool_use"]
        assert all(SAFE.fullmatch(u["id"]) and SAFE.fullmatch(u["name"]) for u in uses)
        assert all(isinstance(use["input"], dict) for use in uses)
        ids += (asked := [use["id"] for use in uses])
    assert len(set(ids)) == len(ids) == sum(len(message.tool_calls) for message in messages)


@seeded
@given(conversations)
def test_any_messages_make_a_valid_openai_request(messages):
    waiting = []
    for message in to_openai(messages)["messages"]:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
            continue
        assert not waiting
        assert message["content"] or message["tool_calls"]
        for call in message.get("tool_calls", []):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            waiting.append(call["id"])
    assert not waiting


def test_results_errors_and_images_reach_their_own_calls():
    picture = Image.new("RGB", (1, 1))
    memory = AgentMemory("Be brief.")
    memory.append(TaskStep(task="Compare", task_images=[picture]))
    twins = [
        ToolCall(id="same", name="shot", status="success", output=picture),
        ToolCall(id="same", name="read", error="denied"),
    ]
    memory.append(ActionStep(model_output="Looking", tool_calls=twins))

    body = to_anthropic(memory.to_messages())
    task, asked, answered = (turn["content"] for turn in body["messages"])
    assert body["system"] == "Be brief."
    assert task[1]["source"]["media_type"] == "image/png"
    assert [block.get("name") for block in asked] == [None, "shot", "read"]
    assert [(r["content"][0]["type"], r["is_error"]) for r in answered] == [
        ("image", False),
        ("text", True),
    ]

    *_, shot, read, shown = to_openai(memory.to_messages())["messages"]
    assert (shot["content"], read["content"]) == ("[image]", "Error: denied")
    assert shown["content"][0]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
