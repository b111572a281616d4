"""The steps of an agent's run."""

import builtins
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from thence.schemas.agent_errors import StepError
from thence.schemas.base import ANY_CASE, FEW, Content, Name, Text
from thence.schemas.chat import CallStatus as CallStatus
from thence.schemas.chat import ChatMessage, MessageRole, content_text, with_images
from thence.schemas.chat import ToolCall as ToolCall
from thence.schemas.events import Event
from thence.schemas.usage import Timing, TokenUsage
from thence.schemas.values import Json

_STAMPS = frozenset(
    {"id", "namespace", "time", "run_id", "agent_id", "actor", "user_id", "sighting", "utc_offset"}
)
_NONE_IS_EMPTY = BeforeValidator(lambda items: [] if items is None else items)
_Images = Annotated[list[Json], _NONE_IS_EMPTY]


class MemoryStep(Event):
    """The base of every step in a timeline.

    Two steps are equal if they say the same thing, whatever id, namespace, time, run, agent,
    actor and user they were stamped with on the way.
    """

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """What a model should be shown of this step. A summary leaves out its own reasoning."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MemoryStep):
            return NotImplemented
        return self._said() == other._said()

    def _said(self) -> builtins.dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in _STAMPS}


class SystemPromptStep(MemoryStep):
    type: Literal["system_prompt"] = "system_prompt"
    system_prompt: Text

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        if summary_mode or not self.system_prompt:
            return []
        return [ChatMessage(role=MessageRole.SYSTEM, content=self.system_prompt)]


class TaskStep(MemoryStep):
    type: Literal["task"] = "task"
    task: Content
    task_images: _Images = Field(default_factory=list)
    held_out: bool | None = None
    """In a holdout trial, whether the run gets no advice. None for a run outside the trial."""
    cwd: Text | None = None
    """The project's folder. Lessons read the paths in the run's calls relative to it."""
    follows: Name | None = None
    """Set if the run is a later turn of a conversation. See `schemas.conversations`."""

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        content = with_images(self.task, self.task_images)
        return [ChatMessage(role=MessageRole.USER, content=content)]


class Message(MemoryStep):
    """One turn of a conversation, which `run_id` names."""

    type: Literal["message"] = "message"
    content: Content
    speaker: Name | None = None
    role: Annotated[Name, ANY_CASE] | None = None
    corrects: Name | None = None
    """Set by `correct`: the message in whose place it stands in the timeline."""

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        role = self.role if self.role in ("assistant", "system") else MessageRole.USER
        named = self.speaker and role == MessageRole.USER
        content = f"{self.speaker}: {self.content}" if named else self.content
        return [ChatMessage(role=role, content=content)]


class PlanningStep(MemoryStep):
    type: Literal["planning"] = "planning"
    plan: Text
    model_input_messages: list[ChatMessage] | None = None
    model_output_message: ChatMessage | None = None
    timing: Timing | None = None
    token_usage: TokenUsage | None = None

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        if summary_mode:
            return []
        # Without a turn in between, a model would go on writing the plan.
        return [
            ChatMessage(role=MessageRole.ASSISTANT, content=self.plan),
            ChatMessage(role=MessageRole.USER, content="Carry out this plan."),
        ]


class ActionStep(MemoryStep):
    """One turn of the agent: what the model said, the tools it called and what came of them."""

    type: Literal["action"] = "action"
    step_number: Annotated[int, Field(ge=0, le=10**9)] = 0
    tool_calls: Annotated[list[ToolCall], _NONE_IS_EMPTY, FEW] = Field(default_factory=list)
    model_input_messages: list[ChatMessage] | None = None
    model_output: Text | None = None
    observations: Text | None = None
    observations_images: _Images = Field(default_factory=list)
    error: StepError | None = None
    timing: Timing | None = None
    token_usage: TokenUsage | None = None

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        messages = []
        if self.model_output and not summary_mode:
            messages.append(ChatMessage(role=MessageRole.ASSISTANT, content=self.model_output))
        messages += self._exchange()
        shown = [message.content for message in messages if message.tool_call_id]
        observations = "" if self.observations in shown else self.observations or ""
        if observations or self.observations_images:
            content = with_images(f"Observation:\n{observations}", self.observations_images)
            messages.append(ChatMessage(role=MessageRole.TOOL_RESPONSE, content=content))
        if self.error is not None and str(self.error) not in shown:
            failure = f"Error:\n{self.error}"
            messages.append(
                ChatMessage(role=MessageRole.TOOL_RESPONSE, content=failure, is_error=True)
            )
        return messages

    def _exchange(self) -> list[ChatMessage]:
        """One message that asks for every call, and one that answers each."""
        requests, responses = [], []
        for position, call in enumerate(self.tool_calls, 1):
            call_id = call.id or f"call_{self.step_number}_{position}"
            requests.append(ToolCall(id=call_id, name=call.name, arguments=call.arguments))
            failed = call.status == "error"
            result = call.error if call.error and (failed or call.output is None) else call.output
            if result is None and len(self.tool_calls) == 1:  # the step's result is the call's
                result = str(self.error) if failed and self.error else self.observations
            responses.append(
                ChatMessage(
                    role=MessageRole.TOOL_RESPONSE,
                    content=result,
                    tool_call_id=call_id,
                    is_error=failed,
                )
            )
        if not requests:
            return []
        return [ChatMessage(role=MessageRole.TOOL_CALL, tool_calls=requests), *responses]


class AdviceStep(MemoryStep):
    """Advice that the agent was given. A call that it stopped did not run, and is no failure."""

    type: Literal["advice"] = "advice"
    step_number: Annotated[int, Field(ge=0, le=10**9)] = 0
    lesson_id: Name
    moment: Annotated[Literal["check", "remedy"], ANY_CASE]
    """Before the call, or after it had failed."""
    tool: Name
    arguments: Json = None
    stopped: bool = False
    trial: bool = False
    """The advice was withheld and the call let through, to see whether the lesson still holds."""

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        return []


class FinalAnswerStep(MemoryStep):
    type: Literal["final_answer"] = "final_answer"
    output: Json = None

    def to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        text = content_text(self.output)
        return [ChatMessage(role=MessageRole.ASSISTANT, content=text)] if text else []
