"""The steps of an agent's run."""

from typing import Annotated, Literal

from pydantic import Field

from thence.schemas.base import FEW, Amount, Content, Model, Name, Score, Text
from thence.schemas.chat import ChatMessage
from thence.schemas.events import Event
from thence.schemas.usage import Timing, TokenUsage
from thence.schemas.values import Json

CallStatus = Literal["success", "error", "unknown"]


class ToolCall(Model):
    """One call of a tool, with its result."""

    id: Name | None = None
    name: Name
    arguments: Json = None
    status: CallStatus = "unknown"
    output: Json = None
    error: Text | None = None
    duration: Amount | None = None
    token_cost: Amount | None = None
    score: Score | None = None


class MemoryStep(Event):
    """The base of every step in a timeline."""


class SystemPromptStep(MemoryStep):
    type: Literal["system_prompt"] = "system_prompt"
    system_prompt: Text


class TaskStep(MemoryStep):
    type: Literal["task"] = "task"
    task: Content
    task_images: list[Json] = Field(default_factory=list)


class Message(MemoryStep):
    """One turn of a conversation, which `run_id` names."""

    type: Literal["message"] = "message"
    content: Content
    speaker: Name | None = None
    role: Name | None = None


class PlanningStep(MemoryStep):
    type: Literal["planning"] = "planning"
    plan: Text
    model_input_messages: list[ChatMessage] | None = None
    model_output_message: ChatMessage | None = None
    timing: Timing | None = None
    token_usage: TokenUsage | None = None


class ActionStep(MemoryStep):
    type: Literal["action"] = "action"
    step_number: Annotated[int, Field(ge=0, le=10**9)] = 0
    tool_calls: Annotated[list[ToolCall], FEW] = Field(default_factory=list)
    model_input_messages: list[ChatMessage] | None = None
    model_output: Text | None = None
    observations: Text | None = None
    error: Text | None = None
    timing: Timing | None = None
    token_usage: TokenUsage | None = None


class FinalAnswerStep(MemoryStep):
    type: Literal["final_answer"] = "final_answer"
    output: Json = None
