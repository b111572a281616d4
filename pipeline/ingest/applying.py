"""Applies a batch from the stream. Effects, ledger entries and acknowledgement are one change."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

import orjson
import structlog
from redis import RedisError

from thence.pipeline.ingest.placing import Arrival, place
from thence.pipeline.ingest.recording import to_record
from thence.pipeline.language.changes import tells_of_change
from thence.pipeline.language.english import NEGATION
from thence.pipeline.language.voices import is_statement
from thence.pipeline.store import Store, records, wakeups
from thence.pipeline.store.backlogs import Queued, arrival, too_old
from thence.pipeline.store.change import Change, attempts
from thence.pipeline.store.ledger import FORMAT_1
from thence.pipeline.store.policy import Policy
from thence.pipeline.store.records import Record
from thence.schemas.base import clean_text, digest, now
from thence.schemas.batches import seal
from thence.schemas.errors import InvalidInputError, ThenceError
from thence.schemas.parsing import parse_event
from thence.schemas.redaction import redact_text

BATCH = 500
"""Large enough to spread the cost of a commit, small enough to hold Redis for only a few ms."""

# Clients run this code too. Unconfigured, structlog's own logger would print to their stdout.
log = structlog.wrap_logger(logging.getLogger("thence"))


class _Poison(NamedTuple):
    cause: str
    payload: str


def apply_next(store: Store) -> int:
    """Claim and apply one batch. Returns its size, which is 0 when nothing waits."""
    born = store.state.mark("born")
    items = store.events.claim(BATCH)
    if items:
        _apply(store, items, born)
    return len(items)


def apply_through(store: Store, position: str) -> int:
    """Apply one batch of what lies up to `position`, whoever has claimed it. Returns its size."""
    born = store.state.mark("born")
    items = store.events.peek(position, BATCH)
    if items:
        _apply(store, items, born)
    return len(items)


def _apply(store: Store, items: Sequence[Queued], born: str | None) -> None:
    store, policy = store.for_user(None), Policy.read(store.redis)
    read = [_read(item, store.namespace, policy) for item in items]
    try:
        _commit(store, items, read, born, policy)
    except (ThenceError, RedisError):
        raise
    except Exception as error:  # halve the batch until the entry that causes this is alone
        if len(items) > 1:
            _apply(store, items[: len(items) // 2], born)
            _apply(store, items[len(items) // 2 :], born)
        else:
            _commit(store, items, [_unforeseen(error, items[0])], born, policy)


def _commit(
    store: Store,
    items: Sequence[Queued],
    read: Sequence[Arrival | _Poison],
    born: str | None,
    policy: Policy,
) -> None:
    sound = [(r, item) for r, item in zip(read, items, strict=True) if isinstance(r, Arrival)]
    for _ in attempts():
        change = store.change()
        if born not in (None, store.state.watch_mark(change, "born")):
            return  # the namespace was erased after these events were read
        fresh, clashes = place(store, change, [arrival for arrival, _ in sound])
        add_fresh(store, change, list(fresh.values()), policy)
        poisons = [_clash(*sound[position]) for position in clashes]
        poisons += [r for r in read if isinstance(r, _Poison)]
        for poison in poisons:
            store.dead_letters.add(change, "event", *poison)
        store.events.finish(change, items)
        if change.commit():
            if poisons:
                log.warning("events dead-lettered", count=len(poisons))
            return


def add_fresh(store: Store, change: Change, fresh: Sequence[Record], policy: Policy) -> None:
    """Add events that have just arrived, and see that their words are read."""
    records.add(store, change, fresh)
    _count(store, change, fresh)
    _doubt_news(store, change, fresh)
    if policy.extracts:
        _queue_extraction(store, change, fresh)


def _clash(sent: Arrival, item: Queued) -> _Poison:
    cause = f"the id {sent.record.entry.id!r} is already in use for other content"
    return _Poison(cause, _payload(item))


def _count(store: Store, change: Change, fresh: Iterable[Record]) -> None:
    """For monitoring, whose counters must never fall as a tool's statistics may."""
    for entry, _, step in fresh:
        for call in entry.calls:
            store.metrics.count(change, "calls", call.status)
        if entry.type == "advice" and step:
            given = "remedy" if step["moment"] == "remedy" else "warning"
            store.metrics.count(change, "advice", "stop" if step.get("stopped") else given)


def _doubt_news(store: Store, change: Change, fresh: Iterable[Record]) -> None:
    """Have the arriving memories that may tell of a change looked at before the next read."""
    said = [memory for record in fresh for memory in record.memories if is_statement(memory)]
    for memory in said if said and store.conclusions.any_active() else ():
        if tells_of_change(memory.content) or re.search(NEGATION, memory.content.lower()):
            store.state.doubt(change, "news", memory.id)


def _queue_extraction(store: Store, change: Change, fresh: Iterable[Record]) -> None:
    for entry, memories, _ in fresh:
        for memory in memories:
            if memory.kind in ("note", "message") and memory.independent:
                store.memories.queue_extraction(change, memory.id, entry.arrival)
                store.wake(change, wakeups.EXTRACT)


def _read(item: Queued, namespace: str, policy: Policy) -> Arrival | _Poison:
    try:
        fields = item.fields
        if not {"id", "fingerprint", "event"} <= fields.keys():
            fields = _seal_foreign(item, namespace, policy)
        step = orjson.loads(fields["event"])
        event = parse_event(step)
        step.pop("sighting", None)
        days = policy.retention_days
        if days and event.time and now() - event.time > timedelta(days=days):
            raise too_old(days)
        event_id, fingerprint = clean_text(fields["id"]), clean_text(fields["fingerprint"])
        if "sender" not in fields:  # it has waited in the stream since before an upgrade
            fingerprint = FORMAT_1 + fingerprint
        record = to_record(event, event_id, fingerprint, arrival(item.position), step)
        return Arrival(record, bool(fields.get("sender")), event.sighting)
    except InvalidInputError as error:
        return _Poison(str(error), _payload(item))
    except (json.JSONDecodeError, RecursionError) as error:
        return _Poison(f"the event is not valid JSON: {error}", _payload(item))
    except Exception as error:
        return _unforeseen(error, item)


def _unforeseen(error: Exception, item: Queued) -> _Poison:
    """A fault of ours must not hold up the events behind this one."""
    log.error("an event could not be applied", position=item.position, exc_info=error)
    return _Poison(f"{type(error).__name__}: {error}", _payload(item))


def _seal_foreign(item: Queued, namespace: str, policy: Policy) -> dict[str, str]:
    """Do for an entry that another producer appended what the client would have done."""
    if "event" not in item.fields:
        raise InvalidInputError("the stream entry has no `event` field")
    event = parse_event(json.loads(item.fields["event"]))  # unlike orjson, it takes half a pair
    if event.namespace not in (None, namespace):
        raise InvalidInputError(f"namespace: the event is for {event.namespace!r}")
    sealed = seal(event, redacting=policy.redact)
    event_id = event.id or digest(item.position, sealed.fingerprint, size=10)
    body = sealed.body.decode()
    return {"id": event_id, "fingerprint": sealed.fingerprint, "event": body, "sender": ""}


def _payload(item: Queued) -> str:
    """What a dead letter keeps: the event with its id, or failing that whatever was there."""
    text = item.fields.get("event") or json.dumps(item.fields)
    if "fingerprint" in item.fields and "id" in item.fields and text.startswith('{"'):
        return f'{{"id":{json.dumps(item.fields["id"])},{text[1:]}'
    return redact_text(text)
