"""Decides whose each arriving event is, the ids that it is stored under, and whether it is new.

A run belongs to the first user who is named for it, and so do all of its events, earlier ones too.
A user's client can neither join a run nor take an id that is not that user's: such an event gets
an id of its own (see `store.owners`). Nor does an event with no user join a run that such a client
began.
"""

from collections.abc import Sequence
from typing import NamedTuple

from thence.pipeline.ingest.lateness import too_late
from thence.pipeline.ingest.recording import owned_by, renamed
from thence.pipeline.store import Store, disk
from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import FORMAT_1, Entry
from thence.pipeline.store.owners import Owner, looks_generated, own_id
from thence.pipeline.store.records import Record
from thence.schemas.events import Sighting
from thence.schemas.redaction import REDACTED


class Arrival(NamedTuple):
    record: Record
    scoped: bool = False
    """Whether a user's client sent it. If not, the operator did, and is believed."""
    sighting: Sighting | None = None


class Placement(NamedTuple):
    fresh: dict[int, Record]
    """The new events as they are to be stored, by their position among the arrivals."""
    clashes: list[int]
    """The positions of those whose sender has used the id before, for other content."""


class RunClaims:
    """The owners of the runs that a batch touches, as its events change them."""

    def __init__(self, store: Store, change: Change, entries: Sequence[Entry]) -> None:
        self._store, self._change = store, change
        pairs = {(entry.run_id, entry.user_id) for entry in entries if entry.run_id is not None}
        names = list({name for run, user in pairs for name in (run, own_id(run, user))})
        self._before = store.owners.of(names, change)
        self._forgotten = store.owners.forgotten_among(change, names)
        self._owners = dict(self._before)

    def is_forgotten(self, entry: Entry) -> bool:
        run_id = entry.run_id
        if run_id is None or not self._forgotten:
            return False
        return run_id in self._forgotten or own_id(run_id, entry.user_id) in self._forgotten

    def join(self, entry: Entry, *, scoped: bool = False, may_claim: bool = True) -> str | None:
        """The run that the event goes into. `may_claim` lets it give a user to one with none."""
        if entry.run_id is None:
            return None
        if entry.user_id is not None:
            owner = Owner(entry.user_id, company="private" if scoped else "open")
            return self._join_as(owner, entry.run_id, may_claim)
        run_id, aside = entry.run_id, own_id(entry.run_id, None)
        owner = self._owners.get(run_id, Owner(shared=True))
        # A verdict on a user's run often comes from the operator, and has no words to give away.
        verdict = entry.type == "outcome" and not entry.labels and owner.company == "private"
        if aside in self._owners or not (owner.company == "open" or verdict):
            run_id, owner = aside, self._owners.get(aside, Owner(shared=True))
        self._owners[run_id] = Owner() if owner.shared and not entry.shared else owner
        return run_id

    def _join_as(self, new: Owner, run_id: str, may_claim: bool) -> str:
        own, owner = own_id(run_id, new.user_id), self._owners.get(run_id)
        if own in self._owners or looks_generated(run_id):
            run_id = own
        elif owner is not None and owner.user_id == new.user_id:
            return run_id
        elif owner is not None and (owner.user_id is not None or not may_claim):
            if may_claim:
                self._owners[run_id] = owner._replace(company="disputed")
            run_id = own
        self._owners[run_id] = new
        return run_id

    def owner(self, entry: Entry) -> Owner:
        return self._owners.get(entry.run_id or "") or Owner(entry.user_id, entry.shared)

    def record(self) -> None:
        """Store what has changed. Earlier events of those runs change hands before any read."""
        for run_id, owner in self._owners.items():
            before = self._before.get(run_id)
            if owner != (before or Owner()):
                self._store.owners.put(self._change, run_id, owner)
            if before and (before.user_id, before.shared) != (owner.user_id, owner.shared):
                self._store.state.doubt(self._change, "run", run_id)


def place(store: Store, change: Change, arrivals: Sequence[Arrival]) -> Placement:
    """Tell new events from repeats, from forgotten ones, and from reuses of an id."""
    entries = [arrival.record.entry for arrival in arrivals]
    runs, ids = RunClaims(store, change, entries), _Ids(store, change, entries)
    joined = {}
    for position, (record, scoped, _) in enumerate(arrivals):
        if runs.is_forgotten(record.entry):
            disk.note_removal(change)  # its words have been written to the stream
            continue
        # Whoever sends a run's very task again holds its log, and may say whose it is.
        may_claim = not scoped or (record.entry.type == "task" and ids.repeats(record))
        joined[position] = runs.join(record.entry, scoped=scoped, may_claim=may_claim)
    runs.record()

    placed = {}
    for position, run_id in joined.items():
        record = arrivals[position].record
        record = renamed(record, record.entry.id, run_id)
        placed[position] = owned_by(runs.owner(record.entry), record)
    other_ids = ids.look_up([record.entry for record in placed.values()])
    marks = _Marks(store, change, [(r, arrivals[p].sighting) for p, r in placed.items()])
    placement = Placement({}, [])
    for (position, record), others in zip(placed.items(), other_ids, strict=True):
        sent, _, sighting = arrivals[position]
        event_id = ids.choose(record.entry, others, sent, runs)
        if marks.already_reported(record.entry, sighting):
            continue
        if ids.is_free(event_id):
            placement.fresh[position] = ids.take(renamed(record, event_id, record.entry.run_id))
        elif ids.is_buried(event_id):
            disk.note_removal(change)
        elif sighting is None and not ids.repeats(sent, event_id):
            placement.clashes.append(position)
    _drop_the_late(store, change, placement.fresh)
    return placement


def _drop_the_late(store: Store, change: Change, fresh: dict[int, Record]) -> None:
    verdicts = zip(fresh, too_late(store, change, list(fresh.values())), strict=True)
    late = {position for position, is_late in verdicts if is_late}
    if late:
        for position in late:
            del fresh[position]
        store.metrics.count(change, "dropped_events", "forgotten", len(late))
        disk.note_removal(change)


class _Ids:
    """What holds the ids that a batch's events might have: an entry, or None for a tombstone."""

    def __init__(self, store: Store, change: Change, entries: Sequence[Entry]) -> None:
        self._store, self._change = store, change
        plain = [entry.id for entry in entries]
        self._held = store.ledger.watch(change, plain)
        self._conclusions = store.conclusions.taken(change, plain)

    def look_up(self, entries: Sequence[Entry]) -> list[list[str]]:
        """Read and return the other ids that each might have, now that its user is known."""
        others = list(map(_other_ids, entries))
        self._held |= self._store.ledger.watch(self._change, [n for names in others for n in names])
        return others

    def choose(self, entry: Entry, others: list[str], sent: Record, runs: RunClaims) -> str:
        for name in others:
            if name in self._held:
                return name
        own = others[0]
        if entry.user_id and (entry.id in self._conclusions or looks_generated(entry.id)):
            return own
        holder = self._held.get(entry.id)
        if holder is None or (theirs := runs.owner(holder).user_id) == entry.user_id:
            return entry.id
        # One log may be published once with its user and once without.
        logged = None in (theirs, entry.user_id) and (holder.run_id or holder.inherited)
        return entry.id if logged and self.repeats(sent) else own

    def is_free(self, event_id: str) -> bool:
        return event_id not in self._held and event_id not in self._conclusions

    def is_buried(self, event_id: str) -> bool:
        return event_id in self._held and self._held[event_id] is None

    def take(self, record: Record) -> Record:
        self._held[record.entry.id] = record.entry
        return record

    def repeats(self, record: Record, event_id: str | None = None) -> bool:
        """Whether it is the event that is stored under its own id, or under `event_id`."""
        holder = self._held.get(event_id or record.entry.id)
        if holder is None:
            return False
        prints = {each.fingerprint.removeprefix(FORMAT_1) for each in (holder, record.entry)}
        if len(prints) == 1:
            return True
        return (holder.inherited or record.entry.inherited) and self._resembles(holder, record)

    def _resembles(self, holder: Entry, record: Record) -> bool:
        """Whether it says the same, apart from what is redacted and which calls count as failed."""
        if _outline(holder) != _outline(record.entry):
            return False
        texts = [m.content for m in record.memories if m.kind in ("note", "message", "task")]
        stored = self._store.memories.as_stored([holder.id]).values() if texts else ()
        return all(_alike(memory.content, texts[0]) for memory in stored)


def _other_ids(entry: Entry) -> list[str]:
    """Its `own_id` first."""
    if entry.user_id is None and entry.run_id is not None:
        return [own_id(entry.id, None), entry.id_in_run]
    return [own_id(entry.id, entry.user_id)]


def _outline(entry: Entry) -> tuple[object, ...]:
    return entry.type, entry.run_id, entry.success, [call.tool for call in entry.calls]


def _alike(first: str, second: str) -> bool:
    """Only what lies before the first redaction and after the last can be compared."""
    if REDACTED not in first and REDACTED not in second:
        return first == second
    heads = sorted((text.partition(REDACTED)[0] for text in (first, second)), key=len)
    tails = sorted((text.rpartition(REDACTED)[2] for text in (first, second)), key=len)
    return heads[1].startswith(heads[0]) and tails[1].endswith(tails[0])


class _Marks:
    """The marks by which several reports of one thing know each other. See `Sighting`."""

    def __init__(
        self, store: Store, change: Change, events: Sequence[tuple[Record, Sighting | None]]
    ) -> None:
        self._store, self._change = store, change
        asked: dict[str, list[str]] = {}
        for record, sighting in events:
            if sighting is not None and record.entry.run_id is not None:
                asked.setdefault(record.entry.run_id, []).extend(sighting.unless)
        self._left = {run: store.owners.marks_among(change, run, m) for run, m in asked.items()}

    def already_reported(self, entry: Entry, sighting: Sighting | None) -> bool:
        """Its own marks are left either way."""
        if sighting is None or entry.run_id is None:
            return False
        reported = not self._left[entry.run_id].isdisjoint(sighting.unless)
        self._left[entry.run_id].update(sighting.marks)
        self._store.owners.leave_marks(self._change, entry.run_id, sighting.marks)
        return reported
