"""How long Redis's memory will last, from samples of how much is in use."""

from thence.pipeline.store import keys, redis_info
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.pipeline.store.redis_info import RedisInfo
from thence.schemas.base import micros_from_now
from thence.schemas.reports import Room

SAMPLE_SECONDS = 600
_DAY_SECONDS = 86_400
_KEPT_SECONDS = 7 * _DAY_SECONDS
"""A whole week, so that quiet nights and weekends count."""
_LEAST_SECONDS = 10
_LEAST_GROWTH = 1_000_000
"""Connections and buffers account for less."""


def sample(redis: Redis) -> None:
    """Take a sample, if one is due."""
    if redis.zcount(keys.ROOM, micros_from_now(-SAMPLE_SECONDS), "+inf"):
        return
    if server := redis_info.read(redis):
        now = micros_from_now()
        old = ("ZREMRANGEBYSCORE", keys.ROOM, "-inf", micros_from_now(-_KEPT_SECONDS))
        write(redis, old, ("ZADD", keys.ROOM, now, keys.join(str(now), str(server.used_bytes))))


def forecast(redis: Redis, server: RedisInfo) -> Room:
    """Growth is measured from the lowest sample, so that a large `forget` does not hide it."""
    room = Room(used_bytes=server.used_bytes, max_bytes=server.max_bytes)
    samples = [list(map(int, each.split(keys.SEP))) for each in redis.zrange(keys.ROOM, 0, -1)]
    if not samples:
        return room
    lowest = min(used for _, used in samples)
    since, used = next(each for each in samples if each[1] < lowest + _LEAST_GROWTH)
    seconds, grown = (micros_from_now() - since) / 1e6, server.used_bytes - used
    if seconds < _LEAST_SECONDS:
        return room
    rate = grown * _DAY_SECONDS / seconds if grown >= _LEAST_GROWTH else 0
    left = server.max_bytes and max(server.max_bytes - server.used_bytes, 0)
    days = left / rate if rate and left is not None else None
    return room.model_copy(
        update={"bytes_per_day": rate, "measured_seconds": seconds, "days_left": days}
    )
