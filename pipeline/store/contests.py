"""Notes which memories may replace others, and raises the doubts that `withdrawal` settles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.owners import own_id, plain_id
from thence.pipeline.values.normal import name_key, predicate_key
from thence.schemas.base import to_micros
from thence.schemas.memories import Fact, Memory

if TYPE_CHECKING:
    from thence.pipeline.store import Store


class Matter(NamedTuple):
    """What one user, or nobody, says of a subject. Only within it does a fact end another."""

    user_id: str | None
    subject: str
    predicate: str = ""

    def encode(self) -> str:
        return keys.join(self.user_id or "", self.subject, self.predicate)

    @classmethod
    def decode(cls, text: str) -> "Matter":
        user_id, subject, predicate = text.split(keys.SEP)
        return cls(user_id or None, subject, predicate)


def _field(predicate: str) -> str:
    """A predicate's counter of exclusive relations. No event's id begins with the separator."""
    return keys.SEP + predicate


def _topic(memory: Memory, fact: Fact) -> str:
    return Matter(memory.user_id, name_key(fact.subject), predicate_key(fact.predicate)).encode()


def is_contested(store: "Store", predicate: str) -> bool:
    """Whether any relation with this predicate is exclusive."""
    return bool(store.redis.hexists(store.keys.contested, _field(predicate)))


def record(store: "Store", change: Change, memories: Sequence[Memory], sign: int) -> None:
    """Add (`sign` 1) or take away (-1) these memories' claims to replace others."""
    for memory in memories:
        for fact in memory.relations:
            if fact.exclusive:
                change.tally(store.keys.contested, _field(predicate_key(fact.predicate)), sign)
                store.state.doubt(change, "relation", _topic(memory, fact))
        for entity in memory.entities:
            for name in [entity.name, *entity.aliases] if entity.aliases else ():
                store.state.doubt(change, "alias", Matter(memory.user_id, name_key(name)).encode())
        for old_id in set(memory.supersedes) - {memory.id, plain_id(memory.id)}:
            # A user's claim is filed under an id that only their own event answers to.
            claimed = own_id(old_id, memory.user_id) if memory.user_id else old_id
            member = keys.join(claimed, keys.ascending(to_micros(memory.time)), memory.id)
            if sign > 0:
                change.do("ZADD", store.keys.supersessions, 0, member)
            else:
                change.do("ZREM", store.keys.supersessions, member)
            change.tally(store.keys.contested, claimed, sign)
            for event_id in {old_id, claimed}:
                store.state.doubt(change, "event", event_id)


def doubt_late_arrivals(
    store: "Store", change: Change, entries: Sequence[Entry], memories: Sequence[Memory]
) -> None:
    """What replaces an event may have arrived before it."""
    events = {entry.id: entry.id for entry in entries}
    events |= {own_id(entry.id, entry.user_id): entry.id for entry in entries if entry.user_id}
    facts = [(memory, fact) for memory in memories for fact in memory.relations]
    fields = [*events, *{_field(predicate_key(fact.predicate)) for _, fact in facts}]
    counts = change.watch_each("HMGET", store.keys.contested, fields)
    contested = {name for name, count in zip(fields, counts, strict=True) if count}
    for name in contested.intersection(events):
        store.state.doubt(change, "event", events[name])
    for memory, fact in facts:
        if _field(predicate_key(fact.predicate)) in contested:
            store.state.doubt(change, "relation", _topic(memory, fact))
