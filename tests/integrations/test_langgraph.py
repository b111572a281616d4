"""What is particular to LangChain and LangGraph."""

import asyncio
from typing import TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import before_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from tests.integrations.forum import ANSWER, SIGN_IN, Forum, story
from tests.integrations.frameworks import with_langchain, with_langgraph
from tests.integrations.frameworks.with_langgraph import THREAD, Script, tools_of
from tests.stack import wait_until
from thence import FinalAnswerStep, TaskStep
from thence.integrations.langchain import ThenceMiddleware
from thence.integrations.langgraph import capture


@tool
def refund() -> str:
    """Refund, once a person agrees."""
    return f"refunded: {interrupt('May I?')}"


@pytest.fixture
def client(direct):
    return direct()


@pytest.fixture(params=[with_langchain, with_langgraph], ids=["create_agent", "graph"])
def build(request, client):
    return lambda **options: request.param.Agent(client, context=False, **options)


def test_a_call_that_waits_for_a_person_is_one_success_in_one_run(build):
    agent = build(more_tools=[refund], checkpointer=InMemorySaver(), guard=True)
    agent.forum.reset([SIGN_IN, ("refund", {})])
    agent.graph.invoke({"messages": "Refund me"}, THREAD)
    assert story(agent.thence.memory) == ["sign_in success"]
    agent.graph.invoke(Command(resume="yes"), THREAD)
    assert story(agent.thence.memory) == ["sign_in success", "refund success"]
    steps = agent.thence.memory.steps
    assert (steps[0], steps[-1]) == (TaskStep(task="Refund me"), FinalAnswerStep(output=ANSWER))
    assert sum(isinstance(step, FinalAnswerStep) for step in steps) == 1


def test_wrong_arguments_and_an_unknown_tool_are_failures(build):
    agent = build()
    agent.forum.reset([("post", {"words": "Hi"}), ("shout", {})])
    agent.run("Post")
    assert story(agent.thence.memory) == ["post error", "shout error"]


def test_a_command_is_read_for_its_message_and_passed_on(build):
    @tool
    def archive() -> Command:
        """Archive."""
        said = ToolMessage("the shelf is full", tool_call_id=f"call_{Forum.made}", status="error")
        return Command(update={"messages": [said]})

    agent = build(more_tools=[archive], guard=True)
    agent.forum.reset([("archive", {})])
    agent.run("Archive")
    assert story(agent.thence.memory) == ["archive error"]
    assert agent.forum.shown == ["the shelf is full"]


def test_advice_is_added_to_the_message_in_a_command(build, client):
    @tool
    def archive() -> Command:
        """Archive."""
        return Command(update={"messages": [ToolMessage("ok", tool_call_id=f"call_{Forum.made}")]})

    client.add_rule({"id": "a", "tool": "archive", "action": "advise", "text": "Label it."})
    agent = build(more_tools=[archive], guard=True)
    agent.forum.reset([("archive", {})])
    agent.run("Archive")
    assert agent.forum.shown[0].endswith("Label it.")


def test_a_streamed_run_with_callbacks_of_its_own_is_recorded(build):
    agent = build()
    agent.forum.reset([SIGN_IN])
    config = {"callbacks": [BaseCallbackHandler()]}
    list(agent.graph.stream({"messages": "Sign in"}, config, stream_mode="updates"))
    assert story(agent.thence.memory) == ["sign_in success"]
    assert agent.thence.memory.steps[-1] == FinalAnswerStep(output=ANSWER)


def only_run(client):
    client.sync(searchable=False)
    (run,) = client.runs()
    return client.timeline(run.run_id)


def test_a_run_that_stops_after_each_step_is_one_run_with_one_answer(build, client):
    agent, given = build(checkpointer=InMemorySaver()), {"messages": "Sign in"}
    agent.forum.reset([SIGN_IN, SIGN_IN])
    for _ in range(3):
        asyncio.run(agent.graph.ainvoke(given, THREAD, interrupt_after=["tools"]))
        given = None
    run = only_run(client)
    assert story(run) == ["sign_in success"] * 2
    assert [step.type for step in run.steps if step.type != "action"] == ["task", "final_answer"]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "elsewhere"])
def test_a_run_that_goes_on_after_an_error_is_one_run_and_has_not_failed(build, client, elsewhere):
    agent = build(checkpointer=InMemorySaver())
    agent.forum.reset([SIGN_IN, None])  # the model's second reply raises
    with pytest.raises(TypeError):
        agent.graph.invoke({"messages": "Sign in"}, THREAD)
    assert only_run(client).outcome.success is False
    agent = build(checkpointer=agent.graph.checkpointer) if elsewhere else agent
    agent.graph.invoke(None, THREAD)
    wait_until(lambda: only_run(client).outcome is None)
    run = only_run(client)
    assert (story(run), run.steps[-1].output) == (["sign_in success"], ANSWER)


def test_a_turn_that_earlier_middleware_ends_is_a_run_of_its_own(client):
    @before_agent(can_jump_to=["end"])
    def gate(state, runtime):
        if "secret" in state["messages"][-1].text:
            return {"messages": [AIMessage("I cannot say.")], "jump_to": "end"}
        return None

    agent = with_langchain.Agent(client, first=[gate], checkpointer=InMemorySaver(), context=False)
    turns = [agent.graph.invoke({"messages": said}, THREAD) for said in ("Hello", "The secret?")]
    client.sync(searchable=False)
    runs = [client.events(turn["thence_run_id"]) for turn in turns]
    answers = [[event.output for event in run if event.type == "final_answer"] for run in runs]
    assert answers == [[ANSWER], ["I cannot say."]]


def test_an_exception_that_ends_the_agent_is_stored_at_once(client):
    thence, forum = ThenceMiddleware(client, context=False), Forum()
    graph = create_agent(Script(forum=forum), tools_of(forum), middleware=[thence])
    forum.reset([("post", {"text": "Hi"})])
    with pytest.raises(PermissionError):
        graph.invoke({"messages": "Post"})
    run = only_run(client)
    assert run.steps[-1].tool_calls[0].error == "PermissionError: the session is anonymous"
    assert run.outcome.success is False


def test_a_copy_of_a_captured_graph_is_captured(client):
    agent = with_langgraph.Agent(client, context=False)
    agent.forum.reset([SIGN_IN])
    agent.graph.with_config(tags=["copy"]).invoke({"messages": "Sign in"})
    assert story(only_run(client)) == ["sign_in success"]


class Order(TypedDict, total=False):
    request: str
    reply: str


def test_a_graph_with_no_messages_or_tool_node_keeps_concurrent_users_apart(direct):
    @tool
    async def look_up(name: str) -> str:
        """Find an order."""
        await asyncio.sleep(0)
        if name == "crash":
            raise LookupError("no such order")
        return name.upper()

    async def answer(state):
        return {"reply": await look_up.ainvoke({"name": state["request"]})}

    client = direct()
    graph = StateGraph(Order).add_node(answer).add_edge(START, "answer").compile()
    capture(graph, client)
    capture(graph, client, user_id=lambda metadata: metadata["user"])  # replaces the first

    async def serve():
        users = ("ana", "bo", "crash")
        asked = (graph.ainvoke({"request": user}, {"metadata": {"user": user}}) for user in users)
        await asyncio.gather(*asked, return_exceptions=True)

    asyncio.run(serve())
    client.sync(searchable=False)
    runs = {run.task: client.timeline(run.run_id) for run in client.runs()}
    assert {task: (story(run), {s.user_id for s in run.steps}) for task, run in runs.items()} == {
        "ana": (["look_up success"], {"ana"}),
        "bo": (["look_up success"], {"bo"}),
        "crash": (["look_up error"], {"crash"}),
    }
    assert len(client.runs()) == 3
    assert runs["bo"].steps[-1].output["reply"] == "BO"
    assert runs["crash"].outcome.success is False
