"""Works out which memories and relations a later one has replaced.

It is computed afresh from the notes that exist, so the order of arrival does not matter, and
forgetting a note brings back what it replaced.
"""

from collections.abc import Sequence
from itertools import groupby

from thence.pipeline.store import Store, keys, records
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import basis_source
from thence.pipeline.store.graph import Assertion
from thence.pipeline.store.memories import Ending, Replacement
from thence.pipeline.withdrawal.purging import bases


def review_events(store: Store, change: Change, turn: int, event_ids: Sequence[str]) -> None:
    """Bring these events in line with the notes that supersede them."""
    entries = store.ledger.get(event_ids)
    before = store.memories.endings([i for entry in entries.values() for i in entry.memory_ids])
    after = {}
    for entry in entries.values():
        superseded = store.memories.first_to_supersede(entry.id)
        for memory_id in entry.memory_ids:
            old = before.get(memory_id, Ending())
            after[memory_id] = old.model_copy(update={"superseded": superseded})
        if entry.counted != (superseded is None):
            revised = entry._replace(counted=superseded is None)
            change.do("HSET", store.keys.ledger, entry.id, revised.encode())
            records.count(store, change, revised, 1 if revised.counted else -1)
            for basis in bases(entry):
                store.state.doubt(change, "replaced", basis_source(basis))
    _record(store, change, turn, before, after)


def review_relations(store: Store, change: Change, turn: int, topics: Sequence[str]) -> None:
    """Bring what is asserted of each `subject|predicate` in line with its exclusive relations."""
    found = {topic: store.graph.assertions(*topic.split(keys.SEP)) for topic in topics}
    ids = list({assertion.memory_id for each in found.values() for assertion in each})
    before = store.memories.endings(ids)
    facts = {memory_id: dict(before.get(memory_id, Ending()).facts) for memory_id in ids}
    for topic, assertions in found.items():
        for assertion, replacement in replacements(assertions):
            fact = keys.join(topic, assertion.object)
            if replacement is None:
                facts[assertion.memory_id].pop(fact, None)
            else:
                facts[assertion.memory_id][fact] = replacement
    after = {i: before.get(i, Ending()).model_copy(update={"facts": facts[i]}) for i in ids}
    _record(store, change, turn, before, after)


def replacements(
    earliest_first: Sequence[Assertion],
) -> list[tuple[Assertion, Replacement | None]]:
    """Each assertion, with the first later exclusive one that names other objects only."""
    result: list[tuple[Assertion, Replacement | None]] = []
    standing: list[Assertion] = []
    for by, group in groupby(earliest_first, key=lambda each: (each.time, each.memory_id)):
        together = list(group)
        if any(each.exclusive for each in together):
            objects = {each.object for each in together}
            result += [(each, by) for each in standing if each.object not in objects]
            standing = [each for each in standing if each.object in objects]
        standing += together
    return result + [(each, None) for each in standing]


def _record(
    store: Store, change: Change, turn: int, before: dict[str, Ending], after: dict[str, Ending]
) -> None:
    changed = [i for i, ending in after.items() if ending != before.get(i, Ending())]
    for memory_id in changed:
        old, new = before.get(memory_id, Ending()), after[memory_id]
        store.memories.put_ending(change, memory_id, new.model_copy(update={"turn": turn}))
        if (new.superseded and not old.superseded) or new.facts.keys() - old.facts.keys():
            store.state.doubt(change, "replaced", memory_id)
    if changed:
        store.unindexed.add(change, changed)
        store.state.note_withdrawal(change, turn)
