"""The six stages in one process, with no workers: a namespace to publish to and ask."""

from dataclasses import replace

from thence.pipeline.index.points import build_write
from thence.pipeline.index.resources import Resources
from thence.pipeline.ingest.applying import apply_next
from thence.pipeline.ingest.publish import publish
from thence.pipeline.reasoners.evidence.reasoner import EvidenceReasoner
from thence.pipeline.stages.filter import apply_filters
from thence.pipeline.stages.infer import infer
from thence.pipeline.stages.retrieve import retrieve
from thence.pipeline.stages.score import score
from thence.pipeline.stages.traverse import traverse
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery


class Bench:
    def __init__(self, store, index, embedder):
        self.store = store
        self.resources = Resources(store, index, embedder)
        self._indexed = set()

    def publish(self, events, *, index=True):
        events = list(events)
        for start in range(0, len(events), 500):
            publish(self.store, events[start : start + 500], {}, redacting=True, max_backlog=10**6)
        while apply_next(self.store):
            pass
        ids = {id_ for page in self.store.memories.all_ids() for id_ in page} - self._indexed
        self._indexed |= ids
        if index:
            memories = list(self.store.memories.get(ids).values())
            write = build_write(self.store.namespace, memories, [], self.resources.embedder)
            self.resources.index.write(write)

    def evidence(self, goal, *, searching=False, depth=3, figure=None, **constraints):
        query = ReasoningQuery(
            goal=goal,
            figure=figure,
            reasoning_depth=depth,
            constraints=ReasoningConstraints(**constraints),
        )
        resources = replace(self.resources, store=self.store.for_query(query))
        evidence = retrieve(query, resources, searching=searching)
        evidence = traverse(_sent(evidence), resources)
        evidence = apply_filters(_sent(evidence), resources.store)
        self.removed = evidence.details["removed"]
        return _sent(score(_sent(evidence)))

    def ask(self, goal, **options):
        inference = infer(self.evidence(goal, **options), EvidenceReasoner())
        assert [each for each in inference.rejections if each.rule not in ("vote", "echo")] == []
        return inference

    def names(self, goal, **options):
        return self.ask(goal, **options).answer_entities


def _sent(evidence):
    """As the next process would get it."""
    return type(evidence).model_validate_json(evidence.model_dump_json())


def fact(subject, predicate, target, *, types=(None, None), exclusive=False, **fields):
    named = zip((subject, target), types, strict=True)
    return {
        "type": "note",
        "content": f"{subject} {predicate.replace('_', ' ')} {target}",
        "entities": [{"name": name, "type": kind} for name, kind in named if kind],
        "relations": [
            {"subject": subject, "predicate": predicate, "object": target, "exclusive": exclusive}
        ],
        **fields,
    }


def note(content, **fields):
    return {"type": "note", "content": content, **fields}


def call(tool, error=None):
    return {"name": tool, "status": "error" if error else "success", "error": error}


def run(run_id, task, actor=None, success=None, calls=(), entities=(), **envelope):
    envelope = {"run_id": run_id, "actor": actor, **envelope}
    events = [{"type": "task", "id": f"{run_id}-task", "task": task, "entities": list(entities)}]
    events += [
        {"type": "action", "id": f"{run_id}-{n}", "step_number": n, "tool_calls": [each]}
        for n, each in enumerate(calls, 1)
    ]
    if success is not None:
        events.append({"type": "outcome", "id": f"{run_id}-end", "success": success})
    return [event | envelope for event in events]


def record(actor, tasks, successes, total, label="", **envelope):
    """`total` runs that take the tasks in turn. `{n}` in a task is the run's number."""
    return [
        event
        for n in range(total)
        for event in run(
            f"{actor}{label}-{n}",
            tasks[n % len(tasks)].format(n=n),
            actor,
            n < successes,
            **envelope,
        )
    ]
