"""The keys' side of moving a Redis from format 1 or 2 to this one. `service.upgrading` drives it.

The work goes in phases, and the current one is noted in Redis. Each change commits only in its own
phase and may be repeated, so any number of processes can share the work, and any can die.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import orjson

from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.connection import Redis, require_format
from thence.pipeline.store.ledger import Call, Entry
from thence.pipeline.store.records import Record
from thence.schemas.memories import Memory

CURRENT = keys.FORMAT
"""The format that this version writes, in Redis and in exports."""
Phase = Literal["derived keys", "events", "conclusions"]
PHASES: tuple[Phase, ...] = get_args(Phase)
_PHASE, _ORIGIN = "upgrade", "upgrade-from"
_DERIVED = (
    *("entities", "shared-entities", "entity:", "facts", "supersessions", "contested", "shelf:"),
    *("users", "user:", "actors", "tasks", "work:", "tied:", "tools", "tally:", "calls:"),
    *("answers", "answer-ages"),
)
"""The keys that can be worked out again from the ledger, the memories and the steps."""
_DERIVED_IN_1 = (*_DERIVED, "runs", "endings", "unindexed")


def phase(redis: Redis) -> Phase | None:
    """What there is to do, or None if the data is in this format. It refuses a newer one."""
    while True:
        found, current = redis.hmget(keys.META, "format", _PHASE)
        require_format(int(found or CURRENT), "This Redis")
        if int(found or CURRENT) == CURRENT:
            return next((each for each in PHASES if each == current), None)
        # From here on, a process of the old version can write nothing.
        change = Change(redis)
        change.expect([found, current], "HMGET", keys.META, "format", _PHASE)
        origin = 1 if current else int(found)  # format 2 may not have finished its own upgrade
        change.do("HSET", keys.META, "format", CURRENT, _PHASE, PHASES[0], _ORIGIN, origin)
        if origin == 1:
            change.do("HDEL", keys.META, "index")  # so that the search index is rebuilt
        change.commit()


def origin(redis: Redis) -> int:
    """The format that the data is coming from."""
    return int(redis.hget(keys.META, _ORIGIN) or CURRENT)


def change_in(redis: Redis, current: Phase) -> Change:
    change = Change(redis)
    change.expect(current, "HGET", keys.META, _PHASE)
    return change


def finish(redis: Redis, current: Phase) -> None:
    change = change_in(redis, current)
    if current == PHASES[-1]:
        change.do("HDEL", keys.META, _PHASE, _ORIGIN)
    else:
        change.do("HSET", keys.META, _PHASE, PHASES[PHASES.index(current) + 1])
    change.commit()


def drop_derived_keys(redis: Redis) -> None:
    """In every namespace, with one pass over Redis."""
    derived = _DERIVED_IN_1 if origin(redis) == 1 else _DERIVED
    doomed = [key for key in redis.scan_iter("thence:ns:*", 1_000) if _kind(key) in derived]
    for part in chunks(doomed, 1_000):
        change = change_in(redis, "derived keys")
        change.do("UNLINK", *part)
        change.commit()


def _kind(key: str) -> str:
    name, colon, _ = key.split(":", 3)[3].partition(":")
    return name + colon


def reset(store: Store, change: Change) -> None:
    """Set the ledger aside, and drop what entering its events again will bring back."""
    change.do("if_exists", store.keys.ledger, "RENAME", store.keys.ledger, store.keys.old_ledger)
    change.do("HDEL", store.keys.state, "outcomes", "reflected")
    if origin(store.redis) == 1:
        change.do("HDEL", store.keys.state, "rebuild")
        for kind in ("relation", "alias"):
            for field, _ in store.redis.hscan_iter(store.keys.doubts, keys.join(kind, "*")):
                change.do("HDEL", store.keys.doubts, field)


def restart_jobs(store: Store) -> Iterator[Change]:
    """Changes that drop what jobs hold in the old form. A finished one is run again when read."""
    for part in chunks(list(store.jobs.fields("status")), 200):
        change = change_in(store.redis, "derived keys")
        for job_id, (status,) in part:
            change.do("HDEL", store.keys.job(job_id), "prompt", "state", "trace", "cites")
            if status == "running":
                store.jobs.send(change, job_id, "retrieve", "index")
        yield change


def old_event_ids(store: Store, count: int) -> Iterator[list[str]]:
    """The ids of the events that have yet to be entered, about `count` at a time."""
    cursor = None
    while cursor != 0:
        cursor, found = store.redis.hscan(store.keys.old_ledger, cursor or 0, count=count)
        yield from map(list, chunks(list(found), count))


def take_old(store: Store, change: Change, event_ids: Sequence[str]) -> list[Record]:
    """Those of these events that nobody else has taken, as they were stored: in plain JSON.

    Tombstones go straight to the new ledger.
    """
    stored = change.watch_each("HMGET", store.keys.old_ledger, event_ids)
    change.add(("HDEL", store.keys.old_ledger), *event_ids)
    entries, pipe = [], store.redis.pipeline(transaction=False)
    for event_id, text in zip(event_ids, stored, strict=True):
        if text:
            entry = Entry(event_id, *orjson.loads(text))
            entries.append(entry._replace(calls=[Call(*call) for call in entry.calls]))
            pipe.hmget(store.keys.memories, entries[-1].memory_ids)
            pipe.hget(store.keys.steps(entry.run_id or ""), event_id)
        elif text is not None:
            change.add(("HSET", store.keys.ledger), event_id, text)
    replies = pipe.execute()
    if store.redis.hmget(store.keys.old_ledger, event_ids) != stored:
        return []  # another process has compressed some meanwhile, and `change` will fail
    return [
        Record(entry, _own_memories(entry, memories), step and orjson.loads(step))
        for entry, memories, step in zip(entries, replies[::2], replies[1::2], strict=True)
    ]


def _own_memories(entry: Entry, stored: Sequence[str | None]) -> list[Memory]:
    memories = (Memory.model_validate_json(text) for text in stored if text)
    return [memory for memory in memories if memory.event_id == entry.id]


def ended_ids(store: Store) -> list[str]:
    """Of the memories that have an ending."""
    return [name for name, _ in store.redis.hscan_iter(store.keys.endings, count=1_000)]
