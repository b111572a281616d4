"""TRAVERSE: from what was retrieved, along links and edges, to what this kind of question needs.

It is the last stage that gathers anything.
"""

from collections.abc import Sequence
from typing import Any

from thence.pipeline.constraints import Constraints
from thence.pipeline.graph.walker import Walker
from thence.pipeline.index.resources import Resources
from thence.pipeline.kinds import figures, lookup
from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.kinds.fit import Fit
from thence.pipeline.kinds.order import FROM_RECORDS, FROM_TEXT, AnyFindings, Gather
from thence.pipeline.kinds.quotations import Summary
from thence.pipeline.ranking import bears_on_goal, follow_links, nearest
from thence.pipeline.ranking.attribution import with_attribution
from thence.pipeline.ranking.currency import is_outdated, with_updates
from thence.pipeline.stages.retrieve import Retrieved
from thence.pipeline.values.evidence import Found, held_ids
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.question import Question
from thence.schemas.base import Model
from thence.schemas.memories import Memory

PATHS_TRACED = 10
_BACKGROUND = 0.2
_EXAMPLES = 3


class Traversed(Model):
    question: Question
    found: list[Found]
    findings: AnyFindings
    examples: list[Memory]
    """An event behind each main figure."""
    uncounted: dict[str, int]
    """How many runs each constraint kept out of the figures."""
    passed_over: dict[str, int]
    """How many edges were not walked, by the reason."""

    @property
    def details(self) -> dict[str, Any]:
        paths = [path.steps for path in self.findings.paths[:PATHS_TRACED] if path.steps]
        return {
            "aim": self.findings.kind,
            "paths": [[" ".join(step[:3]) for step in steps] for steps in paths],
            "edges_passed_over": self.passed_over,
            "related_runs": len({source.witness for source in self.findings.sources.values()}),
        }

    def size(self) -> int:
        return len(self.found) + self.findings.size()

    def cites(self) -> list[str]:
        memories = [*(item.memory for item in self.found), *self.examples]
        return [*self.findings.sources, *held_ids(memories)]


def traverse(retrieved: Retrieved, resources: Resources) -> Traversed:
    question, inquiry = retrieved.question, _inquiry(retrieved, resources)
    kinds = [lookup.gather] if question.searching else FROM_RECORDS
    findings = _first([figures.count] if question.query.figure else kinds, inquiry)
    if question.searching or findings is None:  # an answer in hand needs no more text
        inquiry.found = follow_links(question.query, inquiry.nodes, inquiry.found, resources)
        inquiry.walker.remember(item.memory for item in inquiry.found)
    if findings is None and not question.searching:
        findings = _first(FROM_TEXT, inquiry)
    findings = findings or Summary(among=question.apart_from)
    found = _with_walked(findings, inquiry)
    if not question.searching:
        found = with_updates(question.query, found, resources)
        if _is_in_doubt(findings, found):
            findings = Summary(among=question.apart_from)  # quote both, with their dates
        if findings.may_quote:
            found = with_attribution(question.query, inquiry.nodes, found, resources)
        # What does not bear on the goal has served as a stepping stone, and need not travel.
        near = {hit.id for hits in nearest(found, findings.unquotable) for hit in hits}
        found = [item for item in found if bears_on_goal(item) or item.memory.id in near]
    examples = resources.store.memories.get(findings.examples()[:_EXAMPLES])
    return Traversed(
        question=question,
        found=found,
        findings=findings,
        examples=list(examples.values()),
        uncounted=inquiry.removed,
        passed_over=inquiry.walker.skipped,
    )


def _inquiry(retrieved: Retrieved, resources: Resources) -> Inquiry:
    question, found, store = retrieved.question, retrieved.found, resources.store
    nodes = retrieved.nodes or list(store.graph.nodes(n.key for n in question.named).values())
    walker = Walker(store, Constraints(question.query.constraints), question.query.goal)
    if not question.searching:
        found = with_updates(question.query, found, resources)
        unwanted = {each.key for each in question.ruled_out}  # no place to start from
        nodes = [node for node in nodes if node.key not in unwanted]
    walker.remember(item.memory for item in found)
    return Inquiry(question, found, nodes, walker, resources)


def _first(kinds: Sequence[Gather], inquiry: Inquiry) -> Findings | None:
    return next(filter(None, (gather(inquiry) for gather in kinds)), None)


def _is_in_doubt(findings: Findings, found: list[Found]) -> bool:
    """Whether later words may have changed an answer that rests on nothing but words."""
    judged = isinstance(findings, Fit) and (findings.deliveries or findings.shortlist is not None)
    return not judged and any(is_outdated(path, found) for path in findings.paths)


def _background(inquiry: Inquiry) -> list[str]:
    """A task asks nothing in particular, so any edge of an entity that it names bears on it."""
    question = inquiry.question
    if question.searching or question.intent.question:
        return []
    keys = {key for each in question.named for key in each.spellings}
    return [
        item.memory.id
        for item in inquiry.found
        for fact in item.memory.relations
        if inquiry.allowed.allows_fact(fact)
        and keys & {name_key(fact.subject), name_key(fact.object)}
    ]


def _with_walked(findings: Findings, inquiry: Inquiry) -> list[Found]:
    """What was found, and the memories that assert the paths, marked as such."""
    walked = dict.fromkeys(
        _background(inquiry) if isinstance(findings, Summary) else [], _BACKGROUND
    )
    for path in findings.paths:
        for memory_id in path.memory_ids:
            walked[memory_id] = max(walked.get(memory_id, 0.0), path.strength)
    found = {item.memory.id: item for item in inquiry.found}
    for memory_id, strength in walked.items():
        item = found.get(memory_id) or Found(memory=inquiry.walker.memories[memory_id])
        found[memory_id] = item.with_signals(item.signals | {"path": strength})
    return list(found.values())
