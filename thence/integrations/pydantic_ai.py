"""For Pydantic AI: `capabilities=[ThenceCapability(client)]`."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_ai import (
    AgentRunResult,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    ModelRetry,
    RunContext,
    ToolFailed,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapRunHandler
from pydantic_ai.messages import (
    CompactionPart,
    InstructionPart,
    ModelMessage,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from thence.integrations.agent_run import AgentRun, RunTicket
from thence.integrations.dialogue import Dialogue, as_call
from thence.integrations.recorder import Recorder
from thence.schemas.refusals import REFUSED
from thence.timeline.guard import CallStoppedError
from thence.timeline.live_call import LiveCall, harmless

__all__ = ["ThenceCapability"]

_TICKET = "thence"
"""In the metadata of each reply, which is never sent to a model."""
_NOT_RUN = ("denied", "interrupted", "skipped")


class _Innermost(AbstractCapability[Any]):
    def get_ordering(self) -> CapabilityOrdering:
        """So that it sees each request as the model will."""
        return CapabilityOrdering(position="innermost")


class ThenceCapability(Recorder, _Innermost):
    """Records and advises each run of the agent, under the id that is the result's `run_id`.

    The user is the run's own `user_id`, unless one is given here. A function gets the `RunContext`.
    """

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        return _OneRun(self)

    def _episode(self, ctx: RunContext[Any]) -> AgentRun:
        name = ctx.agent.name if ctx.agent else None
        if ctx.prompt is None and (ticket := _waiting(ctx.messages)) and self._may(ctx, ticket):
            episode = self._resume(ctx, ticket, name=name)
            self._keep(episode, ctx.run_id)
            return episode
        return self._start(ctx, {"run_id": str(ctx.run_id)}, name=name, user_id=ctx.user_id)

    def _may(self, ctx: RunContext[Any], ticket: RunTicket) -> bool:
        """Messages may have come back from a browser, so the application's word counts for more."""
        try:
            return (self._user(ctx) or ctx.user_id) in (None, ticket.get("user_id"))
        except Exception:  # it may need what only the first process had
            return True


class _OneRun(_Innermost):
    def __init__(self, recorder: ThenceCapability) -> None:
        self._recorder = recorder
        self._episode: AgentRun | None = None
        self._unwatched: set[str] = set()
        """The ids of the calls that have been asked for, and have not come to a tool."""

    def episode(self, ctx: RunContext[Any]) -> AgentRun:
        if self._episode is None:
            self._episode = self._recorder._episode(ctx)
            self._unwatched = _unanswered(ctx.messages)
        return self._episode

    def attempt(self, ctx: RunContext[Any], name: str, arguments: Any, id: str | None) -> LiveCall:
        self._unwatched.discard(id or "")
        episode = self.episode(ctx)
        if ctx.tool_call_approved:  # it runs before the model is asked
            episode.begin(_dialogue(ctx.messages))
        attempt = episode.attempt(_ToolAttempt, name, arguments, id)
        attempt.approved = ctx.tool_call_approved
        return attempt

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        episode = self.episode(ctx)
        try:
            result = await handler()
        except BaseException as error:
            episode.crashed(error)
            raise
        episode.shown(_dialogue(result.all_messages()).results())
        if isinstance(result.output, DeferredToolRequests):
            episode.ended()
            self._recorder._keep(episode)
        else:
            episode.answer(result.output)
        return result

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        episode, shown = self.episode(ctx), _dialogue(request_context.messages)
        episode.begin(_dialogue(ctx.messages).as_shown(shown))
        episode.shown(shown.results())
        with harmless():
            self._record_unwatched(episode, shown)
        if not (context := await episode.acontext()):
            return request_context
        given = request_context.model_request_parameters
        parts = [*(given.instruction_parts or ()), InstructionPart(context, dynamic=True)]
        informed = dataclasses.replace(given, instruction_parts=parts)
        return dataclasses.replace(request_context, model_request_parameters=informed)

    def _record_unwatched(self, episode: AgentRun, shown: Dialogue) -> None:
        """A call of a tool that does not exist, one that was deferred, or one that was denied."""
        for call_id, called in shown.answered_calls.items():
            if call_id in self._unwatched:
                episode.run.record(as_call(called))
        self._unwatched.clear()

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        episode = self.episode(ctx)
        episode.spent(response.usage.input_tokens, response.usage.output_tokens)
        answers = {tool.name for tool in request_context.model_request_parameters.output_tools}
        self._unwatched = {
            c.tool_call_id for c in response.tool_calls if c.tool_name not in answers
        }
        response.metadata = {**(response.metadata or {}), _TICKET: episode.ticket()}
        return response

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, args: Any, error: Exception, **_: Any
    ) -> Any:
        self._unwatched.discard(call.tool_call_id)
        asked = call.tool_name, args, call.tool_call_id
        self.episode(ctx).attempt(_ToolAttempt, *asked, withheld=False).raised(error)
        raise error

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Watched(toolset, self)


@dataclasses.dataclass
class _Watched(WrapperToolset[Any]):
    """A toolset sees what the tool itself raised. The capability's hooks see it rewrapped."""

    run: _OneRun

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        attempt = self.run.attempt(ctx, name, tool_args, ctx.tool_call_id)
        try:
            return await attempt.amake(lambda: self.wrapped.call_tool(name, tool_args, ctx, tool))
        except (ApprovalRequired, CallDeferred):  # its result may yet be handed in
            self.run._unwatched.add(ctx.tool_call_id or "")
            raise


class _ToolAttempt(LiveCall):
    def stopped(self, stop: CallStoppedError) -> Any:
        raise ToolFailed(str(stop))  # `ModelRetry` would spend the tool's one retry

    def read(self, result: Any) -> tuple[Any, str | None]:
        return super().read(result.return_value if isinstance(result, ToolReturn) else result)

    def takes_remedy(self, result: Any) -> bool:
        return True

    def amend(self, result: Any, remedy: str) -> Any:
        if isinstance(result, ToolReturn):
            return dataclasses.replace(result, return_value=self.amend(result.return_value, remedy))
        if super().takes_remedy(result):
            return super().amend(result, remedy)
        return [result, remedy]

    def describe(self, error: Exception) -> str:
        text = super().describe(error)
        if isinstance(error, ModelRetry | ToolFailed):  # the class says nothing of the cause
            return text.removeprefix(f"{type(error).__name__}: ")
        return text

    def amend_error(self, error: BaseException, remedy: str) -> None:
        super().amend_error(error, remedy)
        if isinstance(error, ModelRetry | ToolFailed):
            error.message = f"{error.message}\n{remedy}"


def _words(content: str | Sequence[Any]) -> str:
    parts = [content] if isinstance(content, str) else content
    return "\n".join(part for part in parts if isinstance(part, str))


def _ticket(message: ModelMessage) -> Any:
    ticket = (message.metadata or {}).get(_TICKET)
    return ticket if isinstance(ticket, dict) else {}


def _waiting(messages: Sequence[ModelMessage]) -> RunTicket | None:
    """The ticket of the run that the messages leave waiting for the results of its calls."""
    replies = [message for message in messages if isinstance(message, ModelResponse)]
    return _ticket(replies[-1]) if _unanswered(messages) else None


def _unanswered(messages: Sequence[ModelMessage]) -> set[str]:
    ids: set[str] = set()
    for message in messages:
        if isinstance(message, ModelResponse):
            ids = {call.tool_call_id for call in message.tool_calls}
        ids -= {part.tool_call_id for part in message.parts if isinstance(part, ToolReturnPart)}
    return ids


def _dialogue(messages: Iterable[ModelMessage]) -> Dialogue:
    dialogue = Dialogue()
    for message in messages:
        if isinstance(message, ModelResponse):
            dialogue.had(_ticket(message).get("calls"))
            dialogue.reply()
        for part in message.parts:
            if isinstance(part, ToolCallPart):
                dialogue.asked(part.tool_call_id, part.tool_name, part.args)
            elif isinstance(part, ToolReturnPart):
                result = REFUSED if part.outcome in _NOT_RUN else part.content
                dialogue.answered(part.tool_call_id, result, part.outcome != "success")
            elif isinstance(part, UserPromptPart):
                dialogue.user(_words(part.content))
            elif isinstance(part, SystemPromptPart):
                dialogue.system(part.content)
            elif isinstance(part, CompactionPart):
                dialogue.is_whole = False
    return dialogue
