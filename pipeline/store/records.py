"""An event's whole footprint in the store, and how to add it or take it away.

Ingest and restore add records; forgetting and retention remove them; export reads them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.store import contests, keys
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
    memories = [memory for record in records for memory in record.memories]
    for entry, _, step in records:
        change.add(("HSET", store.keys.ledger), entry.id, entry.encode())
        store.timelines.add(change, entry, step)
        if entry.counted:
            count(store, change, entry, 1)
    for memory in memories:
        store.memories.put(change, memory)
        _link(store, change, memory, 1)
    contests.record(store, change, memories, 1)
    contests.doubt_late_arrivals(store, change, [record.entry.id for record in records], memories)

    # Calls are indexed with their run's task, so those that came before it are indexed again.
    tasked = [e.run_id for e, _, _ in records if e.type == "task" and e.run_id is not None]
    started = change.watch_each("ZMSCORE", store.keys.runs, tasked)
    late = [run_id for run_id, time in zip(tasked, started, strict=True) if time is not None]
    store.unindexed.add(change, late, of="runs")
    store.unindexed.add(change, [memory.id for memory in memories if memory.kind != "outcome"])
    change.finally_once("SADD", keys.NAMESPACES, store.namespace)
    change.do("HSETNX", store.keys.state, "born", records[0].entry.arrival)
    store.state.revise(change)


def remove(store: "Store", change: Change, records: Sequence[Record], *, tombstone: bool) -> None:
    """Take events away. The caller holds the turn, and raises doubts about what rested on them."""
    memories = [memory for record in records for memory in record.memories]
    for entry, _, _ in records:
        if tombstone:
            store.ledger.bury(change, entry.id)
        else:
            change.do("HDEL", store.keys.ledger, entry.id)
        store.timelines.remove(change, entry)
        if entry.counted:
            count(store, change, entry, -1)
    for memory in memories:
        store.memories.remove(change, memory.id)
        _link(store, change, memory, -1)
    contests.record(store, change, memories, -1)
    tasked = [e.run_id for e, _, _ in records if e.type == "task" and e.run_id is not None]
    store.unindexed.add(change, tasked, of="runs")
    store.unindexed.add(change, [memory.id for memory in memories])


def revise(store: "Store", change: Change, pairs: Sequence[tuple[Memory, Memory]]) -> None:
    """Replace each memory with one that names more. The caller holds the turn."""
    for old, new in pairs:
        store.graph.link(change, old, -1)
        store.graph.link(change, new, 1)
        store.memories.put(change, new)
    if revised := [new for _, new in pairs]:
        contests.doubt_late_arrivals(store, change, [], revised)
        store.unindexed.add(change, [memory.id for memory in revised])
        store.state.revise(change)


def count(store: "Store", change: Change, entry: Entry, sign: int) -> None:
    store.tools.count(change, entry, sign)
    store.work.count(change, entry, sign)


def _link(store: "Store", change: Change, memory: Memory, sign: int) -> None:
    store.graph.link(change, memory, sign)
    if memory.kind == "outcome":
        change.tally(store.keys.state, "outcomes", sign)
