"""What a query's constraints let in. Memories, edges, runs and calls all meet these rules."""

from collections.abc import Mapping
from typing import Any

from thence.pipeline.values.normal import name_key, predicate_key
from thence.schemas.base import from_micros, to_micros
from thence.schemas.memories import Fact, Memory
from thence.schemas.queries import ReasoningConstraints


class Constraints:
    """Each `refuses_` method names the rule that keeps something out, or returns None."""

    def __init__(self, constraints: ReasoningConstraints) -> None:
        self.given = constraints
        since = constraints.since()
        self._since = None if since is None else to_micros(since)
        self._until = None if constraints.as_of is None else to_micros(constraints.as_of)
        self.since = None if self._since is None else from_micros(self._since)
        self._actors = {name_key(actor) for actor in constraints.actors or ()}
        self._runs = set(constraints.run_ids or ())
        self._predicates = {predicate_key(name) for name in constraints.relationships or ()}
        self._types = {name.casefold() for name in constraints.entity_types or ()}

    @property
    def narrows_events(self) -> bool:
        """Whether running totals would count events that are not allowed."""
        timed = self._since is not None or self._until is not None
        return bool(timed or self._actors or self._runs or self.given.metadata)

    @property
    def needs_entity(self) -> bool:
        """Whether only an entity will do as the answer."""
        return self.needs_record or bool(self.given.entity_types)

    @property
    def needs_record(self) -> bool:
        """Whether a candidate must have delivered on related work."""
        return self.given.require_tool_success or bool(self.given.min_tool_success_rate)

    def refuses_memory(self, memory: Memory) -> str | None:
        if not memory.visible_to(self.given.user_id):
            return "user_id"
        if lapse := memory.lapse(self.given.as_of):
            return "as_of" if lapse == "later" else lapse
        if not self.allows_memory_type(memory.memory_type):
            return "memory_types"
        if memory.confidence < self.given.min_confidence:
            return "min_confidence"
        return self.refuses_event(
            to_micros(memory.time), memory.actor, memory.run_id
        ) or self.refuses_metadata(memory.metadata)

    def refuses_event(self, time: int, actor: str | None, run_id: str | None) -> str | None:
        if self._until is not None and time > self._until:
            return "as_of"
        if self._since is not None and time < self._since:
            return "time_range_days"
        if not self.allows_actor(actor):
            return "actors"
        return "run_ids" if self._runs and run_id not in self._runs else None

    def refuses_metadata(self, metadata: Mapping[str, Any]) -> str | None:
        wanted = (self.given.metadata or {}).items()
        held = all(key in metadata and _same(metadata[key], value) for key, value in wanted)
        return None if held else "metadata"

    def refuses_record(self, successes: float, trials: int) -> str | None:
        if self.given.require_tool_success and not successes:
            return "require_tool_success"
        least = self.given.min_tool_success_rate
        if least and (not trials or successes / trials < least):
            return "min_tool_success_rate"
        return None

    def allows_actor(self, actor: str | None) -> bool:
        return not self._actors or (actor is not None and name_key(actor) in self._actors)

    def allows_memory_type(self, memory_type: str) -> bool:
        return not self.given.memory_types or memory_type in self.given.memory_types

    def allows_predicate(self, predicate: str) -> bool:
        return not self._predicates or predicate_key(predicate) in self._predicates

    def allows_fact(self, fact: Fact) -> bool:
        return fact.holds(self.given.as_of) and self.allows_predicate(fact.predicate)

    def allows_entity_type(self, entity_type: str) -> bool:
        return not self._types or entity_type.casefold() in self._types

    def allows_quoting(self, memory: Memory, sentence: str) -> bool:
        """False where a sentence would bring back an edge that is replaced or may not be walked."""
        text = sentence.casefold()
        said = [fact for fact in memory.relations if name_key(fact.object) in text]
        if not all(fact.holds(self.given.as_of) for fact in said):
            return False
        return not said or any(self.allows_predicate(fact.predicate) for fact in said)


def _same(held: Any, wanted: Any) -> bool:
    return bool(held == wanted) and isinstance(held, bool) == isinstance(wanted, bool)
