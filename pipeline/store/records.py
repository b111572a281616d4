"""An event's whole footprint in the store, and how to add it or take it away.

Ingest and restore add records; forgetting and retention remove them; export reads them. Changes
are made through the operator's store, whoever asked for them.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.store import contests
from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.timelines import Step
from thence.schemas.memories import Memory

if TYPE_CHECKING:
    from thence.pipeline.store import Store


class Record(NamedTuple):
    entry: Entry
    memories: list[Memory]
    step: Step | None


def load(store: "Store", entries: Sequence[Entry], *, with_inputs: bool = False) -> list[Record]:
    memories = store.memories.as_stored([name for entry in entries for name in entry.memory_ids])
    steps = store.timelines.steps(entries, with_inputs=with_inputs)
    return [
        Record(
            entry,
            [
                m
                for name in entry.memory_ids
                if (m := memories.get(name)) and m.event_id == entry.id
            ],
            steps.get(entry.id),
        )
        for entry in entries
    ]


def add(store: "Store", change: Change, records: Sequence[Record]) -> None:
    """Add events that the ledger does not hold. The caller guards that."""
    if not records:
        return
    enter(store, change, records)

    # Calls are indexed with their run's task, so those that came before it are indexed again.
    tasked = [e.run_id for e, _, _ in records if e.type == "task" and e.run_id is not None]
    store.unindexed.add(change, list(store.owners.of(tasked, change)), of="runs")
    memories = (memory for record in records for memory in record.memories)
    store.unindexed.add(change, [memory.id for memory in memories if memory.kind != "outcome"])
    store.note_namespace(change)
    change.do("HSETNX", store.keys.state, "born", records[0].entry.arrival)


def enter(store: "Store", change: Change, records: Sequence[Record]) -> None:
    """Add events to all but the search index."""
    for entry, memories, step in records:
        store.timelines.add(change, entry, step, memories)
    _enter(store, change, records, 1)
    store.state.revise(change)


def remove(store: "Store", change: Change, records: Sequence[Record], *, tombstone: bool) -> None:
    """Take events away. The caller holds the turn, and raises doubts about what rested on them."""
    _enter(store, change, records, -1)
    for entry, _, _ in records:
        store.timelines.remove(change, entry)
        if entry.run_id is not None:
            store.owners.release_if_empty(change, entry.run_id)
            store.owners.drop_marks_if_empty(change, entry.run_id)
        if tombstone:
            store.ledger.bury(change, entry.id, entry.user_id)
            if entry.user_id and entry.run_id:
                store.ledger.bury(change, entry.id_in_run)
    ids = [memory.id for record in records for memory in record.memories]
    for memory_id in ids:
        store.memories.skip_extraction(change, memory_id)
    tasked = [e.run_id for e, _, _ in records if e.type == "task" and e.run_id is not None]
    store.unindexed.add(change, tasked, of="runs")
    store.unindexed.add(change, ids)


def hand_over(store: "Store", change: Change, old: Sequence[Record], new: Sequence[Record]) -> None:
    """Give events the owner that their run turned out to have. The caller holds the turn."""
    _enter(store, change, old, -1)
    _enter(store, change, new, 1)
    for before, after in zip(old, new, strict=True):
        store.timelines.hand_over(change, before.entry, after.entry)
    store.unindexed.add(change, [memory.id for record in new for memory in record.memories])


def revise(store: "Store", change: Change, pairs: Sequence[tuple[Memory, Memory]]) -> None:
    """Replace each memory with one that names more. The caller holds the turn."""
    store = store.for_user(None)
    before, after = [old for old, _ in pairs], [new for _, new in pairs]
    for old, new in pairs:
        store.graph.link(change, old, -1)
        store.graph.link(change, new, 1)
        store.memories.rewrite(change, new)
    if pairs:
        contests.record(store, change, before, -1)
        contests.record(store, change, after, 1)
        contests.doubt_late_arrivals(store, change, [], after)
        store.unindexed.add(change, [memory.id for memory in after])
        store.state.revise(change)


def count(store: "Store", change: Change, entries: Iterable[Entry], sign: int) -> None:
    """Move the operator's counters, and those of each event's user."""
    view_of = cache(store.for_user)
    for entry in entries:
        for view in (store, view_of(entry.user_id)) if entry.user_id else (store,):
            view.tools.count(change, entry, sign)
            view.work.count(change, entry, sign)


def _enter(store: "Store", change: Change, records: Sequence[Record], sign: int) -> None:
    """Add (`sign` 1) or take away (-1) all that depends on whose the events are."""
    entries = [record.entry for record in records]
    memories = [memory for record in records for memory in record.memories]
    for entry in entries:
        (store.ledger.add if sign > 0 else store.ledger.remove)(change, entry)
    count(store, change, (entry for entry in entries if entry.counted), sign)
    for memory in memories:
        (store.memories.put if sign > 0 else store.memories.remove)(change, memory)
        store.graph.link(change, memory, sign)
        if memory.kind == "outcome":
            change.tally(store.keys.state, "outcomes", sign)
    contests.record(store, change, memories, sign)
    if sign > 0:
        contests.doubt_late_arrivals(store, change, entries, memories)
