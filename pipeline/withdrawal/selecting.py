"""What a request to forget covers, and how its events are found."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from thence.pipeline.ingest.lateness import words_of, written_in
from thence.pipeline.ingest.naming import name_hash, names_any
from thence.pipeline.store import Store, audiences, records
from thence.pipeline.store.backlogs import arrival
from thence.pipeline.store.change import chunks
from thence.pipeline.store.cutoffs import Cutoff
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.records import Record
from thence.pipeline.values.labels import labels
from thence.pipeline.values.normal import name_key
from thence.schemas.base import Model
from thence.schemas.memories import Memory
from thence.schemas.selectors import Selector

BATCH = 300


class Purge(Model):
    """A request to forget that is not finished. It covers what meets all of its fields."""

    user_id: str | None = None
    run_id: str | None = None
    names: list[str] = Field(default_factory=list)
    """An entity's name and aliases."""
    unsure: bool = False
    """Whether it also covers what may hold an ordinary word, and not the name."""
    labels: list[str] = Field(default_factory=list)
    """Hashes of metadata."""
    through: str | None = None
    """The last stream position when it was asked for. What is published later is new."""
    before: int = 0
    """The time at which it was asked for."""
    label: str | None = None
    """The label by which its events are looked up. With none, the whole ledger is read."""
    cursor: str | None = ""
    """How far it has got. None once every event is removed."""

    @classmethod
    def of(cls, store: Store, selector: Selector) -> "Purge":
        """A user's reaches only that user's own data."""
        user_id = selector.user_id or store.user_id
        if selector.run_id is not None:
            return cls(user_id=user_id, run_id=store.owners.run_named(selector.run_id))
        wanted, last = labels(selector.metadata), store.events.extent()[2]
        indexed = [*wanted, audiences.user_tag(user_id)] if user_id else wanted
        return cls(
            user_id=user_id,
            names=_spellings(store, selector.entity) if selector.entity else [],
            unsure=selector.unsure,
            labels=wanted,
            through=last,
            before=max(store.removals.server_time(), arrival(last or "0-0")),
            label=store.ledger.rarest(indexed) if indexed else None,
        )

    @classmethod
    def repeating(
        cls, store: Store, cutoff: Cutoff, user_id: str | None, names: list[str]
    ) -> "Purge":
        """The purge that left a cutoff, given what its hashes stand for."""
        indexed = [*cutoff.labels, *filter(None, [cutoff.user])]
        return cls(
            user_id=user_id,
            names=names,
            label=store.ledger.rarest(indexed) if indexed else None,
            **cutoff.model_dump(include={"before", "labels", "unsure"}),
        )

    @property
    def cutoff(self) -> Cutoff:
        """What is left of it, for events that have yet to arrive."""
        return Cutoff(
            before=self.before,
            user=self.user_id and audiences.user_tag(self.user_id),
            labels=self.labels,
            names=sorted(set(map(name_hash, self.names))),
            unsure=self.unsure,
        )

    @property
    def of_a_whole_user(self) -> bool:
        return not (self.run_id or self.names or self.labels)

    def next_batch(self, store: Store) -> tuple[list[Record], str | None]:
        """Some events that it covers, and the cursor after them. A run's must then be removed."""
        cursor: str | None
        if self.run_id is not None:
            found = store.ledger.get(store.timelines.event_ids(self.run_id, BATCH))
            entries = [entry for entry in found.values() if self.admits(entry)]
            cursor = "" if entries else None
        elif self.label is not None:
            ids = store.ledger.labelled(self.label, self.cursor or "", BATCH)
            entries, cursor = list(store.ledger.get(ids).values()), ids[-1] if ids else None
        else:
            position, entries, _ = store.ledger.scan(int(self.cursor or 0), BATCH)
            cursor = str(position) if position else None
        loaded = records.load(store, list(filter(self.admits, entries)))
        return [
            r for r in loaded if not self.names or self.is_named_in([*words_of(r), r.step])
        ], cursor

    def covered(self, store: Store) -> Iterator[Record]:
        """Every event that it covers, while nothing is removed. One may come twice."""
        if self.run_id is not None:
            for ids in chunks(store.timelines.event_ids(self.run_id), BATCH):
                entries = filter(self.admits, store.ledger.get(ids).values())
                yield from records.load(store, list(entries))
            return
        purge = self
        while purge.cursor is not None:
            found, cursor = purge.next_batch(store)
            yield from found
            purge = purge.model_copy(update={"cursor": cursor})

    def admits(self, entry: Entry) -> bool:
        """Whether it covers the event, as far as can be told without reading its words."""
        in_time = self.run_id is not None or entry.arrival <= self.before
        return in_time and self._reaches(entry.user_id, entry.run_id, entry.labels)

    def _reaches(self, user_id: str | None, run_id: str | None, held: Any) -> bool:
        chosen = self.user_id in (None, user_id) and self.run_id in (None, run_id)
        return chosen and set(self.labels).issubset(held)

    def is_named_in(self, value: Any) -> bool:
        """Whether a JSON value names its entity, if it has one."""
        return not self.names or names_any(value, self.names, unsure=self.unsure)

    def hides(self, memory: Memory) -> bool:
        """Whether it has yet to remove a memory, or may have yet to withdraw a conclusion."""
        if memory.kind == "conclusion" and not memory.shared:
            return self.user_id is None or memory.user_id in (None, self.user_id)
        held = labels(memory.metadata) if self.labels else ()
        reached = self._reaches(memory.user_id, memory.run_id, held)
        return reached and (not self.names or self.is_named_in(written_in(memory)))

    def covers_json(self, held: Any) -> bool:
        """For an event or a question as JSON, or for whatever else a dead letter holds."""
        return self._reaches(*circumstances(held)) and self.is_named_in(held)

    def aliases_in(self, record: Record) -> set[str]:
        """The other names that an event gives to the entity."""
        known = set(map(name_key, self.names))
        entities = (entity for memory in record.memories for entity in memory.entities)
        groups = ([entity.name, *entity.aliases] for entity in entities)
        given = (name for g in groups if not known.isdisjoint(map(name_key, g)) for name in g)
        return {name for name in given if name_key(name) not in known}


def circumstances(held: Any) -> tuple[str | None, str | None, list[str]]:
    """The user, the run and the labels of an event or a question as JSON, however malformed."""
    fields = held if isinstance(held, dict) else {}
    fields = fields.get("constraints", {}) if "goal" in fields else fields
    fields = fields if isinstance(fields, dict) else {}
    user_id, run_id = (
        None if fields.get(name) is None else str(fields[name]) for name in ("user_id", "run_id")
    )
    metadata = fields.get("metadata")
    return user_id, run_id, labels(metadata) if type(metadata) is dict else []


def _spellings(store: Store, name: str) -> list[str]:
    """One user's aliases must not choose what others lose, so `purging` follows those up apart."""
    graph = store.graph.unowned() if store.user_id is None else store.graph
    node = graph.nodes([name_key(name)]).get(name_key(name))
    return [name] if node is None else [node.name, *node.aliases]
