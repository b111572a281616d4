"""For LangChain's `create_agent`: `middleware=[ThenceMiddleware(client)]`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    OmitFromInput,
    PrivateStateAttr,
    hook_config,
)
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from thence.integrations.agent_run import AgentRun
from thence.integrations.langchain_invocations import invocations
from thence.integrations.langchain_messages import (
    MessageAttempt,
    answer_in,
    attempt_of,
    dialogue_of,
    left_off,
    replied,
    results_in,
)
from thence.integrations.recorder import CaptureOptions, Recorder, with_context
from thence.timeline.guard import STOPPED
from thence.timeline.recipient import AnyRecipient

__all__ = ["ThenceMiddleware"]

_Response = ModelResponse[Any] | ExtendedModelResponse[Any]


class _State(AgentState[Any]):
    thence_run_id: NotRequired[Annotated[str, OmitFromInput]]
    thence_turn: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    """While the run is unfinished: its user, and the id of the user's last message."""


@dataclass
class _Invocation:
    """One of the agent's invocations. A run that pauses or crashes may have several."""

    episode: AgentRun
    is_resumed: bool = False
    has_asked: bool = False
    """Whether it has asked the model. Calls that were asked for before a pause were approved."""
    is_finished: bool = False
    sent_back: set[str] = field(default_factory=set)


class ThenceMiddleware(Recorder, AgentMiddleware[_State, Any, Any]):
    """Records and advises each run of the agent. Put it last, so that it sees what the model does.

    A `user_id` function is given the run's `Runtime`. The run's id is the result's `thence_run_id`.
    """

    state_schema = _State

    def __init__(self, client: AnyRecipient, **options: Unpack[CaptureOptions]) -> None:
        super().__init__(client, **options)
        self._running: dict[object, _Invocation] = {}

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return _saved(self._open(_Invocation(self._start(runtime))), state)

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return self.before_agent(state, runtime)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        invocation, messages = self._invocation(state, runtime), list(state["messages"])
        if stops := _last_stops(messages) - invocation.sent_back:  # of tools with `return_direct`
            invocation.sent_back |= stops
            return {"jump_to": "model"}
        episode, invocation.is_finished = invocation.episode, True
        episode.shown(results_in(messages))
        answer = state.get("structured_response") or answer_in(messages)
        if answer is not None:
            episode.answer(answer)
        self._running.pop(episode.run.run_id, None)
        return {"thence_run_id": episode.run.run_id, "thence_turn": {}}

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return self.after_agent(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> _Response:
        invocation = self._asking(request)
        response = handler(_informed(request, invocation.episode.context()))
        return _replied(invocation, request, response)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> _Response:
        invocation = self._asking(request)
        response = await handler(_informed(request, await invocation.episode.acontext()))
        return _replied(invocation, request, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        return self._attempt(request).make(lambda: handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await self._attempt(request).amake(lambda: handler(request))

    def _asking(self, request: ModelRequest[Any]) -> _Invocation:
        invocation = self._invocation(request.state, request.runtime)
        invocation.has_asked = True
        whole = dialogue_of(request.state["messages"])
        invocation.episode.begin(whole.as_shown(dialogue_of(request.messages)))
        invocation.episode.shown(results_in(request.messages))
        return invocation

    def _attempt(self, request: ToolCallRequest) -> MessageAttempt:
        invocation = self._invocation(request.state, request.runtime)
        if not invocation.has_asked:
            invocation.episode.begin(dialogue_of(request.state["messages"]))
        approved = invocation.is_resumed and not invocation.has_asked
        return attempt_of(invocation.episode, request, approved)

    def _invocation(self, state: Any, runtime: Any) -> _Invocation:
        """One that has skipped `before_agent` resumes a run, or is a new turn that jumped it."""
        with self._lock:
            run_id, turn = state.get("thence_run_id"), state.get("thence_turn")
            if running := self._running.get(invocations.current() or run_id):
                return running
            if not turn or _asked(state) not in (turn["asked"], None):
                return self._open(_Invocation(self._start(runtime)))
            episode = self._resume(runtime, {"run_id": run_id, "user_id": turn["user_id"]})
            resumed = self._open(_Invocation(episode, is_resumed=True))
        episode.recovered(self._client)
        return resumed

    def _open(self, invocation: _Invocation) -> _Invocation:
        key = invocations.current() or invocation.episode.run.run_id
        self._running[key] = invocation
        invocations.at_end(partial(self._close, key))
        return invocation

    def _close(self, key: object, outputs: Any, error: BaseException | None) -> None:
        if invocation := self._running.pop(key, None):
            left_off(invocation.episode, outputs, error)
            if not invocation.is_finished:
                self._keep(invocation.episode)


def _asked(state: Any) -> str | None:
    said = (m for m in reversed(state["messages"]) if isinstance(m, HumanMessage))
    return next((m.id for m in said if "lc_source" not in m.additional_kwargs), None)


def _saved(invocation: _Invocation, state: Any) -> dict[str, Any]:
    ticket = invocation.episode.ticket()
    turn = {"user_id": ticket["user_id"], "asked": _asked(state)}
    return {"thence_run_id": ticket["run_id"], "thence_turn": turn}


def _last_stops(messages: list[Any]) -> set[str]:
    """The ids of the stopped calls among the results with which the messages end."""
    stops = set()
    for message in reversed(messages):
        if not isinstance(message, ToolMessage):
            break
        if message.status == "error" and STOPPED in message.text:
            stops.add(message.tool_call_id)
    return stops


def _informed(request: ModelRequest[Any], context: str) -> ModelRequest[Any]:
    if not context:
        return request
    system = request.system_message or SystemMessage("")
    content: Any = system.content
    if isinstance(content, str):
        content = with_context(content, context)
    else:
        content = [*content, {"type": "text", "text": context}]
    return request.override(system_message=system.model_copy(update={"content": content}))


def _replied(
    invocation: _Invocation, request: ModelRequest[Any], response: ModelResponse[Any]
) -> _Response:
    for reply in response.result:
        replied(invocation.episode, reply)
    saved = _saved(invocation, request.state)
    if all(request.state.get(key) == value for key, value in saved.items()):
        return response
    return ExtendedModelResponse(response, Command(update=saved))
