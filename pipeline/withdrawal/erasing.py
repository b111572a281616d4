"""`erase`: drops a whole namespace."""

from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import chunks
from thence.schemas.reports import Removal

_LEASE_SECONDS = 120
"""After this, the sweep takes the caller to be dead."""


def erase(store: Store) -> Removal:
    """Safe to repeat: the sweep does, if the caller dies half-way."""
    own, redis = store.keys, store.redis
    active = redis.zcard(own.with_status("active"))
    removal = Removal(
        events=redis.hlen(own.ledger) - store.state.read().counters.tombstones,
        memories=redis.hlen(own.memories) - active,
        conclusions=active,
    )
    # First stop the flow and everything that a read could serve, in one step.
    change = store.change()
    change.do("SADD", keys.ERASING, store.namespace)
    change.do("SET", keys.lease(f"erase:{store.namespace}"), 1, "EX", _LEASE_SECONDS)
    served = (own.events, own.state, own.memories, own.conclusions, own.answers, own.tools)
    change.do("UNLINK", *served, own.waiting_jobs, own.running_jobs, own.entities, own.runs)
    change.commit(frees_memory=True)

    # Today's spend stays, so that erasing is no way round the budget. It expires by itself.
    while doomed := [k for k in redis.scan_iter(f"{own.prefix}*", 1_000) if not own.is_spend(k)]:
        for part in chunks(doomed, 1_000):
            redis.unlink(*part)

    change = store.change()
    change.do("SADD", keys.ERASED, store.namespace)
    change.do("DEL", keys.lease(f"erase:{store.namespace}"))
    for group in (keys.ERASING, keys.NAMESPACES, keys.BUSY):
        change.do("SREM", group, store.namespace)
    change.commit(frees_memory=True)
    return removal
