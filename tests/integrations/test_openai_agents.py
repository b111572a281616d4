"""What is particular to the OpenAI Agents SDK."""

import asyncio
from types import SimpleNamespace

import agents
import mcp.types
import pytest
from agents.mcp import MCPServer
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)

from tests.integrations.forum import ANSWER, SIGN_IN, post, story
from tests.integrations.frameworks.with_openai_agents import Agent
from thence import FinalAnswerStep
from thence.schemas.conversations import TurnOutline


@pytest.fixture
def agent(direct):
    return Agent(direct(), guard=True, context=False)


def errors(agent):
    steps = agent.thence.memory.steps
    return [call.error for step in steps for call in getattr(step, "tool_calls", ())]


def test_the_model_is_shown_what_the_sdk_would_show_and_the_real_error_is_recorded(agent):
    @agents.function_tool(failure_error_function=lambda context, error: "Sorry.")
    def polite() -> str:
        raise KeyError("x")

    @agents.function_tool(timeout=0.01)
    async def slow() -> str:
        await asyncio.sleep(60)

    agent.agent.tools += [polite, slow]
    script = [post("Hi"), ("polite", {}), ("slow", {})]
    agent.forum.reset(script)
    agent.run("Try")
    shown, recorded = agent.forum.shown, errors(agent)
    assert recorded[:2] == ["PermissionError: the session is anonymous", "KeyError: 'x'"]
    assert "timed out" in recorded[2]

    steps = len(agent.thence.memory.steps)
    agent.forum.reset(script)
    agents.Runner.run_sync(agent.agent, "Try")
    assert agent.forum.shown == shown
    assert len(agent.thence.memory.steps) == steps


def test_a_tool_that_ends_the_run_is_a_failure_of_both(agent):
    @agents.function_tool(failure_error_function=None)
    def fatal() -> str:
        raise OSError("disk gone")

    agent.agent.tools.append(fatal)
    agent.forum.reset([("fatal", {})])
    with pytest.raises(Exception, match="disk gone"):
        agent.run("Try")
    assert errors(agent) == ["OSError: disk gone"]
    assert agent.thence.memory.outcome.success is False


def test_a_streamed_run_is_followed_across_a_handoff_with_the_callers_hooks(agent):
    class Mine(agents.RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            ended.append(tool.name)

    async def stream():
        result = agent.thence.run_streamed(desk, "Post", hooks=Mine())
        async for _ in result.stream_events():
            pass

    ended = []
    desk = agents.Agent("desk", model=agent.agent.model, handoffs=[agents.handoff(agent.agent)])
    agent.forum.reset([("transfer_to_poster", {}), post("Hi")])
    asyncio.run(stream())
    assert errors(agent) == ["PermissionError: the session is anonymous"]
    assert agent.thence.memory.steps[-1] == FinalAnswerStep(output=ANSWER)
    assert ended == ["post"]


def test_a_call_that_waits_for_approval_is_one_success_in_one_run(agent):
    @agents.function_tool(needs_approval=True)
    def refund(amount: int) -> str:
        return "refunded"

    agent.agent.tools.append(refund)
    agent.forum.reset([SIGN_IN, ("refund", {"amount": 5})])
    paused = agent.run("Refund me")
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    agent.thence.run_sync(agent.agent, state)
    assert agent.thence.run_id == agent.run_id
    assert story(agent.thence.memory) == ["sign_in success", "refund success"]


def test_an_agent_used_as_a_tool_is_one_call(agent):
    boss = agents.Agent("boss", model=agent.agent.model, tools=[agent.agent.as_tool("ask", "Ask")])
    agent.forum.reset([("ask", {"input": "Sign in"}), SIGN_IN])
    agent.thence.run_sync(boss, "Delegate")
    assert story(agent.thence.memory) == ["ask success"]


def test_an_agent_used_as_a_tool_is_one_call_also_if_it_waited_for_approval(direct):
    inner = Agent(direct(), "approval", context=False)
    boss = agents.Agent("boss", model=inner.agent.model, tools=[inner.agent.as_tool("ask", "Ask")])
    inner.forum.reset([("ask", {"input": "Post"}), post("Hi")], signed_in=True)
    paused = inner.thence.run_sync(boss, "Delegate")
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    inner.thence.run_sync(boss, state)
    assert (story(inner.thence.memory), inner.forum.posted) == (["ask success"], 1)


def test_an_mcp_result_with_its_error_flag_is_a_failure(agent):
    class Wiki(MCPServer):
        name = "wiki"
        connect = cleanup = list_prompts = get_prompt = None

        async def list_tools(self, *_):
            return [mcp.types.Tool(name="read", input_schema={"type": "object"})]

        async def call_tool(self, tool_name, arguments, meta=None):
            said = mcp.types.TextContent(type="text", text="no such page")
            return mcp.types.CallToolResult(content=[said], is_error=arguments["page"] == 0)

    agent.agent.mcp_servers = [Wiki()]
    agent.forum.reset([("read", {"page": 0}), ("read", {"page": 1})])
    agent.run("Read")
    assert errors(agent) == ["no such page", None]


def test_a_local_shell_is_recorded_with_its_exit_code(agent):
    def shell(call_id, command):
        action = {"commands": [command]}
        fields = {"id": call_id, "call_id": call_id, "status": "completed", "type": "shell_call"}
        return ResponseFunctionShellToolCall(action=action, **fields)

    def execute(request):
        code = 2 * (request.data.action.commands == ["make lint"])
        outcome = agents.ShellCallOutcome("exit", code)
        return agents.ShellResult([agents.ShellCommandOutput("Error: no rule", outcome=outcome)])

    agent.agent.tools.append(agents.ShellTool(executor=execute))
    agent.forum.reset([(shell, {"command": "make lint"}), (shell, {"command": "cat log"})])
    agent.run("Lint")
    assert errors(agent) == ["Exit code 2\nError: no rule", None]
    assert agent.thence.memory.steps[2].tool_calls[0].arguments == {"command": "make lint"}


def test_patches_and_custom_tools_are_recorded_and_can_be_blocked(direct):
    def patch(call_id, path):
        operation = {"type": "delete_file", "path": path}
        fields = {"id": call_id, "call_id": call_id, "status": "completed"}
        return ResponseApplyPatchToolCall(type="apply_patch_call", operation=operation, **fields)

    def custom(call_id):
        return ResponseCustomToolCall(
            call_id=call_id, name="raw", input="x", type="custom_tool_call"
        )

    def edit(operation):
        edited.append(operation.path)
        return agents.ApplyPatchResult("failed", "no such file")

    client, edited = direct(), []
    when = [{"kind": "like", "argument": "path", "values": ["*.lock"]}]
    client.add_rule(
        {"id": "a", "tool": "apply_patch", "when": when, "action": "block", "text": "No."}
    )
    agent = Agent(client, guard=True, context=False)
    editor = SimpleNamespace(create_file=edit, update_file=edit, delete_file=edit)
    raw = agents.CustomTool("raw", "Takes text.", lambda context, given: "fine")
    agent.agent.tools += [agents.ApplyPatchTool(editor), raw]
    agent.forum.reset([(patch, {"path": "uv.lock"}), (patch, {"path": "a.py"}), (custom, {})])
    agent.run("Tidy")
    assert story(agent.thence.memory) == ["stopped apply_patch", "apply_patch error", "raw success"]
    assert edited == ["a.py"]


def test_a_streamed_run_that_runs_out_of_turns_has_failed(agent):
    async def stream():
        async for _ in agent.thence.run_streamed(agent.agent, "Go", max_turns=1).stream_events():
            pass

    agent.forum.reset([SIGN_IN, SIGN_IN])
    with pytest.raises(agents.MaxTurnsExceeded):
        asyncio.run(stream())
    assert "Max turns" in agent.thence.memory.outcome.metadata["error"]


def test_a_session_gives_a_turn_the_one_before_it(agent):
    session = agents.SQLiteSession("thread")
    for task in ("Sign in", "Thanks"):
        agent.thence.run_sync(agent.agent, task, session=session)
    session.close()
    assert agent.thence.memory.steps[0].follows == TurnOutline(None, "Sign in", []).mark()
