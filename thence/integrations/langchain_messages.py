"""Reads the messages and tool calls that LangChain and LangGraph share."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from thence.integrations.agent_run import AgentRun
from thence.integrations.dialogue import Dialogue
from thence.schemas.chat import content_text
from thence.timeline.guard import CallStoppedError
from thence.timeline.live_call import LiveCall, snapshot, with_remedy

_CALLS_BEFORE = "thence_calls_before"
"""In a reply's metadata, which is never sent to a model. It shows later that messages have gone."""


class MessageAttempt(LiveCall):
    """A call whose result is a `ToolMessage`, or a `Command` that may hold one."""

    is_the_answer = False
    """Whether the result goes straight to the user, who has no use for advice."""

    def stopped(self, stop: CallStoppedError) -> ToolMessage:
        return ToolMessage(str(stop), tool_call_id=self.id, name=self.name, status="error")

    def read(self, result: Any) -> tuple[Any, str | None]:
        if isinstance(result, Command):
            held = messages_in(result.update)
            result = next((m for m in reversed(held) if isinstance(m, ToolMessage)), None)
        if not isinstance(result, ToolMessage):
            return super().read(result)
        if result.status == "error":
            return snapshot(result.content), str(result.text) or content_text(result.content)
        return super().read(result.content)

    def raised(self, error: BaseException) -> None:
        if not isinstance(error, GraphBubbleUp):
            super().raised(error)

    def takes_remedy(self, result: Any) -> bool:
        return isinstance(result, ToolMessage | Command) and not self.is_the_answer

    def amend(self, result: Any, remedy: str) -> Any:
        if isinstance(result, Command):
            if not isinstance(result.update, dict) or not (held := messages_in(result.update)):
                return result
            amended = [self.amend(message, remedy) for message in held]
            return dataclasses.replace(result, update=result.update | {"messages": amended})
        if not isinstance(result, ToolMessage) or result.tool_call_id != self.id:
            return result
        if isinstance(result.content, str):
            return result.model_copy(update={"content": with_remedy(result.content, remedy)})
        blocks = [*result.content, {"type": "text", "text": remedy}]
        return result.model_copy(update={"content": blocks})

    def amend_error(self, error: BaseException, remedy: str) -> None:
        if not self.is_the_answer:
            super().amend_error(error, remedy)


def attempt_of(
    episode: AgentRun,
    request: ToolCallRequest,
    approved: bool,
    kind: type[MessageAttempt] = MessageAttempt,
) -> MessageAttempt:
    call = request.tool_call
    attempt = episode.attempt(kind, call["name"], call["args"], call["id"])
    attempt.approved = approved
    attempt.is_the_answer = bool(request.tool and request.tool.return_direct)
    return attempt


def messages_in(state: Any) -> list[BaseMessage]:
    """The messages of a graph's state or input, in any form that `add_messages` takes."""
    held = (
        state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    )
    if not isinstance(held, list | tuple | str | BaseMessage | Mapping):
        return []
    try:
        listed: list[Any] = held if isinstance(held, list) else [held]
        return convert_to_messages(listed)
    except (ValueError, NotImplementedError):  # a list of something else
        return []


def dialogue_of(messages: Iterable[BaseMessage]) -> Dialogue:
    dialogue = Dialogue()
    for message in messages:
        if message.additional_kwargs.get("lc_source") == "summarization":
            dialogue.is_whole = False
        elif isinstance(message, AIMessage):
            dialogue.had(message.response_metadata.get(_CALLS_BEFORE))
            dialogue.reply()
            for call in message.tool_calls:
                dialogue.asked(call["id"] or "", call["name"], call["args"])
            for broken in message.invalid_tool_calls:
                dialogue.asked(broken["id"] or "", broken["name"] or "?", broken["args"])
        elif isinstance(message, ToolMessage):
            dialogue.answered(message.tool_call_id, message.content, message.status == "error")
        elif isinstance(message, HumanMessage):
            dialogue.user(str(message.text))
        else:
            dialogue.system(str(message.text))
    return dialogue


def results_in(messages: Iterable[BaseMessage]) -> dict[str, Any]:
    return {m.tool_call_id: m.content for m in messages if isinstance(m, ToolMessage)}


def answer_in(messages: Sequence[BaseMessage]) -> str | None:
    """None if the model's last word was to ask for a tool. A tool's result can be the answer."""
    last = messages[-1] if messages else None
    is_final = isinstance(last, ToolMessage) or (
        isinstance(last, AIMessage) and not last.tool_calls
    )
    return str(last.text) if last and is_final else None


def replied(episode: AgentRun, reply: Any) -> None:
    if isinstance(reply, AIMessage):
        reply.response_metadata[_CALLS_BEFORE] = episode.calls
        if usage := reply.usage_metadata:
            episode.spent(usage["input_tokens"], usage["output_tokens"])


def left_off(episode: AgentRun, outputs: Any, error: BaseException | None) -> None:
    """An invocation of a graph has returned `outputs`, or raised."""
    episode.shown(results_in(messages_in(outputs)))
    episode.ended(unredacted=error is not None, error=error)
    if error is not None and not isinstance(error, GraphBubbleUp):
        episode.crashed(error)
