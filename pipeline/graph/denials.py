"""Ends a fact that was read from text, where a later text among those retrieved denies it."""

from collections.abc import Sequence
from datetime import datetime

from thence.pipeline.admission import Admission
from thence.pipeline.evidence import Found
from thence.pipeline.store.memories import fact_key
from thence.pipeline.text.facts import find_denials


def with_denials(found: Sequence[Found], admission: Admission) -> list[Found]:
    """`found`, with each such fact marked as replaced. A relation that was stated is left alone."""
    if not any(fact.origin == "text" for item in found for fact in item.memory.relations):
        return list(found)
    denied: dict[str, list[datetime]] = {}
    for memory in (item.memory for item in found if item.memory.kind in ("note", "message")):
        if memory.independent and not admission.refuses_memory(memory):
            for relation in find_denials(memory.content, memory.speaker):
                denied.setdefault(fact_key(relation), []).append(memory.time)
    return [_ended(item, denied) for item in found] if denied else list(found)


def _ended(item: Found, denied: dict[str, list[datetime]]) -> Found:
    memory, facts = item.memory, []
    for fact in memory.relations:
        later = [time for time in denied.get(fact_key(fact), ()) if time > memory.time]
        ends = later and fact.origin == "text" and fact.replaced_at is None
        facts.append(fact.model_copy(update={"replaced_at": min(later)}) if ends else fact)
    return Found(memory=memory.model_copy(update={"relations": facts}), signals=item.signals)
