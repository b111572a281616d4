"""The keys' side of moving a Redis from format 1 to format 2. `service.upgrading` drives it.

The work goes in phases, and the current one is noted in Redis. Each change commits only in its own
phase and may be repeated, so any number of processes can share the work, and any can die.
"""

from collections.abc import Iterator
from typing import Literal, get_args

from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.connection import Redis, require_format

CURRENT = keys.FORMAT
"""The format that this version writes, in Redis and in exports."""
Phase = Literal["derived keys", "events", "conclusions"]
PHASES: tuple[Phase, ...] = get_args(Phase)
_PHASE = "upgrade"
_DERIVED = (
    *("entities", "entity:", "facts", "endings", "supersessions", "contested"),
    *("runs", "tasks", "work:", "tied:", "tools", "tally:", "calls:"),
    *("answers", "answer-ages", "unindexed"),
)
"""Format 1's keys that can be worked out again from the ledger, the memories and the steps."""


def phase(redis: Redis) -> Phase | None:
    """What there is to do, or None if the data is in this format. It refuses a newer one."""
    while True:
        found, current = redis.hmget(keys.META, "format", _PHASE)
        require_format(int(found or keys.FORMAT), "This Redis")
        if found != "1":
            return next((each for each in PHASES if each == current), None)
        # From here on, a process of the old version can write nothing.
        change = Change(redis)
        change.expect(found, "HGET", keys.META, "format")
        change.do("HSET", keys.META, "format", keys.FORMAT, _PHASE, PHASES[0])
        change.do("HDEL", keys.META, "index")  # so that the search index is rebuilt
        change.commit()


def change_in(redis: Redis, current: Phase) -> Change:
    change = Change(redis)
    change.expect(current, "HGET", keys.META, _PHASE)
    return change


def finish(redis: Redis, current: Phase) -> None:
    change = change_in(redis, current)
    if current == PHASES[-1]:
        change.do("HDEL", keys.META, _PHASE)
    else:
        change.do("HSET", keys.META, _PHASE, PHASES[PHASES.index(current) + 1])
    change.commit()


def drop_derived_keys(redis: Redis) -> None:
    """In every namespace, with one pass over Redis."""
    for part in chunks(list(filter(_is_derived, redis.scan_iter("thence:ns:*", 1_000))), 1_000):
        change = change_in(redis, "derived keys")
        change.do("UNLINK", *part)
        change.commit()


def _is_derived(key: str) -> bool:
    name, colon, _ = key.split(":", 3)[3].partition(":")
    return name + colon in _DERIVED


def reset(store: Store, change: Change) -> None:
    """Drop the counters and doubts that entering the events again will bring back."""
    change.do("HDEL", store.keys.state, "outcomes", "reflected", "rebuild")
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
