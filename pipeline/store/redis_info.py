"""What a Redis server says of its memory and its disk."""

from contextlib import suppress
from typing import Any, NamedTuple

from redis.exceptions import ResponseError

from thence.pipeline.store.connection import DeniedError, Redis


class RedisInfo(NamedTuple):
    can_write: bool
    """False while the append-only file cannot be written."""
    used_bytes: int
    max_bytes: int | None
    append_only: bool
    fsync: str | None
    """None if the server withholds its configuration, as hosted ones often do."""
    eviction: str

    @property
    def fullness(self) -> float:
        """The share of `maxmemory` in use, or 0 if there is no such limit."""
        return self.used_bytes / self.max_bytes if self.max_bytes else 0


def read(redis: Redis) -> RedisInfo | None:
    """None if the server will not say."""
    info: dict[str, Any] = {}
    fsync = None
    with suppress(DeniedError, ResponseError):  # by an ACL, or because the command is renamed
        info = redis.info()
        fsync = redis.config_get("appendfsync").get("appendfsync")
    if not info:
        return None
    return RedisInfo(
        can_write=info.get("aof_last_write_status", "ok") == "ok",
        used_bytes=info["used_memory"] - info.get("mem_not_counted_for_evict", 0),
        max_bytes=info.get("maxmemory") or None,
        append_only=bool(info.get("aof_enabled")),
        fsync=fsync,
        eviction=info.get("maxmemory_policy", "noeviction"),
    )
