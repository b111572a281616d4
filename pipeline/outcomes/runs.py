"""How runs ended. Only an outcome says so: calls that work may still do the wrong thing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.store import Store
from thence.pipeline.store.ledger import MILLIONTHS, Call, Entry, memory_id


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
    ties: list[str]
    """The keys of the entities that its task lists."""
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
    def deciding_ids(self) -> list[str]:
        """Its outcome; without one, the calls whose result is known."""
        known = [each.id for each in self.calls if each.call.status != "unknown"]
        return [self.outcome.id] if self.outcome else known

    @property
    def failures(self) -> int:
        return sum(each.call.status == "error" for each in self.calls)


def read_runs(
    run_ids: Iterable[str],
    store: Store,
    allowed: Constraints,
    removed: Counter[str],
    *,
    unjudged: bool = False,
) -> list[CountedRun]:
    """Those of the runs that have an outcome which the constraints allow, in the order given.

    With `unjudged`, also those that have only calls.
    """
    work = allowed_work(run_ids, store, allowed, removed)
    runs = [
        counted(run_id, entries[0].time, entries) for run_id, entries in work.items() if entries
    ]
    return [
        run._replace(actors=list(filter(allowed.allows_actor, run.actors)))
        for run in runs
        if run.outcome or (unjudged and run.deciding_ids)
    ]


def allowed_work(
    run_ids: Iterable[str], store: Store, allowed: Constraints, removed: Counter[str] | None = None
) -> dict[str, list[Entry]]:
    """What the constraints allow of each run. A run of which they allow nothing is absent, and is
    counted in `removed`. A task says what the rest is about, so it stays if anything does."""
    work = store.work.of(run_ids, until=allowed.given.as_of)
    if not (allowed.narrows_events or allowed.given.memory_types):
        return work
    refused, kept = _refused_by_metadata(work, store, allowed), {}
    for run_id, entries in work.items():
        actors = [actor for actor in doers(entries) if allowed.allows_actor(actor)]
        deeds = [entry for entry in entries if entry.type != "task"] or entries
        rules = {entry.id: _refusal(entry, actors, allowed, refused) for entry in deeds}
        if not all(rules.values()):
            kept[run_id] = [entry for entry in entries if not rules.get(entry.id)]
        elif removed is not None:
            removed[str(rules[deeds[-1].id])] += 1
    return kept


def doers(entries: Sequence[Entry]) -> list[str]:
    """Whoever took a run's task or made its calls; failing that, whoever reported its outcome."""
    names = [entry.actor for entry in entries if entry.actor and entry.type != "outcome"]
    return list(dict.fromkeys(names or [entry.actor for entry in entries if entry.actor]))


def counted(run_id: str, started: int, entries: list[Entry]) -> CountedRun:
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
        ties=[key for task in tasks for key in task.entities],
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


def _refusal(
    entry: Entry, actors: list[str], allowed: Constraints, refused: set[str]
) -> str | None:
    # An outcome is the verdict on a run's calls, so it is allowed wherever they are.
    types = ("tool", "event") if entry.type == "outcome" else ("tool",)
    if not allowed.needs_record and not any(map(allowed.allows_memory_type, types)):
        return "memory_types"
    if entry.id in refused:
        return "metadata"
    actor = entry.actor if entry.calls and entry.actor else next(iter(actors), None)
    return allowed.refuses_event(entry.time, actor, entry.run_id)


def _refused_by_metadata(
    work: dict[str, list[Entry]], store: Store, allowed: Constraints
) -> set[str]:
    """An event has its task's metadata, except where it has its own."""
    if not allowed.given.metadata:
        return set()
    memories = store.memories.as_stored([e.id for entries in work.values() for e in entries])
    refused = set()
    for entries in work.values():
        held = [memories[entry.id] for entry in entries if entry.id in memories]
        inherited = next((memory.metadata for memory in held if memory.kind == "task"), {})
        refused |= {m.id for m in held if allowed.refuses_metadata(inherited | m.metadata)}
    return refused


def runs_by_event(runs: Iterable[CountedRun]) -> dict[str, str]:
    return {id_: run.id for run in runs for id_ in (*run.deciding_ids, run.task_id) if id_}
