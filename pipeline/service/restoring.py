"""`restore`: adds an export, of this format or an earlier one, to a namespace."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import orjson
from pydantic import field_validator

from thence.pipeline.ingest.placing import Arrival, place
from thence.pipeline.service import correcting, review, rules, tombstones, upgrading
from thence.pipeline.store import Store, keeping, records
from thence.pipeline.store.change import Change, attempts
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.connection import require_format
from thence.pipeline.store.cutoffs import Cutoff
from thence.pipeline.store.ledger import Call, Entry
from thence.pipeline.store.owners import Company
from thence.pipeline.store.records import Record
from thence.pipeline.store.rules import Reviews, StoredVerdict
from thence.pipeline.withdrawal import traces
from thence.pipeline.withdrawal.settling import settle, settled_changes
from thence.schemas.base import Model, Name, Time, from_micros, to_micros
from thence.schemas.errors import InvalidInputError
from thence.schemas.memories import Memory
from thence.schemas.parsing import parse_event
from thence.schemas.queries import ReasoningQuery
from thence.schemas.reports import DeadLetter
from thence.schemas.rules import RulesFile
from thence.schemas.values import JsonObject

BATCH = 200


class _Header(Model):
    format: int
    namespace: str = ""
    time: Time = from_micros(0)


class _Event(Model):
    ledger: Entry
    memories: list[Memory]
    step: JsonObject | None

    @field_validator("step")
    @classmethod
    def _is_an_event(cls, step: dict[str, Any] | None) -> dict[str, Any] | None:
        if step is not None:
            parse_event(step)
        return step


class _Named(Model):
    id: Name


class _Guarded(_Named):
    company: Company


class _Review(Model):
    since: int | None
    verdicts: dict[str, StoredVerdict]


class _Barred(Model):
    id: str
    time: int = 0


_MODELS: dict[str, type[Model]] = {
    "forgotten_run": _Named,
    "forgotten_conclusion": _Barred,
    "forgotten_event": _Named,
    "event": _Event,
    "guarded_run": _Guarded,
    "cutoff": Cutoff,
    "conclusion": StoredConclusion,
    "watch": ReasoningQuery,
    "muted_lesson": _Named,
    "rules": RulesFile,
    "review": _Review,
    "dead_letter": DeadLetter,
}


def restore(store: Store, lines: Iterable[str | bytes]) -> int:
    """Add an export to a namespace. What is already there stays, so it is safe to repeat."""
    if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
        raise InvalidInputError("restore takes the lines of an export, such as an open file")
    parsed, count = _parse(lines), 0
    restorer = _Restorer(store, next(parsed)[1])
    for kind, group in groupby(parsed, key=lambda record: record[0]):
        if kind not in ("event", "conclusion", "watch"):
            store.require_operator("restore the export of a whole namespace")
        size = None if kind == "conclusion" else BATCH  # they rest on each other, so go in as one
        while batch := [value for _, value in islice(group, size)]:
            getattr(restorer, kind)(batch)
            count += len(batch)
    settle(store)
    return count


def _parse(lines: Iterable[str | bytes]) -> Iterator[tuple[str, Any]]:
    count, expected = None, None
    for number, line in enumerate(lines, 1):
        if isinstance(line, str | bytes) and not line.strip():
            continue
        try:
            kind, fields = _fields(line)
            if count is None or kind == "header":
                _check_header(kind, fields, count)
                count = 0
                yield kind, _Header.parse(fields)
            elif kind == "end":
                expected = fields.get("records")
            elif kind in _MODELS:
                count += 1
                yield kind, _MODELS[kind].parse(fields)
            else:
                raise InvalidInputError(f"record: {kind!r} is not a kind of record")
        except InvalidInputError as error:
            raise InvalidInputError(f"line {number}: {error}") from None
    if count is None:
        raise InvalidInputError("The export is empty.")
    if count != expected:
        raise InvalidInputError(
            f"The export is incomplete: it has {count:,} records and no `end` record that agrees. "
            "Restoring the whole file later is safe."
        )


def _fields(line: str | bytes) -> tuple[str, dict[str, Any]]:
    try:
        fields = orjson.loads(line.lstrip("\ufeff") if isinstance(line, str) else line)
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(f"not JSON ({error.msg})") from None
    if not isinstance(fields, dict):
        raise InvalidInputError("a record must be an object")
    return str(fields.pop("record", "")), fields


def _check_header(kind: str, fields: dict[str, Any], count: int | None) -> None:
    if count is not None:
        raise InvalidInputError("a second export begins here; restore one at a time")
    if kind != "header" or not isinstance(fields.get("format"), int):
        raise InvalidInputError(
            "this is not a Thence export, which begins with a header. For events and agent logs, "
            "use `thence publish`."
        )
    require_format(fields["format"], "This export")


class _Restorer:
    """Has a method for each kind of record, which takes a batch of them."""

    def __init__(self, asker: Store, header: _Header) -> None:
        self._asker, self._store, self._origin = asker, asker.for_user(None), header.format
        self._later = [c for c in asker.cutoffs.all() if c.before >= to_micros(header.time)]
        """What this namespace has forgotten since the export was made."""
        self._renamed: set[str] = set()
        """Memories whose ids mean someone else's here."""

    def _require_own(self, user_id: str | None) -> None:
        if not self._asker.owns(user_id):
            self._asker.require_operator("restore what is not that user's")

    def event(self, events: list[_Event]) -> None:
        store, scoped = self._store, self._asker.user_id is not None
        arrivals = [Arrival(self._record(event), scoped) for event in events]
        for _ in attempts():
            change = store.change()
            fresh, clashes = place(store, change, arrivals)
            if clashes:  # going on would leave the export's conclusions citing some other event
                raise InvalidInputError(
                    f"The id {events[clashes[0]].ledger.id!r} is in use here for other content, so "
                    "the restore stopped before it. Restore into another namespace."
                )
            records.add(store, change, list(fresh.values()))
            if change.commit(new_data=True):
                break
        for position, record in fresh.items():
            self._renamed |= {*events[position].ledger.memory_ids} - {*record.entry.memory_ids}
        store.note_rebuilding()
        self._strike(
            {e.ledger.id: e.ledger for e in events if any(m.corrected for m in e.memories)}
        )

    def _strike(self, corrected: dict[str, Entry]) -> None:
        """This namespace may hold those events from before they were corrected."""
        for change, turn, _ in settled_changes(self._store) if corrected else ():
            held = self._asker.ledger.get(list(corrected)).values()
            same = [e for e in held if e.fingerprint == corrected[e.id].fingerprint]
            for record in records.load(self._store, same):
                if self._asker.owns(record.entry.user_id) and not record.memories[0].corrected:
                    correcting.strike(self._store, change, turn, record)
            if change.commit():
                return

    def _record(self, event: _Event) -> Record:
        entry = event.ledger._replace(calls=[Call(*call) for call in event.ledger.calls])
        self._require_own(entry.user_id)
        stamp = (entry.id, entry.run_id, entry.user_id, entry.shared)
        agree = all((m.event_id, m.run_id, m.user_id, m.shared) == stamp for m in event.memories)
        ids = [memory.id for memory in event.memories]
        if not agree or ids not in ([], entry.memory_ids) or (entry.shared and entry.user_id):
            raise InvalidInputError(f"The event {entry.id!r} and its memories do not agree.")
        record = Record(entry, event.memories, event.step)
        return upgrading.upgraded(record, self._origin)

    def conclusion(self, conclusions: list[StoredConclusion]) -> None:
        store = self._store
        for each in conclusions:
            self._require_own(None if each.origin == "lesson" else each.user_id)
        carried = (upgrading.carried_over(each, self._origin) for each in conclusions)
        by_id = {each.id: each for each in carried if each}
        for change, _, _ in settled_changes(store):
            present, barred = store.conclusions.get(by_id), self._asker.conclusions.barred()
            free = store.memories.missing(list(by_id)) - present.keys()
            added = {
                key: each
                for key, each in by_id.items()
                if key in free and barred.get(key, 0) < to_micros(each.derived.created_at)
                if self._cites_its_own(each) and not tombstones.cover(self._later, _as_asked(each))
            }
            for each in added.values():
                # Revisions belong to one store, so here it has yet to be verified.
                keeping.put_as_is(store, change, each.model_copy(update={"revision": 0}))
                _doubt_unsupported(store, change, each, present | added)
            if change.commit():
                return

    def _cites_its_own(self, conclusion: StoredConclusion) -> bool:
        """False if the id of one of its sources means another user's memory here."""
        ids, user_id = conclusion.derived.source_memory_ids, conclusion.user_id
        if user_id is None:
            return self._renamed.isdisjoint(ids)
        asked = conclusion.query.constraints.user_id if conclusion.query else user_id
        sources = self._store.memories.as_stored(ids).values()
        return asked == user_id and all(memory.visible_to(user_id) for memory in sources)

    def watch(self, queries: list[ReasoningQuery]) -> None:
        for query in queries:
            self._require_own(query.constraints.user_id)
            if not tombstones.cover(self._later, query.model_dump(mode="json")):
                self._store.watches.add(query)

    def forgotten_event(self, gone: list[_Named]) -> None:
        tombstones.of_events(self._store, {each.id for each in gone})

    def forgotten_run(self, gone: list[_Named]) -> None:
        tombstones.of_runs(self._store, {each.id for each in gone})

    def forgotten_conclusion(self, marks: list[_Barred]) -> None:
        tombstones.of_conclusions(self._store, {mark.id: mark.time for mark in marks})

    def cutoff(self, cutoffs: list[Cutoff]) -> None:
        """They remove nothing here: a user of the same id may be someone else in this namespace."""
        self._store.cutoffs.keep(cutoffs)

    def guarded_run(self, runs: list[_Guarded]) -> None:
        for _ in attempts():
            change = self._store.change()
            owners = self._store.owners.of([run.id for run in runs], change)
            for run in runs:
                if (owner := owners.get(run.id)) and owner.user_id and owner.company == "open":
                    self._store.owners.put(change, run.id, owner._replace(company=run.company))
            if change.commit():
                return

    def muted_lesson(self, lessons: list[_Named]) -> None:
        store = self._store
        for change, turn, _ in settled_changes(store):
            for lesson in lessons:
                store.lessons.mute(change, lesson.id, muted=True)
            for old in store.conclusions.get(lesson.id for lesson in lessons).values():
                if old.derived.status == "active" and not old.muted:
                    keeping.mute(store, change, turn, old, True)
            if change.commit():
                return

    def rules(self, files: list[RulesFile]) -> None:
        rules.restore(self._store, [rule for file in files for rule in file.rules])

    def review(self, reviews: list[_Review]) -> None:
        for each in reviews:
            review.restore(self._store, Reviews(each.since, each.verdicts))

    def dead_letter(self, letters: list[DeadLetter]) -> None:
        for _ in attempts():
            change = self._store.change()
            for letter in letters:
                gone = traces.is_forgotten(self._store, change, letter)
                if not (gone or tombstones.cover(self._later, traces.held_in(letter))):
                    self._store.dead_letters.put(change, letter)
            if change.commit():
                return


def _as_asked(conclusion: StoredConclusion) -> dict[str, Any]:
    """In the shape of a question, with its own words beside the goal."""
    asked = conclusion.query.model_dump(mode="json") if conclusion.query else {}
    constraints = asked.get("constraints", {}) | {"user_id": conclusion.user_id}
    example = conclusion.example and conclusion.example.model_dump(mode="json")
    words = [asked.get("goal"), conclusion.derived.content, example]
    return {"goal": words, "constraints": constraints}


def _doubt_unsupported(
    store: Store, change: Change, conclusion: StoredConclusion, known: dict[str, StoredConclusion]
) -> None:
    """The namespace may have forgotten, or replaced, a source since the export was made."""
    ids = conclusion.derived.source_memory_ids
    memories, active = store.memories.get(ids), conclusion.derived.status == "active"
    for source in ids:
        if premise := known.get(source):
            if active and premise.derived.status != "active":
                store.state.doubt(change, "withdrawn", source)
        elif (memory := memories.get(source)) is None:
            store.state.doubt(change, "forgotten", source)
        elif active and (memory.lapse() or not all(fact.holds() for fact in memory.relations)):
            store.state.doubt(change, "replaced", source)
