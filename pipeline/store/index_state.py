"""What Redis records about the index: which one goes with it, and what is wrong with it."""

from thence.pipeline.store import keys
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.schemas.base import micros_from_now

_OUTAGE_SECONDS = 30
"""Longer than a look at a server that does not answer."""


def stamp(redis: Redis) -> str | None:
    stored: str | None = redis.hget(keys.META, "index")
    return stored


def set_stamp(redis: Redis, text: str) -> None:
    write(redis, ("HSET", keys.META, "index", text))


def problem(redis: Redis) -> str | None:
    """Why the index cannot be used until someone acts."""
    stored: str | None = redis.hget(keys.META, "index_problem")
    return stored


def set_problem(redis: Redis, text: str | None) -> None:
    if text is None:
        redis.hdel(keys.META, "index_problem")
    else:
        write(redis, ("HSET", keys.META, "index_problem", text))


def seconds_since_progress(redis: Redis) -> float:
    """Since anything was last indexed, in any namespace."""
    return (micros_from_now() - int(redis.hget(keys.META, "indexed") or 0)) / 1e6


def outage(redis: Redis) -> str | None:
    """Why a worker could not reach the index just now."""
    stored: str | None = redis.get(keys.lease("index-outage"))
    return stored


def note_outage(redis: Redis, cause: str) -> None:
    write(redis, ("SET", keys.lease("index-outage"), cause, "EX", _OUTAGE_SECONDS))
