"""Messages as a model sees them."""

from enum import StrEnum

from thence.schemas.base import Model
from thence.schemas.values import Json


class MessageRole(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL_CALL = "tool-call"
    TOOL_RESPONSE = "tool-response"


class ChatMessage(Model):
    """One message of a model's input or output."""

    role: MessageRole
    content: Json = None
