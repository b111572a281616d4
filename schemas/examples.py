"""Examples: a task, and the calls that do it."""

import json
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from thence.schemas import limits
from thence.schemas.base import ANY_CASE, Goal, Model, Name, at_most
from thence.schemas.chat import ToolCall

MOST_CALLS = 20
CALL_CHARS = 2_000
"""Of an example that a person gives. It has to fit in a prompt."""

MARK = {"thence": "example"}
"""The metadata of an example's memory, by which the index tells it from other conclusions."""

ExampleKind = Literal["approved", "drawn", "habit"]


class ExampleCall(Model):
    """A call, without its result."""

    name: Name
    arguments: Any = None

    def __str__(self) -> str:
        """As in `search(text="tea", limit=3)`."""
        given, dumped = self.arguments, partial(json.dumps, ensure_ascii=False)
        if isinstance(given, dict):
            return f"{self.name}({', '.join(f'{key}={dumped(given[key])}' for key in given)})"
        return f"{self.name}({'' if given is None else dumped(given)})"


def _asked(value: Any) -> Any:
    call = ToolCall.model_validate(dict(value) if isinstance(value, ExampleCall) else value)
    if call.status == "error":
        raise ValueError("is a call that failed, and an example holds only calls that work")
    asked = ExampleCall(name=call.name, arguments=call.arguments)
    limits.enforce("the call", len(str(asked)), CALL_CHARS, "characters")
    return asked


Calls = Annotated[
    list[Annotated[ExampleCall, BeforeValidator(_asked)]],
    Field(min_length=1),
    at_most(MOST_CALLS, "calls"),
]


class NewExample(Model):
    """A way to do a task, as a person gives it."""

    task: Goal
    calls: Calls


class RunCorrection(Model):
    """What a run should have called."""

    calls: Calls
    task: Goal | None = None
    """In place of the run's own."""
    everyone: bool = False
    """Give it to all agents, word for word, even if the run was one user's."""


class RunMark(Model):
    success: bool


class ExampleFilter(Model):
    kind: Annotated[ExampleKind | None, ANY_CASE] = None


class Example(Model):
    """What `context` shows for a like task. `explain(id)` gives the runs that it cites."""

    id: str = ""
    kind: ExampleKind
    """A person gave it; or a successful run did; or it is a command that recurs and works, and
    its task is what the command is for."""
    task: str
    calls: list[ExampleCall]
    """A value that its readers may not be told is a slot, as in `{order_id}`."""
    user_id: str | None = None
    """The only user whose agents are given it, if it is not for everyone."""
    runs: int = 0
    """In how many runs it has worked."""
    later_runs: int = 0
    """The runs that could be given it and have an outcome."""
    later_failures: int = 0
