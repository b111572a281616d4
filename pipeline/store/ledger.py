"""One compact entry for every event: what makes deduplication, forgetting and export exact."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson

from thence.pipeline.store import audiences, journal, keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.owners import own_id
from thence.pipeline.store.part import Part
from thence.schemas.audience import sees
from thence.schemas.base import digest
from thence.schemas.steps import CallStatus

TOMBSTONE = ""
FORMAT_1 = "1:"
"""Put before a fingerprint that format 1 gave."""
MILLIONTHS = 1_000_000
"""Amounts are stored as integers, so that sums are the same in any order and undo exactly."""
_ASIDE = own_id("", None)
"""Ends the id of the operator's run, where a user's has the plain id."""
_STATUSES: tuple[CallStatus, ...] = ("success", "error", "unknown")


class Call(NamedTuple):
    """What one tool call adds to the counters. Amounts are in millionths."""

    tool: str
    status: CallStatus
    error_kind: str | None = None
    duration: int | None = None
    tokens: int | None = None
    score: int | None = None

    def packed(self) -> list[Any]:
        """Its fields as they are stored: the status as a number, and without the last Nones."""
        fields: list[Any] = [self.tool, _STATUSES.index(self.status), *self[2:]]
        while fields[-1] is None:
            fields.pop()
        return fields

    @classmethod
    def unpack(cls, tool: str, status: int, *rest: Any) -> "Call":
        return cls(tool, _STATUSES[status], *rest)


class Entry(NamedTuple):
    id: str
    fingerprint: str
    type: str
    time: int
    arrival: int
    order: str
    """Breaks ties in time within a run."""
    run_id: str | None
    actor: str | None
    calls: Sequence[Call] = ()
    entities: Sequence[str] = ()
    """For a task, the keys of the entities that it ties its run to."""
    success: bool | None = None
    """For an outcome."""
    counted: bool = True
    """False while a note supersedes the event."""
    user_id: str | None = None
    tokens: int | None = None
    """What the step's model call used, if that was recorded."""
    shared: bool = False
    labels: Sequence[str] = ()
    """Hashes of its metadata."""

    def encode(self) -> str:
        """A JSON list without the id, and without the last fields if they hold their defaults."""
        fields: list[Any] = list(self)
        fields[_ARRIVAL] -= self.time
        fields[_CALLS] = [call.packed() for call in self.calls]
        for default in _DEFAULTS_BACKWARDS:
            if fields[-1] is not default and (default != () or fields[-1]):
                break
            fields.pop()
        return orjson.dumps(fields[1:]).decode()

    @classmethod
    def decode(cls, event_id: str, stored: str) -> "Entry":
        fields: list[Any] = [event_id, *orjson.loads(stored)]
        fields[_ARRIVAL] += fields[_TIME]
        if len(fields) > _CALLS:
            fields[_CALLS] = [Call.unpack(*call) for call in fields[_CALLS]]
        return cls(*fields)

    @property
    def dated(self) -> bool:
        """Whether its sender gave its time. If not, it has that of its arrival."""
        return self.time != self.arrival

    @property
    def inherited(self) -> bool:
        """Whether format 1 gave its fingerprint, which the same event may no longer have."""
        return self.fingerprint.startswith(FORMAT_1)

    @property
    def all_labels(self) -> Sequence[str]:
        """What `Ledger.labelled` finds it by."""
        return [*self.labels, audiences.user_tag(self.user_id)] if self.user_id else self.labels

    @property
    def id_in_run(self) -> str:
        """An id for the tombstone that stops it from coming again without naming its user."""
        run_id = (self.run_id or "").removesuffix(_ASIDE)
        return own_id(self.id, keys.SEP + run_id)

    @property
    def member(self) -> str:
        """Its place in its run's sorted set."""
        return keys.join(self.order, self.id)

    @property
    def memory_ids(self) -> list[str]:
        """The ids that its memories have, if it has any."""
        return [memory_id(self.id, index) for index in range(max(len(self.calls), 1))]


_TIME, _ARRIVAL, _CALLS = map(Entry._fields.index, ("time", "arrival", "calls"))
_DEFAULTS_BACKWARDS = [*Entry._field_defaults.values()][::-1]


def memory_id(event_id: str, index: int) -> str:
    """An event's first memory has its id. The digest keeps later ones clear of senders' ids."""
    return event_id if index == 0 else f"{event_id}~{index}{digest(event_id, size=3)}"


class Ledger(Part):
    def get(self, event_ids: Sequence[str]) -> dict[str, Entry]:
        """The entries of those events that are applied, not forgotten, and the reader's to see."""
        found = self._fields(self.keys.ledger, event_ids)
        entries = (Entry.decode(event_id, stored) for event_id, stored in found.items())
        return {e.id: e for e in entries if sees(self.user_id, e.user_id, e.shared, e.run_id)}

    def watch(self, change: Change, event_ids: Sequence[str]) -> dict[str, Entry | None]:
        """What holds each id that is taken, whoever's it is: an entry, or None for a tombstone."""
        stored = change.watch_each("HMGET", self.keys.ledger, event_ids)
        return {
            event_id: Entry.decode(event_id, text) if text else None
            for event_id, text in zip(event_ids, stored, strict=True)
            if text is not None
        }

    def put(self, change: Change, entry: Entry) -> None:
        change.add(("HSET", self.keys.ledger), entry.id, entry.encode())

    def add(self, change: Change, entry: Entry) -> None:
        self.put(change, entry)
        for label in entry.all_labels:
            change.add(("ZADD", self.keys.labelled), "0", keys.join(label, entry.id))
        if entry.user_id is not None:
            change.rank(self.keys.users, entry.user_id)

    def remove(self, change: Change, entry: Entry) -> None:
        change.do("HDEL", self.keys.ledger, entry.id)
        for label in entry.all_labels:
            change.do("ZREM", self.keys.labelled, keys.join(label, entry.id))
        if entry.user_id is not None:
            change.rank(self.keys.users, entry.user_id, -1)

    def bury(self, change: Change, event_id: str, user_id: str | None = None) -> None:
        """Leave a tombstone, so that the event is dropped if it is delivered again.

        A user's is left under `own_id`, and the plain id stays free for others.
        """
        name = event_id if user_id is None else own_id(event_id, user_id)
        change.do("bury", self.keys.ledger, name, self.keys.state)
        journal.note(self, change, "events", name)

    def labelled(self, label: str, after: str, count: int) -> list[str]:
        """In order, the ids of some events that have a label, beginning after the id `after`."""
        start, end = f"({keys.join(label, after)}", keys.under(label)[1]
        found = self.redis.zrangebylex(self.keys.labelled, start, end, 0, count)
        return [member.partition(keys.SEP)[2] for member in found]

    def rarest(self, labels: Iterable[str]) -> str:
        """The label that the fewest events have."""
        names = list(labels)
        sizes = self._batch([("ZLEXCOUNT", self.keys.labelled, *keys.under(n)) for n in names])
        return min(zip(sizes, names, strict=True))[1]

    def scan(self, cursor: int, count: int) -> tuple[int, list[Entry], list[str]]:
        """The next cursor (0 at the end), some entries, and some ids of forgotten events."""
        cursor, found = self.redis.hscan(self.keys.ledger, cursor, count=count)
        entries = [Entry.decode(event_id, stored) for event_id, stored in found.items() if stored]
        return cursor, entries, [event_id for event_id, stored in found.items() if not stored]
