"""Whether a test or a step is about the same thing as an error. A correlation that is not is
likelier to be a habit of the agent's than the cause."""

import re
from functools import lru_cache

from thence.advice.causes import named
from thence.pipeline.lessons.attempts import Attempt

_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_STEM_LETTERS = 4
_EMPTY = frozenset(("the", "not", "for", "and", "get", "set", "erro", "run", "with"))


@lru_cache(4_096)
def stems(text: str) -> frozenset[str]:
    """Of prose or of a name: `lockDoors` and "the door is not locked" have the same."""
    return frozenset(word[:_STEM_LETTERS].lower() for word in _WORD.findall(text)) - _EMPTY


def speaks_of(kind: str, step: str, tool: str) -> bool:
    """Whether an error of `tool` has a word of another tool's or command's name."""
    return bool(stems(kind) & stems(step) - stems(tool))


def named_arguments(failure: Attempt) -> set[str]:
    """Those whose value or name its error repeats."""
    parts = named(failure.cause, failure.situation.parts)
    return {part.argument.removesuffix("[]") for part in parts if part.argument}


def hints_at(failure: Attempt, argument: str) -> bool:
    """The same, more loosely: "Email not found" hints at `email_id`."""
    name = argument.removesuffix("[]")
    return bool(stems(failure.error or "") & stems(name)) or name in named_arguments(failure)
