"""FILTER: drops what the constraints rule out, or no longer holds."""

from collections import Counter
from typing import Any

from thence.pipeline.constraints import Constraints
from thence.pipeline.kinds.order import AnyFindings
from thence.pipeline.reasoners.evidence.reasoner import EvidenceReasoner
from thence.pipeline.stages.traverse import Traversed
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.evidence import Found, held_ids
from thence.pipeline.values.question import Question
from thence.pipeline.withdrawal.echoes import echoes_of_the_withdrawn
from thence.schemas.base import Model
from thence.schemas.queries import ReasoningConstraints

_EXAMPLE_WEIGHT = 0.5


class Filtered(Model):
    question: Question
    found: list[Found]
    findings: AnyFindings
    removed: dict[str, int]
    """How many memories, runs and candidates each rule kept out."""

    @property
    def details(self) -> dict[str, Any]:
        return {"removed": self.removed}

    def size(self) -> int:
        return len(self.found) + self.findings.size()

    def cites(self) -> list[str]:
        return [*self.findings.sources, *held_ids(item.memory for item in self.found)]


def apply_filters(traversed: Traversed, store: Store) -> Filtered:
    question, findings = traversed.question, traversed.findings
    allowed, removed = Constraints(question.query.constraints), Counter(traversed.uncounted)
    found = {f.memory.id: f for f in _memories(question, traversed.found, store, allowed, removed)}
    paths = [path for path in findings.paths if found.keys() >= set(path.memory_ids)]
    findings = findings.model_copy(update={"paths": paths}).filtered(question, allowed, removed)

    on_a_path = {id_ for path in findings.paths for id_ in path.memory_ids}
    for id_ in {id_ for path in paths for id_ in path.memory_ids} - on_a_path:
        signals = {name: value for name, value in found[id_].signals.items() if name != "path"}
        found[id_] = found[id_].with_signals(signals)
    for memory in traversed.examples:
        if memory.id in findings.examples() and not allowed.refuses_memory(memory):
            item = found.get(memory.id) or Found(memory=memory)
            found[memory.id] = item.with_signals(item.signals | {"path": _EXAMPLE_WEIGHT})
    return Filtered(
        question=question, found=list(found.values()), findings=findings, removed=removed
    )


def _memories(
    question: Question,
    found: list[Found],
    store: Store,
    allowed: Constraints,
    removed: Counter[str],
) -> list[Found]:
    ids = {item.memory.id for item in found}
    # A job may have waited since RETRIEVE read these. A search has not.
    gone = set() if question.searching else store.memories.missing(list(ids))
    derived = [item.memory.id for item in found if item.memory.kind == "conclusion"]
    conclusions = store.conclusions.get(derived)
    echoes = set() if question.searching else echoes_of_the_withdrawn(found, store)
    kept = []
    for item in found:
        memory = item.memory
        rule = "forgotten" if memory.id in gone else allowed.refuses_memory(memory)
        if not rule and memory.id in echoes:
            rule = "echo"
        if not rule and memory.kind == "conclusion":
            rule = _refuses_conclusion(conclusions.get(memory.id), question, ids)
        if not rule and question.searching and allowed.given.require_tool_success:
            rule = "require_tool_success" if memory.call_status == "error" else None
        if rule:
            removed[rule] += 1
        else:
            kept.append(item)
    return kept


def _refuses_conclusion(
    stored: StoredConclusion | None, question: Question, in_hand: set[str]
) -> str | None:
    constraints = question.query.constraints
    if stored is None or stored.derived.status != "active":
        return "retracted"
    if constraints.as_of or constraints.time_range_days:  # it may rest on events of any time
        return "as_of" if constraints.as_of else "time_range_days"
    if stored.query is None:  # an example says how to do a task, and is evidence of nothing
        return "example" if stored.example and not question.searching else None
    if question.searching:
        return "as_of" if stored.query.constraints.as_of else None
    if stored.query.key() == question.query.key():
        return "own_conclusion"
    if _apart_from_types(stored.query.constraints) != _apart_from_types(constraints):
        return "other_constraints"
    restates = not in_hand.isdisjoint(stored.derived.source_memory_ids)
    return "restated" if stored.reasoner == EvidenceReasoner.name and restates else None


def _apart_from_types(constraints: ReasoningConstraints) -> ReasoningConstraints:
    """A conclusion is of type `derived`, whatever the types of its sources."""
    return constraints.model_copy(update={"memory_types": None})
