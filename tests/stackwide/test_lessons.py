"""The whole loop with real workers: calls fail, reflection learns why, and agents are told."""

import pytest

from thence import ActionStep, AdviceStep, NotFoundError, TaskStep, ToolCall
from thence.pipeline.lessons.holdout import Result, compare
from thence.pipeline.store import Store
from thence.schemas.base import micros_from_now

POST = {"name": "post", "arguments": {"channel": "news"}}
FAILED = POST | {"status": "error", "error": "not signed in"}
POSTED = POST | {"status": "success"}
SIGNED_IN = {"name": "sign_in", "status": "success"}


def step(call):
    return ActionStep(tool_calls=[ToolCall(**call)]) if isinstance(call, dict) else call


def publish(client, label, count, *script, **task):
    events = [
        event.model_copy(update={"run_id": f"{label}{n}", "id": f"{label}{n}.{at}"} | number)
        for n in range(count)
        for at, event in enumerate(
            [TaskStep(task=f"Post update {label}{n}", **task), *map(step, script)]
        )
        for number in [{"step_number": at} if at else {}]
    ]
    client.publish(events)


@pytest.fixture
def taught(client):
    publish(client, "careless", 8, FAILED, SIGNED_IN, POSTED)
    publish(client, "careful", 8, SIGNED_IN, POSTED)
    client.reflect()
    return client


def test_a_precondition_stops_the_call_and_cites_calls_of_both_sides(taught):
    advice = taught.check(POST)
    assert advice.text.startswith("Call sign_in before post: it failed 8 of 8 times without it")
    assert (advice.failures, advice.calls, advice.other_failures, advice.other_calls) == (
        8,
        8,
        0,
        16,
    )
    assert taught.check(POST, history=[step(SIGNED_IN)]) is None
    assert taught.check(POST, run_id="careful0") is None
    assert "call sign_in first" in taught.remedy(FAILED).text
    assert taught.remedy(FAILED | {"error": "the moon is full"}) is None

    why = taught.explain(advice.lesson_id)
    assert why.conclusion.inference_type == "induction"
    assert {source.memory.call_status for source in why.sources} == {"error", "success"}


def test_a_lesson_goes_with_its_evidence_and_returns_without_it(taught):
    taught.forget(run_id="careless0")
    assert taught.check(POST) is None
    taught.reflect()
    assert taught.check(POST).failures == 7


def test_a_lesson_is_retracted_once_the_call_works(taught):
    lesson_id = taught.check(POST).lesson_id
    publish(taught, "mended", 12, POSTED)
    taught.reflect()
    assert taught.check(POST) is None
    assert taught.explain(lesson_id).status == "retracted"


def test_a_lesson_that_is_heeded_outlives_the_steps_that_taught_it(taught, stack):
    stopped = AdviceStep(
        lesson_id=taught.check(POST).lesson_id, moment="check", tool="post", stopped=True
    )
    while Store(stack.redis, taught.namespace).timelines.trim(micros_from_now(), 100):
        pass
    publish(taught, "guarded", 30, stopped, SIGNED_IN, POSTED)
    taught.reflect()
    assert taught.check(POST).failures == 8
    assert taught.tool_stats("post")[0].failures == 8

    publish(taught, "mended", 6, POSTED)
    taught.reflect()
    assert taught.check(POST) is None


def test_a_muted_lesson_is_given_to_nobody_until_it_is_unmuted(taught):
    lesson_id = taught.check(POST).lesson_id
    taught.mute(lesson_id)
    publish(taught, "more", 2, FAILED)
    taught.reflect()
    assert taught.check(POST) is None
    assert "Call sign_in before" not in taught.context("Post an update")
    assert [lesson.id for lesson in taught.lessons() if lesson.muted] == [lesson_id]
    taught.unmute(lesson_id)
    assert taught.check(POST).failures == 10
    with pytest.raises(NotFoundError):
        taught.mute("d-nothing")


def test_what_followed_each_piece_of_advice_is_counted(taught):
    lesson_id = taught.check(POST).lesson_id
    about = {"lesson_id": lesson_id, "tool": "post", "arguments": POST["arguments"]}
    stopped = AdviceStep(moment="check", stopped=True, **about)
    publish(taught, "heeding", 3, stopped, SIGNED_IN, POSTED, held_out=False)
    publish(taught, "insisting", 2, stopped, FAILED, held_out=False)
    publish(taught, "lucky", 1, stopped, POSTED)
    publish(taught, "leaving", 1, stopped)
    publish(taught, "control", 4, FAILED, FAILED, held_out=True)
    taught.sync()
    (effect,) = [lesson.effect for lesson in taught.lessons() if lesson.id == lesson_id]
    assert effect.model_dump(exclude_defaults=True) == {
        "given": 7,
        "stopped": 7,
        "heeded_succeeded": 3,
        "overridden_failed": 2,
        "overridden_succeeded": 1,
        "dropped": 1,
    }
    trial = taught.holdout()
    assert (trial.advised.failed_calls_per_run, trial.held_out.failed_calls_per_run) == (0.4, 2)
    assert trial.interval[0] < trial.difference < trial.interval[1] < 0


def test_two_runs_a_side_prove_no_difference():
    low, high = compare([Result(0, 1)] * 2, [Result(1, 1)] * 2).interval
    assert low < 0 < high
