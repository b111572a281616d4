"""How a run says which turn of a conversation it follows, without copying that turn.

A framework hands each turn the messages so far, but not the id of the run that recorded them. So a
turn is known by what its messages show: the user's words, and the latest call made by the time
that it ended. Whoever holds the stored runs can work out the same mark, and join them up again.
"""

from thence.schemas.base import digest

UNKNOWN = "unknown"
"""What a run follows if its earlier turns are lost, as after a summary. It is no turn's mark."""

_MARKED_CHARS = 200
"""A stored task may have been cut short."""


def turn_mark(words: str, latest_call_id: str | None) -> str:
    """For the next turn's `TaskStep.follows`."""
    return digest("turn", words.strip()[:_MARKED_CHARS], latest_call_id or "", size=10)
