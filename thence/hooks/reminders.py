"""Leaves out of a context what the conversation already holds.

A coding agent keeps whatever a hook has said until the conversation is compacted. So the step of
each prompt carries digests of the lines that went with it.
"""

import re
from itertools import groupby

from thence.schemas.base import digest
from thence.schemas.events import Event
from thence.schemas.steps import ActionStep, Message, TaskStep

GIVEN = "thence_given"
"""The key of those digests in a step's metadata."""
COMPACTED = "The conversation was compacted."

_ITEM = "- "
_FRAME_LINES = 2
"""Before a block's first title. One more closes it."""
_TALLY = re.compile(r"\b\d[\d,]* (?:of \d[\d,]*|runs?|tasks?|times?|calls?)\b")
_DATED = re.compile(r"- \[[\d-]+\](?: In a task:)? (.*)")
_SAID_CHARS = 300
"""A long memory is cut short in a context."""


class Reminders:
    def __init__(self) -> None:
        self._held: set[str] = set()

    def note(self, event: Event) -> None:
        """Take account of the conversation's next stored event."""
        if isinstance(event, ActionStep) and event.observations == COMPACTED:
            self._held.clear()
        elif isinstance(event, TaskStep | Message):
            said = event.task if isinstance(event, TaskStep) else event.content
            self._held.update([_digest(said), *str(event.metadata.get(GIVEN, "")).split()])

    def unsaid(self, block: str) -> tuple[str, list[str]]:
        """The block with only its new lines, and their digests. It is empty if none is new."""
        lines = block.split("\n")
        body, digests, title = [], [], list[str]()
        for are_items, some in groupby(lines[_FRAME_LINES:-1], lambda line: line.startswith(_ITEM)):
            if not are_items:
                title = list(some)
            elif new := [line for line in some if self._held.isdisjoint(_names(line))]:
                body += [*title, *new]
                digests += [_names(line)[0] for line in new]
        return ("\n".join([*lines[:_FRAME_LINES], *body, lines[-1]]) if body else ""), digests


def _names(line: str) -> list[str]:
    """A lesson stays the same as its counts grow. A memory may be a prompt of this very run."""
    if memory := _DATED.fullmatch(line):
        return [digest(line, size=4), _digest(memory[1])]
    return [digest(_TALLY.sub("", line), size=4)]


def _digest(said: str) -> str:
    return digest(" ".join(said.split())[:_SAID_CHARS], size=4)
