"""Keeps the stored examples in step with the runs. docs/examples.md gives the rules."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

from thence.pipeline.examples.conclusions import stored_examples
from thence.pipeline.examples.drawing import draw_examples, draw_habits
from thence.pipeline.examples.paths import Trip
from thence.pipeline.examples.uses import Track, records
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.state import Counters
from thence.pipeline.withdrawal import barring
from thence.pipeline.withdrawal.settling import still_stand
from thence.schemas.examples import ExampleKind

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

RUNS_READ = 500
"""The latest. An example from an earlier run stays, while that run still counts as a success."""
CALLS_READ = 10_000
"""Ends the reading sooner where runs are long."""
MOST_KEPT = 2_000
"""Of drawn examples. Those of the earliest runs go first."""

MISLED = "the runs that could use it mostly failed"


class Redrawn(NamedTuple):
    holding: list[StoredConclusion]
    misleading: set[str]
    """The ids of those that are dropped for how later runs went."""

    def standing(self, store: Store, seen_turn: int, counters: Counters) -> "Redrawn":
        """Without those whose evidence has gone since it was read."""
        holding = [
            each
            for each in self.holding
            if still_stand(store, each.derived.source_memory_ids, seen_turn, counters, None)
        ]
        return self._replace(holding=holding)


def redraw_examples(store: Store, embedder: "Embedder") -> Redrawn:
    """Every example that holds now, a person's included, with how later runs have gone."""
    work = _latest_work(store)
    trips = [Trip.of(episode) for episode in stored_episodes(store, list(work))]
    outcomes = _outcomes(work)
    successes = {run_id: entry.id for run_id, entry in outcomes.items() if entry.success}
    earlier = {each.id: each for each in stored_examples(store, get_args(ExampleKind))}
    drawn = {
        each.id: each.with_derived(created_at=earlier.get(each.id, each).derived.created_at)
        for each in draw_examples(trips, successes)
    }
    others = (each for each in earlier.values() if each.id not in drawn)
    read = {trip.run_id for trip in trips if trip.steps}
    examples = [*drawn.values(), *_lasting(store, others, read, MOST_KEPT - len(drawn))]
    succeeded = {run_id: run_id in successes for run_id in outcomes}
    used = records(examples, trips, succeeded, embedder)
    misleading = {e.id for e in examples if _kind(e) == "drawn" and used[e.id].misleads}
    holding = [_with_record(each, used[each.id]) for each in examples if each.id not in misleading]
    return Redrawn([*holding, *draw_habits(trips)], misleading)


def store_examples(store: Store, change: Change, turn: int, redrawn: Redrawn) -> None:
    """Store those that are new or changed, and retract the drawn ones that no longer hold."""
    earlier = {each.id: each for each in stored_examples(store, get_args(ExampleKind))}
    for new in redrawn.holding:
        old = earlier.pop(new.id, None)
        active = old is not None and old.derived.status == "active"
        if _kind(new) == "approved" and not (old and old.derived == new.derived):
            continue  # a person has replaced or removed it meanwhile
        if old and active and _substance(old) == _substance(new):
            continue
        if active or not barring.objection(store.for_user(new.user_id), new.derived):
            keeping.keep(store, change, new, old, keeping.NEVER)
    for old in earlier.values():
        if _kind(old) != "approved" and old.derived.status in ("active", "stale"):
            reason = MISLED if old.id in redrawn.misleading else keeping.outdated(old)
            keeping.retire(store, change, turn, old, "retracted", reason)


def _latest_work(store: Store) -> dict[str, list[Entry]]:
    work, calls = {}, 0
    for run_id, entries in store.work.of(store.work.latest(RUNS_READ)).items():
        if calls < CALLS_READ and (made := sum(len(entry.calls) for entry in entries)):
            calls += made
            work[run_id] = entries
        elif calls < CALLS_READ and any(entry.type == "outcome" for entry in entries):
            work[run_id] = entries
    return work


def _outcomes(work: dict[str, list[Entry]]) -> dict[str, Entry]:
    """The latest of each run that has one."""
    return {run_id: e for run_id, entries in work.items() for e in entries if e.type == "outcome"}


def _lasting(
    store: Store, stored: Iterable[StoredConclusion], read: set[str], room: int
) -> Sequence[StoredConclusion]:
    """People's examples, and drawn ones whose runs are too old to be read, but still succeeded."""
    active = [each for each in stored if each.derived.status == "active"]
    drawn = [each for each in active if _kind(each) == "drawn"]
    sources = store.ledger.get([name for each in drawn for name in each.derived.source_memory_ids])
    runs = {name: e.run_id for name, e in sources.items() if e.type == "outcome" and e.run_id}
    latest = _outcomes(store.work.of(set(runs.values()) - read))
    won = {run_id for run_id, outcome in latest.items() if outcome.success}
    kept = [
        each
        for each in sorted(drawn, key=lambda each: each.derived.created_at, reverse=True)
        if (cited := {runs[name] for name in each.derived.source_memory_ids if name in runs})
        and cited <= won
    ]
    return [*(each for each in active if _kind(each) == "approved"), *kept[:room]]


def _kind(stored: StoredConclusion) -> ExampleKind | None:
    return stored.example.kind if stored.example else None


def _with_record(stored: StoredConclusion, record: Track) -> StoredConclusion:
    later = {"later_runs": len(record.after), "later_failures": record.after.count(False)}
    example = stored.example and stored.example.model_copy(update=later)
    return stored.model_copy(update={"example": example})


def _substance(stored: StoredConclusion) -> tuple[object, ...]:
    return stored.example, stored.derived.source_memory_ids
