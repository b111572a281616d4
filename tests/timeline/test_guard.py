"""Guarded runs, with lessons that were really learned."""

import asyncio
import json
import subprocess
import uuid
from functools import partial

import pytest

from thence import AdviceStep, InvalidInputError, ToolCall
from thence.timeline import CallStoppedError
from thence.timeline.guard import REMEDY
from thence.timeline.live_call import LiveCall

TOPICS = ("harvest", "invoices", "weather", "choir", "parking", "backups", "recipes", "elections")
POST = {"name": "post", "arguments": {"text": "Hello"}}


class Forum:
    """`post` raises without a sign-in, and `vote` returns an error."""

    def __init__(self, run):
        self.signed_in, self.reached = False, 0
        self.sign_in, self.post, self.vote = map(run.tool, (self.sign_in, self.post, self.vote))

    def sign_in(self):
        self.signed_in = True

    def post(self, text):
        self.reached += 1
        if not self.signed_in:
            raise PermissionError("the session is anonymous")
        return "posted"

    def vote(self):
        return {"ok": True} if self.signed_in else {"ok": False, "reason": "members only"}


@pytest.fixture(scope="module")
def taught(stack):
    with stack.client(uuid.uuid4().hex) as client:
        for topic in TOPICS:
            with client.run(f"Post the news on {topic}") as run:
                forum = Forum(run)
                with pytest.raises(PermissionError):
                    forum.post(topic)
                forum.vote()
                forum.sign_in()
                work = [partial(forum.post, topic), forum.vote]
                for call in work[:: 1 if len(topic) % 2 else -1]:  # so that neither needs the other
                    call()
        client.sync()
        client.reflect()
        yield client


def story(run):
    return [
        (
            step.step_number,
            step.moment if isinstance(step, AdviceStep) else step.tool_calls[0].status,
        )
        for step in run.memory.steps[1:]
    ]


def test_a_doomed_call_is_stopped_once_and_an_identical_one_goes_through(taught):
    with taught.run("Greet", guard=True) as run:
        forum = Forum(run)
        with pytest.raises(CallStoppedError, match="sign_in") as stop:
            forum.post("Hello")
        assert forum.reached == 0
        with pytest.raises(PermissionError, match=f"anonymous\n{REMEDY}.*sign_in"):
            forum.post(text="Hello")
        with pytest.raises(CallStoppedError):
            forum.post("Something else")
        forum.sign_in()
        assert forum.post("A third") == "posted"

    assert story(run) == list(
        enumerate(["check", "error", "remedy", "check", "success", "success"], 1)
    )
    stopped, failed = taught.timeline(run.run_id).steps[1:3]
    assert (stopped.stopped, stopped.lesson_id) == (True, stop.value.advice.lesson_id)
    assert (stopped.tool, stopped.arguments) == ("post", {"text": "Hello"})
    assert failed.tool_calls[0].error == "PermissionError: the session is anonymous"


def test_a_returned_error_is_a_failure_and_gains_its_remedy(taught):
    with taught.run("Vote", guard=True) as run:
        forum = Forum(run)
        with pytest.raises(CallStoppedError):
            forum.vote()
        result = forum.vote()
    assert "sign_in" in result.pop("thence_remedy")
    (call,) = run.memory.steps[2].tool_calls
    assert (call.status, call.output) == ("error", result)


def test_async_tools_and_generators_are_guarded_too(taught):
    async def post(text):
        raise PermissionError("the session is anonymous")

    async def stream(text):
        yield await post(text)

    async def work(run):
        for error in (CallStoppedError, PermissionError):
            with pytest.raises(error, match="sign_in"):
                await run.tool(post)("Hello")
            with pytest.raises(error, match="sign_in"):
                await anext(run.tool(stream, name="post")("Hi"))
        assert "sign_in" in await run.acontext()

    asyncio.run(work(taught.run("Post a greeting", guard=True)))


def test_an_unguarded_run_is_only_advised_when_it_asks(taught):
    with taught.run("Greet", holdout=1) as run:
        forum = Forum(run)
        assert "sign_in" in run.check(POST).text
        assert "sign_in" in run.check(POST).text  # asked twice, but recorded once
        with pytest.raises(PermissionError, match=r"anonymous$"):
            forum.post("Hello")
        assert "sign_in" in run.remedy(ToolCall(**POST, status="error")).text
        forum.sign_in()
        assert run.check({"name": "post", "arguments": {"text": "Hi"}}) is None
        with pytest.raises(InvalidInputError, match="call"):
            run.check("post")
    assert story(run) == list(enumerate(["check", "error", "remedy", "success"], 1))
    assert (run.memory.steps[0].held_out, run.memory.steps[1].stopped) == (None, False)


def test_a_held_out_run_gets_no_advice_at_any_moment(taught):
    assert "sign_in" in taught.run("Post a greeting", guard=True).context()
    with taught.run("Post a greeting", guard=True, holdout=1) as run:
        assert "sign_in" not in run.context()
        assert run.check(POST) is None
        with pytest.raises(PermissionError, match=r"anonymous$"):
            Forum(run).post("Hello")
    assert story(run) == [(1, "error")]
    assert taught.timeline(run.run_id).steps[0].held_out is True


def test_the_holdout_share_comes_from_the_settings_and_a_run_keeps_its_side(direct):
    client = direct(holdout=0.25)

    def sides(count):
        runs = (client.run("Try", run_id=f"run-{n}", guard=True) for n in range(count))
        return [run.memory.steps[0].held_out for run in runs]

    drawn = sides(100)
    assert 15 <= drawn.count(True) == 100 - drawn.count(False) <= 35
    assert sides(20) == drawn[:20]
    assert client.run("Try", guard=True, holdout=0).held_out is None


def test_a_stop_inside_another_tool_is_no_failure_of_that_tool(taught):
    with taught.run("Greet", guard=True) as run, pytest.raises(CallStoppedError):
        run.tool(name="announce")(Forum(run).post)("Hello")
    assert story(run) == [(1, "check"), (2, "unknown")]


def test_a_fault_in_checking_does_not_reach_the_agent(direct, monkeypatch):
    client = direct()
    monkeypatch.setattr(client.adviser, "rulebook", lambda *_, **__: 1 / 0)
    with client.run("Add", guard=True) as run:
        assert run.tool(name="add")(lambda a, b: a + b)(1, 2) == 3


@pytest.mark.parametrize(
    "error",
    [
        ValueError("bad unit"),
        ValueError(),
        KeyError("order"),
        FileNotFoundError(2, "No such file", "a.txt"),
        subprocess.CalledProcessError(2, "make"),
        json.JSONDecodeError("Expecting value", "", 0),
    ],
    ids=repr,
)
def test_any_exception_keeps_its_own_words_beside_the_remedy(error):
    words = str(error).replace(":", " ").split()
    LiveCall("tool", {}, print, None).amend_error(error, "Try metres.")
    shown = " ".join([str(error), *getattr(error, "__notes__", ())])
    assert shown.count("Try metres.") == 1
    assert all(word in shown for word in words)
