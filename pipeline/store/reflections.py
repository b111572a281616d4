"""Whether each namespace's reflection passes come to an end."""

from collections.abc import Iterator
from contextlib import contextmanager

import orjson

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.connection import Redis
from thence.schemas.errors import TimedOutError, UnavailableError

_MOST_BEGUN = 3
"""Passes that have not finished. One is running, and one may have been cut short by a restart."""


@contextmanager
def watched(redis: Redis, namespace: str) -> Iterator[None]:
    """Run a pass. One that kills its worker is noticed too, since it is counted beforehand."""
    begun, cause = orjson.loads(redis.hget(keys.REFLECTIONS, namespace) or '[0, ""]')
    _note(redis, namespace, begun + 1, cause)
    try:
        yield
    except (UnavailableError, TimedOutError):  # these pass, and `status` has its own word on them
        raise
    except Exception as error:  # its message may quote a user's text
        _note(redis, namespace, begun + 1, f"it raises {type(error).__name__}")
        raise
    redis.hdel(keys.REFLECTIONS, namespace)


def _note(redis: Redis, namespace: str, begun: int, cause: str) -> None:
    change = Change(redis)
    change.expect(1, "SISMEMBER", keys.NAMESPACES, namespace)  # it may have been erased
    change.do("HSET", keys.REFLECTIONS, namespace, orjson.dumps([begun, cause]))
    change.commit()


def unfinished(redis: Redis) -> dict[str, str | None]:
    """The namespaces whose last pass has not ended well, with the cause if they are failing."""
    found = {}
    for namespace, stored in redis.hgetall(keys.REFLECTIONS).items():
        begun, cause = orjson.loads(stored)
        cut_short = f"{begun} passes in a row were cut short" if begun >= _MOST_BEGUN else None
        found[namespace] = cause or cut_short
    return found
