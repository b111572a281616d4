"""One invocation of the SDK's runner.

Hooks see each result, a guardrail stops a call, and a filter adds context and advice to the model's
input.
"""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import agents
from agents import tool as their_tools
from agents.run import CallModelData, ModelInputData

from thence.integrations.agent_run import AgentRun
from thence.integrations.dialogue import Dialogue
from thence.integrations.openai_agents.items import dialogue_of, with_advice, words
from thence.integrations.recorder import with_context
from thence.timeline.live_call import LiveCall, harmless

CURRENT: ContextVar["Hooks | None"] = ContextVar("thence_run", default=None)


class Hooks(agents.RunHooks[Any]):
    """Every hook is passed on to the caller's own."""

    def __init__(
        self, episode: AgentRun, watch: Callable[[Any], None], theirs: Any, their_filter: Any
    ) -> None:
        self.episode, self._watch = episode, watch
        self._theirs, self._their_filter = theirs or agents.RunHooks(), their_filter
        self.agents: set[int] = set()
        """Of this run, and not of one that a tool starts inside it."""
        self.sees_all = True
        """False if the provider holds the earlier turns, or a session gives only the last few."""
        self.approved: set[str] = set()
        self.stops: dict[str, str | None] = {}
        self.refused: set[str] = set()
        """The calls that an MCP server answered with `isError`."""
        self._attempts: dict[str, LiveCall] = {}
        self._errors: dict[str, BaseException] = {}
        self._advice: dict[str, str] = {}

    def watch(self, agent: Any) -> None:
        self.agents.add(id(agent))
        self._watch(agent)

    def attempt(self, name: str, arguments: Any, call_id: str, kind: Any = LiveCall) -> LiveCall:
        withheld = self._their_filter is not None  # nothing else comes before the model
        attempt: LiveCall = self.episode.attempt(kind, name, arguments, call_id, withheld=withheld)
        attempt.approved = call_id in self.approved
        return attempt

    async def advise(self, attempt: LiveCall) -> None:
        """The advice goes only to the model, since a tool's result may also be the final output."""
        if attempt.id and (advice := await attempt.aremedy()):
            self._advice[attempt.id] = advice

    def crashed(self, error: BaseException) -> None:
        for call_id, attempt in self._attempts.items():
            attempt.raised(self._errors.get(call_id, BaseException()))
        self.episode.crashed(error)

    async def inform(self, data: CallModelData[Any]) -> ModelInputData:
        whole = Dialogue()
        with harmless():
            whole = dialogue_of(data.model_data.input)
        given = await awaited(self._their_filter(data)) if self._their_filter else data.model_data
        if id(data.agent) not in self.agents:
            return given
        items = given.input
        with harmless():
            whole.is_whole &= self.sees_all
            shown = dialogue_of(items) if self._their_filter else whole
            self.episode.begin(whole.as_shown(shown))
            before = whole.results()
            self.episode.shown({k: v for k, v in shown.results().items() if v != before.get(k)})
            self.episode.ended()
            items = [with_advice(item, self._advice) for item in items]
        instructions = with_context(given.instructions, await self.episode.acontext())
        return ModelInputData(items, instructions or None)

    async def check(self, data: Any) -> agents.ToolGuardrailFunctionOutput:
        """It may be asked twice about one call: before an approval, and after."""
        call_id = data.context.tool_call_id
        if call_id not in self._attempts:
            attempt = self._of(data.context)
            stop = await attempt.astop()
            self.stops[call_id] = str(stop) if stop else None
            self._attempts.update({} if stop else {call_id: attempt})
        if verdict := self.stops.get(call_id):
            return agents.ToolGuardrailFunctionOutput.reject_content(verdict)
        return agents.ToolGuardrailFunctionOutput.allow()

    async def failed(self, tool: Any, context: Any, error: Exception) -> Any:
        """By default the SDK hides the exception from the model, and so from the hooks."""
        self._errors[context.tool_call_id] = error
        return await their_tools.maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    async def timed_out(self, tool: Any, context: Any, error: Exception) -> Any:
        self._errors[context.tool_call_id] = error
        word = tool.timeout_error_function
        return await awaited(word(context, error)) if word else str(error)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, agents.FunctionTool):
            self._attempts[context.tool_call_id] = self._of(context)
        await self._theirs.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        if isinstance(tool, agents.FunctionTool):
            attempt, call_id = self._of(context), context.tool_call_id
            self._attempts.pop(call_id, None)
            if error := self._errors.pop(call_id, None):
                attempt.raised(error)
            elif call_id in self.refused:
                self.refused.discard(call_id)
                attempt.returned({"isError": True, "content": words(result)})
            else:
                attempt.returned(result)
            await self.advise(attempt)
        await self._theirs.on_tool_end(context, agent, tool, result)

    async def on_llm_start(self, *arguments: Any, **named: Any) -> None:
        await self._theirs.on_llm_start(*arguments, **named)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self.approved.clear()
        self.episode.spent(response.usage.input_tokens, response.usage.output_tokens)
        await self._theirs.on_llm_end(context, agent, response)

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        self.watch(agent)
        await self._theirs.on_agent_start(context, agent)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        await self._theirs.on_agent_end(context, agent, output)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        self.watch(to_agent)
        await self._theirs.on_handoff(context, from_agent, to_agent)

    def _of(self, context: Any) -> LiveCall:
        """An agent used as a tool ends with no start, if it has waited for an approval."""
        asked = context.tool_name, context.tool_arguments, context.tool_call_id
        return self._attempts.get(context.tool_call_id) or self.attempt(*asked)


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
