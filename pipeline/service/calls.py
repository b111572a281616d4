"""Gives the memory of a tool call its arguments, which only its run's timeline holds."""

from collections.abc import Iterable

from thence.pipeline.store import Store
from thence.schemas.memories import Memory


def with_arguments(store: Store, memories: Iterable[Memory]) -> list[Memory]:
    """Copies, in order. A call whose step is no longer kept stays without."""
    copies = [memory.model_copy(deep=True) for memory in memories]
    events = {each.event_id for each in copies if each.kind == "call" and each.event_id}
    entries = store.ledger.get(list(events))
    arguments = {
        memory_id: call.get("arguments")
        for event_id, step in store.timelines.steps(entries.values(), with_inputs=False).items()
        for memory_id, call in zip(entries[event_id].memory_ids, step["tool_calls"], strict=True)
    }
    return [each.model_copy(update={"arguments": arguments.get(each.id)}) for each in copies]
