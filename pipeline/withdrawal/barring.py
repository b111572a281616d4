"""Keeps out a conclusion that was forgotten, or that would be its own evidence."""

from collections.abc import Sequence

from thence.pipeline.language.words import terms
from thence.pipeline.store import Store
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import digest, micros_from_now
from thence.schemas.memories import DerivedMemory, wording_id

_WORDS = "words:"
_BARRED_WORDS = 60


def objection(store: Store, derived: DerivedMemory) -> str | None:
    """Why a conclusion whose sources all stand still may not be stored, if there is a reason."""
    if _rests_on_itself(store, derived):
        return "it would be its own evidence"
    since = _barred_since(store, derived)
    if since and not _has_news(store, derived.source_memory_ids, since):
        return "it was forgotten, and no independent evidence has arrived since"
    return None


def bar(store: Store, change: Change, conclusion: StoredConclusion) -> None:
    """Keep a forgotten conclusion from coming back, under this id or through another question."""
    derived = conclusion.derived
    words = sorted(_words(derived.content))[:_BARRED_WORDS]
    marks = [derived.id, wording_id(derived.content)]
    for mark in [*marks, _WORDS + ".".join(words)] if len(words) > 1 else marks:
        store.conclusions.bar(change, mark, micros_from_now(), conclusion.user_id)


def _words(content: str) -> set[str]:
    """Hashes of its content words, without the figures."""
    return {digest(term, size=3) for term in terms(content) if not term[0].isdigit()}


def _barred_since(store: Store, derived: DerivedMemory) -> int:
    """When this, or something that it says all of, was last forgotten. 0 if never."""
    barred = store.conclusions.barred()
    if not barred:
        return 0
    ids, words = (derived.id, wording_id(derived.content)), _words(derived.content)
    times = [
        time
        for mark, time in barred.items()
        if mark in ids
        or (mark.startswith(_WORDS) and words.issuperset(mark.removeprefix(_WORDS).split(".")))
    ]
    return max(times, default=0)


def _rests_on_itself(store: Store, derived: DerivedMemory) -> bool:
    seen: set[str] = set()
    frontier = set(derived.source_memory_ids)
    while frontier and derived.id not in frontier:
        seen |= frontier
        premises = store.conclusions.get(frontier).values()
        frontier = {i for each in premises for i in each.derived.source_memory_ids} - seen
    return bool(frontier)


def _has_news(store: Store, source_ids: Sequence[str], since: int) -> bool:
    memories = store.memories.as_stored(source_ids).values()
    events = [memory.event_id for memory in memories if memory.independent and memory.event_id]
    return any(entry.arrival > since for entry in store.ledger.get(events).values())
