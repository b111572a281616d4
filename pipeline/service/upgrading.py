"""Brings what format 1 or 2 stored, in Redis or in an export, up to this one.

Between formats, the graph and the counters are laid out anew, and failures get new kinds. None of
that is converted. It is dropped, and worked out again from the record: the ledger, the memories and
the raw steps.
"""

import logging
from contextlib import suppress
from typing import Any

import orjson

from thence.advice.errors import error_kind
from thence.pipeline.ingest.placing import RunClaims
from thence.pipeline.ingest.recording import owned_by, read_words, to_record
from thence.pipeline.store import Store, keeping, namespaces, records, upgrade
from thence.pipeline.store.change import Change, attempts, chunks
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.ledger import FORMAT_1
from thence.pipeline.store.records import Record
from thence.pipeline.store.timelines import INPUT
from thence.pipeline.values.labels import labels
from thence.pipeline.withdrawal.copies import Original, Scrub
from thence.pipeline.withdrawal.selecting import Purge
from thence.schemas.audience import sees
from thence.schemas.base import from_micros
from thence.schemas.errors import InvalidInputError
from thence.schemas.parsing import parse_event

_BATCH = 300

log = logging.getLogger("thence")


def ensure_current(redis: Redis) -> None:
    """Return once Redis is in this version's format. If it already is, that is one round trip."""
    while phase := upgrade.phase(redis):
        log.warning("Upgrading the stored data to format %d: %s.", upgrade.CURRENT, phase)
        if phase == "derived keys":
            upgrade.drop_derived_keys(redis)
        for namespace in sorted(namespaces.known(redis)):
            _WORK[phase](Store(redis, namespace))
        upgrade.finish(redis, phase)


def upgraded(record: Record, origin: int) -> Record:
    """An event of the format `origin`, as this one holds it."""
    if origin == upgrade.CURRENT:
        return record
    if origin == 1 and not record.entry.inherited:
        record = _with_an_audience(record)
    entry, memories, step = record
    if step is not None and entry.type in ("action", "planning"):
        with suppress(InvalidInputError):  # it is then treated like one whose step is gone
            event = parse_event(step | {INPUT: None})
            fresh = to_record(event, entry.id, entry.fingerprint, entry.arrival, step)
            again = entry._replace(calls=fresh.entry.calls, tokens=fresh.entry.tokens)
            # Its run, its user and its time may have been settled on arrival.
            settled: dict[str, Any] = {"run_id": entry.run_id, "user_id": entry.user_id}
            settled |= {"time": from_micros(entry.time)}
            return Record(again, [m.model_copy(update=settled) for m in fresh.memories], step)
    if entry.calls:
        return _with_new_kinds(record)
    if entry.type != "note":  # only a model's reading had it supersede anything
        memories = [memory.model_copy(update={"supersedes": []}) for memory in memories]
    return Record(entry, list(map(read_words, memories)), step)


def _with_an_audience(record: Record) -> Record:
    """Format 1 had no users, and did not index metadata."""
    entry, memories, step = record
    metadata = memories[0].metadata if memories else (step or {}).get("metadata")
    shared = entry.type in ("note", "message")
    entry = entry._replace(
        fingerprint=FORMAT_1 + entry.fingerprint, labels=labels(metadata), shared=shared
    )
    return Record(entry, [m.model_copy(update={"shared": shared}) for m in memories], step)


def _with_new_kinds(record: Record) -> Record:
    """Without the raw step, the error is what the call's memory kept of it."""
    kinds = {
        memory.id: error_kind(memory.content.removeprefix(f"{memory.tool} failed").lstrip(": "))
        for memory in record.memories
        if memory.call_status == "error"
    }
    calls = [
        call._replace(error_kind=kinds.get(memory_id, call.error_kind))
        for memory_id, call in zip(record.entry.memory_ids, record.entry.calls, strict=True)
    ]
    memories = [m.model_copy(update={"error_kind": kinds.get(m.id)}) for m in record.memories]
    return Record(record.entry._replace(calls=calls), memories, record.step)


def carried_over(conclusion: StoredConclusion, origin: int) -> StoredConclusion | None:
    """A conclusion of the format `origin` as this one holds it, or None if it is dropped.

    Earlier lessons may quote a user. Format 2's are kept from users until they are drawn again,
    and format 1's are dropped, as are its bare quotations, which concluded nothing.
    """
    lesson, quoted = (
        conclusion.origin == "lesson",
        conclusion.derived.inference_type == "summarization",
    )
    if origin == 1 and (lesson or (quoted and conclusion.reasoner == "evidence")):
        return None
    return conclusion.model_copy(update={"private": True}) if origin == 2 and lesson else conclusion


def _prepare(store: Store) -> None:
    for change in upgrade.restart_jobs(store):
        change.commit()
    change = upgrade.change_in(store.redis, "derived keys")
    upgrade.reset(store, change)
    change.commit()


def _enter_events(store: Store) -> None:
    origin = upgrade.origin(store.redis)
    for ids in upgrade.old_event_ids(store, _BATCH):
        for _ in attempts():
            change = upgrade.change_in(store.redis, "events")
            _enter(store, change, upgrade.take_old(store, change, ids), origin)
            if change.commit() or upgrade.phase(store.redis) != "events":
                break


def _enter(store: Store, change: Change, old: list[Record], origin: int) -> None:
    new = [upgraded(record, origin) for record in old]
    if origin == 1:
        runs = RunClaims(store, change, [record.entry for record in new])
        for record in new:
            runs.join(record.entry)
        runs.record()
        new = [owned_by(runs.owner(record.entry), record) for record in new]
    else:  # the index stays, but for what has changed and for conversations that were everyone's
        before = {memory.id: memory for record in old for memory in record.memories}
        after = (memory for record in new for memory in record.memories)
        outdated = [m.id for m in after if m != before.get(m.id) or (m.shared and m.run_id)]
        store.unindexed.add(change, outdated)
        for event_id in {
            name for m in before.values() if m.kind != "note" for name in m.supersedes
        }:
            store.state.doubt(change, "event", event_id)
    records.enter(store, change, new)


def _review(store: Store) -> None:
    origin, muted = upgrade.origin(store.redis), store.lessons.muted()
    for ids in chunks(list({each.id for each in store.conclusions.scan()}), _BATCH):
        for _ in attempts():
            change = upgrade.change_in(store.redis, "conclusions")
            turn = store.state.take_turn(change)
            for old in store.conclusions.get(ids).values():
                _carry_over(store, change, turn, old, origin, old.id in muted)
            if change.commit() or upgrade.phase(store.redis) is None:
                break
    if origin == 1:
        _carry_on_forgetting(store)
    else:
        _unshelve_the_ended(store)


def _carry_over(
    store: Store, change: Change, turn: int, old: StoredConclusion, origin: int, muted: bool
) -> None:
    new = carried_over(old, origin)
    sources = store.ledger.get(old.derived.source_memory_ids).values()
    if new is None:
        keeping.delete(store, change, turn, old, "withdrawn")
    elif old.derived.status == "active" and not all(
        sees(old.user_id, each.user_id, each.shared, each.run_id) for each in sources
    ):
        keeping.retire(store, change, turn, old, "stale", "a source of it is no longer shared")
    else:
        store.memories.remove(change, old.as_memory())  # a muted lesson has none
        keeping.put_as_is(store, change, new.model_copy(update={"muted": muted}))


def _unshelve_the_ended(store: Store) -> None:
    for ids in chunks(upgrade.ended_ids(store), _BATCH):
        change = upgrade.change_in(store.redis, "conclusions")
        endings = store.memories.endings(ids)
        for memory in store.memories.as_stored(list(endings)).values():
            store.memories.put_ending(change, memory, endings[memory.id])
        change.commit()


def _carry_on_forgetting(store: Store) -> None:
    """A `forget` that was under way starts again from the beginning, in the new form."""
    for removal in [*store.removals.unfinished("purges"), *store.removals.unfinished("scrubs")]:
        old = orjson.loads(removal.progress) | {"cursor": ""}
        new = _purge(old) if removal.kind == "purges" else _scrub(old)
        change = upgrade.change_in(store.redis, "conclusions")
        store.removals.advance(change, removal, new.compact())
        change.commit()


def _purge(old: dict[str, Any]) -> Purge:
    wanted = labels(old.pop("metadata", None))
    return Purge.parse({"labels": wanted, **old})


def _scrub(old: dict[str, Any]) -> Scrub:
    originals = [
        Original(opening=text, noted=field == "texts")
        for field in ("texts", "quotes")
        for text in old.pop(field, ())
    ]
    return Scrub.parse({"originals": originals, **old})


_WORK = {"derived keys": _prepare, "events": _enter_events, "conclusions": _review}
