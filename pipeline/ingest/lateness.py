"""Recognises an event that arrives after a `forget` which would have removed it."""

from collections.abc import Sequence
from typing import Any

from thence.pipeline.ingest.naming import names_any, spellings_in
from thence.pipeline.store import Store
from thence.pipeline.store.change import Change
from thence.pipeline.store.cutoffs import Cutoff
from thence.pipeline.store.records import Record
from thence.schemas.memories import Memory

_READ_FROM_TEXT = {"mentions", "relations"}


def too_late(store: Store, change: Change, records: Sequence[Record]) -> list[bool]:
    """Whether a cutoff covers each. The runs of a forgotten user are closed as they are met."""
    cutoffs = store.cutoffs.bearing_on(change, [record.entry for record in records])
    if not cutoffs:
        return [False] * len(records)
    covering = [[each for each in cutoffs if each.admits(record.entry)] for record in records]
    runs = {
        record.entry.run_id
        for record, found in zip(records, covering, strict=True)
        if record.entry.run_id and any(each.of_a_whole_user for each in found)
    }
    store.owners.drop_the_unnamed(change, runs)
    return [
        bool(found) and is_covered([*words_of(record), record.step], found)
        for record, found in zip(records, covering, strict=True)
    ]


def is_covered(value: Any, cutoffs: Sequence[Cutoff]) -> bool:
    """For cutoffs that reach a JSON value: whether one has no entity, or has one that it names."""
    if any(not each.names for each in cutoffs):
        return True
    for unsure in {each.unsure for each in cutoffs}:
        hashes = {name for each in cutoffs if each.unsure == unsure for name in each.names}
        if (names := spellings_in(value, hashes)) and names_any(value, names, unsure=unsure):
            return True
    return False


def words_of(record: Record) -> list[Any]:
    """What its sender wrote, apart from the raw step."""
    return [*map(written_in, record.memories), {"actor": record.entry.actor}]


def written_in(memory: Memory) -> list[Any]:
    """What its sender wrote. What was read out of that may name the user, who wrote "I"."""
    stated = [fact.model_dump() for fact in memory.relations if fact.origin != "text"]
    return [memory.model_dump(mode="json", exclude_defaults=True, exclude=_READ_FROM_TEXT), stated]
