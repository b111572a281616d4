"""Every run, with what was counted of it. Listings of runs and figures both start here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language import terms
from thence.pipeline.outcomes.runs import allowed_work, doers
from thence.pipeline.store import Store
from thence.pipeline.store.change import chunks
from thence.pipeline.store.ledger import MILLIONTHS, Call, Entry, memory_id

_PAGE = 500


class CountedCall(NamedTuple):
    id: str
    """Of its memory."""
    time: int
    actor: str | None
    """Whom its own event names; failing that, whoever took its run's tasks, if just one did."""
    call: Call
    tokens: int | None
    """Its own, and its share of those of the model call that asked for it."""
    dated: bool


class CountedRun(NamedTuple):
    id: str
    started: int
    actors: list[str]
    user_id: str | None
    task_id: str | None
    outcome: Entry | None
    """The latest."""
    calls: list[CountedCall]
    model_tokens: int | None
    seconds: float | None
    """From its first step to its last, if their senders dated them."""
    entry_ids: list[str]
    dated: bool
    """Whether its sender said when it ran. If not, `started` is only when it arrived."""

    @property
    def success(self) -> bool | None:
        return self.outcome.success if self.outcome else None

    @property
    def failures(self) -> int:
        return sum(each.call.status == "error" for each in self.calls)


def census(started: dict[str, int], store: Store, allowed: Constraints) -> Iterator[CountedRun]:
    """The runs in the order given. Under constraints on events, those with none are left out."""
    for page in chunks(list(started), _PAGE):
        work = allowed_work(page, store, allowed)
        for run_id in page:
            if work.get(run_id) or not allowed.narrows_events:
                yield _counted(run_id, started[run_id], work.get(run_id, []))


def _counted(run_id: str, started: int, entries: list[Entry]) -> CountedRun:
    tasks = [entry for entry in entries if entry.type == "task"]
    outcomes = [entry for entry in entries if entry.type == "outcome"]
    takers = {task.actor for task in tasks if task.actor}
    taker = takers.pop() if len(takers) == 1 else None
    tokens = [entry.tokens for entry in entries if entry.tokens is not None]
    # A verdict may come days after the work, and a time of arrival says nothing of it.
    times = [e.time for e in entries if e.type != "outcome" and e.dated]
    return CountedRun(
        id=run_id,
        started=started,
        actors=doers(entries),
        user_id=next((entry.user_id for entry in entries if entry.user_id), None),
        task_id=tasks[0].id if tasks else None,
        outcome=outcomes[-1] if outcomes else None,
        calls=[
            CountedCall(
                memory_id(entry.id, place),
                entry.time,
                entry.actor or taker,
                call,
                _tokens(entry, call),
                entry.dated,
            )
            for entry in entries
            for place, call in enumerate(entry.calls)
        ],
        model_tokens=sum(tokens) if tokens else None,
        seconds=(times[-1] - times[0]) / MILLIONTHS or None if times else None,
        entry_ids=[entry.id for entry in entries],
        dated=bool(times) or (bool(entries) and entries[0].dated),
    )


def _tokens(entry: Entry, call: Call) -> int | None:
    return round((entry.tokens or 0) / len(entry.calls) + (call.tokens or 0) / MILLIONTHS) or None


def with_task(run_ids: Sequence[str], words: str, store: Store) -> set[str]:
    """Those of the runs whose task has these words."""
    tasks = (
        item for ids in chunks(run_ids, _PAGE) for item in store.memories.tasks_of(ids).items()
    )
    return {run_id for run_id, task in tasks if has_words(task.content, words)}


def has_words(text: str, wanted: str) -> bool:
    """Whether an error or a task holds all of some words, in any form and order."""
    words = set(terms(wanted))
    return words <= set(terms(text)) if words else wanted.casefold() in text.casefold()
