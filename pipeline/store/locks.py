"""Locks for work that only one process should be doing at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis.exceptions import LockError
from redis.lock import Lock

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.connection import Redis
from thence.schemas.errors import UnavailableError

LEASE_SECONDS = 6.0
"""How long a lock outlives a holder that has died."""
_RENEWALS_PER_LEASE = 4
"""So that a few may be missed."""


class _Lock(Lock):
    def do_acquire(self, token: str | bytes) -> bool:
        """A plain SET is refused at `maxmemory`, and erasing must be able to free memory then."""
        change, name = Change(self.redis), str(self.name)
        owner = token.decode() if isinstance(token, bytes) else token
        change.expect(0, "EXISTS", name)
        change.do("SET", name, owner, "PX", max(round((self.timeout or 0) * 1000), 1))
        return change.commit()


@contextmanager
def holding(redis: Redis, name: str, seconds: float = LEASE_SECONDS) -> Iterator[bool]:
    """Take the lock `name` without waiting, and give whether it was free.

    It is renewed for as long as the block runs, and lapses `seconds` after its holder dies.
    """
    lock = _Lock(redis, keys.lease(name), seconds, blocking=False, thread_local=False)
    if not lock.acquire():
        yield False
        return
    done = threading.Event()

    def renew() -> None:
        while not done.wait(seconds / _RENEWALS_PER_LEASE):
            with suppress(LockError, UnavailableError):
                lock.reacquire()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield True
    finally:
        done.set()
        with suppress(LockError, UnavailableError):  # it is another's by now, or it will lapse
            lock.release()


def is_held(redis: Redis, name: str) -> bool:
    return bool(redis.exists(keys.lease(name)))


def first_within(redis: Redis, name: str, seconds: float) -> bool:
    """True for one caller, and then for none until `seconds` have passed."""
    return bool(_Lock(redis, keys.lease(name), seconds, blocking=False).acquire())
