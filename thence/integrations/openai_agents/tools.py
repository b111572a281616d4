"""Puts a run's hooks into an agent's tools.

Runs share agents, so whatever is put on one looks for the current run, and does nothing without it.
Each run is given its own copies of the tools.
"""

import copy
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import agents
from agents import tool as their_tools
from agents.run_internal.turn_resolution import check_for_final_output_from_tools

from thence.integrations.openai_agents import items
from thence.integrations.openai_agents.hooks import CURRENT, Hooks, awaited
from thence.timeline.guard import CallStoppedError
from thence.timeline.live_call import LiveCall, snapshot

_EDITS = ("create_file", "update_file", "delete_file")


def watch(agent: Any) -> None:
    if "get_all_tools" not in vars(agent):
        agent.get_all_tools = partial(_tools_of, agent)
    behaviour = agent.tool_use_behavior
    if behaviour != "run_llm_again" and not _is_ours(behaviour):
        agent.tool_use_behavior = partial(_unless_stopped, behaviour)
    for server in agent.mcp_servers:
        if not _is_ours(theirs := getattr(server, "custom_data_extractor", None)):
            server.custom_data_extractor = partial(_noting_errors, theirs)


def _is_ours(function: Any) -> bool:
    return isinstance(function, partial) and function.func.__module__ == __name__


async def _unless_stopped(behaviour: Any, context: Any, results: list[Any]) -> Any:
    """A stop is for the model to read, so it never ends a run as a tool's result may."""
    stops = hooks.stops.values() if (hooks := CURRENT.get()) else ()
    if any(isinstance(result.output, str) and result.output in stops for result in results):
        return agents.ToolsToFinalOutputResult(is_final_output=False)
    as_it_was: Any = SimpleNamespace(tool_use_behavior=behaviour)
    return await check_for_final_output_from_tools(as_it_was, results, context)


async def _noting_errors(theirs: Any, result: Any) -> Any:
    """Nothing else is told of an MCP result's `isError`."""
    if result.is_error and (hooks := CURRENT.get()):
        hooks.refused.add(getattr(result.run_context, "tool_call_id", ""))
    return await awaited(theirs(result)) if theirs else None


async def _tools_of(agent: Any, context: Any) -> list[Any]:
    """Stands in for `agent.get_all_tools`, which also lists the tools of its MCP servers."""
    tools: list[Any] = await type(agent).get_all_tools(agent, context)
    hooks = CURRENT.get()
    if hooks is None or id(agent) not in hooks.agents:
        return tools
    return [_watched(tool, hooks) for tool in tools]


def _watched(tool: Any, hooks: Hooks) -> Any:
    twin = copy.copy(tool)
    if isinstance(tool, agents.FunctionTool):
        their_tools.set_function_tool_failure_error_function(twin, partial(hooks.failed, tool))
        twin.timeout_error_function = partial(hooks.timed_out, tool)
        if hooks.episode.run.guard:
            guardrail: Any = agents.ToolInputGuardrail(hooks.check, name="thence")
            twin.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
    elif isinstance(tool, agents.ShellTool | agents.LocalShellTool) and tool.executor:
        twin.executor = _around(tool.executor, hooks, _shell_call)
    elif isinstance(tool, agents.ApplyPatchTool):
        edits = {name: _around(getattr(tool.editor, name), hooks, _patch_call) for name in _EDITS}
        twin.editor = SimpleNamespace(**edits)
    elif isinstance(tool, agents.CustomTool):
        twin.on_invoke_tool = _around(tool.on_invoke_tool, hooks, _custom_call)
    else:
        return tool
    return twin


def _shell_call(request: Any) -> tuple[str, Any, str]:
    return items.SHELL, items.shell_arguments(request.data.action), request.data.call_id


def _patch_call(operation: Any) -> tuple[str, Any, str]:
    return items.PATCH, items.patch_arguments(operation), operation.call_id


def _custom_call(context: Any, given: str) -> tuple[str, Any, str]:
    return context.tool_name, given, context.tool_call_id


def _around(work: Any, hooks: Hooks, read: Callable[..., tuple[str, Any, str]]) -> Any:
    """For the tools that have no guardrails, and whose hooks are not told of the call."""

    async def watched(*given: Any) -> Any:
        attempt = hooks.attempt(*read(*given), _LocalCall)
        if stop := await attempt.astop():
            return attempt.stopped(stop)
        try:
            result = await awaited(work(*given))
        except BaseException as error:
            attempt.raised(error)
            raise
        else:
            attempt.returned(result)
            return result
        finally:
            await hooks.advise(attempt)

    return watched


class _LocalCall(LiveCall):
    def stopped(self, stop: CallStoppedError) -> Any:
        if self.name == items.PATCH:
            return agents.ApplyPatchResult(status="failed", output=str(stop))
        return str(stop)

    def read(self, result: Any) -> tuple[Any, str | None]:
        if isinstance(result, agents.ApplyPatchResult):
            return result.output, (result.output or "failed") if result.status == "failed" else None
        if not isinstance(result, agents.ShellResult):
            return super().read(result)
        text = items.shell_output(snapshot(result.output))
        failed = any(each.exit_code or each.status == "timeout" for each in result.output)
        return (None, text) if failed else (text, None)
