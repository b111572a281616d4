"""Brings what format 1 stored, in Redis or in an export, up to format 2.

Format 2 adds users, so the graph, the counters and the search index are laid out anew, and it gives
failures new kinds. None of that is converted. It is dropped, and worked out again from the record:
the ledger, the memories and the raw steps.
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
from thence.pipeline.values.labels import labels
from thence.pipeline.withdrawal.copies import Original, Scrub
from thence.pipeline.withdrawal.selecting import Purge
from thence.schemas.errors import InvalidInputError
from thence.schemas.parsing import parse_event

_BATCH = 300

log = logging.getLogger("thence")


def ensure_current(redis: Redis) -> None:
    """Return once Redis is in this version's format. If it already is, that is one round trip."""
    while phase := upgrade.phase(redis):
        log.warning("Upgrading the stored data to format 2: %s.", phase)
        if phase == "derived keys":
            upgrade.drop_derived_keys(redis)
        for namespace in sorted(namespaces.known(redis)):
            _WORK[phase](Store(redis, namespace))
        upgrade.finish(redis, phase)


def upgraded(record: Record) -> Record:
    """An event of format 1 as format 2 holds it."""
    entry, memories, step = record
    metadata = memories[0].metadata if memories else (step or {}).get("metadata")
    entry = entry._replace(fingerprint=FORMAT_1 + entry.fingerprint, labels=labels(metadata))
    if step is not None and entry.type in ("action", "planning"):
        with suppress(InvalidInputError):  # it is then treated like one whose step is gone
            event = parse_event(step | {"time": memories[0].time} if memories else step)
            fresh = to_record(event, entry.id, entry.fingerprint, entry.arrival, step)
            again = entry._replace(calls=fresh.entry.calls, tokens=fresh.entry.tokens)
            return Record(again, fresh.memories, step)
    if entry.calls:
        return _with_new_kinds(Record(entry, memories, step))
    shared = entry.type in ("note", "message")
    memories = [read_words(m).model_copy(update={"shared": shared}) for m in memories]
    return Record(entry._replace(shared=shared), memories, step)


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


def is_obsolete(conclusion: StoredConclusion) -> bool:
    """Format 1's lessons may quote a user's task, and its bare quotations concluded nothing."""
    quoted = conclusion.derived.inference_type == "summarization"
    return conclusion.origin == "lesson" or (quoted and conclusion.reasoner == "evidence")


def _prepare(store: Store) -> None:
    for change in upgrade.restart_jobs(store):
        change.commit()
    change = upgrade.change_in(store.redis, "derived keys")
    upgrade.reset(store, change)
    change.commit()


def _enter_events(store: Store) -> None:
    cursor = None
    while cursor != 0:
        cursor, entries, _ = store.ledger.scan(cursor or 0, _BATCH)
        ids = [entry.id for entry in entries if not entry.inherited]
        for _ in attempts() if ids else ():
            change = upgrade.change_in(store.redis, "events")
            if _enter(store, change, ids) or upgrade.phase(store.redis) != "events":
                break


def _enter(store: Store, change: Change, ids: list[str]) -> bool:
    """An event's new fingerprint is what says that it is done, so each is entered once."""
    old = [e for e in store.ledger.watch(change, ids).values() if e and not e.inherited]
    new = list(map(upgraded, records.load(store, old)))
    runs = RunClaims(store, change, [record.entry for record in new])
    for record in new:
        runs.join(record.entry)
    runs.record()
    records.reenter(store, change, [owned_by(runs.owner(record.entry), record) for record in new])
    return change.commit()


def _review_conclusions(store: Store) -> None:
    for ids in chunks(list({each.id for each in store.conclusions.scan()}), _BATCH):
        for _ in attempts():
            change = upgrade.change_in(store.redis, "conclusions")
            turn = store.state.take_turn(change)
            for old in store.conclusions.get(ids).values():
                if is_obsolete(old):
                    keeping.delete(store, change, turn, old, "withdrawn")
                else:
                    keeping.put_as_is(store, change, old)
            if change.commit() or upgrade.phase(store.redis) is None:
                break
    _carry_on_forgetting(store)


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


_WORK = {"derived keys": _prepare, "events": _enter_events, "conclusions": _review_conclusions}
