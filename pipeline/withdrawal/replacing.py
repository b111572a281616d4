"""Works out which memories and relations a later one has replaced.

It is computed afresh from the notes that exist, so the order of arrival does not matter, and
forgetting a note brings back what it replaced.
"""

from collections.abc import Sequence
from itertools import groupby

from thence.pipeline.store import Store, contests, keys, records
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
            store.state.note(change, "uncounted", turn)
            for basis in bases(entry):
                store.state.doubt(change, "replaced", basis_source(basis))
    _record(store, change, turn, before, after)


def review_relations(store: Store, change: Change, turn: int, topics: Sequence[str]) -> None:
    """Bring what is asserted of each `subject|predicate` in line with its exclusive relations."""
    pairs = [topic.split(keys.SEP) for topic in topics]
    nodes = store.graph.nodes(subject for subject, _ in pairs)
    found = store.graph.assertions([(nodes[s], predicate) for s, predicate in pairs if s in nodes])
    ids = list({assertion.memory_id for each in found for assertion in each})
    before = store.memories.endings(ids)
    facts = {memory_id: dict(before.get(memory_id, Ending()).facts) for memory_id in ids}
    for assertions in found:
        for assertion, replacement in replacements(assertions):
            if replacement is None:
                facts[assertion.memory_id].pop(assertion.fact, None)
            else:
                facts[assertion.memory_id][assertion.fact] = replacement
    after = {i: before.get(i, Ending()).model_copy(update={"facts": facts[i]}) for i in ids}
    _record(store, change, turn, before, after)


def review_aliases(store: Store, change: Change, name_keys: Sequence[str]) -> None:
    """Joining or parting two names changes whose relations replace whose."""
    for node in store.graph.nodes(name_keys).values():
        for direction, predicate, _ in node.predicates:
            if direction == "out" and store.redis.hexists(
                store.keys.contested, contests.field(predicate)
            ):
                store.state.doubt(change, "relation", keys.join(node.key, predicate))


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
        if (old.superseded and not new.superseded) or old.facts.keys() - new.facts.keys():
            store.state.note(change, "revived", turn)
    if changed:
        store.unindexed.add(change, changed)
        store.state.note_withdrawal(change, turn)
