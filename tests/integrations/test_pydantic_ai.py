"""What is particular to Pydantic AI."""

import pytest
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
)

from tests.integrations.forum import SIGN_IN, story
from tests.integrations.frameworks.with_pydantic_ai import Agent


@pytest.fixture
def agent(direct):
    return Agent(direct(), guard=True, context=False)


def test_a_call_that_waits_for_approval_is_one_success_in_one_run(agent):
    @agent.agent.tool
    def refund(ctx: RunContext) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return "refunded"

    agent.forum.reset([SIGN_IN, ("refund", {})])
    paused = agent.agent.run_sync("Refund me", output_type=[str, DeferredToolRequests])
    approved = paused.output.build_results(approve_all=True)
    done = agent.agent.run_sync(
        message_history=paused.all_messages(), deferred_tool_results=approved
    )
    agent.thence.outcome(True, run_id=done.run_id)
    assert agent.thence.run_id == paused.run_id
    assert story(agent.thence.memory) == ["sign_in success", "refund success"]
    assert agent.thence.memory.outcome.success


def test_a_retry_wrong_arguments_and_a_crash_are_failures(agent):
    @agent.agent.tool_plain
    def resize() -> str:
        raise ModelRetry("the unit is unknown")

    @agent.agent.tool_plain
    def fatal() -> str:
        raise OSError("disk gone")

    agent.forum.reset([("resize", {}), ("post", {"words": "Hi"}), ("fatal", {})])
    with pytest.raises(OSError, match="disk gone"):
        agent.run("Try")
    memory = agent.thence.memory
    assert story(memory) == ["resize error", "post error", "fatal error"]
    assert memory.steps[2].tool_calls[0].error == "the unit is unknown"
    assert memory.outcome.success is False


def test_the_runs_own_user_is_recorded(agent):
    agent.agent.run_sync("Do nothing", user_id="ana")
    assert {step.user_id for step in agent.thence.memory.steps} == {"ana"}


def test_a_deferred_result_and_a_tool_that_does_not_exist_are_recorded(agent):
    @agent.agent.tool_plain
    def render() -> str:
        raise CallDeferred

    agent.forum.reset([("shout", {}), ("render", {}), ("render", {})])
    paused = agent.run("Render")
    for result in (ModelRetry("the queue is full"), "done"):
        results = DeferredToolResults(calls={paused.output.calls[0].tool_call_id: result})
        paused = agent.agent.run_sync(
            message_history=paused.all_messages(), deferred_tool_results=results
        )
    assert story(agent.thence.memory) == ["shout error", "render error", "render success"]


def test_messages_cannot_resume_a_run_for_a_user_other_than_the_applications(direct):
    agent = Agent(direct(), "approval", context=False)
    agent.forum.reset([("post", {"text": "Hi"})])
    paused = agent.agent.run_sync("Post", user_id="ana")
    approved = paused.output.build_results(approve_all=True)
    agent.agent.run_sync(
        message_history=paused.all_messages(), deferred_tool_results=approved, user_id="bo"
    )
    assert {step.user_id for step in agent.thence.memory.steps} == {"bo"}
