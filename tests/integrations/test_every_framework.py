"""What every integration promises, with the real library and a scripted model."""

import asyncio

import pytest

from tests.integrations.forum import ANSWER, SIGN_IN, post, story, teach
from tests.integrations.frameworks import LIBRARIES, each
from thence import (
    Client,
    FinalAnswerStep,
    InvalidInputError,
    Note,
    Settings,
    TaskStep,
)
from thence.timeline.guard import REMEDY, STOPPED


def memory_in(prompt):
    return prompt.partition("<memory>")[2]


def tallies(client):
    client.sync()
    return {stats.tool: (stats.total_calls, stats.failures) for stats in client.tool_stats()}


@each(LIBRARIES)
def test_it_fails_thence_learns_and_the_next_run_is_stopped(build, client):
    agent = build(client, guard=True)
    forum = agent.forum
    teach(agent)
    assert tallies(client) == {"post": (16, 8), "sign_in": (8, 0)}
    client.reflect()

    for run in (agent.run, lambda task: asyncio.run(agent.arun(task))):
        forum.reset([post("Hello"), SIGN_IN, post("Hello")])
        run("Post a greeting")
        assert forum.refused == 0
        assert "sign_in" in memory_in(forum.prompt)
        assert STOPPED in forum.shown[0]
        assert "sign_in" in forum.shown[0]
        stored = client.timeline(str(agent.run_id))
        assert story(stored) == ["stopped post", "sign_in success", "post success"]

        forum.reset([post("Hello"), post("Hello")])  # the agent insists
        run("Post a greeting")
        assert forum.refused == 1
        assert "sign_in" in forum.shown[1].partition(REMEDY)[2]
        stored = client.timeline(str(agent.run_id))
        assert story(stored) == ["stopped post", "post error", "remedy post"]
        (failed,) = [call for step in stored.steps for call in getattr(step, "tool_calls", ())]
        assert "the session is anonymous" in failed.error
        assert REMEDY not in failed.error
    assert tallies(client) == {"post": (20, 10), "sign_in": (10, 0)}

    for options in ({}, {"guard": True, "holdout": 1}):
        unadvised = build(client, **options)
        unadvised.forum.reset([post("Hello")])
        unadvised.run("Post a greeting")
        assert story(unadvised.thence.memory) == ["post error"]
        assert REMEDY not in unadvised.forum.shown[0]
    assert unadvised.thence.memory.steps[0].held_out
    assert "sign_in" not in memory_in(unadvised.forum.prompt)


@each(LIBRARIES)
def test_a_run_has_its_task_answer_tokens_and_user_and_no_outcome_until_told(build, client):
    client.for_user("ana").publish(Note(content="Ana signs her greetings with a tulip."))
    client.for_user("bo").publish(Note(content="Bo signs his greetings with a walrus."))
    client.sync()
    agent = build(client, user_id=lambda _: "ana", agent_id="clerk")
    agent.forum.reset([SIGN_IN, post("Hello")])
    agent.run("Post a greeting, signed")
    assert "tulip" in agent.forum.prompt
    assert "walrus" not in agent.forum.prompt

    first = agent.run_id
    stored = client.timeline(str(first))
    assert stored.steps[0] == TaskStep(task="Post a greeting, signed")
    assert stored.steps[-1] == FinalAnswerStep(output=ANSWER)
    assert {(step.user_id, step.agent_id) for step in stored.steps} == {("ana", "clerk")}
    calls = [call for step in stored.steps for call in getattr(step, "tool_calls", ())]
    assert (calls[1].arguments, calls[1].output) == ({"text": "Hello"}, "posted")
    usages = [step.token_usage for step in stored.steps if getattr(step, "token_usage", None)]
    assert sum(usage.total_tokens for usage in usages) == 3 * 107
    assert stored.outcome is None

    agent.run("Do nothing")
    agent.thence.outcome(True, run_id=first)
    agent.thence.outcome(False)
    client.sync()
    assert [run.success for run in client.runs()] == [False, True]


@each(LIBRARIES)
def test_the_agent_finishes_with_no_stack(build, tmp_path):
    client = Client(settings=Settings(home=tmp_path))
    agent = build(client, guard=True)
    agent.forum.reset([post("Hello"), SIGN_IN, post("Hello")])
    agent.run("Post a greeting")
    assert story(agent.thence.memory) == ["post error", "sign_in success", "post success"]


@each(LIBRARIES)
def test_a_bad_option_is_refused_before_the_agent_runs(build, direct):
    with pytest.raises(TypeError, match="gaurd"):
        build(direct(), gaurd=True)
    with pytest.raises(InvalidInputError, match="holdout"):
        build(direct(), holdout=20)
