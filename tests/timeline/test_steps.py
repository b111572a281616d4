import datetime
import io
import json

import pytest
from hypothesis import given, settings
from PIL import Image
from pydantic import ValidationError
from rich.console import Console

from tests.timeline import strategies
from thence import (
    ActionStep,
    AgentError,
    AgentLogger,
    AgentMemory,
    AgentToolCallError,
    CallbackRegistry,
    FinalAnswerStep,
    MemoryStep,
    Note,
    Outcome,
    PlanningStep,
    TaskStep,
    Timing,
    TokenUsage,
    ToolCall,
)
from thence.schemas.errors import InvalidInputError
from thence.schemas.parsing import parse_event


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(strategies.steps)
def test_every_step_survives_both_of_its_json_forms(step):
    compact = {"type": step.type, **step.model_dump(mode="json", exclude_defaults=True)}
    for form in (compact, step.dict()):
        assert parse_event(json.loads(json.dumps(form, allow_nan=False))).dict() == step.dict()


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ('{"city": "Oslo"}', {"city": "Oslo"}),
        ('{"city": "Os', '{"city": "Os'),
        ("42", "42"),
        (b"hi", {"$type": "bytes", "base64": "aGk="}),
        ({1: datetime.date(2024, 3, 1)}, {"1": {"$type": "date", "value": "2024-03-01"}}),
        (float("inf"), {"$type": "float", "value": "inf"}),
    ],
)
def test_arguments_are_kept_as_plain_json(sent, kept):
    assert ToolCall(name="weather", arguments=sent).arguments == kept


def test_an_image_is_kept_as_png():
    (image,) = TaskStep(task="Look", task_images=[Image.new("RGB", (2, 2))]).task_images
    assert (image["$type"], image["media_type"], image["base64"][:5]) == (
        "image",
        "image/png",
        "iVBOR",
    )


def test_a_call_with_an_error_failed_unless_it_says_otherwise():
    assert ToolCall(name="a", error="boom").status == "error"
    assert ToolCall(name="a", error="boom", status="unknown").status == "unknown"
    assert ToolCall(name="a").status == "unknown"


@pytest.mark.parametrize(
    ("given_", "error"),
    [
        ("boom", AgentError("boom")),
        ({"type": "AgentToolCallError", "message": "boom"}, AgentToolCallError("boom")),
        (TimeoutError("boom"), AgentError("TimeoutError: boom")),
    ],
)
def test_a_steps_error_may_be_a_text_an_object_or_an_exception(given_, error):
    assert ActionStep(error=given_).error == error


@pytest.mark.parametrize("start", [1709251200, 1709251200000, "2024-03-01T09:00:00+09:00"])
def test_a_timing_takes_seconds_milliseconds_or_iso(start):
    assert Timing(start_time=start, duration=2) == Timing(
        start_time=1709251200, end_time=1709251202
    )


def test_steps_are_equal_by_what_they_say_and_cannot_change():
    step = TaskStep(task="a", id="1", run_id="r", actor="Ana")
    assert step == TaskStep(task="a") != TaskStep(task="b")
    with pytest.raises(ValidationError):
        step.task = "b"


def worked():
    memory = AgentMemory("Be brief.", agent_id="bot")
    memory.append(TaskStep(task="Find the cause"))
    memory.append(PlanningStep(plan="Read the log"))
    memory.append(
        ActionStep(
            model_input_messages=[{"role": "user", "content": "the whole prompt"}],
            model_output="Reading it",
            tool_calls=[ToolCall(name="read", arguments={"n": 5}, error="denied", duration=0.25)],
            timing=Timing(start_time=10, end_time=12.5),
            token_usage=TokenUsage(input_tokens=1200, output_tokens=30),
        )
    )
    memory.append(FinalAnswerStep(output="No access"))
    return memory


def test_appending_stamps_unique_ids_and_rising_times():
    memory, step = AgentMemory(agent_id="bot"), TaskStep(task="again")
    for _ in range(200):
        step = memory.append(step)
    times = [step.time for step in memory.steps]
    assert len({step.id for step in memory.steps}) == 200
    assert times == sorted(set(times))
    assert {(step.run_id, step.agent_id) for step in memory.steps} == {(memory.run_id, "bot")}


def test_a_timeline_refuses_what_is_no_step():
    with pytest.raises(InvalidInputError, match="not Note"):
        AgentMemory().append(Note(content="a fact"))


def test_succinct_steps_leave_out_only_the_model_input():
    memory = worked()
    full, succinct = memory.get_full_steps()[2], memory.get_succinct_steps()[2]
    assert full.pop("model_input_messages")[0]["content"] == "the whole prompt"
    assert full == succinct


def test_a_summary_leaves_out_the_prompt_the_plan_and_the_models_words():
    said = [message.text for message in worked().to_messages()]
    summary = [message.text for message in worked().to_messages(summary_mode=True)]
    assert {"Be brief.", "Read the log", "Reading it"} <= set(said)
    assert summary == ["Find the cause", "", "denied", "No access"]


def test_a_callback_on_a_base_class_sees_subclasses_and_only_the_arguments_it_takes():
    registry, seen = CallbackRegistry(), []
    registry.register(MemoryStep, lambda step: seen.append(step.type))
    registry.register(ActionStep, lambda step, agent: seen.append(agent))
    registry.callback(TaskStep(task="a"), agent="bot", other=1)
    registry.callback(ActionStep(), agent="bot", other=1)
    assert seen == ["task", "action", "bot"]


def test_a_callback_that_raises_is_logged_and_the_others_run(caplog):
    memory, seen = AgentMemory(), []
    memory.callbacks.register(TaskStep, lambda step: 1 / 0)
    memory.callbacks.register(TaskStep, seen.append)
    memory.append(TaskStep(task="a"))
    assert seen == memory.steps
    assert "ZeroDivisionError" in caplog.text


def replayed(memory, detailed=False, **console):
    screen = io.StringIO()
    memory.replay(AgentLogger(Console(file=screen, width=200, **console)), detailed)
    return screen.getvalue()


def test_a_replay_shows_calls_errors_time_and_tokens():
    memory = worked()
    memory.append(Outcome(success=False))
    shown = replayed(memory)
    for part in ("Find the cause", "Read the log", 'read({"n":5}) error in 250 ms', "denied"):
        assert part in shown
    assert "Outcome: failure\nTotal · 1 call · 1 failed · 2.5 s · 1,200 tokens in, 30 out" in shown
    assert "the whole prompt" not in shown
    assert "the whole prompt" in replayed(memory, detailed=True)


@pytest.mark.parametrize("terminal", [True, False])
def test_markup_and_escapes_stay_text(terminal):
    text = "[bold]x[/nope] :smile: \x1b]0;title\x07\x9b2J"
    memory = AgentMemory(text, run_id=text, actor=text)
    memory.append(TaskStep(task=text))
    memory.append(ActionStep(tool_calls=[ToolCall(name=text, output=text)], error=text))
    shown = replayed(memory, force_terminal=terminal, color_system=None)
    assert shown.count(r"[bold]x[/nope] :smile: \x1b]0;title\x07\x9b2J") == 7
    assert not set(shown) & set("\x1b\x07\x9b")
