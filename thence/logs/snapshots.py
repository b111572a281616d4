"""A log that is written at each request repeats its conversations. Only the longest copy counts."""

import operator
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from thence.logs.anthropic_messages import has_openai_tools, recognises
from thence.logs.fields import Skip, first
from thence.logs.formats.chats import LIST_KEYS
from thence.logs.records import Parsed
from thence.logs.runs import OUTCOME_KEYS, name_of
from thence.schemas.errors import InvalidInputError

WINDOW = 200
"""How many records later a conversation may be continued. They are held in memory meanwhile."""


def without_earlier_copies(records: Iterable[Parsed], skip: Skip) -> Iterator[Parsed]:
    """The records in order, less each conversation that a later one continues."""
    held: deque[Parsed] = deque()
    try:
        for record in records:
            if copy := next((earlier for earlier in held if _continues(record, earlier)), None):
                held.remove(copy)
                skip("an earlier copy of a conversation that a later record continues")
            held.append(record)
            while held and (len(held) > WINDOW or not _may_grow(held[0].value)):
                yield held.popleft()
    except (InvalidInputError, OSError):  # what was read before a file broke off still counts
        yield from held
        raise
    yield from held


def _may_grow(value: Any) -> bool:
    """With no name, a conversation may be like any other until it makes a call."""
    if not _is_chat(value) or first(value, *OUTCOME_KEYS) is not None:
        return False
    messages = [message for message in first(value, *LIST_KEYS) if isinstance(message, dict)]
    has_calls = recognises({}, messages) or any(map(has_openai_tools, messages))
    return has_calls or name_of(value) is not None


def _is_chat(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(first(value, *LIST_KEYS), list)


def _continues(later: Parsed, earlier: Parsed) -> bool:
    if not (_is_chat(later.value) and _is_chat(earlier.value)):
        return False
    old, new = first(earlier.value, *LIST_KEYS), first(later.value, *LIST_KEYS)
    is_longer = len(old) < len(new) and all(map(operator.eq, old, new))
    return is_longer and name_of(later.value) == name_of(earlier.value) and _may_grow(earlier.value)
