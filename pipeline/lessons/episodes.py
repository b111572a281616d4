"""Runs as the learner reads them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thence.pipeline.store import Store
from thence.schemas.base import digest, from_micros, micros_from_now
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event
from thence.schemas.steps import Message, TaskStep

_READ = ("system_prompt", "task", "message", "action")


class Episode(NamedTuple):
    """One run's events, in order."""

    run_id: str
    user_id: str | None
    events: Sequence[Event]

    @property
    def task(self) -> str:
        """The same for runs of one task by one user: repeating a task teaches nothing new."""
        asked = (
            event.task if isinstance(event, TaskStep) else event.content
            for event in self.events
            if isinstance(event, TaskStep) or (isinstance(event, Message) and event.role == "user")
        )
        words = next(asked, self.run_id).casefold().split()
        return digest(self.user_id or "", *words)


def stored_episodes(store: Store, run_ids: Sequence[str]) -> Iterable[Episode]:
    """Without steps that are dated in the future, or that a note has superseded."""
    now, work, owners = micros_from_now(), store.work.of(run_ids), store.owners.of(run_ids)
    for run_id, steps in store.lessons.steps(run_ids):
        counted = {entry.id for entry in work.get(run_id, [])}
        events = [
            parse_event({**step, "time": None}).model_copy(
                update={"time": from_micros(step["time"])}
            )
            for step in steps
            if step["type"] in _READ and step["time"] <= now
            if step["type"] != "action" or step["id"] in counted
        ]
        yield Episode(run_id, owners[run_id].user_id if run_id in owners else None, events)
