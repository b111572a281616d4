"""Follows one invocation of a captured graph.

Callbacks show every tool that it calls. They cannot stop a call, so each `ToolNode` is also given a
wrapper, inside any that it has.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import ensure_config
from langgraph.callbacks import GraphCallbackHandler
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode

from thence.integrations.agent_run import AgentRun
from thence.integrations.dialogue import Dialogue
from thence.integrations.langchain_messages import (
    MessageAttempt,
    answer_in,
    attempt_of,
    dialogue_of,
    left_off,
    messages_in,
    replied,
    results_in,
)
from thence.schemas.values import as_text
from thence.timeline.guard import CallStoppedError
from thence.timeline.live_call import snapshot

_WRAPPED: ContextVar[bool] = ContextVar("thence_wrapped", default=False)
"""True while a tool runs that a wrapper records, so that the callbacks leave it alone."""


class Listener(GraphCallbackHandler):
    run_inline = True

    def __init__(
        self, episode: AgentRun, state: Any, keep: Callable[[AgentRun], None], *, approved: bool
    ) -> None:
        """`state` is the input, or the checkpoint's values. `keep` is given an unfinished run."""
        self.episode, self._keep = episode, keep
        self._given = self._state = state
        self._approved = approved
        """Whether it goes on from a pause, and has yet to ask a model or finish a step of calls."""
        self._first_calls: object = None
        self._root: UUID | None = None
        self._is_paused = False
        self._attempts: dict[UUID, MessageAttempt] = {}

    def begin(self) -> AgentRun:
        """As late as may be, since a node may redact the task."""
        if messages := messages_in(self._state):
            self.episode.begin(dialogue_of(messages))
        else:
            self.episode.begin(_as_task(self._given))
        return self.episode

    def attempt(self, request: ToolCallRequest) -> MessageAttempt:
        step = request.runtime.config.get("metadata", {}).get("langgraph_step")
        self._first_calls = self._first_calls or step
        self._approved &= step == self._first_calls
        # Nothing could lead from this call back to the model, so only a block may stop it.
        is_last = bool(request.tool and request.tool.return_direct)
        kind = _LastAttempt if is_last else MessageAttempt
        return attempt_of(self.begin(), request, self._approved or is_last, kind)

    def on_interrupt(self, event: Any) -> None:
        self._is_paused = True

    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **more: Any) -> None:
        self._root = self._root or run_id
        if more.get("parent_run_id") == self._root and messages_in(inputs):
            self._state = inputs

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        if run_id != self._root:
            return
        messages = messages_in(outputs)
        self._state = outputs if messages else self._state
        left_off(self.begin(), outputs, None)
        answer = answer_in(messages) if messages else outputs
        if self._is_paused or answer is None:
            self._keep(self.episode)
        else:
            self.episode.answer(answer)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if run_id == self._root:
            if not messages_in(self._state):  # a message may be just what a node has refused
                self.begin()
            left_off(self.episode, None, error)
            self._keep(self.episode)

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], **_: Any
    ) -> None:
        if not _WRAPPED.get():
            self._approved = False
        self.begin().shown(results_in(message for prompt in messages for message in prompt))

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        for first, *_others in filter(None, response.generations):
            replied(self.episode, getattr(first, "message", None))

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **more: Any) -> None:
        if not _WRAPPED.get():
            arguments = input_str if more.get("inputs") is None else more["inputs"]
            self._attempts[run_id] = self.begin().attempt(
                MessageAttempt, serialized["name"], arguments, more.get("tool_call_id")
            )

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if attempt := self._attempts.pop(run_id, None):
            attempt.returned(output)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if attempt := self._attempts.pop(run_id, None):
            attempt.raised(error)


class _LastAttempt(MessageAttempt):
    def stopped(self, stop: CallStoppedError) -> ToolMessage:
        """The user reads this, so it has only the words of whoever wrote the rule."""
        return super().stopped(stop).model_copy(update={"content": stop.advice.text})


def _as_task(inputs: Any) -> Dialogue:
    """The input's only text, else the whole input."""
    fields, dialogue = snapshot(inputs), Dialogue()
    values = fields.values() if isinstance(fields, dict) else ()
    texts = [value for value in values if value and isinstance(value, str)]
    dialogue.user(texts[0] if len(texts) == 1 else as_text(fields))
    return dialogue


def listeners(config: Any = None) -> list[Listener]:
    """Those of the invocations that a node is part of, the innermost first."""
    callbacks = ensure_config(config).get("callbacks") or ()
    handlers = callbacks if isinstance(callbacks, list | tuple) else callbacks.handlers
    return [handler for handler in reversed(handlers) if isinstance(handler, Listener)]


@contextmanager
def _recorded_here() -> Iterator[None]:
    token = _WRAPPED.set(True)
    try:
        yield
    finally:
        _WRAPPED.reset(token)


def wrap_tools(node: ToolNode) -> None:
    """`ToolNode` takes its wrappers only when it is built, so they are replaced in place."""
    theirs, awaited = node._wrap_tool_call, node._awrap_tool_call
    if getattr(theirs, "__module__", None) == __name__:
        return

    def wrap(request: ToolCallRequest, execute: Any) -> Any:
        def watched(asked: ToolCallRequest) -> Any:
            if not (found := listeners(asked.runtime.config)):  # a graph that is not captured
                return execute(asked)
            with _recorded_here():
                return found[0].attempt(asked).make(lambda: execute(asked))

        return theirs(request, watched) if theirs else watched(request)

    async def awrap(request: ToolCallRequest, execute: Any) -> Any:
        async def watched(asked: ToolCallRequest) -> Any:
            if not (found := listeners(asked.runtime.config)):
                return await execute(asked)
            with _recorded_here():
                return await found[0].attempt(asked).amake(lambda: execute(asked))

        return await (awaited(request, watched) if awaited else watched(request))

    node._wrap_tool_call = wrap
    if awaited or not theirs:  # else the node falls back on its sync wrapper, and must go on to
        node._awrap_tool_call = awrap
