"""Conclusions that users add themselves. Their sources are checked, but not their words."""

from thence.pipeline import keeping
from thence.pipeline.checks.confidence import ceiling
from thence.pipeline.checks.grounding import Grounds
from thence.pipeline.evidence import Evidence, Source
from thence.pipeline.operations import apply_backlog
from thence.pipeline.proposals import Claim, Proposal
from thence.pipeline.store import Store
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.waiting import Deadline
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.base import micros_from_now, now
from thence.schemas.errors import InvalidInputError
from thence.schemas.memories import DerivedMemory, Hit, Memory
from thence.schemas.queries import ReasoningQuery

_CATCH_UP_SECONDS = 60


def add(store: Store, given: DerivedMemory, verify_after: float) -> DerivedMemory:
    """Store a conclusion, merging it with an active one of the same id."""
    apply_backlog(store, Deadline(_CATCH_UP_SECONDS))  # its sources may be only just published
    for change, _, counters in settled_changes(store):
        old = store.conclusions.get([given.id]).get(given.id)
        if old is None and store.memories.as_stored([given.id]):
            raise InvalidInputError(f"id: {given.id!r} already belongs to a memory")
        merging = old is not None and old.derived.status == "active"
        earlier = old.derived.source_memory_ids if old and merging else []
        ids = list(dict.fromkeys([*earlier, *given.source_memory_ids]))
        sources = _standing(store, ids)
        if missing := [source_id for source_id in ids if source_id not in sources]:
            raise InvalidInputError(
                f"source_memory_ids: {missing[0]!r} is not a memory that stands"
            )
        derived = _resting_on(given, sources)
        if reason := keeping.objection(store, derived) or _unsupported(sources):
            raise InvalidInputError(f"The conclusion was not stored: {reason}.")
        new = StoredConclusion(derived=derived, origin="user", revision=counters.revision)
        keeping.keep(store, change, new, old, micros_from_now(verify_after))
        if change.commit():
            break
    return derived


def recheck(store: Store, change: Change, turn: int, old: StoredConclusion, due: int) -> None:
    """With no question to ask again, a conclusion stands if what is left of its sources says it."""
    sources = _standing(store, old.derived.source_memory_ids)
    intact = old.derived.status == "active" and len(sources) == len(old.derived.source_memory_ids)
    if old.origin == "user" and (intact or _grounded(old.derived, sources)):
        derived = _resting_on(old.derived, sources)
        if not intact:  # the user's word was for all of its sources, not for what is left
            limit = ceiling([Source.of(memory) for memory in sources.values()])
            derived = derived.model_copy(
                update={"confidence_score": min(derived.confidence_score, limit)}
            )
        new = old.model_copy(update={"derived": derived, "inherited": []})
        keeping.keep(store, change, new, old, due)
    elif intact:
        keeping.keep(store, change, old.with_derived(last_verified_at=now()), old, due)
    else:
        keeping.retire(store, change, turn, old, "retracted", keeping.outdated(old))


def _standing(store: Store, ids: list[str]) -> dict[str, Memory]:
    return {key: memory for key, memory in store.memories.get(ids).items() if not memory.lapse()}


def _resting_on(derived: DerivedMemory, sources: dict[str, Memory]) -> DerivedMemory:
    """It can be no surer than its best witness, nor than any conclusion that it rests on."""
    premises = [m.confidence for m in sources.values() if m.kind == "conclusion"]
    witnesses = [m.confidence for m in sources.values() if m.independent]
    limit = min(premises) if premises else max(witnesses, default=0)
    return derived.model_copy(
        update={
            "source_memory_ids": list(sources),
            "confidence_score": min(derived.confidence_score, limit),
            "status": "active",
            "status_reason": None,
            "last_verified_at": now(),
        }
    )


def _unsupported(sources: dict[str, Memory]) -> str | None:
    if any(memory.independent or memory.kind == "conclusion" for memory in sources.values()):
        return None
    return "it rests only on what an agent said, which may itself repeat a conclusion"


def _grounded(derived: DerivedMemory, sources: dict[str, Memory]) -> bool:
    if derived.content == keeping.REMOVED or _unsupported(sources):
        return False
    evidence = Evidence(
        query=ReasoningQuery(goal="verify"),
        hits=[Hit(**dict(memory), score=1) for memory in sources.values()],
        sources={key: Source.of(memory) for key, memory in sources.items()},
    )
    proposal = Proposal(
        content=derived.content,
        claim=Claim(subject="", predicate=""),
        inference_type=derived.inference_type,
        source_ids=list(sources),
    )
    return Grounds(evidence, from_model=True).check(proposal) is None
