"""How a run says which turn of a conversation it follows, without copying that turn.

A framework hands each turn the messages so far, but not the id of the run that recorded them. So a
turn is known by what its messages show, and whoever holds the stored runs can join them up again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from thence.schemas.base import clean_text, digest
from thence.schemas.redaction import redact

UNKNOWN = "unknown"
"""What a run follows if its earlier turns are lost, as after a summary. It is no turn's mark."""

_MARKED_CHARS = 1_000
"""A stored task may have been cut short."""
_MARKED_CALLS = 3
"""More than one, since some calls are never recorded: a handoff, or one that was stopped."""


@dataclass(frozen=True)
class TurnOutline:
    follows: str | None
    words: str
    """What the user said."""
    call_ids: Sequence[str]

    def mark(self) -> str:
        """For the next turn's `TaskStep.follows`: a digest of the talk, and of the last calls."""
        return ".".join([self._talk, *map(_short, self.call_ids[-_MARKED_CALLS:])])

    def has_mark(self, mark: str) -> bool:
        """Many conversations have the same talk. Their calls tell them apart, if they made any."""
        talk, *calls = mark.split(".")
        if talk != self._talk:
            return False
        return not (calls and self.call_ids) or any(_short(id_) in calls for id_ in self.call_ids)

    @cached_property
    def _talk(self) -> str:
        words = redact(clean_text(self.words).strip()[:_MARKED_CHARS])
        return digest(self.follows or "", words, size=8)


def _short(call_id: str) -> str:
    return digest(call_id, size=3)
