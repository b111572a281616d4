"""For the OpenAI Agents SDK: `Runner = ThenceRunner(client)`, used as the SDK's own is."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, Unpack
from weakref import WeakKeyDictionary

import agents

from thence.integrations.agent_run import AgentRun, RunTicket
from thence.integrations.openai_agents import tools
from thence.integrations.openai_agents.hooks import CURRENT, Hooks
from thence.integrations.openai_agents.items import dialogue_of
from thence.integrations.recorder import CaptureOptions, Recorder
from thence.timeline.live_call import harmless
from thence.timeline.recipient import AnyRecipient

__all__ = ["ThenceRunner"]

_Result = TypeVar("_Result", agents.RunResult, agents.RunResultStreaming)
_TICKET = "thence_ticket"
"""The name of the guardrail's result that carries it: a `RunState` saves no other free field."""


class ThenceRunner(Recorder):
    """Records and advises each run, across handoffs. A `user_id` function is given `context`."""

    def __init__(self, client: AnyRecipient, **options: Unpack[CaptureOptions]) -> None:
        super().__init__(client, **options)
        self._run_ids: WeakKeyDictionary[Any, str] = WeakKeyDictionary()

    async def run(self, starting_agent: Any, input: Any, **options: Any) -> agents.RunResult:
        with self._hooks(starting_agent, input, options) as hooks:
            return self._ended(hooks, await agents.Runner.run(starting_agent, input, **options))

    def run_sync(self, starting_agent: Any, input: Any, **options: Any) -> agents.RunResult:
        with self._hooks(starting_agent, input, options) as hooks:
            return self._ended(hooks, agents.Runner.run_sync(starting_agent, input, **options))

    def run_streamed(
        self, starting_agent: Any, input: Any, **options: Any
    ) -> agents.RunResultStreaming:
        with self._hooks(starting_agent, input, options) as hooks:
            result = agents.Runner.run_streamed(starting_agent, input, **options)
        self._run_ids[result.context_wrapper] = hooks.episode.run.run_id
        if result.run_loop_task is not None:
            result.run_loop_task.add_done_callback(partial(self._streamed, hooks, result))
        return result

    def run_id_of(self, result: agents.RunResult | agents.RunResultStreaming) -> str:
        """For `outcome`, where several runs are under way at once."""
        return self._run_ids[result.context_wrapper]

    @contextmanager
    def _hooks(self, agent: Any, input: Any, options: dict[str, Any]) -> Iterator[Hooks]:
        """Puts this run's hooks and filter into `options`, around the caller's own."""
        config = options.get("run_config") or agents.RunConfig()
        config = agents.RunConfig(**config) if isinstance(config, dict) else config
        is_resumed, context = isinstance(input, agents.RunState), options.get("context")
        if is_resumed:
            episode = self._resumed(agent, input, context)
        else:
            episode = self._start(context, name=agent.name)
        hooks = Hooks(episode, tools.watch, options.get("hooks"), config.call_model_input_filter)
        hooks.sees_all = _gives_all(options, config)
        hooks.watch(agent)
        if is_resumed:
            hooks.approved = {item.call_id for item in input.get_interruptions()}
            hooks.watch(input._current_agent)
        options["hooks"] = hooks
        options["run_config"] = dataclasses.replace(config, call_model_input_filter=hooks.inform)
        token = CURRENT.set(hooks)
        try:
            yield hooks
        except BaseException as error:
            hooks.crashed(error)
            raise
        finally:
            CURRENT.reset(token)

    def _resumed(self, agent: Any, state: Any, context: Any) -> AgentRun:
        tickets = [r for r in state._input_guardrail_results if r.guardrail.name == _TICKET]
        ticket: RunTicket = tickets[-1].output.output_info if tickets else {}
        context = state._context.context if context is None else context
        episode = self._resume(context, ticket, name=agent.name)
        with harmless():  # the approved call runs before the model is asked
            given = agents.ItemHelpers.input_to_new_input_list(state._original_input)
            made = (item for item in state._generated_items if item.type != "tool_approval_item")
            dialogue = dialogue_of([*given, *(item.to_input_item() for item in made)])
            dialogue.had(ticket.get("calls"))
            dialogue.is_whole &= ticket.get("is_whole", False)
            episode.begin(dialogue)
        return episode

    def _ended(self, hooks: Hooks, result: _Result) -> _Result:
        episode = hooks.episode
        self._run_ids[result.context_wrapper] = episode.run.run_id
        episode.ended()
        if result.interruptions:
            self._keep(episode)
            saved = agents.GuardrailFunctionOutput(episode.ticket(), tripwire_triggered=False)
            carrier: Any = agents.InputGuardrail(lambda *_: saved, name=_TICKET)
            result.input_guardrail_results.append(agents.InputGuardrailResult(carrier, saved))
        elif result.final_output is not None:
            episode.answer(result.final_output)
        return result

    def _streamed(self, hooks: Hooks, result: agents.RunResultStreaming, task: Any) -> None:
        """The loop ends quietly after its last turn. Only the stream's reader gets an error."""
        is_over = result.max_turns is not None and result.current_turn > result.max_turns
        if is_over and result.final_output is None:
            hooks.crashed(agents.MaxTurnsExceeded(f"Max turns ({result.max_turns}) exceeded"))
        elif task.cancelled():
            hooks.crashed(BaseException())
        elif error := task.exception():
            hooks.crashed(error)
        else:
            self._ended(hooks, result)


def _gives_all(options: dict[str, Any], config: agents.RunConfig) -> bool:
    """Whether the model's input will hold the whole conversation."""
    if options.get("previous_response_id") or options.get("conversation_id"):
        return False
    if (session := options.get("session")) is None:
        return True
    settings = config.session_settings, getattr(session, "session_settings", None)
    return not (config.session_input_callback or any(each and each.limit for each in settings))
