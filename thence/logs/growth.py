"""Recognises a run that was published before, when its log was shorter.

A run with no name is named for its content, so a log that has grown would seem to be a new one.
But each of its beginnings has a name too, and the store can say whether it holds one of those.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from thence.schemas.chat import ToolCall
from thence.schemas.events import Event
from thence.schemas.steps import ActionStep, FinalAnswerStep, Message

_ENVELOPE = Event.model_fields.keys() - {"type"}
_ANY_ORDER = 4
"""The results of more parallel calls than this are taken to have come in order."""


class EarlierEvents:
    """The ids of the events that have been read so far, or that a namespace had before."""

    def __init__(self, stored: Callable[[list[str]], Iterable[str]] = lambda ids: ()) -> None:
        self._stored = stored
        self.read: set[str] = set()
        self.outdated: set[str] = set()
        """Of steps whose calls had no results then. They are to give way to the finished steps."""

    def among(self, ids: Iterable[str]) -> set[str]:
        wanted = set(ids)
        unread = sorted(wanted - self.read)
        return (wanted & self.read) | set(self._stored(unread) if unread else ())


def unfinished(event: Event) -> Iterator[Event]:
    """How the step would have been read if the log had ended with it, or amid its results."""
    if isinstance(event, Message) and event.role == "assistant":
        yield FinalAnswerStep(output=event.content, **{k: getattr(event, k) for k in _ENVELOPE})
    elif isinstance(event, ActionStep):
        calls = event.tool_calls
        asked = [ToolCall(id=call.id, name=call.name, arguments=call.arguments) for call in calls]
        done = [place for place, call in enumerate(calls) if call != asked[place]]
        for count in range(len(done)):
            some = combinations(done, count) if len(done) <= _ANY_ORDER else [tuple(done[:count])]
            for answered in some:
                then = [(calls if n in answered else asked)[n] for n in range(len(calls))]
                yield event.model_copy(update={"tool_calls": then})
