"""What can go wrong in an agent's step. These describe the agent's faults, not Thence's."""

import builtins
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from thence.schemas.base import clean_text


class AgentError(Exception):
    """A step failed. Two errors are equal if they have the same class and message."""

    def __init__(self, message: str) -> None:
        self.message = clean_text(str(message))
        super().__init__(self.message)

    def dict(self) -> builtins.dict[str, str]:
        return {"type": type(self).__name__, "message": self.message}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AgentError) and self.dict() == other.dict()

    def __hash__(self) -> int:
        return hash(self.message)


class AgentParsingError(AgentError):
    """The model's output could not be read as an action."""


class AgentGenerationError(AgentError):
    """The model could not be called."""


class AgentExecutionError(AgentError):
    """The action failed."""


class AgentToolCallError(AgentExecutionError):
    """A tool was called with the wrong arguments."""


class AgentToolExecutionError(AgentExecutionError):
    """A tool raised an error."""


class AgentMaxStepsError(AgentError):
    """The agent ran out of steps."""


_BY_NAME = {
    kind.__name__: kind
    for kind in (
        AgentError,
        AgentParsingError,
        AgentGenerationError,
        AgentExecutionError,
        AgentToolCallError,
        AgentToolExecutionError,
        AgentMaxStepsError,
    )
}


def describe(error: BaseException) -> str:
    """An exception as one text: its class, and its message if it has one."""
    try:
        message = str(error)
    except Exception:  # its own __str__ is broken
        message = ""
    return clean_text(f"{type(error).__name__}: {message}" if message else type(error).__name__)


def as_agent_error(value: Any) -> AgentError:
    """Read a message, a `{type, message}` object or any exception.

    Classes are matched by name, so smolagents' errors become ours. Any other class is named in
    the message.
    """
    if isinstance(value, str):
        return AgentError(value)
    if isinstance(value, BaseException):
        for ancestor in type(value).__mro__:
            if ancestor.__name__ in _BY_NAME:
                return _BY_NAME[ancestor.__name__](str(value))
        return AgentError(describe(value))
    if isinstance(value, Mapping) and ("message" in value or "type" in value):
        name = str(value.get("type") or AgentError.__name__)
        message = str(value.get("message") or "")
        return _BY_NAME[name](message) if name in _BY_NAME else AgentError(f"{name}: {message}")
    raise ValueError("must be a text, or an object with a type and a message")


StepError = Annotated[
    AgentError,
    PlainValidator(as_agent_error),
    PlainSerializer(AgentError.dict),
    WithJsonSchema(
        {
            "type": ["string", "object"],
            "properties": {"type": {"type": "string"}, "message": {"type": "string"}},
        }
    ),
]
