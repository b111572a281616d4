"""Messages as a model sees them, and the tool calls that it asks for."""

import json
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from thence.schemas.agent_errors import describe
from thence.schemas.base import ANY_CASE, FEW, Amount, Name, Score, Text, plain_word
from thence.schemas.refusals import is_refusal
from thence.schemas.values import Json, StepPart, as_text, to_json

CallStatus = Literal["success", "error", "unknown"]


def parse_arguments(value: Any) -> Any:
    """Only an object or an array is unpacked, so that reading the result again changes nothing."""
    value = to_json(value)
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return to_json(json.loads(value))
        except (ValueError, RecursionError):  # a model's broken JSON is worth keeping as it is
            pass
    return value


def _unknown(_: dict[str, Any]) -> CallStatus:
    """A default that takes an argument is no constant, so `exclude_defaults` keeps it.

    Were "unknown" left out beside an `error`, the call would be read back as a failure.
    """
    return "unknown"


class ToolCall(StepPart):
    """One call of a tool, with its result."""

    id: Name | None = None
    name: Name
    arguments: Annotated[Any, BeforeValidator(parse_arguments)] = None
    status: Annotated[CallStatus, ANY_CASE] = Field(default_factory=_unknown)
    """If it is not given: `error` for a call that has an `error`, else `unknown`.

    A call that a person refused or interrupted is `unknown`, whatever its source calls it.
    """
    output: Json = None
    error: Text | None = None
    duration: Amount | None = None
    token_cost: Amount | None = None
    score: Score | None = None

    @property
    def was_refused(self) -> bool:
        """Whether a person kept it from running to its end, so that it did not do its work."""
        return self.status == "unknown" and is_refusal(self.error or "")

    @classmethod
    def _adapt(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if isinstance(function := fields.get("function"), dict):  # OpenAI's and smolagents' form
            del fields["function"]
            fields.pop("type", None)
            fields.update({key: function[key] for key in ("name", "arguments") if key in function})
        if isinstance(fields.get("error"), BaseException):
            fields["error"] = describe(fields["error"])
        error = fields.get("error")
        fields.setdefault("status", "error" if error else "unknown")
        if isinstance(error, str) and plain_word(fields["status"]) == "error" and is_refusal(error):
            fields["status"] = "unknown"
        return fields


class MessageRole(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL_CALL = "tool-call"
    TOOL_RESPONSE = "tool-response"

    @classmethod
    def _missing_(cls, value: object) -> "MessageRole | None":
        name = str(value).strip().lower().replace("_", "-")
        name = _OTHER_ROLE_NAMES.get(name, name)
        return next((role for role in cls if role.value == name), None)


_OTHER_ROLE_NAMES = {
    "developer": "system",
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool-response",
    "function": "tool-response",
}


class ChatMessage(StepPart):
    """One message of a model's input or output."""

    role: MessageRole
    content: Json = None
    """A text, or a list of `{"type": "text", "text": …}` and `{"type": "image", "image": …}`."""
    tool_calls: Annotated[list[ToolCall], FEW] = Field(default_factory=list)
    tool_call_id: Name | None = None
    """The call that this message answers."""
    is_error: bool = False

    @property
    def text(self) -> str:
        return content_text(self.content)

    @classmethod
    def _adapt(cls, fields: dict[str, Any]) -> dict[str, Any]:
        for key in ("raw", "token_usage"):  # smolagents repeats the provider's reply in these
            fields.pop(key, None)
        return fields


def is_parts(content: Any) -> bool:
    """Whether `content` is a list of text and image parts, and not just any list."""
    return isinstance(content, list) and bool(content) and all(map(_is_part, content))


def _is_part(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    if part.get("type") == "text":
        return isinstance(part.get("text"), str)
    return part.get("type") == "image" and "image" in part


def content_text(content: Any) -> str:
    """The words of a message or of a tool's output. An image is shown as `[image]`."""
    if is_parts(content):
        return "\n".join(part["text"] if part["type"] == "text" else "[image]" for part in content)
    return as_text(content)


def with_images(text: str, images: list[Any]) -> Any:
    """Content that holds `text` and then `images`."""
    if not images:
        return text
    words = [{"type": "text", "text": text}] if text else []
    return [*words, *({"type": "image", "image": image} for image in images)]
