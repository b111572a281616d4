"""Conclusions that users add themselves. Their sources are checked, but not their words."""

from thence.pipeline.reflection.rechecking import resting_on, standing, unsupported
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.owners import own_id
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal import barring
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.base import micros_from_now
from thence.schemas.errors import InvalidInputError
from thence.schemas.memories import DerivedMemory

_CATCH_UP_SECONDS = 60


def add(store: Store, given: DerivedMemory, verify_after: float) -> DerivedMemory:
    """Store a conclusion, merging it with an active one of the same id."""
    if not given.source_memory_ids:
        raise InvalidInputError("source_memory_ids: a conclusion needs at least one source")
    apply_backlog(store, Deadline(_CATCH_UP_SECONDS))  # its sources may be only just published
    if store.user_id is not None:
        meant = [store.memories.id_meant(source_id) for source_id in given.source_memory_ids]
        own = {"id": own_id(given.id, store.user_id), "source_memory_ids": meant}
        given = given.model_copy(update=own)
    for change, _, counters in settled_changes(store):
        old = store.conclusions.get([given.id]).get(given.id)
        if old is None and not store.memories.missing([given.id]):
            raise InvalidInputError(f"id: {given.id!r} already belongs to a memory")
        merging = old is not None and old.derived.status == "active"
        earlier = old.derived.source_memory_ids if old and merging else []
        ids = list(dict.fromkeys([*earlier, *given.source_memory_ids]))
        sources = standing(store, ids)
        if missing := [source_id for source_id in ids if source_id not in sources]:
            raise InvalidInputError(
                f"source_memory_ids: {missing[0]!r} is not a memory that stands"
            )
        derived = resting_on(given, sources)
        if reason := barring.objection(store, derived) or unsupported(sources):
            raise InvalidInputError(f"The conclusion was not stored: {reason}.")
        user_id = old.user_id if old else store.user_id
        new = StoredConclusion(
            derived=derived, origin="user", user_id=user_id, revision=counters.revision
        )
        keeping.keep(store, change, new, old, micros_from_now(verify_after))
        if change.commit(new_data=True):
            break
    return derived
