"""Runs as the learner reads them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from thence.pipeline.store import Store
from thence.schemas.base import digest, from_micros, micros_from_now
from thence.schemas.conversations import UNKNOWN, TurnOutline
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event
from thence.schemas.steps import ActionStep, Message, TaskStep

_READ = ("system_prompt", "task", "message", "action")
_MOST_TURNS = 50
"""Each turn replays those before it, so the work grows with the square of this."""
_REACHES = (0, 4, 32, 256, 2_048)
"""How many runs back to look, by stages. The turn is mostly the user's last run."""
_MOST_READ, _MOST_LOOKED_AT = 10_000, 200_000
"""Runs, in one pass. A turn that is not found costs only what its history would have taught."""


class Episode(NamedTuple):
    """One run's events, in order."""

    run_id: str
    user_id: str | None
    events: Sequence[Event]
    earlier: Sequence[Event] = ()
    """The events of its conversation's earlier turns, which its guard saw too."""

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
    """Each run, with those of its conversation's earlier turns that can be found."""
    turns = _Turns(store)
    for episode in _read(store, run_ids):
        yield episode._replace(earlier=turns.before(episode))


class _Turns:
    """Looks for the turn that a run follows among its user's runs that began shortly before."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, tuple[Episode, TurnOutline | None]] = {}
        self._previous: dict[str, Episode | None] = {}
        self._looked_at = 0

    def before(self, episode: Episode) -> list[Event]:
        """If the first of these follows a turn too, a trail knows that its history is partial."""
        turns = [episode]
        while len(turns) <= _MOST_TURNS and (previous := self._previous_to(turns[-1])):
            turns.append(previous)
        return [event for turn in reversed(turns[1:]) for event in turn.events]

    def _previous_to(self, episode: Episode) -> Episode | None:
        turn = _as_turn(episode)
        if turn is None or turn.follows is None or turn.follows == UNKNOWN:
            return None
        if episode.run_id not in self._previous:
            self._previous[episode.run_id] = self._find(turn.follows, episode)
        return self._previous[episode.run_id]

    def _find(self, mark: str, later: Episode) -> Episode | None:
        runs, began = self._store.for_user(later.user_id).work, later.events[0].time
        for start, stop in pairwise(_REACHES):
            if len(self._read) > _MOST_READ or self._looked_at > _MOST_LOOKED_AT:
                break
            run_ids = list(runs.started(None, began, stop - start, start))
            self._looked_at += len(run_ids)
            for episode in _read(self._store, [id_ for id_ in run_ids if id_ not in self._read]):
                self._read[episode.run_id] = episode, _as_turn(episode)
            for episode, turn in (self._read[id_] for id_ in run_ids):
                if turn and episode.user_id == later.user_id and turn.has_mark(mark):
                    return episode
        return None


def _as_turn(episode: Episode) -> TurnOutline | None:
    task = next((event for event in episode.events if isinstance(event, TaskStep)), None)
    steps = (event for event in episode.events if isinstance(event, ActionStep))
    call_ids = [call.id for step in steps for call in step.tool_calls if call.id]
    return TurnOutline(task.follows, task.task, call_ids) if task else None


def _read(store: Store, run_ids: Sequence[str]) -> Iterable[Episode]:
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
