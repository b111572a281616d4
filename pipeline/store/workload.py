"""How much a namespace holds, and what it has waiting."""

from typing import NamedTuple

from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import Change, write


class Sizes(NamedTuple):
    events: int
    memories: int
    """Without the conclusions."""
    conclusions: int
    indexable: int
    """The memories and conclusions that belong in the index."""
    jobs: int
    """Waiting or running."""
    dead_letters: int


class Pending(NamedTuple):
    """Whether there is work of each kind."""

    withdrawals: bool
    events: bool
    indexing: bool
    extraction: bool
    jobs: bool
    watches: bool


def sizes(store: Store) -> Sizes:
    own, counters = store.keys, store.state.read().counters
    pipe = store.redis.pipeline(transaction=False)
    pipe.hlen(own.ledger).hlen(own.memories).zcard(own.with_status("active"))
    pipe.zcard(own.waiting_jobs).zcard(own.running_jobs).hlen(own.dead_letters)
    ledger, memories, conclusions, waiting, running, dead_letters = pipe.execute()
    return Sizes(
        events=ledger - counters.tombstones,
        memories=memories - conclusions,
        conclusions=conclusions,
        indexable=memories - counters.outcomes,
        jobs=waiting + running,
        dead_letters=dead_letters,
    )


def watch_pending(store: Store, change: Change) -> Pending:
    """What waits now. `change` commits only if that, and the evidence, stay as they are."""
    own = store.keys
    change.watch("HGET", own.state, "revision")
    return Pending(
        withdrawals=bool(change.watch("EXISTS", own.doubts, own.purges, own.scrubs)),
        events=bool(change.watch("XLEN", own.events)),
        indexing=bool(change.watch("XLEN", own.unindexed)),
        extraction=bool(change.watch("EXISTS", own.unextracted)),
        jobs=bool(change.watch("EXISTS", own.waiting_jobs, own.running_jobs)),
        watches=bool(change.watch("EXISTS", own.watches)),
    )


def mark_idle(store: Store, change: Change) -> None:
    """Take the namespace off the sweep's list."""
    change.do("SREM", keys.BUSY, store.namespace)


def mark_busy_if_needed(store: Store) -> None:
    """Time alone can outdate an answer, and another producer may not have said that it is busy."""
    if store.redis.exists(store.keys.watches) or store.redis.xlen(store.keys.events):
        write(store.redis, ("SADD", keys.BUSY, store.namespace))
