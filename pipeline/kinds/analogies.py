"""A question about past runs that are like a task: "Have we done this before?"."""

from typing import Literal

from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.kinds.tools import related_runs
from thence.pipeline.outcomes.analogy import analogy
from thence.pipeline.outcomes.contrast import as_precedent
from thence.pipeline.outcomes.runs import runs_by_event
from thence.pipeline.values.evidence import Precedent, Source, Statement
from thence.pipeline.values.question import Question

MOST_PRECEDENTS = 100
"""The runs most like a task are compared. More would blur it with its neighbours."""


class Precedents(Findings):
    kind: Literal["analogy"] = "analogy"
    runs: list[Precedent]

    def size(self) -> int:
        return len(self.runs)

    def examples(self) -> list[str]:
        return [run.source_ids[0] for run in self.runs]

    def statements(self, question: Question) -> list[Statement]:
        return [analogy(self.runs)] if self.runs else []


def gather(inquiry: Inquiry) -> Findings | None:
    intent, store = inquiry.question.intent, inquiry.resources.store
    if intent.who or intent.tools or not intent.precedent:
        return None
    runs = related_runs(intent.topic, inquiry)[:MOST_PRECEDENTS]
    tasks = store.memories.tasks_of(run.id for run in runs)
    precedents = [as_precedent(run, tasks[run.id].content) for run in runs if run.id in tasks]
    witnesses = runs_by_event(runs)
    cited = {id_: Source(witness=witnesses[id_]) for p in precedents for id_ in p.source_ids}
    return Precedents(runs=precedents, sources=cited, among=inquiry.question.apart_from)
