"""Writes conclusions, and everything that must change with them. Callers hold the turn."""

from collections.abc import Sequence
from datetime import datetime

from thence.pipeline.store import Store, keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.state import Doubt
from thence.pipeline.values.proposals import Conclusion
from thence.schemas.base import micros_from_now, now
from thence.schemas.memories import DerivedMemory, DerivedStatus, derived_id

REMOVED = "[removed: its evidence was forgotten]"
OUTLIVED = "its time to live ran out"
NEVER = 2**62
"""When a lesson is due: it is verified by being drawn again."""


def keep(
    store: Store, change: Change, new: StoredConclusion, old: StoredConclusion | None, due: int
) -> None:
    """Store an active conclusion, to be verified at `due`."""
    _write(store, change, new, old)
    change.do("ZADD", store.keys.unverified, due, new.id)
    change.do("ZADD", store.keys.strengths, str(new.derived.confidence_score), new.id)
    if old is not None and old.derived.status == "active":
        store.memories.remove(change, old.as_memory())
    if not new.muted:  # so that no search or question finds it
        store.memories.put(change, new.as_memory())
    served = old and old.derived.status == "active" and (old.as_memory(), old.muted)
    if served != (new.as_memory(), new.muted):
        store.unindexed.add(change, [new.id])
    if old is not None and new.derived.confidence_score < old.derived.confidence_score:
        _doubt_dependents(store, change, "weakened", new.id)


def mute(store: Store, change: Change, turn: int, old: StoredConclusion, muted: bool) -> None:
    """Stop serving an active lesson, or serve it again. It stays active."""
    keep(store, change, old.model_copy(update={"muted": muted}), old, NEVER)
    store.state.note_withdrawal(change, turn)
    if muted:
        _doubt_dependents(store, change, "withdrawn", old.id)


def retire(
    store: Store,
    change: Change,
    turn: int,
    old: StoredConclusion,
    status: DerivedStatus,
    reason: str,
    *,
    forgotten: bool = False,
) -> None:
    """Stop serving a conclusion. If its evidence was `forgotten`, its words go too."""
    new = old.with_derived(status=status, status_reason=reason)
    premises = store.conclusions.get(old.derived.source_memory_ids).values()
    inherited = {i for p in premises for i in (*p.derived.source_memory_ids, *p.inherited)}
    bare = {"inherited": sorted(inherited.union(old.inherited)), "rule": None, "example": None}
    new = new.model_copy(update=bare)
    if forgotten:
        new = new.with_derived(content=REMOVED, source_entities=[])
    _write(store, change, new, old)
    if status == "stale":
        change.do("ZADD", store.keys.unverified, 0, old.id)
    else:
        change.do("DEL", store.keys.trials(old.id))
        change.do("ZREM", store.keys.unverified, old.id)
    _unserve(store, change, turn, old, "forgotten" if forgotten else "withdrawn")


def outdated(old: StoredConclusion) -> str:
    """The reason for retracting a conclusion that could not be reached again."""
    earlier = f"{old.derived.status_reason}, and " if old.derived.status == "stale" else ""
    return f"{earlier}it no longer follows from the evidence"


def delete(store: Store, change: Change, turn: int, old: StoredConclusion, cause: Doubt) -> None:
    change.do("HDEL", store.keys.conclusions, old.id)
    change.do("ZREM", store.keys.with_status(old.derived.status), old.id)
    change.do("ZREM", store.keys.unverified, old.id)
    change.do("SREM", store.keys.lessons, old.id)
    if old.origin == "lesson":
        store.lessons.note_change(change)
        change.do("DEL", store.keys.trials(old.id))
    change.add(("ZREM", store.keys.supports), *old.links())
    _unserve(store, change, turn, old, cause)


def _unserve(store: Store, change: Change, turn: int, old: StoredConclusion, cause: Doubt) -> None:
    if old.derived.status == "active":
        store.memories.remove(change, old.as_memory())
        change.do("ZREM", store.keys.strengths, old.id)
        store.unindexed.add(change, [old.id])
        store.state.note_withdrawal(change, turn)
    _doubt_dependents(store, change, cause, old.id)


def _doubt_dependents(store: Store, change: Change, kind: Doubt, conclusion_id: str) -> None:
    if store.conclusions.resting_on([conclusion_id]):
        store.state.doubt(change, kind, conclusion_id)


def _write(
    store: Store, change: Change, new: StoredConclusion, old: StoredConclusion | None
) -> None:
    change.do("HSET", store.keys.conclusions, new.id, new.model_dump_json())
    if old is not None and old.derived.status != new.derived.status:
        change.do("ZREM", store.keys.with_status(old.derived.status), new.id)
    change.do("ZADD", store.keys.with_status(new.derived.status), "NX", micros_from_now(), new.id)
    before, after = old.links() if old else set(), new.links()
    change.add(("ZREM", store.keys.supports), *(before - after))
    change.add(("ZADD", store.keys.supports), *(p for link in after - before for p in ("0", link)))
    change.do("SADD" if new.origin == "lesson" else "SREM", store.keys.lessons, new.id)
    if new.origin == "lesson":
        store.lessons.note_change(change)
    store.note_namespace(change)


def put_as_is(store: Store, change: Change, conclusion: StoredConclusion) -> None:
    """Store a conclusion that the namespace does not have, whatever its status."""
    if conclusion.derived.status == "active":
        keep(store, change, conclusion, None, micros_from_now())
        return
    _write(store, change, conclusion, None)
    if conclusion.derived.status == "stale":
        change.do("ZADD", store.keys.unverified, 0, conclusion.id)


def id_of(store: Store, conclusion: Conclusion) -> str:
    """Two users who reach the same conclusion each have their own."""
    user = [] if store.user_id is None else [store.user_id]
    return derived_id(keys.join(conclusion.claim_key, *user))


def with_earlier(
    store: Store, conclusions: Sequence[Conclusion]
) -> list[tuple[Conclusion, StoredConclusion | None]]:
    """Each distinct conclusion, with the stored one that makes the same claim."""
    by_id = {id_of(store, conclusion): conclusion for conclusion in conclusions}
    stored = store.conclusions.get(by_id)
    return [(conclusion, stored.get(key)) for key, conclusion in by_id.items()]


def as_derived(
    store: Store, conclusion: Conclusion, old: StoredConclusion | None, expires_at: datetime | None
) -> DerivedMemory:
    """A duplicate replaces the earlier figures and confidence; nothing accumulates."""
    return DerivedMemory(
        id=id_of(store, conclusion),
        content=conclusion.content,
        inference_type=conclusion.inference_type,
        source_memory_ids=conclusion.source_ids,
        source_entities=conclusion.entities,
        confidence_score=min(conclusion.confidence, weakest_premise(store, conclusion.source_ids)),
        consistency_checks=conclusion.samples,
        created_at=old.derived.created_at if old else now(),
        last_verified_at=now(),
        expires_at=expires_at,
    )


def weakest_premise(store: Store, source_ids: Sequence[str]) -> float:
    """A conclusion is never more certain than one that it rests on."""
    premises = store.conclusions.get(source_ids).values()
    return min((premise.derived.confidence_score for premise in premises), default=1.0)
