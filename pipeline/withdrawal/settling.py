"""Works out the consequences of what was forgotten, replaced or has expired."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from thence.pipeline.store import Store
from thence.pipeline.store.change import Change, attempts
from thence.pipeline.store.state import Counters
from thence.pipeline.withdrawal import handovers, overtaking, purging, replacing, retracting, traces
from thence.pipeline.withdrawal.selecting import Purge
from thence.schemas.base import to_micros
from thence.schemas.errors import TimedOutError

BATCH = 200
SETTLE_SECONDS = 300
"""Enough to purge an entity from a few million events."""
STAGE_SECONDS = 0.5
"""A stage helps for this long, then steps aside so that other namespaces' jobs can run."""


def settle(store: Store, timeout: float = SETTLE_SECONDS) -> Counters:
    """Finish every pending withdrawal. With none pending, this is one round trip.

    Anyone may call it at any time. If two do the same step, one commits and the other moves on.
    """
    store, deadline = store.for_user(None), time.monotonic() + timeout
    while (snapshot := store.state.read()).unsettled:
        if time.monotonic() > deadline:
            raise TimedOutError(
                f"A withdrawal is still under way after {round(timeout, 1):g} s. It goes on in the "
                "background, and nothing that it removes is served meanwhile."
            )
        change = store.change()
        turn = store.state.take_turn(change)
        if any(step(store, change, turn) for step in (_resolve, purging.step, retracting.expire)):
            change.commit()
    return snapshot.counters


def readable(store: Store) -> Store:
    """A store to read at once, for a reader who must not wait for a long `forget` to end.

    It hides what the purges under way have yet to remove. Its stored answers must not be used.
    """
    whole, purges = store.for_user(None), list[Purge]()
    while whole.state.read().unsettled:
        purges = purging.pending(whole)
        change = whole.change()
        turn = whole.state.take_turn(change)
        if not (_resolve(whole, change, turn, True) or retracting.expire(whole, change, turn)):
            break
        change.commit()
    if not purges:
        return store
    view = Store(store.redis, store.namespace, store.user_id)
    view.memories.hidden = lambda memory: any(purge.hides(memory) for purge in purges)
    return view


def settled_changes(
    store: Store, timeout: float = SETTLE_SECONDS
) -> Iterator[tuple[Change, int, Counters]]:
    """Changes to try in turn, each of which commits only if nothing is withdrawn before it does."""
    for _ in attempts():
        counters, change = settle(store, timeout), store.change()
        turn = store.state.take_turn(change)
        store.state.require_settled(change)
        if turn == counters.turn + 1:
            yield change, turn, counters


def _resolve(store: Store, change: Change, turn: int, hurried: bool = False) -> bool:
    kind, subjects = store.state.take_doubts(change, BATCH)
    if kind == "traces" and hurried:
        return False
    if kind == "run":
        handovers.review_runs(store, change, turn, subjects)
    elif kind == "event":
        replacing.review_events(store, change, turn, subjects)
    elif kind == "relation":
        replacing.review_relations(store, change, turn, subjects)
    elif kind == "alias":
        replacing.review_aliases(store, change, subjects)
    elif kind == "news":
        overtaking.review_news(store, change, turn, subjects)
    elif kind == "weakened":
        retracting.weaken(store, change, subjects)
    elif kind == "traces":
        traces.drop_citing_the_gone(store, change)
    elif subjects:
        retracting.withdraw(store, change, turn, kind, subjects)
    return bool(subjects)


def still_stand(
    store: Store, ids: Sequence[str], seen_turn: int, counters: Counters, as_of: datetime | None
) -> bool:
    """Whether memories that were read in `seen_turn` hold as they did then. Settle first."""
    if counters.withdrawn <= seen_turn:
        return True
    memories = store.memories.get(ids)
    if len(memories) < len(set(ids)):
        return False
    if any(memory.lapse(as_of) in ("replaced", "expired") for memory in memories.values()):
        return False
    changed = [each for each in store.memories.endings(ids).values() if each.turn > seen_turn]
    replaced_at = (time for ending in changed for time, _ in ending.facts.values())
    return not any(as_of is None or time <= to_micros(as_of) for time in replaced_at)
