"""Signs of life: which workers have reported lately, and when beat last ticked."""

import os
import socket
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from thence.pipeline.store import keys
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.pipeline.values.queues import QUEUES
from thence.schemas.base import micros_from_now

WORKER_SILENCE_SECONDS = 8
"""A worker reports every second and a half."""


class Heartbeat(NamedTuple):
    queue: str
    host: str
    pid: int


def report_alive(redis: Redis, queues: Iterable[str]) -> None:
    silent = ("ZREMRANGEBYSCORE", keys.WORKERS, "-inf", micros_from_now(-WORKER_SILENCE_SECONDS))
    alive = (("ZADD", keys.WORKERS, micros_from_now(), member) for member in _members(queues))
    write(redis, silent, *alive)


def report_gone(redis: Redis, queues: Iterable[str]) -> None:
    redis.zrem(keys.WORKERS, *_members(queues))


def heartbeats(redis: Redis) -> list[Heartbeat]:
    """One for each queue of each worker that has reported lately."""
    found = []
    since = micros_from_now(-WORKER_SILENCE_SECONDS)
    for member in redis.zrangebyscore(keys.WORKERS, since, "+inf"):
        queue, _, worker = member.partition(keys.SEP)
        host, _, pid = worker.rpartition(":")
        found.append(Heartbeat(queue, host, int(pid)))
    return found


def live_workers(redis: Redis) -> dict[str, int]:
    """How many workers serve each queue."""
    counts = Counter(each.queue for each in heartbeats(redis))
    return {queue: counts[queue] for queue in QUEUES}


def note_beat(redis: Redis) -> None:
    write(redis, ("HSET", keys.META, "beat", micros_from_now()))


def seconds_since_beat(redis: Redis) -> float | None:
    """None if it has never ticked."""
    last = redis.hget(keys.META, "beat")
    return (micros_from_now() - int(last)) / 1e6 if last else None


def is_new(redis: Redis) -> bool:
    """Whether no worker has announced itself here, as when Redis has come back empty."""
    return not redis.hexists(keys.META, "policy")


def _members(queues: Iterable[str]) -> list[str]:
    return [keys.join(queue, f"{socket.gethostname()}:{os.getpid()}") for queue in queues]
