"""What the server remembers of the conversations in progress, so as not to read each run anew."""

import threading
from datetime import datetime
from functools import lru_cache

from thence.advice import Trail
from thence.client import Client
from thence.hooks.reminders import Reminders
from thence.hooks.subagents import Delegations
from thence.logs.transcripts import OPEN
from thence.schemas.errors import NotFoundError
from thence.schemas.events import Event
from thence.schemas.steps import ActionStep, TaskStep

_CONVERSATIONS = 64
_SYNC_SECONDS = 1


class RunSoFar:
    """A copy of a stored run, to which only the new events are added."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.delegations = Delegations()
        self._forget()

    def catch_up(self, client: Client, run_id: str) -> None:
        client.sync(_SYNC_SECONDS, searchable=False)
        events = _events(client, run_id, max(self.length - 1, 0))
        if self.length and [event.id for event in events[:1]] != [self._last_id]:
            self._forget()  # something was forgotten, or arrived late
            events = _events(client, run_id, 0)
        for event in events[1 if self.length else 0 :]:
            self._add(event)

    def _forget(self) -> None:
        self.trail = Trail()
        self.length = 0
        self.reminders = Reminders()
        self.first: Event | None = None
        self.tasked_at: datetime | None = None
        self.finished: set[str | None] = set()
        """The ids of the calls that have their result."""
        self._last_id: str | None = None

    def _add(self, event: Event) -> None:
        self.trail.add(event)
        self.length += 1
        self._last_id = event.id
        self.reminders.note(event)
        self.first = self.first or event
        if isinstance(event, TaskStep):
            self.tasked_at = self.tasked_at or event.time
        if isinstance(event, ActionStep) and not str(event.id).endswith(OPEN):
            self.finished.update(call.id for call in event.tool_calls)


@lru_cache(_CONVERSATIONS)
def run_so_far(namespace: str, user_id: str | None, run_id: str) -> RunSoFar:
    return RunSoFar()


def _events(client: Client, run_id: str, offset: int) -> list[Event]:
    try:
        return client.events(run_id, offset=offset)
    except NotFoundError:
        return []
