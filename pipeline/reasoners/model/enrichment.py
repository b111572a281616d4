"""Has the model read new text for entities, relations and what it outdates, in the background."""

from collections.abc import Mapping

from thence.pipeline.ingest.recording import as_facts
from thence.pipeline.reasoners.inference import ModelUnavailableError
from thence.pipeline.reasoners.model.extraction import EXTRACTION_BATCH, Extracted, extract
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, records
from thence.pipeline.store.budget import model_available
from thence.pipeline.store.change import attempts
from thence.pipeline.store.memories import fact_key
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

MOST_OUTDATING = 3
"""The latest marks that one memory keeps."""


def enrich_next(store: Store, settings: Settings) -> int:
    """Read one batch. Returns its size: 0 if nothing waits, or if the model must wait."""
    ids = store.memories.unextracted(1 if settings.prompts_briefly else EXTRACTION_BATCH)
    if not ids or not settings.extraction_model or not model_available(store, settings):
        return 0
    memories = list(store.memories.as_stored(ids).values())
    try:
        found = extract(memories, store, settings) if memories else {}
    except ModelUnavailableError:
        return 0
    for _ in attempts():
        change = store.change()
        store.state.take_turn(change)
        # Read again: a memory that was forgotten during the call must stay so.
        outdated = [id_ for each in found.values() for id_ in each.outdates]
        stored = store.memories.as_stored([*found, *outdated])
        found = {id_: each for id_, each in found.items() if id_ in stored}
        pairs = [(old, _enriched(old, found)) for old in stored.values()]
        records.revise(store, change, [(old, new) for old, new in pairs if new != old])
        for memory_id in ids:
            store.memories.skip_extraction(change, memory_id)
        if change.commit():
            break
    return len(ids)


def _enriched(memory: Memory, found: Mapping[str, Extracted]) -> Memory:
    """What the model adds is a guess, so it overrides and hides nothing that a sender said."""
    entities, relations, _ = found.get(memory.id, Extracted([], [], []))
    later = [id_ for id_, each in found.items() if memory.id in each.outdates]
    known = {fact_key(fact) for fact in memory.relations}
    fresh = {fact_key(r): r.model_copy(update={"exclusive": False}) for r in relations}
    added = [relation for key, relation in fresh.items() if key not in known]
    mentions = {name_key(e.name): e for e in [*memory.mentions, *entities]}
    return memory.model_copy(
        update={
            "mentions": list(mentions.values()),
            "relations": memory.relations + as_facts(added, "model"),
            "outdated_by": list(dict.fromkeys([*memory.outdated_by, *later]))[-MOST_OUTDATING:],
        }
    )
