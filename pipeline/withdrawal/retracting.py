"""Withdraws the conclusions that rest on a source that has gone. No model is involved."""

from collections.abc import Sequence

from thence.pipeline.store import Store, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion, is_basis
from thence.pipeline.store.memories import Ending
from thence.pipeline.withdrawal import copies, replacing
from thence.schemas.base import micros_from_now
from thence.schemas.memories import DerivedStatus

_EXPIRED_AT_ONCE = 200
_FATES = {
    "forgotten": "was forgotten",
    "replaced": "was replaced",
    "expired": "expired",
    "withdrawn": "was withdrawn",
}


def withdraw(store: Store, change: Change, turn: int, cause: str, sources: Sequence[str]) -> None:
    """One step of the walk: each conclusion withdrawn raises a doubt about its own dependents."""
    gone: dict[str, list[str]] = {}
    for source, dependents in store.conclusions.resting_on(sources).items():
        for conclusion_id in dependents:
            gone.setdefault(conclusion_id, []).append(source)
    removed = []
    for conclusion in store.conclusions.get(gone).values():
        cited = [source for source in gone[conclusion.id] if not is_basis(source)]
        # Even what it only counted may be in its words, as a bound or a kind of error.
        forgotten = cause == "forgotten"
        derived = conclusion.derived
        what = f"its source {min(cited)}" if cited else "an event that it counted"
        status, reason = derived.status, derived.status_reason or ""
        if status in ("active", "stale"):
            status = _next_status(store, conclusion, cited, cause)
            reason = f"{what} {_FATES[cause]}"
        if status != derived.status or (forgotten and derived.content != keeping.REMOVED):
            keeping.retire(store, change, turn, conclusion, status, reason, forgotten=forgotten)
            removed += [conclusion.as_memory()] * (forgotten and bool(cited))
        if cause == "forgotten":
            store.state.count(change, "conclusions", derived.status == "active")
            store.state.doubt(change, "traces")
    copies.schedule(store, change, removed)


def _next_status(
    store: Store, conclusion: StoredConclusion, gone: Sequence[str], cause: str
) -> DerivedStatus:
    others = store.memories.get(set(conclusion.derived.source_memory_ids) - set(gone)).values()
    if any((m.independent or m.kind == "conclusion") and not m.lapse() for m in others):
        return "stale"
    return "expired" if cause == "expired" else "retracted"


def weaken(store: Store, change: Change, premise_ids: Sequence[str]) -> None:
    """Pass a fall in confidence on to the conclusions that rest on these."""
    dependents = {i for ids in store.conclusions.resting_on(premise_ids).values() for i in ids}
    for old in store.conclusions.get(dependents).values():
        limit = keeping.weakest_premise(store, old.derived.source_memory_ids)
        if old.derived.status == "active" and old.derived.confidence_score > limit:
            new = old.with_derived(confidence_score=limit)
            keeping.keep(store, change, new, old, micros_from_now())
            store.state.revise(change)


def expire(store: Store, change: Change, turn: int) -> bool:
    """Act on the memories and conclusions whose time has come. False if there are none."""
    expired, timed = store.memories.take_due(change, _EXPIRED_AT_ONCE)
    if timed:
        replacing.take_effect(store, change, turn, [i for i in timed if i not in expired])
    conclusions, endings = store.conclusions.get(expired), store.memories.endings(expired)
    for memory in store.memories.as_stored(expired).values():
        if old := conclusions.get(memory.id):
            keeping.retire(store, change, turn, old, "expired", keeping.OUTLIVED)
        else:
            ending = endings.get(memory.id, Ending()).model_copy(update={"expired": True})
            store.memories.put_ending(change, memory, ending)
            store.state.doubt(change, "expired", memory.id)
        store.state.note_withdrawal(change, turn)
    return bool(expired or timed)


def falling_with(
    store: Store, sources: Sequence[str], removed: Sequence[StoredConclusion]
) -> list[StoredConclusion]:
    """The active conclusions that would go if these sources and conclusions did."""
    found = {each.id: each for each in removed}
    sources = [*sources, *found]
    while sources:
        resting = {i for ids in store.conclusions.resting_on(sources).values() for i in ids}
        sources = list(resting - found.keys())
        found |= store.conclusions.get(sources)
    return [each for each in found.values() if each.derived.status == "active"]
